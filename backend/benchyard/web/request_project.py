"""Finds the project that a request is for, and scopes the request's session to it."""

import re
from collections.abc import Mapping
from typing import Any

from fastapi import Request
from sqlalchemy.orm import Session

from benchyard.accounts.access import Access
from benchyard.core.errors import BadInput, quote
from benchyard.db.scope import project_owning, set_scope
from benchyard.db.tables.accounts import ProjectRole
from benchyard.db.tables.projects import Project

# The path and query parameters that hold a row's id, and the table of that row.
_TABLES = {
    **{"run_id": "runs", "run": "runs", "job_id": "jobs", "result_id": "results"},
    **{"series_id": "series", "series": "series", "import_id": "imports", "alert_id": "alerts"},
    **{"schedule_id": "schedules", "webhook_id": "webhooks"},
}


def enter_project(
    request: Request, session: Session, access: Access, needed: ProjectRole, name: str | None
) -> Project:
    """An id in the path decides, then the project's name, and then an id in the query.

    An id of a project that the caller may not read decides nothing. The route then looks for it in
    the caller's usual project, and answers exactly as if the id did not exist.
    """
    names = {name, request.path_params.get("project_name"), *_names_in_body(request)} - {None, ""}
    if len(names) > 1:
        both = " and ".join(sorted(map(quote, names)))
        raise BadInput.at("project", f"is given twice, as {both}")
    named = access.project_named(session, str(names.pop())) if names else None
    project = (
        _owner(session, access, request.path_params)
        or named
        or _owner(session, access, request.query_params)
        or access.usual_project(session)
    )
    set_scope(session, project.id)
    session.expunge(project)  # A rollback would expire it, and an error page still shows it.
    request.state.project, request.state.role = project, access.role(project)
    access.require(project, needed)
    return project


def _names_in_body(request: Request) -> list[str]:
    """The field `project` of a JSON body, or of the run within a schedule's."""
    body = getattr(request, "_json", None)  # FastAPI parses it before it calls any dependency.
    parts = [body, body.get("run")] if isinstance(body, dict) else []
    names = (part.get("project") for part in parts if isinstance(part, dict))
    return [name for name in names if isinstance(name, str)]


def _owner(session: Session, access: Access, parameters: Mapping[str, Any]) -> Project | None:
    for name, table in _TABLES.items():
        if re.fullmatch(r"[0-9]{1,18}", row_id := parameters.get(name, "")):
            project = project_owning(session, table, int(row_id))
            return project if project and access.role(project) else None
    return None
