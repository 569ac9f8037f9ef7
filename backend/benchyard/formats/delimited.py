"""Reads the rows of a table as programs, spreadsheets of any locale and people write them."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from benchyard.core.errors import quote
from benchyard.formats.numbers import decimal_mark, read_number, split_cells
from benchyard.formats.parsed_file import File

_REWRITTEN_INTEGER = re.compile(r"\d{1,15}[.,]0|\d(?:[.,]\d{1,15})?E\+\d\d")
_MAX_LINES_IN_CELL = 100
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
        try:
            number = float(text)
            # Only where decimal commas are usual can the point of 1.234 separate thousands.
            if text[-4:-3] != "." or (self._delimiter != ";" and self._mark != ","):
                return number
        except ValueError:
            pass
        mark = decimal_mark(text) or self._mark
        if not mark and re.fullmatch(r"\d{1,3}[.,]\d{3}", text):
            problem = f"nothing in the table shows whether {quote(text)} has decimals"
            raise self._file.error(line, f"{problem}; save it without thousands separators")
        return read_number(text, mark or ("," if text.count(".") > 1 else "."))

    def column(self, *places: int) -> Iterator[str]:
        """Reads the file again, for the cells below the header at these places."""
        for number, line in self._file.unstripped_lines():
            cells = self.cells(line) if number > self.line else []
            yield from (cells[at] for at in places if at < len(cells))

    def whole_rows(self, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        """Joins the lines of a row in which a quoted cell has line breaks."""
        for number, line in lines:
            if '"' in line and line.count('"') % 2 and self._opens_cell(line):
                for _, more in islice(lines, _MAX_LINES_IN_CELL):
                    if (line := f"{line} {more}").count('"') % 2 == 0:
                        break
                else:
                    raise self._file.error(number, "a quotation mark is never closed")
            yield number, line

    def _opens_cell(self, line: str) -> bool:
        """A quotation mark within a cell, as in 3.5" disk, opens nothing."""
        return not line.startswith("#") and (line[0] == '"' or f'{self._delimiter}"' in line)

    @cached_property
    def _mark(self) -> str | None:
        """The decimal mark of the first number that shows one."""
        return next(filter(None, map(decimal_mark, self.column(*self.number_columns))), None)


def whole_number(text: str) -> str:
    """A spreadsheet or a data frame may have turned 10 into 10.0 or 1.0E+01."""
    if _REWRITTEN_INTEGER.fullmatch(text) and (number := float(text.replace(",", "."))) % 1 == 0:
        return f"{number:.0f}"
    return text
