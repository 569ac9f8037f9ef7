"""Horizontal bar and dot charts, with one row for each item, which suit long labels."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from benchyard.results.comparing.rows import PRECISION_ORDER
from benchyard.web.charts import COLOURS, Figure, plain, row_layout, themed

GREY, FASTER, SLOWER = "#8b949e", "#0072b2", "#d55e00"
PRECISION_COLOURS = dict(
    zip(PRECISION_ORDER, (COLOURS[i] for i in (5, 0, 4, 1, 3, 2)), strict=True)
)
# Such a legend may use the whole width, where long labels leave little of it to the plot.
LEGEND_ABOVE_LABELS = {"xref": "container", "yref": "container", "y": 1, "yanchor": "top"}
_ROW_PIXELS, _FRAME_PIXELS = 22, 78
_MAX_AXIS_FACTOR = 1.5  # An axis extends at most this far beyond the values to fit their intervals.
COLUMN_PIXELS = 14
_MAX_HORIZONTAL_BARS = 16
# Pairs of round ratios that lie about equally far above and below 1 on a log axis.
_TICKS = {1.02: 0.98, 1.05: 0.95, 1.1: 0.9, 1.25: 0.8, 1.5: 0.67}
_TICKS |= {ratio: 1 / ratio for ratio in (2, 4, 10, 100)}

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


def in_rows(traces: list[Figure], labels: Sequence[str], x_axis: dict[str, Any]) -> Figure:
    figure = themed(traces, "", {"showgrid": True, "fixedrange": True, **x_axis})
    figure["layout"]["xaxis"]["title"]["standoff"] = 8
    figure["layout"] |= {
        "showlegend": False,
        "margin": {"l": 8, "r": 16, "t": 26, "b": 52},
        "height": _FRAME_PIXELS + _ROW_PIXELS * max(3, len(labels)),
        **row_layout(labels),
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


def ratio_ticks(ratios: Sequence[float]) -> list[float]:
    """Choose up to three ticks on each side of 1, evenly spaced on a log axis."""
    limit = max([abs(math.log(each)) for each in ratios] + [math.log(1.1)])
    factors = [each for each in _TICKS if limit / 4.5 <= math.log(each) <= limit * 1.001][-3:]
    return sorted([1, *factors, *(_TICKS[each] for each in factors)])


def ratio_dots(marks: Sequence[Mark], axis_title: str) -> Figure:
    """Plot ratios on a log axis, so that 2 and 0.5 lie equally far from the line at 1."""
    trace: Figure = _trace(marks, 1) | {"type": "scatter", "mode": "markers"}
    trace["marker"]["size"] = 9
    trace["error_x"]["color"] = GREY
    values = [1, *(mark.value for mark in marks)]
    lowest, highest = min(values) / _MAX_AXIS_FACTOR, max(values) * _MAX_AXIS_FACTOR
    ends = [min(max(end, lowest), highest) for mark in marks for end in mark.span if end]
    low, high = math.log10(min([*ends, 0.9])), math.log10(max([*ends, 1.1]))
    ticks = ratio_ticks(ends)
    axis = {
        "title": {"text": axis_title},
        "type": "log",
        "range": [low - (high - low) / 25, high + (high - low) / 25],
        "tickvals": ticks,
        "ticktext": [f"{each:g}×" for each in ticks],
    }
    figure = in_rows([trace], [mark.label for mark in marks], axis)
    at_one = {"type": "line", "x0": 1, "x1": 1, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    figure["layout"]["shapes"] = [at_one | {"line": {"color": GREY, "width": 1}}]
    return figure


def ratio_title(has_only_speeds: bool) -> str:
    """The title of an axis of speed-ups, or of their equivalent for units that are no speeds."""
    return "Speed-up (higher is better)" if has_only_speeds else "Times better than the baseline"
