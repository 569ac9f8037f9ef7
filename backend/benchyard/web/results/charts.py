"""The history chart of one series."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter, sub
from typing import Any

from benchyard.alerts.schemas import ChangeView, EnvironmentChange, Level
from benchyard.core.git import short_commit
from benchyard.core.statistic_names import value_heading
from benchyard.core.triage import Step
from benchyard.core.unit_formatting import ByteUnits, axis_scale
from benchyard.core.units import Metric, unit_of
from benchyard.results.chart_points import ChartPoint
from benchyard.results.points import Point
from benchyard.web.charts import (
    PALETTE,
    Figure,
    Trace,
    axis_title,
    plain,
    scatter,
    shortened,
    themed,
)
from benchyard.web.results.positions import Positions
from benchyard.web.results.series_history import SeriesHistory

_FEW_POINTS = 60
_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, _GREY, _ = PALETTE
_BRANCH_LOOKS = [
    *((_GREEN, "triangle-up"), (_PINK, "square"), (_RED, "cross")),
    *((_SKY, "hourglass"), (_GREY, "bowtie")),
]
_ALERT_MARKERS = {
    "Regression": (_RED, "diamond"),
    "Slow node": (_PINK, "diamond"),
    "Suspect": (_RED, "diamond-open"),
    "Recovered": (_GREY, "diamond"),
    "Improvement": (_GREEN, "star"),
}


def point_link(point: Point | ChartPoint) -> str:
    if point.job_id:
        return f"/jobs/{point.job_id}"
    return f"/imports/{point.import_id}" if point.import_id else f"/pairs/{point.run_id}"


def _hover_text(point: ChartPoint, with_time: bool) -> str:
    if not (with_time or point.commit or point.branch):
        return ", ".join(point.flags)
    git = " on ".join(filter(None, (point.commit and short_commit(point.commit), point.branch)))
    measured = f"measured {point.measured_at:%Y-%m-%d %H:%M:%S}" if with_time else ""
    return "<br>".join(filter(None, (measured, plain(git), ", ".join(point.flags))))


@dataclass(frozen=True)
class Axis:
    """The vertical axis, which draws points at their `positions` along the horizontal one."""

    positions: Positions
    metric: Metric
    divisor: float
    unit: str
    is_speed: bool = False  # If true, times are inverted, so that higher is always better.

    @property
    def _digits(self) -> int:
        """In a count, a step of one in a million matters."""
        return 6 if unit_of(self.metric).is_speed else 12

    def scaled(self, values: Iterable[float]) -> list[float]:
        power = unit_of(self.metric).speed_exponent if self.is_speed else 1
        digits = self._digits
        return [float(f"{(value / self.divisor) ** power:.{digits}g}") for value in values]

    def value_at(self, point: ChartPoint, seconds: float | None) -> float:
        """The value that the point would have if a call took `seconds` instead of its median."""
        if not (seconds and point.seconds_median):
            return float(point.value)
        return unit_of(self.metric).sped_up(point.value, point.seconds_median / seconds)

    def ranges(self, points: Sequence[ChartPoint]) -> tuple[list[float], list[float]]:
        """For each point, the lowest and the highest value among its processes."""
        values = [
            [self.value_at(p, each) for each in p.process_medians] or [p.value] for p in points
        ]
        return list(map(min, values)), list(map(max, values))

    def band(self, points: Sequence[ChartPoint], colour: str) -> list[Trace]:
        if not any(point.spread for point in points):
            return []
        x = self.positions.of(points)
        edge = scatter("lines", x=x, line={"width": 0}, hoverinfo="skip", showlegend=False)
        red, green, blue = bytes.fromhex(colour[1:])
        lows, highs = map(self.scaled, self.ranges(points))
        fill = {"fill": "tonexty", "fillcolor": f"rgba({red},{green},{blue},0.2)"}
        return [edge | {"y": lows}, edge | {"y": highs} | fill]

    def trace(
        self, name: str, points: Sequence[ChartPoint], values: Iterable[float], colour: str
    ) -> Trace:
        # Usually a point's position is the time of its measurement, which need not be sent twice.
        with_time = self.positions.kind != "time"
        time = "" if with_time else "<br>%{x|%Y-%m-%d %H:%M:%S}"
        value = f"%{{y:,.{self._digits - 2}~r}} {plain(self.unit)}"
        return scatter(
            "lines+markers",
            name=name,
            x=self.positions.of(points),
            y=self.scaled(values),
            customdata=[point_link(point) for point in points],
            hovertext=[_hover_text(point, with_time) for point in points],
            hovertemplate=f"{value}{time}<br>%{{hovertext}}",
            marker={"size": 7 if len(points) < _FEW_POINTS else 4, "color": colour},
            line={"width": 1.5 if len(points) < _FEW_POINTS else 0.7, "color": colour},
        )

    def markers(
        self,
        name: str,
        points: Iterable[ChartPoint],
        y: list[float],
        texts: list[str],
        **marker: Any,
    ) -> Trace:
        x = self.positions.of(points)
        return scatter(
            "markers", name=name, x=x, y=y, hovertext=texts, hoverinfo="text", marker=marker
        )


def history_chart(history: SeriesHistory, positions: Positions, units: ByteUnits) -> Figure:
    """Each point links to its job or import, and each alert's marker links to the alert."""
    points, marked, metric = history.drawn.points, history.marked, history.series.metric
    everything = [point for line in history.lines for point in line]
    heading = value_heading(history.series.statistic or "median", metric)
    largest = max(point.value for point in everything)
    axis = Axis(positions, metric, *axis_scale(metric, largest, units))
    clean = [point for point in points if "contended" not in point.flags]
    levels = _levels(axis, history)
    environments = _environments(axis, history.analysis.environment_changes, clean)
    traces = [
        *_result_traces(axis, heading, [point for point in clean if not point.is_repeat]),
        _grey_markers(axis, "Rerun", "circle-open", [point for point in clean if point.is_repeat]),
        _grey_markers(axis, "Contended", "x", [p for p in points if "contended" in p.flags]),
        levels,
        *_branches(axis, history),
        _change_points(axis, history.analysis.levels, marked),
        *_alerts(axis, history.changes, marked),
        environments,
    ]
    traces = [trace for trace in traces if trace["x"]]
    figure = themed(traces, axis_title(metric, axis.unit), positions.axis())
    layout = figure["layout"]
    layout["height"] = 420
    if levels["x"]:  # On an axis that starts at zero, a step of a few per cent would be invisible.
        layout["yaxis"]["rangemode"] = "normal"
    if not unit_of(metric).is_speed:  # Plotly would write 1,000,001 as 1.000001M.
        layout["yaxis"]["tickformat"] = ",.13~g"
    if not largest:  # Plotly would centre a line of zeros between -1 and 1.
        layout["yaxis"]["range"] = [-0.05, 1]
    if environments["x"]:
        hidden = {"visible": False, "fixedrange": True}
        layout["yaxis2"] = {"overlaying": "y", "range": [0, 1], **hidden}
        line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        line["line"] = {"color": _PINK, "width": 1, "dash": "dot"}
        layout["shapes"] = [line | {"x0": x, "x1": x} for x in environments["x"]]
    return figure


def _result_traces(axis: Axis, heading: str, points: Sequence[ChartPoint]) -> list[Trace]:
    values = [point.value for point in points]
    if not all(point.process_medians for point in points):
        return [axis.trace(heading, points, values, _BLUE)]
    best = (axis.value_at(point, point.seconds_min) for point in points)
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


def _grey_markers(axis: Axis, name: str, symbol: str, points: Sequence[ChartPoint]) -> Trace:
    """Reruns and contended results are not part of the history, so its line skips them."""
    trace = axis.trace(name, points, (point.value for point in points), _GREY)
    return trace | {"mode": "markers", "marker": {"color": _GREY, "symbol": symbol, "size": 8}}


def _branches(axis: Axis, history: SeriesHistory) -> Iterable[Trace]:
    looks = zip(history.branches.items(), _BRANCH_LOOKS, strict=False)
    for (name, drawn), (colour, symbol) in looks:
        values = (point.value for point in drawn.points)
        trace = axis.trace(f"Branch {shortened(name)}", drawn.points, values, colour)
        trace["marker"]["symbol"], trace["line"]["dash"] = symbol, "dot"
        yield trace


def _levels(axis: Axis, history: SeriesHistory) -> Trace:
    """Each level reaches from its first point to the point before the next level, within range."""
    points = history.lines[0]
    levels = [each for each in history.analysis.levels if each.first_result_id in history.anchors]
    starts = [bisect_left(points, history.anchors[level.first_result_id]) for level in levels]
    spans = zip(levels, starts, [*starts[1:], len(points)], strict=False)
    shown = [(level, points[start], points[end - 1]) for level, start, end in spans if start < end]
    return scatter(
        "lines",
        name="Level",
        x=axis.positions.of(point for _, *ends in shown for point in ends),
        y=axis.scaled(level.value for level, *ends in shown for _ in ends),
        line={"color": _ORANGE, "width": 2, "shape": "hv"},
        hoverinfo="skip",
    )


def _step_text(step: Step, metric: Metric) -> str:
    interval = step.describe_interval(metric)
    return plain(step.describe(metric)) + f"<br>95% interval: {interval}" * bool(interval)


def _change_points(axis: Axis, levels: Sequence[Level], marked: Mapping[int, ChartPoint]) -> Trace:
    """Each marker is at the value before the step. An alert's marker is halfway up the step."""
    steps = [
        (marked[level.first_result_id], level.step)
        for level in levels
        if level.step and level.first_result_id in marked
    ]
    return axis.markers(
        "Change point",
        (point for point, _ in steps),
        axis.scaled(step.before for _, step in steps),
        [_step_text(step, axis.metric) for _, step in steps],
        color=_ORANGE,
        symbol="square",
        size=8,
    )


def _marker_name(change: ChangeView) -> str:
    if change.kind == "improvement":
        return "Improvement"
    confirmed = "Slow node" if change.kind == "node" else "Regression"
    return {"suspected": "Suspect", "recovered": "Recovered"}.get(change.verdict, confirmed)


def _alerts(
    axis: Axis, changes: Sequence[ChangeView], marked: Mapping[int, ChartPoint]
) -> Iterable[Trace]:
    for name, (colour, symbol) in _ALERT_MARKERS.items():
        own = [c for c in changes if _marker_name(c) == name and c.first_result_id in marked]
        trace = axis.markers(
            name,
            (marked[change.first_result_id] for change in own),
            axis.scaled((change.step.before + change.step.after) / 2 for change in own),
            [f"Alert {c.alert_id}: {plain(c.step.describe(axis.metric))}" for c in own],
            color=colour,
            symbol=symbol,
            size=13,
        )
        yield trace | {"customdata": [f"/alerts/{change.alert_id}" for change in own]}


def _environments(
    axis: Axis, changes: Sequence[EnvironmentChange], points: Sequence[ChartPoint]
) -> Trace:
    """Each marker is at the environment's first result, or the next one that is drawn."""
    measured_at = attrgetter("measured_at")
    points = sorted(points, key=measured_at)
    shown = [
        (points[bisect_left(points, each.measured_at, key=measured_at)], each.differences)
        for each in changes
        if points and points[0].measured_at <= each.measured_at <= points[-1].measured_at
    ]
    trace = axis.markers(
        "Environment changed",
        (point for point, _ in shown),
        [0.98] * len(shown),
        ["<br>".join(plain(str(each)) for each in differences) for _, differences in shown],
        color=_PINK,
        symbol="triangle-down",
        size=10,
    )
    return trace | {"yaxis": "y2"}
