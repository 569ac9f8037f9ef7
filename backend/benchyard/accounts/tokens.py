"""Issues, finds and revokes tokens. Only their hashes are stored."""

import hashlib
import secrets
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, joinedload

from benchyard.core.errors import BadInput
from benchyard.core.moments import now
from benchyard.core.settings import Settings
from benchyard.db.rows import get_or_create, update_where
from benchyard.db.tables.accounts import Role, Token, User

# Whether a token works. It reads the clock at each use, so a query with it can be built once.
IS_LIVE = sa.and_(
    Token.revoked_at.is_(None),
    Token.expires_at.is_(None) | (Token.expires_at > sa.bindparam("now", callable_=now)),
    ~Token.user.has(User.removed_at.is_not(None)),
)
# With all that decides their rights. The queries are built once, since every request runs one.
LIVE_TOKENS = (
    sa.select(Token).where(IS_LIVE).options(joinedload(Token.user).joinedload(User.memberships))
)
_WITH_SECRET = LIVE_TOKENS.where(Token.secret_hash == sa.bindparam("hash"))


def new_secret() -> str:
    return f"by_{secrets.token_urlsafe(32)}"


def hash_secret(secret: str) -> str:
    # Secrets are random, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(session: Session, name: str, role: Role, **columns: Any) -> tuple[Token, str]:
    secret = new_secret()
    token = Token(name=name, role=role, secret_hash=hash_secret(secret), **columns)
    session.add(token)
    session.flush()
    return token, secret


def issue_for_node(session: Session, node_id: str, hostname: str) -> str:
    """A node has one token; an earlier one stops working."""
    session.execute(sa.delete(Token).where(Token.node_id == node_id))
    return issue(session, hostname, "node", node_id=node_id)[1]


def find(session: Session, secret: str) -> Token | None:
    return session.scalars(_WITH_SECRET, {"hash": hash_secret(secret)}).unique().one_or_none()


def revoke_where(session: Session, *conditions: Any) -> None:
    update_where(session, Token, Token.revoked_at.is_(None), *conditions, revoked_at=now())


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
    revoke_where(session, Token.setting == setting, Token.id != token.id)
