"""Checks that every change to tokens, people and projects passes."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.accounts.tokens import IS_LIVE, LIVE_TOKENS
from benchyard.core.errors import Conflict
from benchyard.db.locks import lock_until_commit
from benchyard.db.tables.accounts import Token, User


def lock_accounts(session: Session, caller: Token | None = None) -> None:
    """Makes such changes one at a time, and refuses a caller whose rights changed meanwhile.

    Otherwise two admins could remove each other, or someone could make a token as they are removed.
    """
    lock_until_commit(session, "accounts")
    if caller:
        fresh = session.scalars(LIVE_TOKENS.where(Token.id == caller.id)).unique().one_or_none()
        if fresh is None or _owner_rights(fresh) != _owner_rights(caller):
            raise Conflict("Your own rights changed just now, so nothing was done.")


def _owner_rights(token: Token) -> object:
    owner = token.user
    return owner and (owner.is_admin, {each.project_id: each.role for each in owner.memberships})


def require_lasting_admin(session: Session) -> None:
    """Call it after taking a server admin away. A token that expires does not count as one."""
    is_shared = sa.and_(Token.user_id.is_(None), Token.project_id.is_(None))
    token = sa.exists().where(IS_LIVE, is_shared, Token.role == "admin", Token.expires_at.is_(None))
    person = sa.exists().where(User.is_admin, User.removed_at.is_(None))
    if not session.scalar(sa.select(token | person)):
        raise Conflict(
            "That would leave the server without an admin. Make someone else an admin first."
        )
