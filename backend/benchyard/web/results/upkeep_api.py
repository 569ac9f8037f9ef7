"""Renames, archiving and pruning."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput
from benchyard.core.projects import ProjectField
from benchyard.db.paging import Page
from benchyard.db.scope import project_id_of
from benchyard.results import pruning, renames
from benchyard.results.series import SeriesView, series_view
from benchyard.results.writing.archiving import set_archived
from benchyard.web.auth import MAY_ADMINISTER, MAY_MANAGE, MAY_READ, MAY_SUBMIT
from benchyard.web.context import Database, Id

router = APIRouter(tags=["results"])


class SeriesChange(Body):
    is_archived: bool = Field(
        description="Lists and comparisons leave out an archived series until it gets a new result."
    )
    project: ProjectField = None


@router.patch("/series/{series_id}", dependencies=[MAY_SUBMIT])
def change_series(series_id: Id, change: SeriesChange, session: Database) -> SeriesView:
    """Archives a series, or restores an archived one."""
    set_archived(session, [series_id], change.is_archived)
    return series_view(session, series_id)


@router.get("/series/{series_id}/likely-former-series", dependencies=[MAY_READ])
def list_likely_former_series(series_id: Id, session: Database) -> Page[SeriesView]:
    """Suggests former names of this series: the series that ended before this one began."""
    return Page(items=renames.likely_former_series(session, series_id))


@router.post("/series/{series_id}/join", dependencies=[MAY_SUBMIT])
def join_series(
    series_id: Id, request: renames.JoinRequest, session: Database
) -> renames.JoinOutcome:
    """After a rename, moves this series' past and future results to the series of the new name."""
    return renames.join(session, series_id, request)


@router.delete("/series/{series_id}/join", dependencies=[MAY_SUBMIT])
def undo_join(
    series_id: Id,
    session: Database,
    everywhere: Annotated[bool, Query(description=renames.EVERYWHERE_HELP)] = False,
) -> renames.JoinOutcome:
    """Undoes a join, so that this series has its own results again."""
    return renames.unjoin(session, series_id, everywhere)


@router.post("/prune", dependencies=[MAY_MANAGE])
def prune(request: pruning.PruneRequest, session: Database) -> pruning.PruneStep:
    """Removes old raw samples, job logs and imported files permanently. Summaries are kept.

    One call removes a limited amount. Call again with the reply's `next` as `cursor`, until `next`
    is null.
    """
    return pruning.prune_step(session, request, project_id_of(session))


@router.post("/prune/all-projects", dependencies=[MAY_ADMINISTER])
def prune_all_projects(request: pruning.PruneRequest, session: Database) -> pruning.PruneStep:
    """Works like `POST /prune`, for the whole server."""
    if request.project:
        raise BadInput.at("project", "cannot be given when all projects are pruned")
    return pruning.prune_step(session, request, None)
