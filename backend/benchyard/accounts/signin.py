"""Browser sign-in: a token or a single-use code is exchanged for a cookie."""

from datetime import timedelta
from typing import Literal
from urllib.parse import urlencode

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.accounts.tokens import LIVE_TOKENS, hash_secret, issue, new_secret
from benchyard.core.moments import now
from benchyard.db.tables.accounts import BrowserKey, Token, User

LIFETIMES = {"code": timedelta(hours=1), "cookie": timedelta(days=30)}
_TOKEN_OF_KEY = LIVE_TOKENS.join(BrowserKey).where(
    BrowserKey.secret_hash == sa.bindparam("hash"),
    BrowserKey.kind == sa.bindparam("kind"),
    BrowserKey.expires_at > sa.bindparam("moment"),
)


def browser_token(session: Session, person: User) -> Token:
    """The token behind a person's own sessions. It has whatever rights the person has."""
    query = LIVE_TOKENS.where(Token.user_id == person.id, Token.is_for_browsers)
    found = session.scalars(query).unique().first()
    return found or issue(session, "browser", "admin", user=person, is_for_browsers=True)[0]


def issue_key(session: Session, token: Token, kind: Literal["code", "cookie"]) -> str:
    secret = new_secret()
    session.execute(sa.delete(BrowserKey).where(BrowserKey.expires_at < now()))
    expiry = now() + LIFETIMES[kind]
    session.add(
        BrowserKey(secret_hash=hash_secret(secret), kind=kind, token_id=token.id, expires_at=expiry)
    )
    return secret


def signin_path(session: Session, token: Token, path: str | None = None) -> str:
    """A single-use link that signs a browser in, and then leads to `path`."""
    query = {"code": issue_key(session, token, "code")} | ({"next": path} if path else {})
    return f"/signin?{urlencode(query, safe='/')}"


def token_of_key(session: Session, secret: str, kind: Literal["code", "cookie"]) -> Token | None:
    wanted = {"hash": hash_secret(secret), "kind": kind, "moment": now()}
    return session.scalars(_TOKEN_OF_KEY, wanted).unique().one_or_none()


def discard_key(session: Session, secret: str) -> bool:
    """Returns whether this call removed the key, so that only one request can redeem a code."""
    statement = sa.delete(BrowserKey).where(BrowserKey.secret_hash == hash_secret(secret))
    return session.scalar(statement.returning(BrowserKey.token_id)) is not None


def redeem_code(session: Session, code: str) -> Token | None:
    token = token_of_key(session, code, "code")
    return token if token and discard_key(session, code) else None
