"""Knows whether the database takes writes. With a full disk it still answers every read."""

import shutil
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.engine import limit_lock_wait

_DISK_FULL = "The database's disk is full"
_IO_ERROR = "The database cannot write to its disk, which may be full"
_READ_ONLY = "The database is read-only"
_LOCKED = "Another transaction has kept the database locked for too long"
# The keys are prefixes of Postgres' SQLSTATE or of SQLite's error name.
_FAULTS = {
    "53100": _DISK_FULL,
    "SQLITE_FULL": _DISK_FULL,
    "58030": _IO_ERROR,
    "SQLITE_IOERR": _IO_ERROR,
    "25006": _READ_ONLY,
    "SQLITE_READONLY": _READ_ONLY,
    "55P03": _LOCKED,
    "SQLITE_BUSY": _LOCKED,
}
_MIN_FREE_BYTES = 4_000_000
# It writes more than SQLite's cache holds, in rows that are too short for Postgres to compress.
_TRIAL_WRITE = """
    CREATE TABLE trial_write AS
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 4000)
    SELECT '{}' AS filler FROM numbers
""".format("x" * 1000)
_TEMPORARY_FILE = """
    SELECT count(*) FROM generate_series(1, 5000) WHERE current_setting('temp_file_limit') = '-1'
"""


def write_fault(error: BaseException) -> str | None:
    """Says why the database refuses writes, or returns None if the error has another cause."""
    cause = getattr(error, "orig", error)
    code = getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", "")
    return next((words for start, words in _FAULTS.items() if code.startswith(start)), None)


def is_nearly_full(folder: Path) -> bool:
    return folder.is_dir() and shutil.disk_usage(folder).free < _MIN_FREE_BYTES


class WriteHealth:
    """Once a write has failed, the database counts as failing until a trial write succeeds."""

    def __init__(self) -> None:
        self._is_suspect = False

    def on_error(self, failure: sa.engine.ExceptionContext) -> None:
        """The engine calls this for every error. It ignores lock timeouts, which soon pass."""
        self._is_suspect |= write_fault(failure.original_exception) not in (None, _LOCKED)

    def mark_suspect(self) -> None:
        self._is_suspect = True

    def fault(self, session: Session) -> str | None:
        try:
            if self._is_suspect or _may_refuse_writes(session):
                limit_lock_wait(session, 1)
                session.execute(sa.text(_TRIAL_WRITE))
        except sa.exc.DBAPIError as error:
            if fault := write_fault(error):
                return fault
            raise
        finally:
            session.rollback()
        self._is_suspect = False
        return None


def _may_refuse_writes(session: Session) -> bool:
    """A first test that is cheap enough for every health check of a load balancer."""
    url = session.get_bind().engine.url
    if url.get_backend_name() == "sqlite":
        return is_nearly_full(Path(url.database or "").parent)
    # With so little memory Postgres needs a temporary file, which fails on a full disk.
    session.execute(sa.text("SET LOCAL work_mem = '64kB'"))
    session.execute(sa.text(_TEMPORARY_FILE))
    return bool(session.scalar(sa.text("SHOW transaction_read_only")) == "on")
