from typing import Annotated

from fastapi import APIRouter, Query, Response

from benchyard.core.bodies import RowId
from benchyard.db.paging import Page
from benchyard.results import points, series
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database, Id, Paging
from benchyard.web.results.filters import Branch, SeriesFilter

router = APIRouter(tags=["results"], dependencies=[MAY_READ])


@router.get("/series")
def list_series(
    session: Database, results: SeriesFilter, window: Paging
) -> Page[series.SeriesView]:
    """Lists the series, newest first, each with its latest result."""
    return series.list_series(session, results, window)


@router.get("/series/{series_id}")
def read_series(series_id: Id, session: Database) -> series.SeriesView:
    """Describes one series, with its latest result."""
    return series.series_view(session, series_id)


@router.get("/series/{series_id}/history", response_model=Page[points.Point | points.BriefPoint])
def read_history(
    series_id: Id,
    session: Database,
    window: Paging,
    branch: Branch = "",
    full: Annotated[bool, Query(description="Give each result's whole summary.")] = False,
    with_excluded: Annotated[
        bool, Query(description="Include excluded and invalid results. Implies `full`.")
    ] = False,
) -> Response:
    """A series' results on one branch, oldest first: by commit, and then by measurement.

    If the series was joined to another after a rename, the reply is the joined history.
    """
    [current_id] = series.current_ids(session, [series_id])
    page = points.history(session, current_id, window, branch, full, with_excluded)
    return Response(page.model_dump_json(), media_type="application/json")


@router.get("/results")
def list_results(
    session: Database, window: Paging, run_id: RowId | None = None
) -> Page[points.Point]:
    """Lists results, newest first by arrival. It includes all branches and excluded results."""
    return points.latest_arrivals(session, window, run_id)
