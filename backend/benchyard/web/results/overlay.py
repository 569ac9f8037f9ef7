"""Several series' histories in one chart."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.core.unit_formatting import ByteUnits, axis_scale
from benchyard.core.units import unit_of
from benchyard.results.chart_points import ChartPoints, chart_points, median_value
from benchyard.results.filter import ResultFilter
from benchyard.results.points import on_branch
from benchyard.results.series import SeriesView, series_views
from benchyard.web import charts
from benchyard.web.charts import COLOURS, Figure, Style, Trace, nth_style
from benchyard.web.node_styles import NodeStyles, node_styles
from benchyard.web.results.charts import Axis
from benchyard.web.results.filters import LATEST_CHARTED, TimeRange
from benchyard.web.results.positions import Positions
from benchyard.web.results.series_labels import label_series
from benchyard.web.results.trends import Trend, read_trend

MAX_SERIES = 12
_MAX_POINTS = 1200  # For all series together.


class Line(NamedTuple):
    series: SeriesView
    label: str
    drawn: ChartPoints
    style: Style
    baseline: float | None  # What a relative chart divides by. None in an absolute chart.
    trend: Trend | None  # None if the line has no points.


class Overlay(NamedTuple):
    shared: str  # The words that all series have in common, which their labels leave out.
    lines: list[Line]
    is_relative: bool


def problem_with_choice(series_ids: Collection[int]) -> str | None:
    """Says why these series cannot be overlaid, if there are none or too many."""
    if (chosen := len(set(series_ids))) > MAX_SERIES:
        return (
            f"An overlay can show up to {MAX_SERIES} series, and {chosen} are ticked. "
            f"Untick at least {chosen - MAX_SERIES}."
        )
    return None if chosen else "No series is ticked. Tick the series to overlay in the list."


def _line_styles(views: Sequence[SeriesView], styles: NodeStyles) -> list[Style]:
    """A line has its node's colour. If all share a node, or it is imported, it gets its own."""
    node_ids = [view.node_id for view in views]
    if len(set(node_ids)) == 1 < len(views):
        return [nth_style(place) for place in range(len(views))]
    taken = {styles[each].colour for each in node_ids if each}
    spare = (s for s in map(nth_style, count()) if s.colour not in taken or taken == set(COLOURS))
    return [styles[each] if each else next(spare) for each in node_ids]


def _results_of_line(
    session: Session, view: SeriesView, time_range: TimeRange, branch: str | None
) -> ResultFilter:
    results = time_range.results_of(view.id, counts=True, is_repeat=False)
    return on_branch(session, results, branch or view.only_branch)


def _points_to_draw(
    session: Session, results: ResultFilter, limit: int, max_read: int | None
) -> ChartPoints:
    """Contended results are drawn only for a series that has no others in the time range."""
    clean = chart_points(session, replace(results, is_contended=False), limit, max_read)
    return clean if clean.count else chart_points(session, results, limit, max_read)


def _baseline(session: Session, results: ResultFilter) -> float | None:
    """The median of the latest results, whatever the chart's range.

    With the median of the range, a zoom into a slow period would make that period look normal.
    """
    whole = replace(results, since=None, before=None)
    clean = median_value(session, replace(whole, is_contended=False), LATEST_CHARTED)
    return median_value(session, whole, LATEST_CHARTED) if clean is None else clean


def overlay(
    session: Session,
    series_ids: Sequence[int],
    time_range: TimeRange,
    branch: str | None,
    is_relative: bool = False,
) -> Overlay:
    """Without a `branch`, a series that has no result on the default branch shows its own.

    Series with different units can share only a relative axis, so their overlay is always relative.
    """
    views = series_views(session, series_ids)
    is_relative = is_relative or len({view.metric for view in views}) > 1
    labels = label_series(views, branch)
    styles = _line_styles(views, node_styles(session))
    limit, lines = _MAX_POINTS // max(2, len(views)), []
    for view, label, style in zip(views, labels.own, styles, strict=True):
        results = _results_of_line(session, view, time_range, branch)
        drawn = _points_to_draw(session, results, limit, time_range.max_read)
        baseline = trend = None
        if is_relative:  # Without a range, the chart has read the very results of the baseline.
            baseline = drawn.median if time_range.max_read else _baseline(session, results)
        if points := drawn.points:
            is_analysed = results.is_mainline
            trend = read_trend(session, view.id, points) if is_analysed else Trend(points[-1])
        lines.append(Line(view, label, drawn, style, baseline, trend))
    return Overlay(labels.shared, lines, is_relative)


def _relative_title(lines: Sequence[Line]) -> str:
    units = [unit_of(line.series.metric) for line in lines]
    if all(unit.is_speed for unit in units):
        return "Relative speed (higher is better)"
    directions = {unit.better for unit in units}
    return "Relative value" + f" ({units[0].better} is better)" * (len(directions) == 1)


def overlay_chart(lines: Sequence[Line], positions: Positions, units: ByteUnits) -> Figure:
    """A relative chart divides each line by its baseline, so any units can share it.

    If all are speeds, times are inverted. Other units may be zero, which has no inverse.
    """
    lines = [line for line in lines if line.drawn.points]
    is_relative = lines[0].baseline is not None
    largest = max(point.value for line in lines for point in line.drawn.points)
    metric = lines[0].series.metric
    shared = Axis(positions, metric, *axis_scale(metric, largest, units))
    are_speeds = all(unit_of(line.series.metric).is_speed for line in lines)
    is_mixed = not are_speeds and len({line.series.better for line in lines}) > 1
    traces: list[Trace] = []
    looks = charts.line_looks(line.style for line in lines)
    for line, (stroke, marker) in zip(lines, looks, strict=True):
        view, own, axis = line.series, line.drawn.points, shared
        if is_relative:
            usual = line.baseline or max(point.value for point in own) or 1
            axis = Axis(positions, view.metric, usual, "×", is_speed=are_speeds)
        colour = line.style.colour
        name = charts.plain(line.label) + f" ({view.better} is better)" * is_mixed
        trace = axis.trace(name, own, (point.value for point in own), colour)
        trace["marker"] |= marker
        trace["line"] |= stroke | {"width": 1.3}
        trace["hoverlabel"] = {"namelength": -1}
        group = {"legendgroup": str(view.id)}
        traces += [each | group for each in (*axis.band(own, colour), trace)]
    title = _relative_title(lines) if is_relative else charts.axis_title(metric, shared.unit)
    figure = charts.themed(traces, title, positions.axis())
    figure["layout"]["height"] = 460
    if is_relative:
        figure["layout"]["yaxis"]["rangemode"] = "normal"
    return figure
