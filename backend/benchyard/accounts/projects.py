"""Creates, renames and deletes projects. results/project_settings.py changes their settings."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.accounts.access import Access, is_server_admin
from benchyard.accounts.guards import lock_accounts
from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput, Conflict, Forbidden, quote
from benchyard.core.projects import DEFAULT_PROJECT, DEFAULT_PROJECT_ID
from benchyard.core.text import Word
from benchyard.db.rows import view_of
from benchyard.db.tables.accounts import Invitation, ProjectRole, Token
from benchyard.db.tables.base import Table
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.projects import Project
from benchyard.db.tables.repositories import Repository

MAX_PROJECTS = 1000
PUBLIC_HELP = "Whether anyone may read it, without signing in."
# A row in one of these tables keeps a project from being deleted. Users know it by this word.
_CONTENTS = {
    **{name: name for name in ("runs", "imports", "series", "alerts", "schedules", "suites")},
    **{
        "webhooks": "notification destinations",
        "memberships": "members",
        "dashboards": "dashboards",
    },
}


class ProjectRequest(Body):
    name: Word
    is_public: bool = Field(False, description=PUBLIC_HELP)


class ProjectView(BaseModel):
    id: int
    name: str
    is_public: bool = Field(description=PUBLIC_HELP)
    default_branch: str | None = Field(
        description="The branch that histories and alerts follow. It is null until a run or an "
        "admin names one."
    )
    is_default_branch_chosen: bool = Field(
        description="Whether an admin set the default branch. Otherwise Benchyard chose it from "
        "the runs."
    )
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


def rename_project(session: Session, project: Project, name: str, caller: Token) -> None:
    if not is_server_admin(caller):  # "The name is taken" would reveal a private project.
        raise Forbidden("Only an admin of the whole server can rename a project.")
    if project.id == DEFAULT_PROJECT_ID:
        raise BadInput.at("name", f"the project {DEFAULT_PROJECT} cannot be renamed")
    lock_accounts(session)
    if name.lower() != project.name.lower():
        _require_free(session, name)
    project.name = name


def delete_project(session: Session, project: Project) -> None:
    """Deletes an empty project, with its tokens, invitations and repositories."""
    if project.id == DEFAULT_PROJECT_ID:
        raise Conflict(f"The project {DEFAULT_PROJECT} cannot be deleted.")
    lock_accounts(session)
    # The lock on its row makes writes to the project wait, so that it stays empty.
    session.execute(sa.select(Project.id).filter_by(id=project.id).with_for_update())
    if held := [word for name, word in _CONTENTS.items() if _has_rows(session, project, name)]:
        raise Conflict(
            f"Only an empty project can be deleted, and {project.name} has {', '.join(held)}."
        )
    for table in (Invitation, Token, Repository, Commit):  # An undone import leaves its commits.
        session.execute(sa.delete(table).filter_by(project_id=project.id))
    session.execute(sa.delete(Project).filter_by(id=project.id))


def _has_rows(session: Session, project: Project, table_name: str) -> bool:
    is_in_project = Table.metadata.tables[table_name].c.project_id == project.id
    return bool(session.scalar(sa.select(sa.exists().where(is_in_project))))


def _require_free(session: Session, name: str) -> None:
    """Names that differ only in case are one name."""
    if session.scalar(sa.select(Project.id).where(sa.func.lower(Project.name) == name.lower())):
        raise Conflict(f"The name {quote(name)} is taken.")
