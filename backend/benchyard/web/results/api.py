from typing import Annotated

from fastapi import APIRouter, Query, Response

from benchyard.core.bodies import LARGEST_ID
from benchyard.db.paging import Page
from benchyard.results import series
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database, Id, Paging
from benchyard.web.results.filters import Filters

router = APIRouter(tags=["results"], dependencies=[MAY_READ])


@router.get("/series")
def list_series(session: Database, filters: Filters, window: Paging) -> Page[series.SeriesView]:
    return series.list_series(session, filters, window)


@router.get("/series/{series_id}")
def read_series(series_id: Id, session: Database) -> series.SeriesView:
    return series.series_view(session, series_id)


@router.get("/series/{series_id}/history", response_model=Page[series.Point | series.BriefPoint])
def read_history(
    series_id: Id,
    session: Database,
    window: Paging,
    full: Annotated[bool, Query(description="Each result's whole summary.")] = False,
    with_excluded: Annotated[bool, Query(description="Invalid ones too. Implies `full`.")] = False,
) -> Response:
    """Oldest first."""
    page = series.history(session, series_id, window, full, with_excluded)
    return Response(page.model_dump_json(), media_type="application/json")


@router.get("/results")
def list_results(
    session: Database,
    window: Paging,
    run_id: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
) -> Page[series.Point]:
    """The last to arrive first, whether they count or not."""
    return series.latest_results(session, window, run_id)
