"""Creates and renames projects. results/project_settings.py changes their other settings."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.accounts.access import Access
from benchyard.accounts.guards import lock_accounts
from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput, Conflict, quote
from benchyard.core.projects import DEFAULT_PROJECT, DEFAULT_PROJECT_ID
from benchyard.core.text import Word
from benchyard.db.rows import view_of
from benchyard.db.tables.accounts import ProjectRole
from benchyard.db.tables.projects import Project

MAX_PROJECTS = 1000
PUBLIC_HELP = "Whether anyone may read it, without signing in."


class ProjectRequest(Body):
    name: Word
    is_public: bool = Field(False, description=PUBLIC_HELP)


class ProjectView(BaseModel):
    id: int
    name: str
    is_public: bool = Field(description=PUBLIC_HELP)
    default_branch: str | None = Field(description="Null until a run or an admin names a branch.")
    is_default_branch_chosen: bool = Field(description="False if it follows from the runs.")
    repository_url: str | None
    created_at: datetime
    role: ProjectRole | None = Field(description="The caller's role in the project.")


def project_view(access: Access, project: Project) -> ProjectView:
    is_public = Access(None, access.anonymous_read).role(project) is not None
    return view_of(ProjectView, project, is_public=is_public, role=access.role(project))


def create_project(session: Session, request: ProjectRequest) -> Project:
    lock_accounts(session)
    _require_free(session, request.name)
    if session.scalars(sa.select(sa.func.count(Project.id))).one() >= MAX_PROJECTS:
        raise Conflict(f"A server can have at most {MAX_PROJECTS:,} projects.")
    project = Project(name=request.name, is_public=request.is_public)
    session.add(project)
    session.flush()
    return project


def rename_project(session: Session, project: Project, name: str) -> None:
    if project.id == DEFAULT_PROJECT_ID:
        raise BadInput.at("name", f"the project {DEFAULT_PROJECT} cannot be renamed")
    lock_accounts(session)
    if name.lower() != project.name.lower():
        _require_free(session, name)
    project.name = name


def _require_free(session: Session, name: str) -> None:
    """Names that differ only in case are one name."""
    if session.scalar(sa.select(Project.id).where(sa.func.lower(Project.name) == name.lower())):
        raise Conflict(f"The name {quote(name)} is taken.")
