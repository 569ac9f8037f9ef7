"""The table that BabelStream and STREAM print: a kernel, a rate and three times on each row.

The heading gives the units and the order of the times, which differ between tools and ports.
"""

import re
from abc import abstractmethod

from benchyard.core.results import Times
from benchyard.core.units import BINARY, SECONDS_IN, bytes_in
from benchyard.formats import stream_runs
from benchyard.formats.memory_limits import MAX_ROWS
from benchyard.formats.numbers import BYTE_UNIT, decimal_mark_of_row, read_numbers, split_cells
from benchyard.formats.parsed_file import CUT_SHORT, File, LineParser, ParsedFile
from benchyard.formats.stream_runs import KERNEL_NAMES, Row, Run, RunFacts, is_cut_kernel_name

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
_LSCPU_CACHE = re.compile(r"L3(?: cache)?: ++(\d{1,7}(?:\.\d{1,3})?) ?([KMG])")


class Heading:
    """Reads the rows of one table."""

    def __init__(self, found: re.Match[str]) -> None:
        rest, scale = found.string[found.end() :][:200], 1.0
        self.unit_bytes = bytes_in(found[1]) or 1
        self.times = []  # Each column's statistic and its unit in seconds.
        for word, unit in _TIME.findall(rest):
            # BabelStream gives the unit once for all. A time in an unknown unit is left out.
            scale = SECONDS_IN.get(unit.lower(), 0) if unit else scale
            self.times.append((_STATISTICS.get(word.lower()), scale))
        # Only a table that a spreadsheet saved has a delimiter.
        self.delimiter = next((each for each in ";," if each in rest), None)
        # The kernels of the first and the latest row, even if those rows were skipped.
        self.first_kernel = self.last_kernel = ""
        self.last_line = 0

    def row(self, file: File, number: int, line: str) -> Row | None:
        """Returns None if the line is no row. Raises ValueError for a row that must be skipped."""
        if not (found := _ROW.fullmatch(line)):
            return None
        cells, width = self._cells(line, found[2] or ""), len(self.times) + 1
        if not (name := KERNEL_NAMES.get(found[1].lower())):
            if len(cells) >= width and all(map(_DECIMAL.fullmatch, cells[:width])):
                raise ValueError(f"Benchyard has no kernel like {found[1]}")
            if is_cut_kernel_name(file, number, line):
                raise ValueError(CUT_SHORT)
            return None
        if self.delimiter == "," and len(cells) > width:
            raise ValueError(f"{name}: {stream_runs.TOO_MANY_CELLS}")
        if cells and _WORD.fullmatch(cells[0]):
            return None  # A script's message, such as "Copy done".
        self.first_kernel = self.first_kernel or name
        self.last_kernel, self.last_line = name, number
        try:
            return Row(number, name, *self._values(file, number, line, cells[:width]))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    def _values(self, file: File, number: int, line: str, cells: list[str]) -> tuple[float, Times]:
        may_be_cut = number == file.unterminated_line and not self.delimiter
        if len(cells) <= len(self.times) or (may_be_cut and _lost_digits(cells)):
            raise ValueError(CUT_SHORT)
        if _is_overflow(cells[0]):
            raise ValueError("Fortran printed stars, because the rate was too wide for its column")
        cells = ["0" if _is_overflow(cell) else cell for cell in cells]
        is_as_printed = self.delimiter != ";" and not ("," in line and "," in "".join(cells))
        mark = "." if is_as_printed else decimal_mark_of_row(file, number, cells)
        rate, *times = read_numbers(cells, mark)
        # A time that was rounded to zero is unknown.
        seconds = {
            statistic: time * unit or None
            for (statistic, unit), time in zip(self.times, times, strict=True)
            if statistic
        }
        return rate * self.unit_bytes, Times(**seconds)

    def _cells(self, line: str, text: str) -> list[str]:
        """The cells after the name. A spreadsheet's may be empty, or group digits with spaces."""
        delimiter = "\t" if _SPACED_CELL.match(text) else self.delimiter
        if delimiter and delimiter in line:
            return split_cells(line.strip(delimiter), delimiter)[1:]
        if "*" in text:
            text = _STARS.sub(r" \g<0> ", text)
        if touching := _TOUCHING.match(text):
            text = f"{touching[0]} {text[touching.end() :]}"
        return _CELL.findall(text)


class TableParser(LineParser):
    """Holds the rows of a log's current table until its run's validation has been read."""

    def __init__(self, file: File, parsed: ParsedFile) -> None:
        super().__init__(file, parsed)
        self.heading: Heading | None = None
        self.rows: list[Row] = []
        self.failures: list[str] = []  # The messages of the run's validation.
        self.preamble: dict[str, str] = {}  # What the lines before the table say.
        self.cache_bytes = 0.0  # The size of the L3 cache, if the log has the output of `lscpu`.

    @abstractmethod
    def table_facts(self) -> RunFacts: ...

    @abstractmethod
    def read_other(self, number: int, line: str) -> None:
        """Reads a line that is no usable row of the current table."""

    def read(self, number: int, line: str) -> None:
        try:
            row = self.heading and self.heading.row(self.file, number, line)
        except ValueError as error:
            self.skip(number, str(error))
            row = None
        if row:
            if len(self.rows) >= MAX_ROWS:
                self.add_rows()
            self.rows.append(row)
        elif found := _LSCPU_CACHE.match(line):
            self.cache_bytes = float(found[1]) * BINARY[found[2]]
        else:
            self.read_other(number, line)

    def start_table(self, heading: re.Match[str]) -> None:
        self.heading = Heading(heading)

    def end_table(self) -> None:
        heading, self.heading = self.heading, None
        # A run may choose one kernel, but a run of several goes at least as far as triad.
        if heading and heading.first_kernel == "copy" and heading.last_kernel in ("mul", "add"):
            self.skip(heading.last_line, f"the table is cut short after {heading.last_kernel}")

    def add_rows(self) -> None:
        if self.rows:
            run = Run(self.file, self.parsed, self.table_facts())
            for row in self.rows:
                run.add(row, self.failures)
        self.rows = []


def _lost_digits(cells: list[str]) -> bool:
    """Both tools print every time with the same number of decimals."""
    times = [cell for cell in cells[1:] if not _is_overflow(cell)]
    decimals = [len(cell.replace(",", ".").partition(".")[2]) for cell in times]
    return len(set(decimals[:-1])) == 1 and decimals[-1] < decimals[0]


def _is_overflow(cell: str) -> bool:
    return cell.startswith("****")
