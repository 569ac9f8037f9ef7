"""Browser sign-in: a token or a single-use code is exchanged for a cookie."""

from datetime import timedelta
from typing import Literal
from urllib.parse import urlencode

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.accounts.tokens import hash_secret, new_secret
from benchyard.core.moments import now
from benchyard.db.tables.accounts import BrowserKey, Token

LIFETIMES = {"code": timedelta(hours=1), "cookie": timedelta(days=30)}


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
    key = session.get(BrowserKey, hash_secret(secret))
    if key and key.kind == kind and key.expires_at > now() and not key.token.revoked_at:
        return key.token
    return None


def discard_key(session: Session, secret: str) -> bool:
    """Returns whether this call removed the key, so that only one request can redeem a code."""
    statement = sa.delete(BrowserKey).where(BrowserKey.secret_hash == hash_secret(secret))
    return session.scalar(statement.returning(BrowserKey.token_id)) is not None


def redeem_code(session: Session, code: str) -> Token | None:
    token = token_of_key(session, code, "code")
    return token if token and discard_key(session, code) else None
