"""Creates and lists projects, and changes their settings."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.accounts.access import Access
from benchyard.core.bodies import Body
from benchyard.core.errors import Conflict, quote
from benchyard.core.text import Word
from benchyard.db.rows import view_of
from benchyard.db.tables.accounts import ProjectRole
from benchyard.db.tables.projects import Project


class ProjectRequest(Body):
    name: Word
    is_public: bool = Field(False, description="Whether anyone may read it without signing in.")


class ProjectView(BaseModel):
    id: int
    name: str
    is_public: bool
    default_branch: str | None
    repository_url: str | None
    created_at: datetime
    role: ProjectRole | None = Field(description="The caller's role in the project.")


def project_view(access: Access, project: Project) -> ProjectView:
    return view_of(ProjectView, project, role=access.role(project))


def create_project(session: Session, request: ProjectRequest) -> Project:
    if session.scalar(sa.select(Project.id).filter_by(name=request.name)):
        raise Conflict(f"There is already a project {quote(request.name)}.")
    project = Project(name=request.name, is_public=request.is_public)
    session.add(project)
    session.flush()
    return project
