"""Several series' histories in one chart."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.alerts.changes import series_title
from benchyard.core.labels import tell_apart
from benchyard.core.units import ByteUnits, axis_scale
from benchyard.db.tables.results import StoredResult
from benchyard.results.series import SeriesView, series_views
from benchyard.results.spans import Drawn, Span, drawn_points
from benchyard.web.charts import (
    COLOURS,
    Figure,
    Style,
    axis_title,
    line_looks,
    nth_style,
    plain,
    themed,
)
from benchyard.web.node_styles import NodeStyles, node_styles
from benchyard.web.results.charts import Axis, Trace, time_axis

MOST_SERIES = 12
_MOST_POINTS = 1200  # Of all series together.


class Line(NamedTuple):
    series: SeriesView
    label: str
    drawn: Drawn
    style: Style


class Overlay(NamedTuple):
    shared: str  # What its series have in common, and their labels leave out.
    lines: list[Line]


def _words(view: SeriesView) -> list[str]:
    where = view.hostname or view.hardware_name
    return [
        f"{where}:{view.device}" if view.device.startswith("gpu") else where,
        series_title(view),
        view.backend if view.node_id else f"(imported: {view.source})",
        *view.description.split(),
    ]


def _line_styles(views: Sequence[SeriesView], styles: NodeStyles) -> list[Style]:
    """Colour tells nodes apart. With one node, or for imports, it tells the series apart."""
    node_ids = [view.node_id for view in views]
    if len(set(node_ids)) == 1 < len(views):
        return [nth_style(place) for place in range(len(views))]
    taken = {styles[each].colour for each in node_ids if each}
    spare = (s for s in map(nth_style, count()) if s.colour not in taken or taken == set(COLOURS))
    return [styles[each] if each else next(spare) for each in node_ids]


def _drawn(session: Session, series_id: int, span: Span, most: int) -> Drawn:
    """Contended results are drawn only for a series that has no others in the span."""
    draw = partial(drawn_points, session, series_id, span, most, ~StoredResult.is_repeat)
    clean = draw(~StoredResult.is_contended)
    return clean if clean.count else draw()


def overlay(session: Session, series_ids: Sequence[int], span: Span) -> Overlay:
    views = series_views(session, series_ids)
    labels = tell_apart({f"series {view.id}": _words(view) for view in views})
    styles = _line_styles(views, node_styles(session))
    most = _MOST_POINTS // max(2, len(views))
    lines = [
        Line(view, label, _drawn(session, view.id, span, most), style)
        for view, label, style in zip(views, labels.own, styles, strict=True)
    ]
    return Overlay(labels.shared, lines)


def overlay_chart(
    lines: Sequence[Line], span: Span, units: ByteUnits, is_relative: bool
) -> Figure | None:
    """Relative, each line is its speed beside its own median, so that unlike series can meet."""
    lines = [line for line in lines if line.drawn.points]
    if not lines:
        return None
    points = [point for line in lines for point in line.drawn.points]
    metric = lines[0].series.metric
    shared = Axis(metric, *axis_scale(metric, max(point.value for point in points), units))
    traces: list[Trace] = []
    looks = line_looks(line.style for line in lines)
    for line, (stroke, marker) in zip(lines, looks, strict=True):
        view, own = line.series, line.drawn.points
        axis = (
            Axis(view.metric, line.drawn.median or 1, "×", is_speed=True) if is_relative else shared
        )
        colour = line.style.colour
        trace = axis.trace(plain(line.label), own, (point.value for point in own), colour)
        trace["marker"] |= marker
        trace["line"] |= stroke | {"width": 1.3}
        trace["hoverlabel"] = {"namelength": -1}
        traces += [
            each | {"legendgroup": str(view.id)} for each in (*axis.band(own, colour), trace)
        ]
    title = (
        "Speed over its median (higher is better)"
        if is_relative
        else axis_title(metric, shared.unit)
    )
    figure = themed(traces, title, time_axis(points, span))
    is_thinned = any(line.drawn.is_thinned for line in lines)
    figure["layout"] |= {"height": 460, "meta": {"zoom": "reload" if is_thinned else "keep"}}
    if is_relative:
        figure["layout"]["yaxis"]["rangemode"] = "normal"
    return figure
