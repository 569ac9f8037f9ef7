"""Spools results by columns. That halves the time, since most fields are constant in a file."""

from dataclasses import fields
from operator import attrgetter
from typing import Any

from benchyard.core.results import Result, Times
from benchyard.formats.spool import Spool

_FIELDS = [each.name for each in fields(Result)]
_TIMES_AT = _FIELDS.index("seconds")
_FIELDS[_TIMES_AT : _TIMES_AT + 1] = [f"seconds.{each.name}" for each in fields(Times)]
_TIMES = slice(_TIMES_AT, _TIMES_AT + len(fields(Times)))
_values_of = attrgetter(*_FIELDS)


class ResultSpool(Spool[Result]):
    """Results that are read back may share a dictionary, so replace a field and never edit it."""

    def _pack(self, batch: list[Result]) -> Any:
        columns = zip(*map(_values_of, batch), strict=True)
        return len(batch), [each[:1] if _is_constant(each) else each for each in columns]

    def _unpack(self, packed: Any) -> list[Result]:
        count, stored = packed
        columns = [each * count if len(each) == 1 else each for each in stored]
        columns[_TIMES] = [map(Times, *columns[_TIMES])]
        return list(map(Result, *columns))


def _is_constant(column: tuple[Any, ...]) -> bool:
    """Dictionaries with entries are not compared, since {"n": 1} equals {"n": True}."""
    first = column[0]
    if first and isinstance(first, dict):
        return False
    return first == column[-1] and column.count(first) == len(column)
