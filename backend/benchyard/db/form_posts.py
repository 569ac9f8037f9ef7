"""Stores the reply to each posted form, so that a repeat of the post can get the same reply.

A reply may hold a new token or a session cookie. It is therefore encrypted with a key that is
derived from the post, which includes the form's random id. The server stores neither of them.
"""

import hmac
import secrets
import zlib
from datetime import timedelta

import sqlalchemy as sa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy.orm import Session

from benchyard.core.errors import Conflict
from benchyard.core.moments import now
from benchyard.db.bulk import insert_into
from benchyard.db.periodic_tasks import PeriodicTask
from benchyard.db.tables.forms import FormPost

REPLY_LIFETIME = timedelta(hours=1)
POST_LIFETIME = timedelta(days=30)  # As long as a browser stays signed in.
_NONCE_BYTES = 12


class PostIdentity:
    """`content` must be the same for all copies of one post, and impossible to guess."""

    def __init__(self, content: bytes) -> None:
        self.digest = hmac.digest(b"row", content, "sha256").hex()
        self.cipher = AESGCM(hmac.digest(b"reply", content, "sha256"))


def earlier_reply(session: Session, post: PostIdentity) -> bytes | None:
    """None if the post is new. Raises Conflict if it is a repeat whose reply is no longer kept."""
    query = sa.select(FormPost.posted_at, FormPost.reply).filter_by(digest=post.digest)
    if (row := session.execute(query).first()) is None:
        return None
    if row.reply is None:
        raise Conflict(
            f"You already sent this form on {row.posted_at:%Y-%m-%d at %H:%M} UTC, so nothing was "
            "done twice. To do the same again, open the form anew."
        )
    nonce, encrypted = row.reply[:_NONCE_BYTES], row.reply[_NONCE_BYTES:]
    return zlib.decompress(post.cipher.decrypt(nonce, encrypted, None))


def store_reply(session: Session, post: PostIdentity, reply: bytes) -> bool:
    """Returns False if another copy of the post was quicker, once that copy has committed."""
    nonce, moment = secrets.token_bytes(_NONCE_BYTES), now()
    statement = insert_into(session, FormPost).values(
        digest=post.digest,
        posted_at=moment,
        reply=nonce + post.cipher.encrypt(nonce, zlib.compress(reply), None),
        expires_at=moment + REPLY_LIFETIME,
    )
    return bool(session.scalar(statement.on_conflict_do_nothing().returning(FormPost.digest)))


def _expire(session: Session) -> None:
    is_due = FormPost.expires_at < now()
    if session.scalar(sa.select(FormPost.digest).where(is_due).limit(1)):  # Writing takes a lock.
        session.execute(sa.delete(FormPost).where(is_due, FormPost.reply.is_(None)))
        erased = {"reply": None, "expires_at": now() + POST_LIFETIME}
        session.execute(sa.update(FormPost).where(is_due).values(erased))


EXPIRE_FORM_POSTS = PeriodicTask("expire posted forms", _expire)
