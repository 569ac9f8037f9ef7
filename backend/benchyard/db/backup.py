"""Copies a whole database into one SQLite file, and such a file into an empty database."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from benchyard.core.errors import UserError
from benchyard.db import schema
from benchyard.db.engine import create_engine
from benchyard.db.id_counters import raise_counters, read_counters
from benchyard.db.tables.projects import Project

Counts = dict[str, int]
_BATCH_ROWS, _BATCH_BYTES = 2000, 32_000_000
# All tables are read from one snapshot, whatever is written while the copy runs.
_SNAPSHOT = {"postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "sqlite": "BEGIN"}


def back_up(engine: sa.Engine, path: Path) -> Counts:
    """The server may go on running. The file appears only once it is whole, with mode 0600."""
    schema.require_current(engine)
    if path.exists():
        raise UserError(f"{path} already exists; a backup never replaces a file.")
    with _scratch_file(path.parent) as scratch:
        with _sqlite(scratch) as copy:
            schema.migrate(copy)
            counts = _copy(engine, copy)
        with closing(sqlite3.connect(scratch)) as finished:
            finished.execute("PRAGMA journal_mode = DELETE")  # One file, with no log beside it.
        scratch.chmod(0o600)
        scratch.rename(path)
    return counts


def restore(path: Path, engine: sa.Engine, scratch_folder: Path) -> Counts:
    """Copies a backup, or the database of `benchyard up`, in one transaction. The file is kept."""
    with _scratch_file(scratch_folder) as scratch:
        try:
            with (
                closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(scratch)) as copy,
            ):
                source.execute("SELECT version_num FROM alembic_version")
                source.backup(copy)
        except sqlite3.Error as error:
            raise UserError(f"Cannot read {path} as a Benchyard backup: {error}.") from None
        with _sqlite(scratch) as upgraded:
            schema.migrate(upgraded)  # An earlier release may have written it.
            schema.migrate(engine)
            return _copy(upgraded, engine)


@contextmanager
def _scratch_file(parent: Path) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(dir=parent, prefix=".benchyard-") as folder:
            yield Path(folder, "copy.sqlite")
    except OSError as error:
        raise UserError(f"Cannot write in {parent}: {error.strerror}.") from None


@contextmanager
def _sqlite(path: Path) -> Iterator[sa.Engine]:
    engine = create_engine(sa.URL.create("sqlite", database=str(path)).render_as_string())
    try:
        yield engine
    finally:
        engine.dispose()


def _copy(source: sa.Engine, target: sa.Engine) -> Counts:
    tables = schema.all_tables().sorted_tables
    try:
        with source.connect() as reader, target.begin() as writer:
            reader.exec_driver_sql(_SNAPSHOT[source.dialect.name])
            if not all(_is_as_new(table, writer) for table in tables):
                raise UserError(
                    f"The database {target.url} is not empty, and nothing was changed. "
                    "Restore into a new one, before a server has run on it."
                )
            writer.execute(sa.delete(Project))
            counts = {table.name: _copy_table(table, reader, writer) for table in tables}
            last_ids = read_counters(reader)
            raise_counters(writer, {name: last_ids.get(name, 0) for name in counts})
            return counts
    except sa.exc.DBAPIError as error:
        reason = str(error.orig).splitlines()[0]
        raise UserError(f"The copy failed, and nothing was written: {reason}") from None


def _is_as_new(table: sa.Table, connection: sa.Connection) -> bool:
    """A new database has one row: the project `default`."""
    allowed = 1 if table is Project.__table__ else 0
    return (
        connection.execute(sa.select(1).select_from(table).offset(allowed).limit(1)).first() is None
    )


def _copy_table(table: sa.Table, reader: sa.Connection, writer: sa.Connection) -> int:
    blobs = [column for column in table.columns if isinstance(column.type, sa.LargeBinary)]
    widest = sum(reader.scalar(sa.select(sa.func.max(sa.func.length(b)))) or 0 for b in blobs)
    batch = max(1, min(_BATCH_ROWS, _BATCH_BYTES // (widest + 1)))
    query = table.select().order_by(*table.primary_key).execution_options(yield_per=batch)
    count = 0
    for rows in reader.execute(query).mappings().partitions():
        writer.execute(table.insert(), list(map(dict, rows)))
        count += len(rows)
    return count
