from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy.orm import Session

from benchyard.alerts import changes, queries
from benchyard.core.bodies import RowId
from benchyard.core.errors import BadInput
from benchyard.core.spreadsheet import HISTORY_COLUMNS, result_row, to_csv
from benchyard.core.statistic_names import describe_values
from benchyard.core.units import ByteUnits, Metric, format_metric
from benchyard.results import series
from benchyard.results.filter import ResultFilter
from benchyard.results.monitoring import series_title
from benchyard.results.points import Point, chart_points, latest_points
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database, Id, Paging
from benchyard.web.node_styles import node_styles
from benchyard.web.results.charts import history_chart, point_link
from benchyard.web.results.filters import ChartRange, SeriesFilter, TimeRange
from benchyard.web.results.overlay import MAX_SERIES, overlay, overlay_chart
from benchyard.web.templates import Units, csv_download, render

router = APIRouter(dependencies=[MAY_READ])
MAX_POINTS_CHARTED = 600
_MAX_LISTED = 50
_MAX_CHANGES = 100
SeriesIds = Annotated[tuple[RowId, ...], Query(alias="series")]


def _template_context(units: ByteUnits) -> dict[str, Any]:
    def format_value(metric: Metric, point: Point | None) -> str:
        """A result that failed its check is shown without a value."""
        return format_metric(metric, point.value if point and point.valid else None, units)

    return {"units": units, "format_value": format_value, "title_of": series_title}


@router.get("/series")
def series_list_page(
    request: Request,
    session: Database,
    results: SeriesFilter,
    window: Paging,
    ticked: SeriesIds = (),
    units: Units = "MB",
) -> Response:
    page = series.list_series(session, results, window)
    return render(
        request,
        "series_list.html",
        page=page,
        alerts=queries.open_states_of_series(session, [view.id for view in page.items]),
        is_filtered=results != ResultFilter(),
        ticked=ticked,
        max_series=MAX_SERIES,
        node_styles=node_styles(session),
        choices=series.filter_choices(session),
        **_template_context(units),
    )


@router.get("/series/{series_id}")
def series_page(
    request: Request, series_id: Id, session: Database, time_range: ChartRange, units: Units = "MB"
) -> Response:
    view = series.series_view(session, series_id)
    in_range = partial(time_range.results_of, series_id)
    drawn = chart_points(session, in_range(counts=True), MAX_POINTS_CHARTED)
    analysis = changes.analysis_view(session, series_id)
    steps = changes.changes_of_series(session, series_id, _MAX_CHANGES)
    return render(
        request,
        "series.html",
        series=view,
        siblings=series.siblings(session, series_id),
        span=time_range,
        drawn=drawn,
        listed=latest_points(session, in_range(is_excluded=False), _MAX_LISTED),
        excluded=latest_points(session, in_range(is_excluded=True), _MAX_LISTED),
        chart=drawn.points and history_chart(view, drawn, time_range, analysis, steps, units),
        analysis=analysis,
        changes=steps,
        states=queries.states_of(session, {step.alert_id for step in steps}),
        point_link=point_link,
        node_styles=node_styles(session),
        max_listed=_MAX_LISTED,
        **_template_context(units),
    )


@router.get("/history")
def overlay_page(
    request: Request,
    session: Database,
    time_range: ChartRange,
    series_ids: SeriesIds = (),
    relative: bool = False,
    units: Units = "MB",
) -> Response:
    shared, lines = overlay(session, _distinct_series(series_ids), time_range)
    is_mixed = len({line.series.metric for line in lines}) > 1
    relative = relative or is_mixed  # Different units can share only a relative axis.
    return render(
        request,
        "overlay.html",
        shared=shared,
        lines=lines,
        span=time_range,
        is_mixed=is_mixed,
        figures=describe_values(
            (line.series.statistic or "median", line.series.metric) for line in lines
        ),
        relative=relative,
        chart=overlay_chart(lines, time_range, units, relative),
        **_template_context(units),
    )


def _distinct_series(series_ids: Sequence[int]) -> list[int]:
    if not 1 <= len(chosen := list(dict.fromkeys(series_ids))) <= MAX_SERIES:
        problem = f"tick from 1 to {MAX_SERIES} in the list of series; got {len(chosen)}"
        raise BadInput.at("series", problem)
    return chosen


def _history_csv(session: Session, series_ids: Sequence[int], time_range: TimeRange) -> str:
    """The file has every point, even if the chart was downsampled."""
    return to_csv(
        result_row(HISTORY_COLUMNS, point, statistic=view.statistic_of(point))
        for view in series.series_views(session, series_ids)
        for point in reversed(latest_points(session, time_range.results_of(view.id, counts=True)))
    )


@router.get("/series/{series_id}/history.csv")
def history_csv(series_id: Id, session: Database, time_range: ChartRange) -> Response:
    return csv_download(f"series-{series_id}", _history_csv(session, [series_id], time_range))


@router.get("/history.csv")
def overlay_csv(session: Database, time_range: ChartRange, series_ids: SeriesIds = ()) -> Response:
    return csv_download("history", _history_csv(session, _distinct_series(series_ids), time_range))
