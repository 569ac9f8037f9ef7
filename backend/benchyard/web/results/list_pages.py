"""The page that lists series, with their search, filters and sparklines."""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from benchyard.alerts import queries
from benchyard.db.paging import Window
from benchyard.db.scope import project_id_of
from benchyard.results.commits import branch_names
from benchyard.results.filter import ResultFilter
from benchyard.results.hardware import visible_classes
from benchyard.results.recent_values import MAX_VALUES, recent_values
from benchyard.results.series import SeriesView, list_series
from benchyard.results.series_search import MAX_CHOICES, filter_choices
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database, Paging
from benchyard.web.node_styles import node_styles
from benchyard.web.results.filters import SeriesFilter
from benchyard.web.results.overlay import MAX_SERIES, problem_with_choice
from benchyard.web.results.pages import SeriesIds, template_context
from benchyard.web.results.series_labels import place_of
from benchyard.web.templates import Units, render

router = APIRouter(dependencies=[MAY_READ])
_MAX_TICKS_KEPT = 100


@router.get("/series")
def series_list_page(
    request: Request,
    session: Database,
    results: SeriesFilter,
    window: Paging,
    ticked: SeriesIds = (),
    units: Units = "MB",
    overlay: bool = False,
) -> Response:
    """With `overlay`, it leads on to the overlay of the ticked series, or says why it cannot."""
    problem = problem_with_choice(ticked) if overlay else None
    if overlay and not problem:
        return RedirectResponse(f"/history?{request.url.remove_query_params('overlay').query}", 303)
    page = list_series(session, results, window)
    ids = [view.id for view in page.items]
    return render(
        request,
        "series_list.html",
        page=page,
        is_first_page=not window.cursor,
        alerts=queries.open_states_of_series(session, ids),
        recent=recent_values(session, ids),
        max_values=MAX_VALUES,
        is_filtered=results != ResultFilter(project_id=results.project_id, is_archived=False),
        ticked=ticked,
        problem=problem,
        ticked_elsewhere=_views(session, [each for each in ticked if each not in ids]),
        place_of=place_of,
        max_series=MAX_SERIES,
        node_styles=node_styles(session),
        choices=filter_choices(session),
        max_choices=MAX_CHOICES,
        hardware=[(each.title, each.title) for each in visible_classes(session)],
        branches=branch_names(session),
        **template_context(units),
    )


def _views(session: Session, series_ids: Sequence[int]) -> list[SeriesView]:
    """Ids that are not those of the project's series are ignored."""
    if not series_ids:
        return []
    wanted = ResultFilter(
        project_id=project_id_of(session), series_ids=series_ids[:_MAX_TICKS_KEPT]
    )
    return list_series(session, wanted, Window(limit=_MAX_TICKS_KEPT)).items
