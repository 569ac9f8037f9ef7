"""Begins and ends transactions. Services write, and leave the commit to their caller.

A request is one transaction, which web/transactions.py commits. Work that must commit by itself,
such as a periodic task, a lease renewal or a piece of a large import, uses `transaction`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import Session, SessionTransaction

from benchyard.core.errors import Conflict

T = TypeVar("T")

_MAX_ATTEMPTS = 10
_HOOKS = "after_commit"


@contextmanager
def transaction(session: Session) -> Iterator[Session]:
    """Commits when the block ends, or rolls back if it raises."""
    try:
        yield session
        session.commit()
    except BaseException:
        session.rollback()
        raise


def commit_with_retries(session: Session, write: Callable[[], T]) -> T:
    """Calls `write` and commits. Starts again if another request made or removed the same rows."""
    for _ in range(_MAX_ATTEMPTS):
        try:
            with transaction(session):
                return write()
        except sa.exc.IntegrityError:
            continue
    raise Conflict("Other requests keep changing the same series. Nothing was stored; try again.")


def release_connection(session: Session) -> None:
    """Ends a transaction that has only read, so that a long wait holds no connection."""
    session.commit()  # A rollback would expire the objects that were read.


def after_commit(session: Session, hook: Callable[[], object]) -> None:
    """Calls `hook` once the current transaction is committed, and never if it is rolled back."""
    session.info.setdefault(_HOOKS, []).append(hook)


@sa.event.listens_for(Session, "after_commit")
def _call_hooks(session: Session) -> None:
    for hook in session.info.pop(_HOOKS, ()):
        hook()


@sa.event.listens_for(Session, "after_transaction_end")
def _discard_hooks(session: Session, ended: SessionTransaction) -> None:
    if ended.parent is None:
        session.info.pop(_HOOKS, None)
