from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.alerts import changes, queries
from benchyard.core.bodies import LARGEST_ID
from benchyard.core.errors import BadInput
from benchyard.core.figures import describe_figures
from benchyard.core.spreadsheet import to_csv
from benchyard.core.units import ByteUnits, Metric, format_metric
from benchyard.db.tables.results import StoredResult
from benchyard.results import series
from benchyard.results.spans import Span, drawn_points
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database, Id, Paging
from benchyard.web.node_styles import node_styles
from benchyard.web.results.charts import history_chart, point_link
from benchyard.web.results.filters import Filters, Spanned
from benchyard.web.results.overlay import MOST_SERIES, overlay, overlay_chart
from benchyard.web.templates import Units, csv_download, render

router = APIRouter(dependencies=[MAY_READ])
MOST_POINTS_CHARTED = 600
_MOST_LISTED = 50
_MOST_CHANGES = 100
SeriesIds = Annotated[tuple[Annotated[int, Field(ge=1, le=LARGEST_ID)], ...], Query(alias="series")]


def _figure(metric: Metric, point: series.Point | None, units: ByteUnits) -> str:
    """The value that charts and alerts follow. A wrong answer has no speed."""
    return format_metric(metric, point.value if point and point.valid else None, units)


def _shared(units: ByteUnits) -> dict[str, Any]:
    return {
        "units": units,
        "figure": partial(_figure, units=units),
        "title_of": changes.series_title,
    }


@router.get("/series")
def series_list_page(
    request: Request,
    session: Database,
    filters: Filters,
    window: Paging,
    ticked: SeriesIds = (),
    units: Units = "MB",
) -> Response:
    page = series.list_series(session, filters, window)
    return render(
        request,
        "series_list.html",
        page=page,
        alerts=queries.open_states_of_series(session, [view.id for view in page.items]),
        filters=filters,
        ticked=ticked,
        most_series=MOST_SERIES,
        node_styles=node_styles(session),
        choices=series.filter_choices(session),
        **_shared(units),
    )


@router.get("/series/{series_id}")
def series_page(
    request: Request, series_id: Id, session: Database, span: Spanned, units: Units = "MB"
) -> Response:
    view = series.series_view(session, series_id)
    drawn = drawn_points(session, series_id, span, MOST_POINTS_CHARTED)
    analysis = changes.analysis_view(session, series_id)
    moves = changes.changes_of_series(session, series_id, _MOST_CHANGES)

    def latest(*which: Any) -> list[series.Point]:
        within = span.of_series(series_id)
        return series.points_where(session, *within, *which, latest=_MOST_LISTED)[::-1]

    return render(
        request,
        "series.html",
        series=view,
        siblings=series.siblings(session, series_id),
        span=span,
        drawn=drawn,
        listed=latest(~StoredResult.is_excluded),
        excluded=latest(StoredResult.is_excluded),
        chart=drawn.points and history_chart(view, drawn, span, analysis, moves, units),
        analysis=analysis,
        changes=moves,
        states=queries.states_of(session, {move.alert_id for move in moves}),
        point_link=point_link,
        node_styles=node_styles(session),
        most_listed=_MOST_LISTED,
        **_shared(units),
    )


@router.get("/history")
def overlay_page(
    request: Request,
    session: Database,
    span: Spanned,
    series_ids: SeriesIds = (),
    relative: bool = False,
    units: Units = "MB",
) -> Response:
    shared, lines = overlay(session, _chosen(series_ids), span)
    is_mixed = len({line.series.metric for line in lines}) > 1
    return render(
        request,
        "overlay.html",
        shared=shared,
        lines=lines,
        span=span,
        is_mixed=is_mixed,
        figures=describe_figures(
            (line.series.statistic or "median", line.series.metric) for line in lines
        ),
        relative=relative or is_mixed,
        chart=overlay_chart(lines, span, units, relative or is_mixed),
        **_shared(units),
    )


def _chosen(series_ids: Sequence[int]) -> list[int]:
    if not 1 <= len(chosen := list(dict.fromkeys(series_ids))) <= MOST_SERIES:
        mend = f"tick from 1 to {MOST_SERIES} in the list of series; got {len(chosen)}"
        raise BadInput.at("series", mend)
    return chosen


def _csv(session: Session, series_ids: Sequence[int], span: Span) -> str:
    """Every point, however the chart was thinned."""
    return to_csv(
        {
            "series_id": view.id,
            "measured_at": point.measured_at.isoformat(),
            **point.model_dump(include={"job_id", "value", "bytes_per_second", "flops_per_second"}),
            **{f"seconds_{name}": value for name, value in point.seconds},
            **point.model_dump(include={"spread", "flags", "is_repeat"}),
            "statistic": view.statistic_of(point),
        }
        for view in series.series_views(session, series_ids)
        for point in series.points_where(session, *span.of_series(view.id), StoredResult.counts)
    )


@router.get("/series/{series_id}/history.csv")
def history_csv(series_id: Id, session: Database, span: Spanned) -> Response:
    return csv_download(f"series-{series_id}", _csv(session, [series_id], span))


@router.get("/history.csv")
def overlay_csv(session: Database, span: Spanned, series_ids: SeriesIds = ()) -> Response:
    return csv_download("history", _csv(session, _chosen(series_ids), span))
