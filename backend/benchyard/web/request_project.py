"""Finds the project that a request is for, and scopes the request's session to it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import Depends, Request
from sqlalchemy.orm import Session

from benchyard.accounts.access import Access
from benchyard.core.errors import BadInput, Forbidden, quote
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.db.scope import project_id_owning, set_scope
from benchyard.db.tables.accounts import ProjectRole
from benchyard.db.tables.projects import Project
from benchyard.web.context import API_PREFIX

# The path and query parameters that hold a row's id, and the table of that row.
_TABLES = {
    **{"run_id": "runs", "run": "runs", "job_id": "jobs", "result_id": "results"},
    **{"series_id": "series", "series": "series", "import_id": "imports", "alert_id": "alerts"},
    **{"schedule_id": "schedules", "destination_id": "webhooks", "dashboard_id": "dashboards"},
}


def enter_project(
    request: Request, session: Session, access: Access, needed: ProjectRole, name: str | None
) -> Project:
    """An id in the path decides, then the project's name, and then an id in the query.

    An id of a project that the caller may not read decides nothing. The route then looks for it in
    the caller's usual project, and answers exactly as if the id did not exist.
    """
    name = _given_name(request, name)
    path_owner = _owner_id(request.path_params)
    owner_id = path_owner if name or path_owner is not None else _owner_id(request.query_params)
    is_owner = sa.false() if owner_id is None else Project.id == owner_id
    rows = session.execute(access.select_readable().add_columns(is_owner)).all()
    readable = [project for project, _ in rows]
    for each in readable:
        session.expunge(each)  # A rollback would expire it, and an error page still shows it.
    request.state.readable_projects = readable

    named = access.named_among(readable, name) if name else None
    project = next((project for project, owns in rows if owns), named)
    if project is None:
        project = access.usual_among(
            readable, is_write=needed != "viewer" and not _is_read(request)
        )
        if project.id != DEFAULT_PROJECT_ID and _is_form_of_default(request):
            raise Forbidden("This page was opened under another sign-in. Load it again.")
    set_scope(session, project.id)
    request.state.project, request.state.role = project, access.role(project)
    request.state.is_project_given = bool(name)
    access.require(project, needed)
    return project


async def _current_project(request: Request) -> Project:
    return request.state.project  # type: ignore[no-any-return]


# A copy to read from. Declare it after the route's role, which is what finds the project.
CurrentProject = Annotated[Project, Depends(_current_project)]


def is_project_given(request: Request) -> bool:
    """Whether the request itself names its project."""
    return bool(request.state.is_project_given)


def named_project(request: Request) -> str | None:
    """The name that addresses and commands must state. None if the caller sees only `default`."""
    project: Project | None = getattr(request.state, "project", None)
    if project and (project.id != DEFAULT_PROJECT_ID or len(request.state.readable_projects) > 1):
        return project.name
    return None


def _given_name(request: Request, in_query: str | None) -> str | None:
    if in_path := request.path_params.get("project_name"):
        return str(in_path)
    body = getattr(request, "_json", None)  # FastAPI parses it before it calls any dependency.
    parts = [body, body.get("run")] if isinstance(body, dict) else []  # A schedule holds a run.
    return one_project_name(in_query, *(p.get("project") for p in parts if isinstance(p, dict)))


def one_project_name(*given: object) -> str | None:
    """The name that a request gives in its query, its body or both. Two names are refused."""
    names = {name.lower(): name for name in given if name and isinstance(name, str)}
    if len(names) > 1:
        both = " and ".join(sorted(map(quote, names.values())))
        raise BadInput.at("project", f"is given twice, as {both}")
    return next(iter(names.values()), None)


def _owner_id(parameters: Mapping[str, Any]) -> sa.ScalarSelect[int] | None:
    for name, table in _TABLES.items():
        if re.fullmatch(r"[0-9]{1,18}", row_id := parameters.get(name, "")):
            return project_id_owning(table, int(row_id))
    return None


def _is_read(request: Request) -> bool:
    return request.method in ("GET", "HEAD")


def _is_form_of_default(request: Request) -> bool:
    """A form that a browser posts without a project or an id is from a page of `default`."""
    is_from_browser = "origin" in request.headers and "authorization" not in request.headers
    is_page = not request.url.path.startswith(API_PREFIX)
    return (
        is_from_browser
        and is_page
        and not (_is_read(request) or request.path_params.keys() & _TABLES)
    )
