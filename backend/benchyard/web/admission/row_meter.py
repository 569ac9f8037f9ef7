"""Estimates the memory that a request needs from the rows that it reads.

A page's URL does not say whether its run has 5 jobs or 5,000. Counting rows as they arrive
does, for every page and query alike.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any

import sqlalchemy as sa

from benchyard.web.admission.memory import Allowance

_ROWS_AT_ONCE = 200
# What a stored value takes once it is an object, a field of a view and text in the reply.
_BYTES_PER_CELL = 80
_BYTES_PER_STORED_BYTE: dict[type, int] = {str: 3, bytes: 10}  # Samples are stored as bytes.

_meter: ContextVar[Allowance | None] = ContextVar("row_meter", default=None)


@contextmanager
def metering(meter: Allowance | None) -> Iterator[None]:
    """Applies to this task, and to the functions that it runs in threads."""
    token = _meter.set(meter)
    try:
        yield
    finally:
        _meter.reset(token)


def install(engine: sa.Engine) -> None:
    if not sa.event.contains(engine, "after_cursor_execute", _wrap_cursor):
        sa.event.listen(engine, "after_cursor_execute", _wrap_cursor)


def _wrap_cursor(_: Any, cursor: Any, __: Any, ___: Any, context: Any, ____: Any) -> None:
    if (meter := _meter.get()) and context and not context.is_crud:
        context.cursor = _MeteredCursor(cursor, meter)


class _MeteredCursor:
    def __init__(self, cursor: Any, meter: Allowance) -> None:
        self._cursor = cursor
        self._rows = _metered_rows(cursor, meter)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def fetchone(self) -> Any:
        return next(self._rows, None)

    def fetchmany(self, size: int = 1) -> list[Any]:
        return list(islice(self._rows, size))

    def fetchall(self) -> list[Any]:
        return list(self._rows)


def _metered_rows(cursor: Any, meter: Allowance) -> Iterator[Any]:
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        sample = rows[len(rows) // 2]
        meter.add_rows(len(rows) * sum(map(_memory_of, sample)))
        yield from rows


def _memory_of(cell: Any) -> int:
    factor = _BYTES_PER_STORED_BYTE.get(type(cell))
    return _BYTES_PER_CELL + (factor * len(cell) if factor else 0)
