"""Reads and writes single rows, safely when requests race."""

from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel
from pydantic.alias_generators import to_snake
from sqlalchemy.orm import Session

from benchyard.core.errors import NotFound
from benchyard.db.bulk import insert_into
from benchyard.db.scope import is_in_scope
from benchyard.db.tables.base import Table

T = TypeVar("T", bound=Table)
View = TypeVar("View", bound=BaseModel)


def fetch(session: Session, table: type[T], key: object) -> T:
    """A row of another project than the session's counts as missing."""
    row = session.get(table, key)
    if row is None or not is_in_scope(session, row):
        raise NotFound(f"There is no {to_snake(table.__name__).replace('_', ' ')} {key}.")
    return row


def view_of(view: type[View], row: object, /, **computed: Any) -> View:
    """Builds an API model. Each field that is not `computed` is the row's attribute of its name."""
    copied = {name: getattr(row, name) for name in view.model_fields if name not in computed}
    return view(**copied, **computed)


def get_or_create(session: Session, table: type[T], unique: dict[str, Any], **rest: Any) -> T:
    """Finds the row with the `unique` values, or inserts it. Safe when requests race to do so."""
    query = sa.select(table).filter_by(**unique)
    if row := session.scalar(query):
        return row
    insert_unless_present(session, table, [unique | rest])
    return session.scalars(query).one()


def insert_unless_present(session: Session, table: type[T], rows: list[dict[str, Any]]) -> None:
    session.execute(insert_into(session, table).values(rows).on_conflict_do_nothing())


def update_where(session: Session, table: type[T], *conditions: Any, **values: Any) -> int:
    """Returns the number of changed rows. With 0, another transaction has won the race."""
    statement = sa.update(table).where(*conditions).values(**values)
    result = session.execute(statement, execution_options={"synchronize_session": "fetch"})
    return int(result.rowcount)  # type: ignore[attr-defined]
