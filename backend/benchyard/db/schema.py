"""Brings a database to this version's schema, or checks that it is there."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

import sqlalchemy as sa

from benchyard.core.assets import asset_folder
from benchyard.core.errors import UserError
from benchyard.db import tables
from benchyard.db.id_counters import raise_counters, read_counters
from benchyard.db.tables.base import Table

if TYPE_CHECKING:  # Alembic is loaded only to migrate: a server would never free its 11 MB.
    from alembic.config import Config

# A second migration waits for the first. SQLite's driver would begin no transaction for DDL.
_EXCLUSIVE = {
    "postgresql": "SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(2025)",
    "sqlite": "BEGIN IMMEDIATE",
}


def all_tables() -> sa.MetaData:
    for module in iter_modules(tables.__path__):
        import_module(f"{tables.__name__}.{module.name}")
    return Table.metadata


def alembic_config(connection: sa.Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(asset_folder("migrations")).replace("%", "%%"))
    return config


@contextmanager
def _transaction(engine: sa.Engine) -> Iterator[sa.Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except sa.exc.DBAPIError as error:
        reason = str(error.orig).splitlines()[0]
        raise UserError(f"Cannot use the database {engine.url}: {reason}") from None


def _is_current(connection: sa.Connection) -> bool:
    """A migration's file is named after its revision, and revisions count up."""
    known = sorted(path.name[:4] for path in asset_folder("migrations").glob("versions/*.py"))
    if not sa.inspect(connection).has_table("alembic_version"):
        return False
    found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if found and found not in known:
        raise UserError("The database was written by a newer Benchyard; upgrade this installation.")
    return bool(found == known[-1])


def migrate(engine: sa.Engine) -> None:
    """Applies all missing migrations in one transaction."""
    with _transaction(engine) as connection:
        run, is_sqlite = connection.exec_driver_sql, engine.dialect.name == "sqlite"
        if is_sqlite:
            # SQLite alters a table by copying and dropping it, which would cascade to others.
            run("PRAGMA foreign_keys = OFF")
            connection.detach()  # So that nothing else gets this connection.
        run(_EXCLUSIVE[engine.dialect.name])
        if not _is_current(connection):
            from alembic import command

            last_ids = read_counters(connection) if is_sqlite else {}
            command.upgrade(alembic_config(connection), "head")
            raise_counters(connection, last_ids)  # A table that SQLite copied lost its counter.
            if is_sqlite and (orphan := run("PRAGMA foreign_key_check").first()):
                raise UserError(
                    f"The database was not upgraded, because rows of the table {orphan[0]} would "
                    f"refer to missing rows of {orphan[2]}. Nothing was changed."
                )


def require_current(engine: sa.Engine) -> None:
    with _transaction(engine) as connection:
        if not _is_current(connection):
            raise UserError(
                "The database is new, or its schema is not up to date: run `benchyard migrate`."
            )
