"""Gives each test a database of its own, at little cost."""

import tempfile
import uuid
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import sqlalchemy as sa

from benchyard.db import schema
from benchyard.db.engine import create_engine, open_database


def migrate(url):
    engine = create_engine(url)
    schema.migrate(engine)
    engine.dispose()


@cache
def _migrated_sqlite():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "template.sqlite")
        migrate(f"sqlite:///{path}")
        return path.read_bytes()


def create_sqlite_tables(settings):
    """Copy the database that the real migrations built, unless the data folder has one already.

    Migrating would take half a second.
    """
    path = Path(open_database(settings).url.database)
    if not path.exists():
        path.touch(mode=0o600)
        path.write_bytes(_migrated_sqlite())


def share_statements(engine):
    """Let the engine reuse the SQL that other tests' engines compiled."""
    engine.update_execution_options(compiled_cache=_STATEMENTS)


def quick_engine(settings):
    """An engine on a database that has all the tables."""
    engine = open_database(settings)
    share_statements(engine)
    if engine.dialect.name == "sqlite":
        sa.event.listen(engine, "connect", skip_sqlite_fsync)
        create_sqlite_tables(settings)
    schema.migrate(engine)
    return engine


def skip_sqlite_fsync(connection, _):
    """A listener for an engine's event "connect". No test cuts the machine's power."""
    connection.execute("PRAGMA synchronous = OFF")


class PostgresDatabases:
    """Creates databases on a Postgres server, and drops them after use."""

    def __init__(self, server_url):
        self._server_url = server_url
        self._admin = sa.create_engine(server_url, isolation_level="AUTOCOMMIT")

    def close(self):
        self._admin.dispose()

    @contextmanager
    def new(self, copy_of=None):
        """The URL of a new database: an empty one, or a copy of the one at the URL `copy_of`."""
        name = f"test_{uuid.uuid4().hex}"
        template = sa.make_url(copy_of).database if copy_of else "template1"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield self._server_url.set(database=name).render_as_string(hide_password=False)
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _execute(self, statement):
        with self._admin.connect() as connection:
            connection.exec_driver_sql(statement)


class SharedStatementCache:
    """A cache of compiled SQL that outlives an engine, for the option `compiled_cache`.

    SQLAlchemy's keys start with the engine's own dialect object, so every test's new engine would
    compile every statement again. This cache keys them by the dialect's class instead.
    """

    def __init__(self):
        self._compiled = {}

    def get(self, key):
        return self._compiled.get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        self._compiled[type(key[0]), *key[1:]] = compiled


_STATEMENTS = SharedStatementCache()
