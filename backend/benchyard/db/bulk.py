"""Writes many rows at the driver's speed; the ORM would take several times as long."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from benchyard.db.tables.base import Table, UtcDateTime

T = TypeVar("T")
ROWS_IN_STATEMENT = 500  # SQLite takes 32,766 parameters.
_MANY_ROWS = 1000
_COPY_TYPES: dict[type, str] = {
    sa.BigInteger: "int8",
    sa.Double: "float8",
    sa.Boolean: "bool",
    sa.Text: "text",
    sa.JSON: "text",  # The binary form of `json` is its text.
    sa.LargeBinary: "bytea",
    UtcDateTime: "timestamptz",
}


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def is_postgres(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"


def insert_into(session: Session, table: type[Table]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that can take an ON CONFLICT clause."""
    return postgresql.insert(table) if is_postgres(session) else sqlite.insert(table)


def reserve_ids(session: Session, table: type[Table], count: int) -> Sequence[int]:
    """Ids for new rows. In SQLite, the transaction must hold the write lock by having written."""
    run, name = session.connection().exec_driver_sql, table.__tablename__
    if is_postgres(session):
        query = f"SELECT array(SELECT nextval('{name}_id_seq') FROM generate_series(1, %s::int))"
        ids: list[int] = run(query, (count,)).scalar_one()
        return ids
    first = (run("SELECT seq FROM sqlite_sequence WHERE name = ?", (name,)).scalar() or 0) + 1
    return range(first, first + count)


def plan_for_rows(session: Session, count: int) -> None:
    """Makes Postgres use indexes for the rest of a transaction that handles many rows.

    Its statistics lag behind a table that grows quickly, and it caches the plans of foreign key
    checks. A full scan that suited ten series would be repeated for each of 100,000.
    """
    if count > _MANY_ROWS and is_postgres(session):
        run = session.connection().exec_driver_sql
        run("SET LOCAL enable_seqscan = off")
        run("SET LOCAL enable_nestloop = off")
        run("DISCARD PLANS")


def json_text(value: object) -> str:
    return to_json(value).decode()


def timestamp_text(session: Session, moment: datetime) -> str:
    """The text that SQLAlchemy would write to a timestamp column."""
    text = moment.astimezone(UTC).isoformat(" ", "microseconds")
    return text if is_postgres(session) else text.removesuffix("+00:00")


def insert_columns(
    session: Session, table: type[Table], given: Mapping[str, Sequence[Any]]
) -> None:
    """SQLAlchemy's types are bypassed, so give JSON and times as text, and booleans as 0 or 1."""
    # Columns that hold only nulls are left out, since the drivers are slow to pass nulls.
    columns = {name: cells for name, cells in given.items() if cells.count(None) < len(cells)}
    connection, name = session.connection(), table.__tablename__
    if is_postgres(session):
        _copy(connection, table.metadata.tables[name], columns)
        return
    # Binding parameters takes much of SQLite's time, so a value that all rows share is bound once.
    _, *others = columns  # The first column stays in the rows, which must not be empty.
    shared = {key: columns.pop(key)[0] for key in others if _is_constant(columns[key])}
    insert = f"INSERT INTO {name} ({_quoted([*shared, *columns])}) SELECT {'?,' * len(shared)} *"
    one_row = f"({','.join('?' * len(columns))})"
    for chunk in chunks(zip(*columns.values(), strict=True), ROWS_IN_STATEMENT):
        statement = f"{insert} FROM (VALUES {','.join([one_row] * len(chunk))})"
        connection.exec_driver_sql(statement, (*shared.values(), *chain.from_iterable(chunk)))


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _is_constant(cells: Sequence[Any]) -> bool:
    return bool(cells[0] == cells[-1] and cells.count(cells[0]) == len(cells))


def _copy(connection: sa.Connection, table: sa.Table, columns: dict[str, Sequence[Any]]) -> None:
    """The binary format saves both sides the printing and parsing of numbers and bytes."""
    statement = f"COPY {table.name} ({_quoted(columns)}) FROM STDIN (FORMAT BINARY)"
    types = [_COPY_TYPES[type(table.c[name].type)] for name in columns]
    for name, kind in zip(columns, types, strict=True):
        if kind == "timestamptz":
            moments = {text: text and datetime.fromisoformat(text) for text in set(columns[name])}
            columns[name] = list(map(moments.__getitem__, columns[name]))
    driver_error = connection.dialect.loaded_dbapi.Error
    cursor: Any = connection.connection.cursor()
    try:
        with cursor, cursor.copy(statement) as copy:
            copy.set_types(types)
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)
    except driver_error as error:
        raise sa.exc.DBAPIError.instance(statement, None, error, driver_error) from None


def column(items: Iterable[object], attribute: str) -> list[Any]:
    return list(map(attrgetter(attribute), items))


def _array_parameter(values: list[object]) -> object:
    """Without escapes, JSON's items are those of a Postgres array, and far quicker to write."""
    text = json_text(values)
    return values if "\\" in text else f"{{{text[1:-1]}}}"


class ForEach:
    """Adds the condition `key IN (values)` to a statement, for any number of values.

    The values are sent as one parameter, so the statement is compiled only once.
    """

    def __init__(
        self, key: Any, statement: sa.Select[*tuple[Any, ...]] | sa.Update | sa.Delete
    ) -> None:
        array = sa.cast(sa.bindparam("values", type_=sa.types.NullType()), sa.ARRAY(key.type))
        self._on_postgres = statement.where(key == sa.any_(array))
        listed = sa.func.json_each(sa.bindparam("values", type_=sa.JSON)).table_valued("value")
        self._on_sqlite = statement.where(key.in_(sa.select(listed.c.value)))

    def run(self, session: Session, values: Iterable[object], **others: object) -> Any:
        if is_postgres(session):
            statement, sent = self._on_postgres, _array_parameter(list(values))
        else:
            statement, sent = self._on_sqlite, list(values)
        return session.connection().execute(statement, {"values": sent, **others})
