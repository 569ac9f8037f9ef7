"""Decides what a token may do in a project, and which project a request is for."""

from dataclasses import dataclass
from typing import get_args

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput, Forbidden, Unauthenticated, quote
from benchyard.core.projects import DEFAULT_PROJECT, DEFAULT_PROJECT_ID
from benchyard.core.text import is_printable
from benchyard.db.tables.accounts import ProjectRole, Token
from benchyard.db.tables.projects import Project

ROLES: tuple[ProjectRole, ...] = get_args(ProjectRole)  # Each includes those before it.
SEND_A_TOKEN = "Send a token in the header `Authorization: Bearer TOKEN`."


def includes(role: str | None, needed: ProjectRole) -> bool:
    return role in ROLES[ROLES.index(needed) :]


def is_server_admin(token: Token | None) -> bool:
    """A server's admin manages nodes, projects and people, and is an admin of every project."""
    if token is None or token.role != "admin" or token.project_id:
        return False
    return token.user is None or token.user.is_admin


@dataclass(frozen=True)
class Access:
    """The rights of one caller. `token` is None for a visitor who has not signed in."""

    token: Token | None
    anonymous_read: bool = False  # The setting that makes the project `default` public.

    def member_role(self, project: Project) -> ProjectRole | None:
        """A person's token has its own role or the person's, whichever is lower."""
        token = self.token
        if token is None or token.role == "node" or token.project_id not in (None, project.id):
            return None
        if token.user is None or token.user.is_admin:
            return token.role
        own = next((m.role for m in token.user.memberships if m.project_id == project.id), None)
        return own and min(own, token.role, key=ROLES.index)

    def role(self, project: Project) -> ProjectRole | None:
        is_public = project.is_public or (self.anonymous_read and project.id == DEFAULT_PROJECT_ID)
        return self.member_role(project) or ("viewer" if is_public else None)

    def require(self, project: Project, needed: ProjectRole) -> None:
        role = self.role(project)
        if not includes(role, needed):
            allowed = " or ".join(ROLES[ROLES.index(needed) :])
            raise Forbidden(f"This needs the role {allowed}; yours is {role}.")

    def readable_projects(self, session: Session) -> list[Project]:
        projects = session.scalars(sa.select(Project).order_by(Project.name))
        return [project for project in projects if self.role(project)]

    def project_named(self, session: Session, name: str) -> Project:
        """A project that the caller may not read gets the same error as one that does not exist."""
        query = sa.select(Project).filter_by(name=name)
        project = session.scalar(query) if is_printable(name) else None
        if project and self.role(project):
            return project
        self._require_reader()
        raise BadInput.at("project", f"there is no project {quote(name)} that you may see")

    def usual_project(self, session: Session) -> Project:
        """The project of a request that names none.

        It is the token's project, or else `default`, or else its owner's first project.
        """
        token = self.token
        project = session.get_one(Project, (token and token.project_id) or DEFAULT_PROJECT_ID)
        memberships = token.user.memberships if token and token.user else []
        if not self.member_role(project) and memberships and token and not token.project_id:
            return session.get_one(Project, memberships[0].project_id)
        if self.role(project):
            return project
        self._require_reader()
        raise Forbidden(f"You are not a member of {DEFAULT_PROJECT}; ask an admin to invite you.")

    def _require_reader(self) -> None:
        if self.token is None:
            raise Unauthenticated(SEND_A_TOKEN)
        if self.token.role == "node":
            raise Forbidden(f"This needs the role {' or '.join(ROLES)}; the token's is node.")
