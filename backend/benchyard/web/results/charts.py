"""The history chart of one series."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import sub
from typing import Any

from benchyard.alerts.schemas import AnalysisView, ChangeView, EnvironmentChange, Level
from benchyard.core.statistic_names import value_heading
from benchyard.core.units import ByteUnits, Metric, axis_scale, unit_of
from benchyard.results.points import ChartPoints, Point
from benchyard.results.series import SeriesView
from benchyard.web.charts import PALETTE, Figure, Trace, axis_title, plain, scatter, themed
from benchyard.web.results.filters import TimeRange

_MIN_MARGIN = timedelta(minutes=1)
_FEW_POINTS = 60
_HOVER_TIME = "%{x|%Y-%m-%d %H:%M:%S}"
_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, _GREY, _ = PALETTE
_ALERT_MARKERS = {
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
    is_speed: bool = False  # If true, times are inverted, so that higher is always better.

    def scaled(self, values: Iterable[float]) -> list[float]:
        power = unit_of(self.metric).speed_exponent if self.is_speed else 1
        return [float(f"{(value / self.divisor) ** power:.6g}") for value in values]

    def value_at(self, point: Point, seconds: float | None) -> float:
        """The value that the point would have if a call took `seconds` instead of its median."""
        if not (seconds and point.seconds.median):
            return float(point.value)
        return unit_of(self.metric).sped_up(point.value, point.seconds.median / seconds)

    def ranges(self, points: Sequence[Point]) -> tuple[list[float], list[float]]:
        """For each point, the lowest and the highest value among its processes."""
        values = [
            [self.value_at(p, each) for each in p.process_medians] or [p.value] for p in points
        ]
        return list(map(min, values)), list(map(max, values))

    def band(self, points: Sequence[Point], colour: str) -> list[Trace]:
        if not any(point.spread for point in points):
            return []
        times = [_time(point.measured_at) for point in points]
        edge = scatter("lines", x=times, line={"width": 0}, hoverinfo="skip", showlegend=False)
        red, green, blue = bytes.fromhex(colour[1:])
        lows, highs = map(self.scaled, self.ranges(points))
        fill = {"fill": "tonexty", "fillcolor": f"rgba({red},{green},{blue},0.2)"}
        return [edge | {"y": lows}, edge | {"y": highs} | fill]

    def trace(
        self, name: str, points: Sequence[Point], values: Iterable[float], colour: str
    ) -> Trace:
        return scatter(
            "lines+markers",
            name=name,
            x=[_time(point.measured_at) for point in points],
            y=self.scaled(values),
            customdata=[point_link(point) for point in points],
            hovertext=[", ".join(point.flags) for point in points],
            hovertemplate=f"%{{y:.4~g}} {self.unit}<br>{_HOVER_TIME}<br>%{{hovertext}}",
            marker={"size": 7 if len(points) < _FEW_POINTS else 4, "color": colour},
            line={"width": 1.5 if len(points) < _FEW_POINTS else 0.7, "color": colour},
        )


def time_axis(points: Sequence[Point], time_range: TimeRange) -> dict[str, Any]:
    moments = [point.measured_at for point in points]
    first, last = min(moments), max(moments)
    # By default, Plotly would give a single point an axis of one millisecond.
    margin = (last - first) / 30 or _MIN_MARGIN
    ends = [time_range.since or first - margin, time_range.until or last + margin]
    return {"type": "date", "range": list(map(_time, ends)), "title": {"text": "UTC"}}


def history_chart(
    series: SeriesView,
    drawn: ChartPoints,
    time_range: TimeRange,
    analysis: AnalysisView,
    changes: Sequence[ChangeView],
    units: ByteUnits,
) -> Figure:
    """Each point links to its job or import, and each alert's marker links to the alert."""
    points, metric = drawn.points, series.metric
    heading = value_heading(series.statistic_of(points[-1]), metric)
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
        *_result_traces(axis, heading, [point for point in clean if not point.is_repeat]),
        _grey_markers(axis, "Rerun", "circle-open", [point for point in clean if point.is_repeat]),
        _grey_markers(axis, "Contended", "x", [p for p in points if "contended" in p.flags]),
        _levels(axis, levels),
        _change_points(axis, levels),
        *_alerts(axis, [change for change in changes if first <= change.first_measured_at <= last]),
        _environments(environments),
    ]
    traces = [trace for trace in traces if trace["x"]]
    figure = themed(traces, axis_title(metric, axis.unit), time_axis(points, time_range))
    layout = figure["layout"]
    layout |= {"height": 420, "meta": {"zoom": "reload" if drawn.is_downsampled else "keep"}}
    if levels:  # On an axis that starts at zero, a step of a few per cent would be invisible.
        layout["yaxis"]["rangemode"] = "normal"
    if environments:
        hidden = {"visible": False, "fixedrange": True}
        layout["yaxis2"] = {"overlaying": "y", "range": [0, 1], **hidden}
        line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        line["line"] = {"color": _PINK, "width": 1, "dash": "dot"}
        moments = [_time(each.measured_at) for each in environments]
        layout["shapes"] = [line | {"x0": moment, "x1": moment} for moment in moments]
    return figure


def _result_traces(axis: Axis, heading: str, points: Sequence[Point]) -> list[Trace]:
    values = [point.value for point in points]
    if not all(point.process_medians for point in points):
        return [axis.trace(heading, points, values, _BLUE)]
    best = (axis.value_at(point, point.seconds.min) for point in points)
    best_trace = axis.trace("Best", points, best, _SKY) | {"opacity": 0.6}
    median_trace = axis.trace(f"{heading}, with its range", points, values, _BLUE)
    if len(points) >= _FEW_POINTS:
        return [*axis.band(points, _BLUE), best_trace | {"mode": "lines"}, median_trace]
    lows, highs = axis.ranges(points)
    error_bars = {
        "array": axis.scaled(map(sub, highs, values)),
        "arrayminus": axis.scaled(map(sub, values, lows)),
        "thickness": 1,
        "width": 0,
    }
    return [best_trace, median_trace | {"error_y": error_bars}]


def _grey_markers(axis: Axis, name: str, symbol: str, points: Sequence[Point]) -> Trace:
    """Reruns and contended results are not part of the history, so its line skips them."""
    trace = axis.trace(name, points, (point.value for point in points), _GREY)
    return trace | {"mode": "markers", "marker": {"color": _GREY, "symbol": symbol, "size": 8}}


def _levels(axis: Axis, levels: Sequence[Level]) -> Trace:
    ends = [(level.first_measured_at, level.last_measured_at) for level in levels]
    return scatter(
        "lines",
        name="Level",
        x=[_time(moment) for pair in ends for moment in pair],
        y=axis.scaled(level.value for level in levels for _ in range(2)),
        line={"color": _ORANGE, "width": 2, "shape": "hv"},
        hoverinfo="skip",
    )


def _markers(
    name: str, moments: Iterable[datetime], y: list[float], texts: list[str], **marker: Any
) -> Trace:
    x = [_time(moment) for moment in moments]
    return scatter("markers", name=name, x=x, y=y, hovertext=texts, hoverinfo="text", marker=marker)


def _change_points(axis: Axis, levels: Sequence[Level]) -> Trace:
    """Each marker is at the value before the step. An alert's marker is halfway up the step."""
    steps = [(level.first_measured_at, level.step) for level in levels if level.step]
    return _markers(
        "Change point",
        (moment for moment, _ in steps),
        axis.scaled(step.before for _, step in steps),
        [f"{step.describe(axis.metric)}<br>{step.interval}" for _, step in steps],
        color=_ORANGE,
        symbol="square",
        size=8,
    )


def _marker_name(change: ChangeView) -> str:
    if change.kind == "improvement":
        return "Improvement"
    return {"suspected": "Suspect", "recovered": "Recovered"}.get(change.verdict, "Regression")


def _alerts(axis: Axis, changes: Sequence[ChangeView]) -> Iterable[Trace]:
    for name, (colour, symbol) in _ALERT_MARKERS.items():
        own = [change for change in changes if _marker_name(change) == name]
        trace = _markers(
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
    trace = _markers(
        "Environment changed",
        (change.measured_at for change in changes),
        [0.98] * len(changes),
        ["<br>".join(plain(str(each)) for each in change.differences) for change in changes],
        color=_PINK,
        symbol="triangle-down",
        size=10,
    )
    return trace | {"yaxis": "y2"}
