from fastapi import APIRouter

from benchyard.accounts import projects
from benchyard.accounts.access import Access
from benchyard.accounts.projects import ProjectRequest, ProjectView, project_view
from benchyard.db.paging import Page
from benchyard.web.auth import MAY_ADMINISTER, MAY_READ, Caller
from benchyard.web.context import Config, Database

router = APIRouter(prefix="/projects", tags=["projects"])


@router.post("", status_code=201, dependencies=[MAY_ADMINISTER])
def create_project(request: ProjectRequest, session: Database, caller: Caller) -> ProjectView:
    return project_view(Access(caller), projects.create_project(session, request))


@router.get("", dependencies=[MAY_READ])
def list_projects(session: Database, caller: Caller, settings: Config) -> Page[ProjectView]:
    """The projects that the caller may read."""
    access = Access(caller, settings.anonymous_read)
    return Page(items=[project_view(access, each) for each in access.readable_projects(session)])
