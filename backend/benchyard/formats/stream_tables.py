"""The table that BabelStream and STREAM print: a kernel, a rate and three times on each row.

The heading gives the units and the order of the times, which differ between tools and ports.
"""

import re
from dataclasses import dataclass
from typing import Self

from benchyard.core.results import Times
from benchyard.core.units import SECONDS_IN, bytes_in
from benchyard.formats.numbers import BYTE_UNIT, in_doubt, mark_of_row, read_numbers, split_cells
from benchyard.formats.parsed_file import CUT_SHORT, TOO_MANY_CELLS, File, ParsedFile
from benchyard.formats.stream_runs import KERNEL_NAMES, Row, is_cut_label

_RATE = rf"Function\b[^\n/]{{1,60}}?\b({BYTE_UNIT})/s(?:ec)?\b[^\w\n]{{1,40}}"
# BabelStream puts the shortest time first, and STREAM the average.
BABELSTREAM_HEADING = re.compile(rf"{_RATE}(?=Min)", re.I)
MCCALPIN_HEADING = re.compile(rf"{_RATE}(?=Av|RMS|Mean)", re.I)
_TIME = re.compile(r"\b(min|max|avg|average|mean|rms)(?: time)? ?(?:[(\[](\w{1,12})[)\]])?", re.I)
_STATISTICS = {"min": "min", "max": "max", "avg": "mean", "average": "mean", "mean": "mean"}
_ROW = re.compile(r"[\s|;,\"]*+(?:\d++\s++)?([A-Za-z]\w{0,19}+)(?:[\s:;,|\"]++(.*))?")
_DECIMAL = re.compile(r"\d++\.\d++")
_WORD = re.compile(r"(?!inf|nan)[a-z]++\W?", re.I)
_CELL = re.compile(r"[^\s;|\"]+")
_SPACED_CELL = re.compile(r"\d{1,3}(?:[ \u202f]\d{3}){1,3}(?:[.,]\d++)?\t")
# Rates of ten million and more fill their column and touch the next.
_TOUCHING = re.compile(r"\d{8,12}\.\d{3}(?=\d{1,4}\.\d{5}\s)")

# Fortran fills a column with stars where the number does not fit, so it may touch its neighbours.
_STARS = re.compile(r"\*{4,}+")
_RATE_OVERFLOWED = "Fortran printed stars, because the rate was too wide for its column"


@dataclass
class Heading:
    """Reads the rows of one table."""

    unit_bytes: float
    times: list[tuple[str | None, float]]  # Each column's statistic and its unit in seconds.
    delimiter: str | None  # Where the table went through a spreadsheet.
    # Those of the first and the latest row, even if these were skipped.
    first_kernel: str = ""
    last_kernel: str = ""
    last_line: int = 0

    @classmethod
    def read(cls, found: re.Match[str]) -> Self:
        rest = found.string[found.end() :][:200]
        times, scale = [], 1.0
        for word, unit in _TIME.findall(rest):
            # BabelStream gives the unit once for all. A time in an unknown unit is left out.
            scale = SECONDS_IN.get(unit.lower(), 0) if unit else scale
            times.append((_STATISTICS.get(word.lower()), scale))
        delimiter = next((each for each in ";," if each in rest), None)
        return cls(bytes_in(found[1]) or 1, times, delimiter)

    def row(self, file: File, parsed: ParsedFile, number: int, line: str) -> Row | None:
        """None for any other line, and for a row that is skipped."""
        found = _ROW.fullmatch(line)
        if not found:
            return None
        name = KERNEL_NAMES.get(found[1].lower())
        cells = self._cells(line, found[2] or "")
        if name and self.delimiter == "," and len(cells) > len(self.times) + 1:
            parsed.skip(file, number, f"{name}: {TOO_MANY_CELLS}")
            return None
        cells = cells[: len(self.times) + 1]
        is_whole = len(cells) > len(self.times)
        if name is None:
            if is_whole and all(map(_DECIMAL.fullmatch, cells)):
                parsed.skip(file, number, f"Benchyard has no kernel like {found[1]}")
            elif is_cut_label(file, number, line):
                parsed.skip(file, number, CUT_SHORT)
            return None
        if cells and _WORD.fullmatch(cells[0]):
            return None  # A script's message, such as "Copy done".
        self.first_kernel, self.last_kernel, self.last_line = (
            self.first_kernel or name,
            name,
            number,
        )
        is_open = number == file.unterminated_line and not self.delimiter
        if not is_whole or (is_open and _lost_digits(cells)):
            parsed.skip(file, number, f"{name}: {CUT_SHORT}")
            return None
        if _is_overflow(cells[0]):
            parsed.skip(file, number, f"{name}: {_RATE_OVERFLOWED}")
            return None
        cells = ["0" if _is_overflow(cell) else cell for cell in cells]
        is_as_printed = self.delimiter != ";" and not ("," in line and "," in "".join(cells))
        mark = "." if is_as_printed else mark_of_row(cells)
        if mark is None:
            raise file.error(number, in_doubt(cells[0]))
        try:
            rate, *times = read_numbers(cells, mark)
        except ValueError as error:
            parsed.skip(file, number, f"{name}: {error}")
            return None
        # A time that was rounded to zero is unknown.
        seconds = {
            statistic: time * unit or None
            for (statistic, unit), time in zip(self.times, times, strict=True)
            if statistic
        }
        return Row(number, name, rate * self.unit_bytes, Times(**seconds))

    def report_unfinished(self, file: File, parsed: ParsedFile) -> None:
        """A run may choose one kernel; one that has several goes at least as far as triad."""
        if self.first_kernel == "copy" and self.last_kernel in ("mul", "add"):
            parsed.skip(file, self.last_line, f"the table is cut short after {self.last_kernel}")

    def _cells(self, line: str, figures: str) -> list[str]:
        """Those after the label. A spreadsheet's may be empty, or have spaces between thousands."""
        delimiter = "\t" if _SPACED_CELL.match(figures) else self.delimiter
        if delimiter and delimiter in line:
            return split_cells(line.strip(delimiter), delimiter)[1:]
        if "*" in figures:
            figures = _STARS.sub(r" \g<0> ", figures)
        if touching := _TOUCHING.match(figures):
            figures = f"{touching[0]} {figures[touching.end() :]}"
        return _CELL.findall(figures)


def _lost_digits(cells: list[str]) -> bool:
    """Both tools print every time with the same number of decimals."""
    times = [cell for cell in cells[1:] if not _is_overflow(cell)]
    decimals = [len(cell.replace(",", ".").partition(".")[2]) for cell in times]
    return len(set(decimals[:-1])) == 1 and decimals[-1] < decimals[0]


def _is_overflow(cell: str) -> bool:
    return cell.startswith("****")
