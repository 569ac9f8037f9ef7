"""The theme that all charts share. Figures are plain dicts: plotly.py's classes are slow to build.

Text, grid and background colours follow the page's light or dark theme, so charts.js sets them.
"""

import html
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from benchyard.core.units import Metric, unit_of

Figure = dict[str, Any]
Trace = dict[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999", "#f0e442"]
COLOURS = PALETTE[:6]  # Grey is kept for other marks, and yellow is faint on white.
SYMBOLS = [
    *("circle", "square", "diamond", "triangle-up", "x"),
    *("cross", "star", "triangle-down", "hourglass", "bowtie"),
]
_DASHES = ["solid", "dot", "dash", "dashdot", "longdash", "longdashdot"]
_MAX_LABEL, _NARROW_LABEL, _SHORT_LABEL = 60, 26, 16


class Style(NamedTuple):
    colour: str
    symbol: str = SYMBOLS[0]


def nth_style(place: int) -> Style:
    """Neighbours differ in colour, and the symbol changes each time the colours start again."""
    cycle, colour = divmod(place, len(COLOURS))
    return Style(COLOURS[colour], SYMBOLS[cycle % len(SYMBOLS)])


def hardware_colour(hardware_id: int) -> str:
    return nth_style(hardware_id - 1).colour


def line_looks(styles: Iterable[Style]) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
    """Yields a line and a marker for each style. Lines of one colour differ in dash and fill."""
    used = Counter[str]()
    for colour, symbol in styles:
        cycle, dash = divmod(used[colour], len(_DASHES))
        used[colour] += 1
        yield {"color": colour, "dash": _DASHES[dash]}, {"symbol": symbol + "-open" * (cycle % 2)}


def plain(text: str) -> str:
    """Plotly renders some HTML in labels, and fills in %{…}; users' text must stay text."""
    return html.escape(text, quote=False).replace("%{", "&#37;{")


def shortened(label: str, length: int = _MAX_LABEL) -> str:
    """Cuts out the middle of a long label, since names tend to differ at their ends."""
    keep = length // 2
    return plain(label if len(label) <= length else f"{label[: keep - 1]}…{label[-keep:]}")


def _in_two_lines(label: str) -> str:
    lines = textwrap.wrap(
        label, _NARROW_LABEL, max_lines=2, placeholder="…", break_on_hyphens=False
    )
    return "<br>".join(map(plain, lines))


def row_layout(labels: Sequence[str]) -> dict[str, Any]:
    """An axis with a row for each label from the top down, and shorter labels for a phone."""
    narrow = {"ticktext": list(map(_in_two_lines, labels)), "tickfont": {"size": 10}}
    return {
        "meta": {"narrow": narrow} if any(len(label) > _SHORT_LABEL for label in labels) else {},
        "yaxis": {
            "tickvals": list(range(len(labels))),
            "ticktext": list(map(shortened, labels)),
            "ticklabelstandoff": 6,
            "range": [len(labels) - 0.5, -0.5],
            "automargin": True,
        },
    }


def axis_title(metric: Metric, unit: str) -> str:
    return f"{plain(unit)} ({unit_of(metric).better} is better)"


def scatter(mode: str, **fields: Any) -> Trace:
    return {"type": "scatter", "mode": mode, **fields}


def themed(traces: list[Trace], y_title: str, x_axis: dict[str, Any]) -> Figure:
    return {
        "data": traces,
        "layout": {
            "colorway": PALETTE,
            "plot_bgcolor": "rgba(0,0,0,0)",
            "margin": {"l": 56, "r": 12, "t": 12, "b": 36},
            "legend": {
                "orientation": "h",
                "x": 0,
                "y": 1.02,
                "yanchor": "bottom",
                "tracegroupgap": 0,
            },
            "showlegend": True,  # Plotly would hide the legend of a single trace.
            "hovermode": "closest",
            "xaxis": {"automargin": True, "showgrid": False, **x_axis},
            "yaxis": {"title": {"text": y_title}, "rangemode": "tozero", "automargin": True},
        },
    }
