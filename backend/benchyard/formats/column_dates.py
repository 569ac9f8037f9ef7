"""Reads the dates of a table's column, which a spreadsheet may have written in its locale."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property

from benchyard.core.moments import plausible_moment
from benchyard.formats.dates import read_date

_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)(.*)", re.ASCII)


class ColumnDates:
    def __init__(self, column: Callable[[], Iterable[str]]) -> None:
        self._column = column

    def read(self, text: str) -> datetime:
        """Raises ValueError, whose message completes the words "the date"."""
        if text.isdecimal() and len(text) in (10, 13):  # Unix time, in seconds or milliseconds.
            return plausible_moment(datetime.fromtimestamp(int(text[:10]), UTC))
        if found := _YEAR_LAST.match(text):
            first, mark, second, year, clock = found.groups()
            if len(year) == 2:
                raise ValueError("does not show which number is the year")
            order = "day" if mark == "." else self._first  # No locale has 05.31.2024.
            if order:
                day, month = (first, second) if order == "day" else (second, first)
                if int(month) > 12:
                    raise ValueError("has no month")
                text = f"{year}-{month:0>2}-{day:0>2}{clock}"
        return plausible_moment(read_date(text))

    @cached_property
    def _first(self) -> str | None:
        """Whether the day or the month comes first, if the numbers above 12 agree on it."""
        dates = filter(None, map(_YEAR_LAST.match, self._column()))
        orders = {
            "day" if int(each[1]) > 12 else "month"
            for each in dates
            if max(int(each[1]), int(each[3])) > 12
        }
        return orders.pop() if len(orders) == 1 else None
