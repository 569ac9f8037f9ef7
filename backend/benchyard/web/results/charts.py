"""The history chart of one series."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import sub
from typing import Any

from benchyard.alerts.schemas import AnalysisView, ChangeView, EnvironmentChange, Level
from benchyard.core.figures import figure_heading
from benchyard.core.units import ByteUnits, Metric, axis_scale
from benchyard.results.series import Point, SeriesView
from benchyard.results.spans import Drawn, Span
from benchyard.web.charts import PALETTE, Figure, axis_title, plain, themed

Trace = dict[str, Any]

_NARROWEST_MARGIN = timedelta(minutes=1)
_FEW_POINTS = 60
_HOVER_TIME = "%{x|%Y-%m-%d %H:%M:%S}"
_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, _GREY, _ = PALETTE
_MARKS = {
    "Regression": (_RED, "diamond"),
    "Suspect": (_RED, "diamond-open"),
    "Recovered": (_GREY, "diamond"),
    "Improvement": (_GREEN, "star"),
}


def _time(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M:%S.%f")[:-3].removesuffix(".000")


def point_link(point: Point) -> str:
    return f"/jobs/{point.job_id}" if point.job_id else f"/imports/{point.import_id}"


@dataclass(frozen=True)
class Axis:
    metric: Metric
    divisor: float
    unit: str
    is_speed: bool = False  # Times are then turned over, so that higher is better.

    def scaled(self, values: Iterable[float]) -> list[float]:
        power = -1 if self.is_speed and self.metric == "seconds" else 1
        return [float(f"{(value / self.divisor) ** power:.6g}") for value in values]

    def at_time(self, point: Point, seconds: float | None) -> float:
        """What its value would be at another time than the median."""
        if not (seconds and point.seconds.median):
            return point.value
        ratio = seconds / point.seconds.median
        return point.value * ratio if self.metric == "seconds" else point.value / ratio

    def ranges(self, points: Sequence[Point]) -> tuple[list[float], list[float]]:
        """The lowest and the highest of each point's processes."""
        values = [
            [self.at_time(p, each) for each in p.process_medians] or [p.value] for p in points
        ]
        return list(map(min, values)), list(map(max, values))

    def band(self, points: Sequence[Point], colour: str) -> list[Trace]:
        if not any(point.spread for point in points):
            return []
        edge: Trace = {
            "type": "scatter",
            "mode": "lines",
            "line": {"width": 0},
            "hoverinfo": "skip",
        }
        edge |= {"x": [_time(point.measured_at) for point in points], "showlegend": False}
        red, green, blue = bytes.fromhex(colour[1:])
        lows, highs = map(self.scaled, self.ranges(points))
        fill = {"fill": "tonexty", "fillcolor": f"rgba({red},{green},{blue},0.2)"}
        return [edge | {"y": lows}, edge | {"y": highs} | fill]

    def trace(
        self, name: str, points: Sequence[Point], values: Iterable[float], colour: str
    ) -> Trace:
        return {
            "type": "scatter",
            "mode": "lines+markers",
            "name": name,
            "x": [_time(point.measured_at) for point in points],
            "y": self.scaled(values),
            "customdata": [point_link(point) for point in points],
            "hovertext": [", ".join(point.flags) for point in points],
            "hovertemplate": f"%{{y:.4~g}} {self.unit}<br>{_HOVER_TIME}<br>%{{hovertext}}",
            "marker": {"size": 7 if len(points) < _FEW_POINTS else 4, "color": colour},
            "line": {"width": 1.5 if len(points) < _FEW_POINTS else 0.7, "color": colour},
        }


def time_axis(points: Sequence[Point], span: Span) -> dict[str, Any]:
    moments = [point.measured_at for point in points]
    first, last = min(moments), max(moments)
    # Left alone, Plotly would give a single point an axis of one millisecond.
    margin = (last - first) / 30 or _NARROWEST_MARGIN
    ends = [span.since or first - margin, span.until or last + margin]
    return {"type": "date", "range": list(map(_time, ends)), "title": {"text": "UTC"}}


def history_chart(
    series: SeriesView,
    drawn: Drawn,
    span: Span,
    analysis: AnalysisView,
    changes: Sequence[ChangeView],
    units: ByteUnits,
) -> Figure:
    """Each point leads to its job or import, and each alert's mark to the alert."""
    points, metric = drawn.points, series.metric
    heading = figure_heading(series.statistic_of(points[-1]), metric)
    clean = [point for point in points if "contended" not in point.flags]
    axis = Axis(metric, *axis_scale(metric, max(point.value for point in points), units))
    first, last = points[0].measured_at, points[-1].measured_at
    levels = [
        level
        for level in analysis.levels
        if level.last_measured_at >= first and level.first_measured_at <= last
    ]
    environments = [e for e in analysis.environment_changes if first <= e.measured_at <= last]
    traces = [
        *_results(axis, heading, [point for point in clean if not point.is_repeat]),
        _apart(axis, "Rerun", "circle-open", [point for point in clean if point.is_repeat]),
        _apart(axis, "Contended", "x", [p for p in points if "contended" in p.flags]),
        _levels(axis, levels),
        _change_points(axis, levels),
        *_alerts(axis, [change for change in changes if first <= change.first_measured_at <= last]),
        _environments(environments),
    ]
    figure = themed(
        [trace for trace in traces if trace["x"]],
        axis_title(metric, axis.unit),
        time_axis(points, span),
    )
    layout = figure["layout"]
    layout |= {"height": 420, "meta": {"zoom": "reload" if drawn.is_thinned else "keep"}}
    if not clean:  # Plotly hides the legend of a single trace, which says what the marks are.
        layout["showlegend"] = True
    if levels:  # From zero, a step of a few per cent could not be seen.
        layout["yaxis"]["rangemode"] = "normal"
    if environments:
        layout["yaxis2"] = {
            "overlaying": "y",
            "range": [0, 1],
            "visible": False,
            "fixedrange": True,
        }
        line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        line["line"] = {"color": _PINK, "width": 1, "dash": "dot"}
        moments = [_time(each.measured_at) for each in environments]
        layout["shapes"] = [line | {"x0": moment, "x1": moment} for moment in moments]
    return figure


def _results(axis: Axis, heading: str, points: Sequence[Point]) -> list[Trace]:
    values = [point.value for point in points]
    if not all(point.process_medians for point in points):
        return [axis.trace(heading, points, values, _BLUE)]
    best = (axis.at_time(point, point.seconds.min) for point in points)
    bests = axis.trace("Best", points, best, _SKY) | {"opacity": 0.6}
    medians = axis.trace(f"{heading}, with its range", points, values, _BLUE)
    if len(points) >= _FEW_POINTS:
        return [*axis.band(points, _BLUE), bests | {"mode": "lines"}, medians]
    lows, highs = axis.ranges(points)
    spread = {
        "array": axis.scaled(map(sub, highs, values)),
        "arrayminus": axis.scaled(map(sub, values, lows)),
        "thickness": 1,
        "width": 0,
    }
    return [bests, medians | {"error_y": spread}]


def _apart(axis: Axis, name: str, symbol: str, points: Sequence[Point]) -> Trace:
    """Results that are no points of the history, and so are not on its line."""
    trace = axis.trace(name, points, (point.value for point in points), _GREY)
    return trace | {"mode": "markers", "marker": {"color": _GREY, "symbol": symbol, "size": 8}}


def _levels(axis: Axis, levels: Sequence[Level]) -> Trace:
    ends = [(level.first_measured_at, level.last_measured_at) for level in levels]
    return {
        "type": "scatter",
        "mode": "lines",
        "name": "Level",
        "x": [_time(moment) for pair in ends for moment in pair],
        "y": axis.scaled(level.value for level in levels for _ in range(2)),
        "line": {"color": _ORANGE, "width": 2, "shape": "hv"},
        "hoverinfo": "skip",
    }


def _marks(
    name: str, moments: Iterable[datetime], y: list[float], texts: list[str], **marker: Any
) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": [_time(moment) for moment in moments],
        "y": y,
        "hovertext": texts,
        "hoverinfo": "text",
        "marker": marker,
    }


def _change_points(axis: Axis, levels: Sequence[Level]) -> Trace:
    """Where each level ends; an alert’s mark is halfway from there to the next."""
    steps = [(level.first_measured_at, level.step) for level in levels if level.step]
    return _marks(
        "Change point",
        (moment for moment, _ in steps),
        axis.scaled(step.before for _, step in steps),
        [f"{step.describe(axis.metric)}<br>{step.interval}" for _, step in steps],
        color=_ORANGE,
        symbol="square",
        size=8,
    )


def _mark_of(change: ChangeView) -> str:
    if change.kind == "improvement":
        return "Improvement"
    return {"suspected": "Suspect", "recovered": "Recovered"}.get(change.verdict, "Regression")


def _alerts(axis: Axis, changes: Sequence[ChangeView]) -> Iterable[Trace]:
    for name, (colour, symbol) in _MARKS.items():
        own = [change for change in changes if _mark_of(change) == name]
        trace = _marks(
            name,
            (change.first_measured_at for change in own),
            axis.scaled((change.step.before + change.step.after) / 2 for change in own),
            [f"Alert {change.alert_id}: {change.step.describe(axis.metric)}" for change in own],
            color=colour,
            symbol=symbol,
            size=13,
        )
        yield trace | {"customdata": [f"/alerts/{change.alert_id}" for change in own]}


def _environments(changes: Sequence[EnvironmentChange]) -> Trace:
    trace = _marks(
        "Environment changed",
        (change.measured_at for change in changes),
        [0.98] * len(changes),
        ["<br>".join(plain(str(each)) for each in change.differences) for change in changes],
        color=_PINK,
        symbol="triangle-down",
        size=10,
    )
    return trace | {"yaxis": "y2"}
