from fastapi import APIRouter, Request, Response

from benchyard.access.guard import MAY_READ
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.spreadsheet import to_csv
from benchyard.results import series
from benchyard.results.charts import history_chart
from benchyard.web.context import Database, Id
from benchyard.web.paging import Paging
from benchyard.web.templates import Units, csv_download, render

router = APIRouter(dependencies=[MAY_READ])
MOST_POINTS_CHARTED = 1000


@router.get("/series")
def series_list_page(
    request: Request,
    session: Database,
    filters: series.Filters,
    window: Paging,
    units: Units = "MB",
) -> Response:
    return render(
        request,
        "series_list.html",
        page=series.list_series(session, filters, window),
        filters=filters,
        choices=series.filter_choices(session),
        units=units,
    )


@router.get("/series/{series_id}")
def series_page(
    request: Request, series_id: Id, session: Database, units: Units = "MB"
) -> Response:
    view = series.series_view(session, series_id)
    points = series.latest_points(session, series_id, MOST_POINTS_CHARTED)
    return render(
        request,
        "series.html",
        series=view,
        siblings=series.siblings(session, series_id),
        points=points,
        is_cut=len(points) == MOST_POINTS_CHARTED,
        chart=history_chart(WORKLOADS[view.workload], points, units),
        units=units,
    )


@router.get("/series/{series_id}/history.csv")
def history_csv(series_id: Id, session: Database) -> Response:
    rows = (
        {
            "measured_at": point.measured_at.isoformat(),
            **point.model_dump(include={"job_id", "bytes_per_second", "flops_per_second"}),
            **{f"seconds_{name}": value for name, value in point.seconds},
            **point.model_dump(include={"spread", "flags"}),
        }
        for point in series.latest_points(session, series_id, limit=None)
    )
    return csv_download(f"series-{series_id}", to_csv(rows))
