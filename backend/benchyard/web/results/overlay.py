"""Several series' histories in one chart."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.core.labels import tell_apart
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.unit_formatting import ByteUnits, axis_scale
from benchyard.core.units import unit_of
from benchyard.results.chart_points import ChartPoints, chart_points
from benchyard.results.monitoring import series_title
from benchyard.results.points import on_branch
from benchyard.results.series import SeriesView, series_views
from benchyard.web import charts
from benchyard.web.charts import COLOURS, Figure, Style, Trace, nth_style
from benchyard.web.node_styles import NodeStyles, node_styles
from benchyard.web.results.charts import Axis
from benchyard.web.results.filters import TimeRange
from benchyard.web.results.positions import Positions

MAX_SERIES = 12
_MAX_POINTS = 1200  # For all series together.


class Line(NamedTuple):
    series: SeriesView
    label: str
    drawn: ChartPoints
    style: Style


class Overlay(NamedTuple):
    shared: str  # The words that all series have in common, which their labels leave out.
    lines: list[Line]


def _label_words(view: SeriesView, branch: str | None, with_unit: bool) -> list[str]:
    where, shown_branch = view.hostname or view.hardware_name, branch or view.only_branch
    return [
        f"{where}:{view.device}" if view.device.startswith("gpu") else where,
        series_title(view),
        view.backend if view.node_id else f"(imported: {view.source})",
        *[f"in {view.runtime}"] * (view.runtime != DEFAULT_RUNTIME),
        *view.description.split(),
        *[f"({view.unit})"] * with_unit,
        *[f"on branch {shown_branch}"] * bool(shown_branch),
    ]


def _line_styles(views: Sequence[SeriesView], styles: NodeStyles) -> list[Style]:
    """A line has its node's colour. If all share a node, or it is imported, it gets its own."""
    node_ids = [view.node_id for view in views]
    if len(set(node_ids)) == 1 < len(views):
        return [nth_style(place) for place in range(len(views))]
    taken = {styles[each].colour for each in node_ids if each}
    spare = (s for s in map(nth_style, count()) if s.colour not in taken or taken == set(COLOURS))
    return [styles[each] if each else next(spare) for each in node_ids]


def _points_to_draw(
    session: Session, view: SeriesView, time_range: TimeRange, branch: str | None, limit: int
) -> ChartPoints:
    """Contended results are drawn only for a series that has no others in the time range."""
    results = time_range.results_of(view.id, counts=True, is_repeat=False)
    results = on_branch(session, results, branch or view.only_branch)
    clean = chart_points(session, replace(results, is_contended=False), limit, time_range.max_read)
    return clean if clean.count else chart_points(session, results, limit, time_range.max_read)


def overlay(
    session: Session, series_ids: Sequence[int], time_range: TimeRange, branch: str | None
) -> Overlay:
    """Without a `branch`, a series that has no result on the default branch shows its own."""
    views = series_views(session, series_ids)
    is_mixed = len({view.metric for view in views}) > 1
    words = {f"series {view.id}": _label_words(view, branch, is_mixed) for view in views}
    labels = tell_apart(words)
    styles = _line_styles(views, node_styles(session))
    limit = _MAX_POINTS // max(2, len(views))
    lines = [
        Line(view, label, _points_to_draw(session, view, time_range, branch, limit), style)
        for view, label, style in zip(views, labels.own, styles, strict=True)
    ]
    return Overlay(labels.shared, lines)


def _relative_title(lines: Sequence[Line]) -> str:
    units = [unit_of(line.series.metric) for line in lines]
    if all(unit.is_speed for unit in units):
        return "Speed over its median (higher is better)"
    directions = {unit.better for unit in units}
    return "Value over its median" + f" ({units[0].better} is better)" * (len(directions) == 1)


def overlay_chart(
    lines: Sequence[Line], positions: Positions, units: ByteUnits, is_relative: bool
) -> Figure:
    """A relative chart divides each line by its median, so any units can share it.

    If all are speeds, times are inverted. Other units may be zero, which has no inverse.
    """
    lines = [line for line in lines if line.drawn.points]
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
            usual = line.drawn.median or max(point.value for point in own) or 1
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
    is_downsampled = any(line.drawn.is_downsampled for line in lines)
    figure["layout"] |= {"height": 460, "meta": positions.zooming(is_downsampled)}
    if is_relative:
        figure["layout"]["yaxis"]["rangemode"] = "normal"
    return figure
