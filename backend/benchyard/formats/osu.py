"""The OSU Micro-Benchmarks. The figure is the first column after the message size."""

import re
from typing import Any

from benchyard.core.results import Params
from benchyard.core.units import SECONDS, SPELLINGS, unit_of
from benchyard.formats.dates import DATE_LINE, date_in_file
from benchyard.formats.figures import Figures, as_params
from benchyard.formats.parsed_file import CUT_SHORT, File, LineParser, ParsedFile, as_facts

SOURCE = "osu"
SIGNATURES = (r"osu [^\n]{1,100} test\b",)
_TITLE = re.compile(r"OSU (.{1,100}?) Test(?: v?(\d\S*+))?(?: \(.*\))?")
_HEADING = re.compile(r"(?:Size|Operation|Avg Latency|Overall)(?=\s++\w|\s?\()")
_COLUMN = re.compile(r"Size|Operation|Iterations|Validation|(?:Million )?\w++/s|\w[\w. ]*+\(.*?\)")
_UNITS = SPELLINGS | {"Messages/s": (unit_of("messages/s:higher"), 1.0)}
_UNIT = re.compile(r"\((.*)\)")
_FIGURE = re.compile(r"\d++\.\d\d++|-?nan|inf", re.ASCII)
_STARTUP = re.compile(r"nprocs: (\d{1,9}), min: \d++ ms, max: \d++ ms, avg: (\d{1,12}) ms")
# The lines between the title and the heading that change what is measured.
_SETTINGS = re.compile(
    r"Datatype: (?!MPI_CHAR\b)(?P<type>\w++)"
    r"|pairs: (?P<pairs>\d++)|window size: (?P<window>\d++)"
    r"|Window creation: (?P<creation>\S++)|Synchronization: (?P<sync>\S++)"
    r"|(?:Send Buffer|Rank 0 Memory) on \w++ \((?P<send>\w++)\)"
    r"|(?:Receive Buffer|Rank 1 Memory) on \w++ \((?P<receive>\w++)\)"
    r"|Sender threads: (?P<senders>\d++)|Receiver threads: (?P<receivers>\d++)"
    r"|forked processes in sender: (?P<sender_processes>\d++)"
    r"|forked processes in receiver: (?P<receiver_processes>\d++)"
    r"|Partitions?: (?P<partitions>\d++)"
)


class Parser(LineParser):
    def __init__(self, file: File, parsed: ParsedFile) -> None:
        super().__init__(file, parsed)
        self.figures = Figures(file, parsed, SOURCE)
        self.name = ""
        self.date: str | None = None
        self.settings: Params = {}
        self.shared: dict[str, Any] = {}
        self.columns: list[str] = []
        self.figure_at, self.unit, self.scale = 0, SECONDS, 1.0
        self.last_size = -1

    def read(self, number: int, line: str) -> None:
        if self.columns and self._read_row(number, line.split()):
            return
        line = line[:1000].lstrip("# \t")
        if found := _TITLE.fullmatch(line):
            self.name, self.settings, self.columns = found[1], {}, []
            date = date_in_file(self.parsed, self.date)
            self.shared = {"measured_at": date, "environment": as_facts({"osu": found[2]})}
        elif found := DATE_LINE.fullmatch(line):
            self.date = found[1]
        elif not self.name:
            return
        elif _HEADING.match(line):
            self._read_heading(number, line)
        elif found := _STARTUP.match(line):
            params = {"ranks": int(found[1])}
            self.figures.add(number, self.name, int(found[2]) / 1e3, params=params, **self.shared)
        elif line.startswith("DATA VALIDATION ERROR"):
            self.figures.skip(number, self.name, line)
        elif not self.columns or line.startswith("Datatype"):
            for found in _SETTINGS.finditer(line):
                self.settings = self.settings | as_params(found.groupdict())
            if "MPI_CHAR" in line:  # With `-T all`, one title has a table for each type.
                self.settings.pop("type", None)

    def _read_heading(self, number: int, line: str) -> None:
        columns, self.columns, self.last_size = _COLUMN.findall(line), [], -1
        self.figure_at = int(line.startswith(("Size", "Operation")))
        figure = "".join(columns[self.figure_at :][:1])
        unit = found[1] if (found := _UNIT.search(figure)) else figure.replace("Million ", "M")
        if unit in _UNITS:
            self.columns, (self.unit, self.scale) = columns, _UNITS[unit]
        else:
            self.figures.skip(number, self.name, "the heading names no known unit")

    def _read_row(self, number: int, cells: list[str]) -> bool:
        """Other programs' numbers may follow a table, so its sizes have to ascend."""
        key, params = cells[0], self.settings
        if self.columns[0] == "Size":
            if not (key.isdecimal() and len(key) < 19 and int(key) > self.last_size):
                return False
            params = {"size": int(key), **params}
        elif self.figure_at:
            params = as_params({"operation": key}) | params
        if len(cells) != len(self.columns) or not _FIGURE.fullmatch(cells[self.figure_at]):
            if "size" in params and (len(cells) > 1 or number == self.file.unterminated_line):
                reason = f"{CUT_SHORT}, or other output is mixed into it"
                self.figures.skip(number, f"{self.name} {key}", reason)
            return False
        value = float(cells[self.figure_at]) * self.scale
        rest = self.figure_at + 1
        others = {}
        if rest < len(cells):
            others = as_facts(dict(zip(self.columns[rest:], cells[rest:], strict=True)))
        self.figures.add(
            number,
            self.name,
            value,
            self.unit,
            params=params,
            valid=others.get("Validation", "Pass") == "Pass",
            details=others,
            **self.shared,
        )
        if "size" in params:
            self.last_size = int(key)
        elif not self.figure_at:  # A barrier's table has one row.
            self.columns = []
        return True

    def finish(self) -> None:
        """Each row has been added already."""
