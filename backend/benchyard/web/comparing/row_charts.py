"""Horizontal bar and dot charts, with one row for each item, which suit long labels."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from benchyard.core.change_wording import NO_CHANGE, format_change
from benchyard.core.units import SECONDS, Unit
from benchyard.results.comparing.rows import PRECISION_ORDER, grouped
from benchyard.web.charts import COLOURS, Figure, plain, row_layout, shortened, themed

GREY, FASTER, SLOWER = "#8b949e", "#0072b2", "#d55e00"
PRECISION_COLOURS = dict(
    zip(PRECISION_ORDER, (COLOURS[i] for i in (5, 0, 4, 1, 3, 2)), strict=True)
)
# Such a legend may use the whole width, where long labels leave little of it to the plot.
LEGEND_ABOVE_LABELS = {"xref": "container", "yref": "container", "y": 1, "yanchor": "top"}
_ROW_PIXELS, _FRAME_PIXELS = 26, 92
_MAX_AXIS_FACTOR = 1.5  # An axis extends at most this far beyond the values to fit their intervals.
COLUMN_PIXELS = 14
_MAX_HORIZONTAL_BARS = 16
_MAX_TICK_GAPS = 4  # On a phone, more labels than this would overlap.
_TICK_FACTORS = (
    *(1.001, 1.002, 1.005, 1.01, 1.02, 1.05, 1.1, 1.2, 1.5),
    *(2, 3, 4, 5, 10, 15, 20, 30, 50, 100, 200, 500, 1000),
)

Span = tuple[float, float | None, float | None]  # A value, and the ends of its interval.


class Mark(NamedTuple):
    """One bar or dot."""

    label: str
    value: float
    low: float | None
    high: float | None
    text: str
    colour: str
    link: str = ""
    is_hatched: bool = False

    @property
    def span(self) -> Span:
        return self.value, self.low, self.high


def rounded(value: float) -> float:
    return float(f"{value:.5g}")


def error_bars(spans: Sequence[Span], divisor: float = 1) -> dict[str, Any]:
    return {
        "array": [high and rounded((high - value) / divisor) for value, _, high in spans],
        "arrayminus": [low and rounded((value - low) / divisor) for value, low, _ in spans],
        "thickness": 1,
        "width": 0,
    }


def range_from_zero(spans: Sequence[Span], divisor: float = 1) -> list[float]:
    """A very wide interval runs off the axis, so that it does not flatten the values."""
    highest = max(value for value, _, _ in spans)
    limit = min(max(high or value for value, _, high in spans), _MAX_AXIS_FACTOR * highest)
    return [0, rounded(1.05 * limit / divisor) or 1]


def _told_apart(labels: Sequence[str], shortened_labels: Sequence[str]) -> list[str]:
    """Where shortening makes labels equal, moves the words that differ to the front."""
    found = list(labels)
    for places in grouped(range(len(labels)), shortened_labels.__getitem__):
        words = [labels[place].split() for place in places]
        if len(set(map(tuple, words))) > 1:
            shared = set(words[0]).intersection(*words)
            for place, own in zip(places, words, strict=True):
                found[place] = " ".join(sorted(own, key=shared.__contains__)).strip(" ·")
    return found


def short_labels(labels: Sequence[str], length: int = 60) -> list[str]:
    apart = _told_apart(labels, [shortened(label, length) for label in labels])
    return [shortened(label, length) for label in apart]


def distinct_rows(labels: Sequence[str]) -> dict[str, Any]:
    """A `row_layout` in which different labels stay different, on a phone too."""
    layout = row_layout(labels)
    layout["yaxis"]["ticktext"] = short_labels(labels)
    narrow = layout["meta"].get("narrow")
    if narrow and (apart := _told_apart(labels, narrow["ticktext"])) != list(labels):
        again = row_layout(apart)
        narrow["ticktext"] = again["meta"].get("narrow", again["yaxis"])["ticktext"]
    return layout


def in_rows(traces: list[Figure], labels: Sequence[str], x_axis: dict[str, Any]) -> Figure:
    figure = themed(traces, "", {"showgrid": True, "fixedrange": True, **x_axis})
    figure["layout"]["xaxis"]["title"]["standoff"] = 8
    figure["layout"] |= {
        "showlegend": False,
        "margin": {"l": 8, "r": 16, "t": 26, "b": 66},
        "height": _FRAME_PIXELS + _ROW_PIXELS * max(3, len(labels)),
        **distinct_rows(labels),
    }
    figure["layout"]["yaxis"] |= {"fixedrange": True, "showgrid": False, "zeroline": False}
    return figure


def _trace(marks: Sequence[Mark], divisor: float) -> Figure:
    return {
        "x": [rounded(mark.value / divisor) for mark in marks],
        "y": list(range(len(marks))),
        "error_x": error_bars([mark.span for mark in marks], divisor),
        "customdata": [mark.link for mark in marks],
        "hovertext": [f"{plain(mark.label)}<br>{plain(mark.text)}" for mark in marks],
        "hoverinfo": "text",
        "marker": {"color": [mark.colour for mark in marks]},
    }


def bars(marks: Sequence[Mark], axis_title: str, divisor: float = 1) -> Figure:
    trace: Figure = _trace(marks, divisor) | {"type": "bar", "orientation": "h", "width": 0.62}
    trace["marker"]["opacity"] = 0.85
    if any(mark.is_hatched for mark in marks):
        trace["marker"]["pattern"] = {"shape": ["/" * mark.is_hatched for mark in marks]}
    axis = {
        "title": {"text": axis_title},
        "range": range_from_zero([mark.span for mark in marks], divisor),
    }
    figure = in_rows([trace], [mark.label for mark in marks], axis)
    return _upright(figure) if len(marks) > _MAX_HORIZONTAL_BARS else figure


def _upright(figure: Figure) -> Figure:
    """Turn the bars vertical, since many take less room that way."""
    [trace], layout = figure["data"], figure["layout"]
    trace |= {"x": trace["y"], "y": trace["x"], "error_y": trace.pop("error_x"), "orientation": "v"}
    layout |= {"xaxis": layout["yaxis"], "yaxis": layout["xaxis"], "height": 320}
    layout["meta"] = {"width": COLUMN_PIXELS * len(trace["x"]) + _FRAME_PIXELS}
    layout["xaxis"]["range"].reverse()
    layout["xaxis"] |= {"tickangle": -60, "ticklabelstandoff": 0, "tickfont": {"size": 11}}
    return figure


def change_ticks(
    low: float, high: float, unit: Unit = SECONDS, line_break: str = "<br>"
) -> dict[str, Any]:
    """Ticks such as "10% slower" for a log axis of speed-ups. They lie far enough apart to read."""
    gap, ticks = math.log(max(high, 1) / min(low, 1)) / _MAX_TICK_GAPS, [1.0]
    for factor in _TICK_FACTORS:
        if math.log(factor / ticks[-1]) >= gap:
            ticks.append(factor)
    ticks = [1 / each for each in ticks[:0:-1]] + ticks
    return _labelled([each for each in ticks if each == 1 or low <= each <= high], unit, line_break)


def _labelled(ticks: list[float], unit: Unit, line_break: str = "<br>") -> dict[str, Any]:
    texts = (re.sub(r"\.0(?=\D)", "", format_change(each, unit)) for each in ticks)
    labels = [text.replace(NO_CHANGE, "same").replace(" ", line_break) for text in texts]
    return {"tickvals": ticks, "ticktext": labels, "tickfont": {"size": 10}}


def change_axis(spans: Sequence[Span], title: str, unit: Unit = SECONDS) -> dict[str, Any]:
    """A log axis of speed-ups, so that 2× faster and 2× slower lie equally far from the middle."""
    values = [1, *(value for value, _, _ in spans)]
    lowest, highest = min(values) / _MAX_AXIS_FACTOR, max(values) * _MAX_AXIS_FACTOR
    ends = [min(max(end, lowest), highest) for span in spans for end in span if end]
    low, high = math.log10(min([*ends, 1 / 1.1])), math.log10(max([*ends, 1.1]))
    low, high = low - (high - low) / 25, high + (high - low) / 25
    return {
        "title": {"text": plain(title)},
        "type": "log",
        "range": [low, high],
        "tickangle": 0,
        **change_ticks(10**low, 10**high, unit),
    }


def line_at_no_change() -> Figure:
    ends = {"x0": 1, "x1": 1, "yref": "paper", "y0": 0, "y1": 1}
    return {"type": "line", "layer": "below", "line": {"color": GREY, "width": 1}, **ends}


def ratio_dots(marks: Sequence[Mark], axis_title: str, unit: Unit = SECONDS) -> Figure:
    trace: Figure = _trace(marks, 1) | {"type": "scatter", "mode": "markers"}
    trace["marker"]["size"] = 9
    trace["error_x"]["color"] = GREY
    axis = change_axis([mark.span for mark in marks], axis_title, unit)
    figure = in_rows([trace], [mark.label for mark in marks], axis)
    figure["layout"]["shapes"] = [line_at_no_change()]
    return figure


def ratio_bars(marks: Sequence[Mark], axis_title: str, unit: Unit = SECONDS) -> Figure:
    """Bars from zero, so that their lengths compare as the speeds do. The baseline's is 1."""
    figure = bars(marks, plain(axis_title))
    trace = figure["data"][0]
    axis = figure["layout"]["yaxis" if trace["orientation"] == "v" else "xaxis"]
    axis |= ticks_from_zero(axis["range"][1], unit)
    return figure


def ticks_from_zero(highest: float, unit: Unit = SECONDS) -> dict[str, Any]:
    """Ticks such as "2× faster" for a linear axis of speed-ups that starts at zero."""
    gap, ticks = highest / _MAX_TICK_GAPS, [1.0]
    for factor in _TICK_FACTORS:
        if factor <= highest and factor - ticks[-1] >= gap:
            ticks.append(factor)
    return _labelled([0.5] * (gap <= 0.5) + ticks, unit) | {"tickangle": 0}
