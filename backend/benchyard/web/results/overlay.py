"""Several series' histories in one chart."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.core.labels import tell_apart
from benchyard.core.units import ByteUnits, axis_scale
from benchyard.results.monitoring import series_title
from benchyard.results.points import ChartPoints, chart_points
from benchyard.results.series import SeriesView, series_views
from benchyard.web import charts
from benchyard.web.charts import COLOURS, Figure, Style, Trace, nth_style
from benchyard.web.node_styles import NodeStyles, node_styles
from benchyard.web.results.charts import Axis, time_axis
from benchyard.web.results.filters import TimeRange

MAX_SERIES = 12
_MAX_POINTS = 1200  # For all series together.
_RELATIVE_TITLE = "Speed over its median (higher is better)"


class Line(NamedTuple):
    series: SeriesView
    label: str
    drawn: ChartPoints
    style: Style


class Overlay(NamedTuple):
    shared: str  # The words that all series have in common, which their labels leave out.
    lines: list[Line]


def _label_words(view: SeriesView) -> list[str]:
    where = view.hostname or view.hardware_name
    return [
        f"{where}:{view.device}" if view.device.startswith("gpu") else where,
        series_title(view),
        view.backend if view.node_id else f"(imported: {view.source})",
        *view.description.split(),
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
    session: Session, series_id: int, time_range: TimeRange, limit: int
) -> ChartPoints:
    """Contended results are drawn only for a series that has no others in the time range."""
    results = time_range.results_of(series_id, counts=True, is_repeat=False)
    clean = chart_points(session, replace(results, is_contended=False), limit)
    return clean if clean.count else chart_points(session, results, limit)


def overlay(session: Session, series_ids: Sequence[int], time_range: TimeRange) -> Overlay:
    views = series_views(session, series_ids)
    labels = tell_apart({f"series {view.id}": _label_words(view) for view in views})
    styles = _line_styles(views, node_styles(session))
    limit = _MAX_POINTS // max(2, len(views))
    lines = [
        Line(view, label, _points_to_draw(session, view.id, time_range, limit), style)
        for view, label, style in zip(views, labels.own, styles, strict=True)
    ]
    return Overlay(labels.shared, lines)


def overlay_chart(
    lines: Sequence[Line], time_range: TimeRange, units: ByteUnits, is_relative: bool
) -> Figure | None:
    """A relative chart divides each line's speed by its median, so any units can share it."""
    lines = [line for line in lines if line.drawn.points]
    if not lines:
        return None
    points = [point for line in lines for point in line.drawn.points]
    metric = lines[0].series.metric
    shared = Axis(metric, *axis_scale(metric, max(point.value for point in points), units))
    traces: list[Trace] = []
    looks = charts.line_looks(line.style for line in lines)
    for line, (stroke, marker) in zip(lines, looks, strict=True):
        view, own, axis = line.series, line.drawn.points, shared
        if is_relative:
            axis = Axis(view.metric, line.drawn.median or 1, "×", is_speed=True)
        colour = line.style.colour
        trace = axis.trace(charts.plain(line.label), own, (point.value for point in own), colour)
        trace["marker"] |= marker
        trace["line"] |= stroke | {"width": 1.3}
        trace["hoverlabel"] = {"namelength": -1}
        group = {"legendgroup": str(view.id)}
        traces += [each | group for each in (*axis.band(own, colour), trace)]
    title = _RELATIVE_TITLE if is_relative else charts.axis_title(metric, shared.unit)
    figure = charts.themed(traces, title, time_axis(points, time_range))
    is_downsampled = any(line.drawn.is_downsampled for line in lines)
    figure["layout"] |= {"height": 460, "meta": {"zoom": "reload" if is_downsampled else "keep"}}
    if is_relative:
        figure["layout"]["yaxis"]["rangemode"] = "normal"
    return figure
