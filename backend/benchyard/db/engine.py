"""Opens and configures the database connections, for Postgres and SQLite alike."""

import os
from collections.abc import Mapping
from typing import Any
from weakref import WeakSet

import sqlalchemy as sa
from sqlalchemy.orm import Session, sessionmaker

from benchyard.core.errors import BadInput
from benchyard.core.settings import Settings, prepare_folder
from benchyard.db.bulk import is_postgres

_LOCK_WAIT_SECONDS = 25  # This is less than the 30 s after which the CLI gives up.
_SQLITE_PRAGMAS = ("journal_mode = WAL", "foreign_keys = ON")
# These apply unless the URL sets its own. A host that vanishes sends no reset, and TCP alone would
# wait a quarter of an hour for it.
_POSTGRES_OPTIONS = {"connect_timeout": "2", "tcp_user_timeout": "3000", "keepalives_idle": "3"}
_SQLITE_OPTIONS = {"timeout": _LOCK_WAIT_SECONDS}
# It is set by a statement, because a connection pooler would refuse it as a connection option.
_POSTGRES_LOCK_TIMEOUT = f"""
    SELECT set_config(name, '{_LOCK_WAIT_SECONDS}s', false) FROM pg_settings
    WHERE name = 'lock_timeout' AND source = 'default'
"""


def create_engine(url: str) -> sa.Engine:
    scheme, _, rest = url.partition("://")
    try:
        if scheme in ("postgres", "postgresql", "postgresql+psycopg"):
            engine = sa.create_engine(
                f"postgresql+psycopg://{rest}",
                connect_args=_defaults_missing_from(url, _postgres_options()),
                pool_pre_ping=True,
                # This is more than all requests and periodic tasks can hold at once.
                pool_size=48,
                max_overflow=0,
                pool_use_lifo=True,
                hide_parameters=True,
            )
            sa.event.listen(engine, "connect", _configure_postgres)
            return engine
        if scheme == "sqlite":
            engine = sa.create_engine(
                url,
                connect_args=_defaults_missing_from(url, _SQLITE_OPTIONS),
                max_overflow=-1,
                hide_parameters=True,
            )
            sa.event.listen(engine, "connect", _configure_sqlite)
            sa.event.listen(engine, "before_cursor_execute", _remember_cursor)
            sa.event.listen(engine, "checkin", _close_cursors)
            return engine
    except (sa.exc.ArgumentError, ValueError):
        pass  # Its message would repeat the URL, with the password.
    problem = "must look like postgresql://USER:PASSWORD@HOST/NAME"
    raise BadInput.at("BENCHYARD_DATABASE_URL", problem)


def _defaults_missing_from(url: str, options: Mapping[str, object]) -> dict[str, object]:
    own = sa.make_url(url).query
    return {name: value for name, value in options.items() if name not in own}


def _postgres_options() -> dict[str, str]:
    """The user's PGCONNECT_TIMEOUT wins over our default."""
    timeout = os.environ.get("PGCONNECT_TIMEOUT")
    return _POSTGRES_OPTIONS | ({"connect_timeout": timeout} if timeout else {})


def open_database(settings: Settings) -> sa.Engine:
    if settings.database_url is None:
        prepare_folder(settings.data)
    return create_engine(settings.database)


def _configure_sqlite(connection: Any, _: object) -> None:
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _remember_cursor(connection: sa.Connection, cursor: Any, *_: object) -> None:
    connection.info.setdefault("cursors", WeakSet()).add(cursor)


def _close_cursors(connection: Any, pool_entry: Any) -> None:
    """A half-read query outlives a rollback, and would show the next user an outdated database."""
    for cursor in list(pool_entry.info.pop("cursors", ())):
        if connection:  # None if it was closed, and its cursors with it.
            cursor.close()


def _configure_postgres(connection: Any, _: object) -> None:
    connection.execute(_POSTGRES_LOCK_TIMEOUT)
    connection.execute("SET jit = off")  # Compiling our statements takes longer than running them.
    connection.commit()


def limit_lock_wait(session: Session, seconds: float) -> None:
    """Makes writes fail after this long a wait for a lock. On SQLite it takes the lock now."""
    run, milliseconds = session.connection().exec_driver_sql, round(1000 * seconds)
    if is_postgres(session):
        run(f"SET LOCAL lock_timeout = {milliseconds}")
        return
    usual = run("PRAGMA busy_timeout").scalar()
    run(f"PRAGMA busy_timeout = {milliseconds}")
    try:
        run("BEGIN IMMEDIATE")
    finally:
        run(f"PRAGMA busy_timeout = {usual}")


def session_factory(engine: sa.Engine) -> sessionmaker[Session]:
    return sessionmaker(engine, expire_on_commit=False)
