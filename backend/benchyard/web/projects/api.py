from typing import Annotated

from fastapi import APIRouter, Depends, Path

from benchyard.accounts import projects
from benchyard.accounts.access import Access
from benchyard.accounts.projects import ProjectRequest, ProjectView, project_view
from benchyard.db.paging import Page
from benchyard.results.project_settings import SettingsChange, change_settings
from benchyard.web.auth import MAY_ADMINISTER, MAY_READ, Manager, Rights, ServerAdmin
from benchyard.web.context import Database
from benchyard.web.request_project import CurrentProject

router = APIRouter(tags=["projects"])


async def _declare_name(project_name: Annotated[str, Path()]) -> None:
    """Only the schema needs this, since web/request_project.py reads the name from the path."""


_NAMED = Depends(_declare_name)


@router.post("/projects", status_code=201)
def create_project(body: ProjectRequest, caller: ServerAdmin, session: Database) -> ProjectView:
    """Create a project. Only an admin of the whole server can do this."""
    return project_view(Access(caller), projects.create_project(session, body))


@router.get("/projects")
def list_projects(session: Database, access: Rights) -> Page[ProjectView]:
    """List the projects that the caller may read. Without a token, those are the public ones."""
    if not (readable := access.readable_projects(session)):
        access.require_reader()
    return Page(items=[project_view(access, each) for each in readable])


@router.get("/settings", dependencies=[MAY_READ])
@router.get("/projects/{project_name}", dependencies=[MAY_READ, _NAMED])
def read_settings(project: CurrentProject, access: Rights) -> ProjectView:
    """Read a project's settings. `/settings` reads those of the request's current project."""
    return project_view(access, project)


@router.patch("/settings")
@router.patch("/projects/{project_name}", dependencies=[_NAMED])
def change_project_settings(
    body: SettingsChange, caller: Manager, session: Database, access: Rights
) -> ProjectView:
    """Change a project's settings. `/settings` changes those of the request's current project."""
    return project_view(access, change_settings(session, body, caller))


@router.delete("/projects/{project_name}", dependencies=[MAY_ADMINISTER, _NAMED])
def delete_project(project: CurrentProject, session: Database, access: Rights) -> ProjectView:
    """Delete a project that has no data and no members, with its tokens and invitations."""
    projects.delete_project(session, project)
    return project_view(access, project)
