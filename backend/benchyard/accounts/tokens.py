"""Issues, finds and revokes tokens. Only their hashes are stored."""

import hashlib
import secrets
from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput, Conflict
from benchyard.core.moments import now
from benchyard.core.projects import ProjectField
from benchyard.core.settings import Settings
from benchyard.core.text import Label
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch, get_or_create, update_where, view_of
from benchyard.db.scope import project_id_of
from benchyard.db.tables.accounts import Role, Token, User

# Whether a token works. It reads the clock at each use, so a query with it can be built once.
IS_LIVE = sa.and_(
    Token.revoked_at.is_(None),
    Token.expires_at.is_(None) | (Token.expires_at > sa.bindparam("now", callable_=now)),
    ~Token.user.has(User.removed_at.is_not(None)),
)
# The query is built only once, since every request runs it.
_LIVE_TOKEN = sa.select(Token).where(Token.secret_hash == sa.bindparam("hash"), IS_LIVE)


class TokenRequest(Body):
    name: Label
    role: Role = Field(description="`node` makes a join token.")
    project: ProjectField = None


class TokenView(BaseModel):
    id: int
    name: str
    role: Role
    node_id: str | None
    created_at: datetime
    revoked_at: datetime | None


class NewToken(TokenView):
    token: str = Field(description="The secret. It is never shown again.")


def new_secret() -> str:
    return f"by_{secrets.token_urlsafe(32)}"


def hash_secret(secret: str) -> str:
    # Secrets are random, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(session: Session, name: str, role: Role, node_id: str | None = None) -> tuple[Token, str]:
    secret = new_secret()
    token = Token(name=name, role=role, node_id=node_id, secret_hash=hash_secret(secret))
    session.add(token)
    session.flush()
    return token, secret


def create_token(session: Session, request: TokenRequest) -> NewToken:
    token, secret = issue(session, request.name, request.role)
    if request.role in ("viewer", "submitter") or (request.role == "admin" and request.project):
        token.project_id = project_id_of(session)
    return view_of(NewToken, token, token=secret)


def list_tokens(session: Session, window: Window) -> Page[TokenView]:
    return window.newest_first(
        session, sa.select(Token), Token.id, lambda rows: [view_of(TokenView, row) for row in rows]
    )


def issue_for_node(session: Session, node_id: str, hostname: str) -> str:
    """A node has one token; an earlier one stops working."""
    session.execute(sa.delete(Token).where(Token.node_id == node_id))
    return issue(session, hostname, "node", node_id)[1]


def find(session: Session, secret: str) -> Token | None:
    return session.scalar(_LIVE_TOKEN, {"hash": hash_secret(secret)})


def revoke(session: Session, token_id: int, caller: Token) -> Token:
    if token_id == caller.id:
        raise Conflict(
            "A token cannot revoke itself, which could lock you out; use another admin's."
        )
    token = fetch(session, Token, token_id)
    token.revoked_at = token.revoked_at or now()
    return token


def install_first_tokens(session: Session, settings: Settings) -> str:
    """Stores the tokens that the settings give. Returns an admin secret, a new one if need be."""
    if settings.join_token and settings.join_token == settings.admin_token:
        raise BadInput.at("BENCHYARD_JOIN_TOKEN", "must differ from BENCHYARD_ADMIN_TOKEN")
    _install_from_setting(session, "BENCHYARD_JOIN_TOKEN", "node", settings.join_token)
    _install_from_setting(session, "BENCHYARD_ADMIN_TOKEN", "admin", settings.admin_token)
    if settings.admin_token:
        return settings.admin_token
    kept = settings.read_local_access()
    if kept and find(session, kept.token):
        return kept.token
    return issue(session, "local admin", "admin")[1]


def _install_from_setting(session: Session, setting: str, role: Role, secret: str | None) -> None:
    """Changing the setting revokes its former token. A revoked token cannot be set again."""
    if secret is None:
        return
    unique = {"secret_hash": hash_secret(secret)}
    token = get_or_create(session, Token, unique, name=setting, role=role, setting=setting)
    if token.revoked_at or token.role != role:
        raise BadInput.at(setting, "was revoked, or has another role; set a new value")
    former = (Token.setting == setting, Token.id != token.id, Token.revoked_at.is_(None))
    update_where(session, Token, *former, revoked_at=now())
