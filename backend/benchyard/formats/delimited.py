"""Reads the rows of a table as programs, spreadsheets of any locale and people write them."""

import re
from collections.abc import Iterable
from functools import cached_property

from benchyard.core.errors import quote
from benchyard.formats.numbers import decimal_mark, read_number, split_cells
from benchyard.formats.parsed_file import File

_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d*+(?:\.(?:\d{1,2}|\d{4,}))?(?:e[-+]?\d++)?|nan|inf)", re.I)
_GAP = re.compile(r"\s{2,}")


class Header:
    """The first row of a table, which shows how the cells of the others are separated."""

    def __init__(self, file: File, number: int, line: str) -> None:
        self._file, self.line = file, number
        self._delimiter = max(",;\t|", key=line.count)
        if self._delimiter not in line:
            self._delimiter = " "
        # In aligned columns, a single space may be part of a cell, as in "time (ms)".
        gapped = _GAP.split(line.strip()) if self._delimiter == " " else []
        self._has_gaps = len(gapped) > (1 if "(" in line else 2)
        self.titles: list[str] = gapped if self._has_gaps else self.cells(line)
        self.names = [each.strip("*`#\ufeff ").lower() for each in self.titles]
        self.number_columns: Iterable[int] = ()  # The columns that show the decimal mark.

    def cells(self, line: str) -> list[str]:
        if self._delimiter != " ":
            return split_cells(line, self._delimiter)
        if self._has_gaps and len(cells := _GAP.split(line.strip())) == len(self.titles):
            return cells
        return split_cells(line.strip(), " ") if '"' in line else line.split()

    def number(self, line: int, text: str) -> float:
        """Raises ValueError. A number that could be read in two ways refuses the whole file."""
        is_point_decimal = self._delimiter != ";" and "," not in text and not self._has_commas(text)
        if is_point_decimal or _PLAIN_NUMBER.fullmatch(text):
            try:
                return float(text)
            except ValueError:
                pass
        mark = decimal_mark(text) or self._mark
        if not mark and re.fullmatch(r"\d{1,3}[.,]\d{3}", text):
            problem = f"nothing in the table shows whether {quote(text)} has decimals"
            raise self._file.error(line, f"{problem}; save it without thousands separators")
        return read_number(text, mark or ("," if text.count(".") > 1 else "."))

    def _has_commas(self, text: str) -> bool:
        """Whether a number such as 1.234 stands among numbers with decimal commas."""
        return text[-4:-3] == "." and self._mark == ","

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark of the first number that shows one."""
        for number, line in self._file.unstripped_lines():
            cells = self.cells(line) if number > self.line else []
            for text in (cells[at] for at in self.number_columns if at < len(cells)):
                if mark := decimal_mark(text):
                    return mark
        return None
