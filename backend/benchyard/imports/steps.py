"""Lets imports and undos run one at a time, and commit in short steps.

A file of a million results takes a minute to store. One transaction would keep every other writer
out of SQLite for that long, and lock the file's series in Postgres. So an import is marked as
unfinished until its last step, and whatever is left unfinished is removed.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.orm import Session

from benchyard.core.errors import Busy
from benchyard.db import bulk
from benchyard.db.transactions import release_connection, transaction

_WAIT_SECONDS, _POLL_SECONDS = 300, 0.05
_POSTGRES_LOCK = 0x696D706F7274  # "import"
# SQLite has no queue of writers: a waiting one retries every 0.1 s. A longer pause lets it in.
_PAUSE_SECONDS = 0.11
# Pauses are rare while this server runs no other query, but another process may be waiting too.
_PAUSE_EVERY_SECONDS, _IDLE_PAUSE_EVERY_SECONDS = 1, 5


class Steps:
    """A long write, during which other writers can write after each commit."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._must_pause = not bulk.is_postgres(session)
        self._paused_at = time.monotonic()

    def commit(self) -> None:
        with transaction(self.session):
            self.session.flush()
        pool: Any = self.session.get_bind().engine.pool
        interval = _PAUSE_EVERY_SECONDS if pool.checkedout() else _IDLE_PAUSE_EVERY_SECONDS
        if self._must_pause and time.monotonic() - self._paused_at > interval:
            time.sleep(_PAUSE_SECONDS)
            self._paused_at = time.monotonic()


@contextmanager
def exclusive_steps(session: Session, wait_seconds: float = _WAIT_SECONDS) -> Iterator[Steps]:
    """Takes the import lock, which holds across servers and is released if its server dies."""
    release_connection(session)
    engine = session.get_bind().engine
    with ExitStack() as held:
        try:
            if bulk.is_postgres(session):
                _take_postgres_lock(held.enter_context(engine.begin()), wait_seconds)
            else:
                held.enter_context(FileLock(f"{engine.url.database}-imports", wait_seconds))
        except TimeoutError:
            raise Busy("Other imports are still running. Nothing was changed; try again.") from None
        yield Steps(session)


def _take_postgres_lock(holder: sa.Connection, wait_seconds: float) -> None:
    """The lock is held until the transaction of `holder` ends."""
    deadline = time.monotonic() + wait_seconds
    holder.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    while not holder.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(_POSTGRES_LOCK))):
        if time.monotonic() >= deadline:
            raise TimeoutError
        time.sleep(_POLL_SECONDS)
