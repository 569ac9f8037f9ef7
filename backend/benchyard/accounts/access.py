"""Decides what a token may do in a project, and which project a request is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput, Forbidden, Unauthenticated, quote
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.core.text import is_printable
from benchyard.db.tables.accounts import ProjectRole, Role, Token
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


def highest_role(token: Token) -> Role:
    """The most that a token may do in any project."""
    if token.role == "node" or token.user is None or token.user.is_admin:
        return token.role
    roles = [m.role for m in token.user.memberships if token.project_id in (None, m.project_id)]
    return min(max(roles, key=ROLES.index, default=ROLES[0]), token.role, key=ROLES.index)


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
        membership = token.user.membership(project.id)
        return min(membership.role, token.role, key=ROLES.index) if membership else None

    def role(self, project: Project) -> ProjectRole | None:
        is_public = project.is_public or (self.anonymous_read and project.id == DEFAULT_PROJECT_ID)
        return self.member_role(project) or ("viewer" if is_public else None)

    def require(self, project: Project, needed: ProjectRole) -> None:
        role = self.role(project)
        if not includes(role, needed):
            allowed = " or ".join(ROLES[ROLES.index(needed) :])
            raise Forbidden(f"This needs the role {allowed}; yours is {role}.")

    def select_readable(self) -> sa.Select[Project]:
        """The projects in which `role` is not None, by name."""
        is_readable = Project.is_public | self._is_member()
        if self.anonymous_read:
            is_readable |= Project.id == DEFAULT_PROJECT_ID
        return sa.select(Project).where(is_readable).order_by(sa.func.lower(Project.name))

    def readable_projects(self, session: Session) -> list[Project]:
        return list(session.scalars(self.select_readable()))

    def project_named(self, session: Session, name: str) -> Project:
        query = self.select_readable().where(sa.func.lower(Project.name) == name.lower())
        return self.named_among(session.scalars(query).all() if is_printable(name) else [], name)

    def usual_project(self, session: Session) -> Project:
        token = self.token
        if token and token.role != "node" and token.user is None:  # The common case, made quick.
            return session.get_one(Project, token.project_id or DEFAULT_PROJECT_ID)
        return self.usual_among(self.readable_projects(session), is_write=True)

    def named_among(self, readable: Sequence[Project], name: str) -> Project:
        """A project that the caller may not read gets the same error as one that does not exist."""
        for project in readable:
            if project.name.lower() == name.lower():
                return project
        self.require_reader()
        raise BadInput.at("project", f"there is no project {quote(name)} that you may see")

    def usual_among(self, readable: Sequence[Project], is_write: bool) -> Project:
        """The project of a request that names none: the token's project, or else `default`.

        For a person who is no member of `default`, it is their own project. If they have several,
        a read is for the first, and a write must name one.
        """
        own = [project for project in readable if self.member_role(project)]
        for project in own or readable:
            if project.id == DEFAULT_PROJECT_ID:
                return project
        self.require_reader()
        if len(own) > 1 and is_write:
            raise BadInput.at("project", f"must name one of {', '.join(p.name for p in own)}")
        if not readable:
            raise Forbidden("You are not a member of any project; ask an admin to invite you.")
        return (own or readable)[0]

    def require_reader(self) -> None:
        if self.token is None:
            raise Unauthenticated(SEND_A_TOKEN)
        if self.token.role == "node":
            raise Forbidden(f"This needs the role {' or '.join(ROLES)}; the token's is node.")

    def _is_member(self) -> sa.ColumnElement[bool]:
        """The SQL condition that `member_role` is not None."""
        token = self.token
        if token is None or token.role == "node":
            return sa.false()
        is_member = Project.id == token.project_id if token.project_id else sa.true()
        if token.user and not token.user.is_admin:
            return is_member & Project.id.in_([each.project_id for each in token.user.memberships])
        return is_member
