"""Creates, lists and revokes tokens at a user's request. No token can make a stronger one."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.accounts import tokens
from benchyard.accounts.access import ROLES, Access, highest_role, includes, is_server_admin
from benchyard.accounts.guards import lock_accounts, require_lasting_admin
from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput, Conflict, Forbidden, NotFound
from benchyard.core.moments import now
from benchyard.core.projects import MAX_TOKEN_DAYS, ProjectField
from benchyard.core.text import Label
from benchyard.db.paging import Page, Window
from benchyard.db.rows import view_of
from benchyard.db.tables.accounts import Role, Token
from benchyard.db.tables.projects import Project

MAX_PERSONAL_TOKENS = 100


class TokenRequest(Body):
    name: Label
    role: Role = Field(
        description="What the token may do. `node` lets workers join the fleet. If a server admin "
        "names no project, `admin` makes "
        "an admin of the whole server."
    )
    project: ProjectField = None
    is_personal: bool | None = Field(
        None,
        description="A personal token acts in your name, and ends when you are removed. A shared "
        "one needs an admin. The default is personal if a person asks, and else shared.",
    )
    all_projects: bool = Field(
        False, description="Whether a personal token works in all of your projects."
    )
    expires_at: AwareDatetime | None = Field(
        None,
        description="When the token expires. It cannot outlive the calling token, which also sets "
        "the default.",
    )


class TokenView(BaseModel):
    id: int
    name: str
    role: Role
    node_id: str | None
    project: str | None = Field(description="The only project in which the token works, if any.")
    owner: str | None = Field(description="The name of the person to whom it belongs, if any.")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class NewToken(TokenView):
    token: str = Field(description="The secret. It is never shown again.")


def create_token(
    session: Session, request: TokenRequest, caller: Token, project: Project, is_named: bool
) -> NewToken:
    """`is_named` says whether the caller named the project, or it is only their usual one."""
    lock_accounts(session, caller)
    owner_id = _owner_id(session, request, caller)
    token, secret = tokens.issue(
        session,
        request.name,
        request.role,
        user_id=owner_id,
        project_id=_project_id(request, caller, project, is_named, is_personal=bool(owner_id)),
        expires_at=_expiry(request.expires_at, caller),
    )
    return NewToken(**dict(_views(session, [token])[0]), token=secret)


def _owner_id(session: Session, request: TokenRequest, caller: Token) -> int | None:
    may_be_personal = caller.user is not None and request.role != "node"
    if request.is_personal and not may_be_personal:
        raise BadInput.at(
            "is_personal", "only a person can create a personal token, and not with the role node"
        )
    if request.is_personal is False or not may_be_personal:
        return None
    count = sa.select(sa.func.count(Token.id)).filter_by(user_id=caller.user_id)
    if (
        session.scalars(count.where(tokens.IS_LIVE, ~Token.is_for_browsers)).one()
        >= MAX_PERSONAL_TOKENS
    ):
        raise Conflict(f"You have {MAX_PERSONAL_TOKENS} tokens, which is the limit. Revoke one.")
    return caller.user_id


def _project_id(
    request: TokenRequest, caller: Token, project: Project, is_named: bool, is_personal: bool
) -> int | None:
    """The project to which the new token is limited. Raises if the caller may not make it."""
    if request.role == "node":
        if not is_server_admin(caller):
            raise Forbidden("Only an admin of the whole server can make a join token.")
        if is_named:
            raise BadInput.at(
                "project", "cannot be given for a join token: nodes serve all projects"
            )
        return None
    if request.all_projects:
        if not is_personal or is_named:
            raise BadInput.at("all_projects", "is for a personal token that names no project")
        if caller.project_id or not includes(highest_role(caller), request.role):
            raise Forbidden("The new token would have more rights than the one that you use.")
        return None
    if request.role == "admin" and is_server_admin(caller) and not is_named:
        return None
    needed = request.role if is_personal else "admin"
    if not includes(own := Access(caller).member_role(project), needed):
        raise Forbidden(f"Making this token needs the role {needed}; yours is {own or 'visitor'}.")
    return project.id


def _expiry(asked: datetime | None, caller: Token) -> datetime | None:
    if asked is None:
        return caller.expires_at
    if not now() < asked <= now() + timedelta(days=MAX_TOKEN_DAYS + 1):
        raise BadInput.at("expires_at", f"must be within the next {MAX_TOKEN_DAYS:,} days")
    if caller.expires_at and asked > caller.expires_at:
        limit = f"{caller.expires_at:%Y-%m-%d %H:%M} UTC"
        raise BadInput.at("expires_at", f"must not be after {limit}, when your own token expires")
    return asked


def list_tokens(
    session: Session, window: Window, caller: Token, project: Project | None
) -> Page[TokenView]:
    """With a project, the tokens that are limited to other projects are left out."""
    query = _select_managed(session, caller)
    if project:
        query = query.where(Token.project_id.is_(None) | (Token.project_id == project.id))
    return window.newest_first(session, query, Token.id, lambda rows: _views(session, rows))


def revoke_token(session: Session, token_id: int, caller: Token) -> TokenView:
    lock_accounts(session, caller)
    token = session.scalar(_select_managed(session, caller).where(Token.id == token_id))
    if token is None:
        raise NotFound(f"There is no token {token_id}.")
    if token.id == caller.id and not token.user:
        raise Conflict(
            "A token cannot revoke itself, which could lock you out; use another admin's."
        )
    token.revoked_at = token.revoked_at or now()
    if is_server_admin(token) and not token.expires_at:
        require_lasting_admin(session)
    return _views(session, [token])[0]


def _select_managed(session: Session, caller: Token) -> sa.Select[Token]:
    """The tokens of projects that the caller is an admin of, and their own that are no stronger."""
    query = sa.select(Token).where(~Token.is_for_browsers)
    if is_server_admin(caller):
        return query
    access = Access(caller)
    managed = [p.id for p in access.readable_projects(session) if access.role(p) == "admin"]
    if not caller.user:
        return query.where(Token.project_id.in_(managed))
    weaker_roles = [role for role in ROLES if includes(caller.role, role)]
    is_own = (Token.user_id == caller.user_id) & Token.role.in_(weaker_roles)
    if caller.project_id:
        is_own &= Token.project_id == caller.project_id
    return query.where(Token.project_id.in_(managed) | is_own)


def _views(session: Session, rows: Sequence[Token]) -> list[TokenView]:
    query = sa.select(Project).where(Project.id.in_({row.project_id for row in rows}))
    names: dict[int | None, str] = {each.id: each.name for each in session.scalars(query)}
    return [
        view_of(TokenView, row, project=names.get(row.project_id), owner=row.user and row.user.name)
        for row in rows
    ]
