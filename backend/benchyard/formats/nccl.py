"""The tables of nccl-tests and rccl-tests. The figure is the out-of-place bus bandwidth."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from benchyard.core.results import Params, Times
from benchyard.core.units import BYTES
from benchyard.formats.dates import DATE_LINE, date_in_file
from benchyard.formats.figures import Figures, as_hardware, as_params
from benchyard.formats.memory_limits import MAX_ROWS
from benchyard.formats.nccl_collectives import bus_factor, is_rounded, possible_collectives
from benchyard.formats.parsed_file import CUT_SHORT, File, LineParser, ParsedFile, as_facts

SOURCE = "nccl-tests"
SIGNATURES = (r"algbw\s++busbw", r"nthread \d++ ngpus \d")
_HEADING = re.compile(r"(?:size|bytes)\s.*\salgbw\s++busbw")
_RANK = re.compile(r"Rank\s++(\d{1,7})\s.*? on\s++(\S++) device\s++\d++ \[[^\]]*+\] (.+)")
_PROGRAM = re.compile(r"\b([a-z_]{1,30})_perf\b")
_VERSION = re.compile(r"(?:[NR]CCL version |nccl-library=)(\d[\w.+]*+)")
_ROW_START = re.compile(r"\d{1,18}+\s++\d{1,18}+\s++[a-z]\w++(?:\s|$)", re.ASCII)
_NUMBER = r"\d{1,12}+(?:\.\d++)?+(?:e[-+]\d\d)?+"
_CELLS = {
    **dict.fromkeys(("size", "count"), r"\d{1,18}+"),
    **dict.fromkeys(("time", "algbw", "busbw"), _NUMBER),
    "check": r"N/A|-?nan|inf|\d[\d.e+-]*+",
    "redop": "[a-z]*+",  # Old versions of alltoall leave it empty.
}
_RENAMED = {"bytes": "size", "N": "count", "op": "redop", "cputime": "time"}
_RENAMED |= dict.fromkeys(("#wrong", "error", "res"), "check")
_PARAMS = ("type", "redop", "root")
_DETAILS = {
    "algbw": "algbw (GB/s)",
    "in-place time": "in-place time (us)",
    "in-place busbw": "in-place busbw (GB/s)",
}


@dataclass
class _Run:
    program: str = ""  # As the tool itself names it.
    ranks: int = 0
    hosts: set[str] = field(default_factory=set)
    models: set[str] = field(default_factory=set)
    version: str | None = None
    date: str | None = None
    has_summary: bool = False
    has_failed: bool = False
    rows: list[tuple[int, dict[str, str]]] = field(default_factory=list)


class Parser(LineParser):
    def __init__(self, file: File, parsed: ParsedFile) -> None:
        super().__init__(file, parsed)
        self.figures = Figures(file, parsed, SOURCE)
        self.run = _Run()
        self.command = ""  # The program that a script has echoed above the table.
        self.date: str | None = None
        self.columns: list[str] = []
        self.row_pattern: re.Pattern[str] | None = None
        self.counts_errors = False  # Old versions print the largest rounding error instead.
        # NCCL's own log lines may come in the middle of a row.
        self.row_start, self.row_line = "", 0

    def read(self, number: int, line: str) -> None:
        if self.row_pattern and self._read_row(number, line, self.row_pattern):
            return
        line = line[:1000].lstrip("# \t")
        if self.run.rows and line.startswith(("nThread", "nccl-tests v", "Collective test start")):
            self.finish()
        if _HEADING.match(line):
            if self.run.rows:
                self.finish()
            self._read_heading(line)
        elif found := _RANK.match(line):
            if self.run.rows:
                self.finish()
            self.run.ranks = max(self.run.ranks, int(found[1]) + 1)
            self.run.hosts.add(found[2])
            self.run.models.add(found[3])
        elif line.startswith("nThread"):  # The run before may have died before its first row.
            self.run = _Run(self.run.program, version=self.run.version)
        elif line.startswith("Out of bounds values"):
            self.run.has_summary, self.run.has_failed = True, "FAILED" in line
            self.finish()
        elif line.startswith("Collective test starting:"):
            self.run.program = line.split()[-1].rpartition("/")[2].partition("_perf")[0]
        elif re.search(r"Test (?:NCCL |CUDA |HIP )?failure", line):
            self.skip(number, f"the test failed: {line}")
        elif found := _VERSION.search(line):
            self.run.version = found[1]
        elif not self.run.rows and "concluded" not in line and (found := _PROGRAM.search(line)):
            self.command = found[1]
        elif found := DATE_LINE.fullmatch(line):
            self.date = found[1]

    def _read_heading(self, line: str) -> None:
        self.columns, self.counts_errors, self.run.date = [], "#wrong" in line, self.date
        for word in line.removesuffix("timestamp").split()[:40]:
            name = _RENAMED.get(word, word)
            self.columns.append(f"in-place {name}" if name in self.columns else name)
        cells = (_CELLS.get(each.removeprefix("in-place "), r"\S++") for each in self.columns)
        pattern = r"(?:\s++|(?<=\s))".join(f"({each})" for each in cells) + r"(?!\S)"
        is_whole = {"size", "time", "algbw", "busbw"} <= {*self.columns}
        self.row_pattern = re.compile(pattern, re.ASCII) if is_whole else None

    def _read_row(self, number: int, line: str, pattern: re.Pattern[str]) -> bool:
        found = pattern.match(line) or (self.row_start and pattern.match(self.row_start + line))
        if found:
            self.row_start = ""
            self.run.rows.append((number, dict(zip(self.columns, found.groups(), strict=True))))
            if len(self.run.rows) >= MAX_ROWS:
                self._add_rows()
        elif _ROW_START.match(line):
            self._skip_unfinished_row()
            self.row_line = number
            self.row_start = re.sub(r"[a-zA-Z][\w.-]*+:\d++:\d++ \[.*", "", line[:1000]) + " "
        return bool(found)

    def _skip_unfinished_row(self) -> None:
        if self.row_start:
            self.figures.skip(self.row_line, f"size {self.row_start.split()[0]}", CUT_SHORT)
        self.row_start = ""

    def finish(self) -> None:
        self._skip_unfinished_row()
        if self.run.rows:
            if not self.run.has_summary:
                self.parsed.note("A table has no summary below it: its run may be cut short.")
            self._add_rows()
            self.run, self.command, self.row_pattern = _Run(), "", None

    def _add_rows(self) -> None:
        run, rows = self.run, self.run.rows
        run.rows = []
        fastest = max((row for _, row in rows), key=lambda row: float(row["algbw"]))
        names = [run.program] if run.program else possible_collectives(fastest, run.ranks)
        names = [self.command] if self.command in names else names
        if len(names) > 1:
            self.parsed.note(
                "The log does not show which collective ran. Have the script print the command "
                "above each table, or set the collectives apart with --backend."
            )
        ratio = float(fastest["busbw"]) / (float(fastest["algbw"]) or 1)
        factor = bus_factor(names[0], run.ranks) if run.ranks else ratio
        if not factor:
            self.parsed.note(
                "A single GPU has no bus bandwidth, so the algorithm bandwidth is stored."
            )
        place = as_params({"ranks": run.ranks or None, "nodes": len(run.hosts) or None})
        shared = {
            "hardware": as_hardware(*run.models) if len(run.models) == 1 else None,
            "measured_at": date_in_file(self.parsed, run.date),
            "environment": as_facts({"nccl": run.version}),
        }
        for line, row in rows:
            if size := int(row["size"]):  # Sizes below one element for each rank become 0.
                self._add_row(line, " or ".join(names), row, size, factor, place, shared)

    def _add_row(
        self,
        line: int,
        name: str,
        row: dict[str, str],
        size: int,
        factor: float,
        place: Params,
        shared: dict[str, Any],
    ) -> None:
        if not (seconds := float(row["time"]) / 1e6):
            return self.figures.skip(line, name, "a time of 0 is not a valid measurement")
        rate = float(row["busbw" if factor else "algbw"])
        # Two decimals say little of a small rate, and often are 0.00. The time is more exact.
        if rate < 1 and is_rounded(exact := size / seconds * (factor or 1) / 1e9, rate):
            rate = exact
        checks = (row.get("check", "0"), row.get("in-place check", "0"))
        is_wrong = self.counts_errors and not {*checks} <= {"0", "N/A"}
        given = {key: row[key] for key in _PARAMS if row.get(key, "") not in ("", "none", "-1")}
        return self.figures.add(
            line,
            name,
            rate * 1e9,
            BYTES,
            Times(mean=seconds),
            params={"size": size, **_cached_params(*given.items()), **place},
            valid=not (self.run.has_failed or is_wrong),
            details={label: row[key][:30] for key, label in _DETAILS.items() if key in row},
            **shared,
        )


@lru_cache(maxsize=256)
def _cached_params(*pairs: tuple[str, str]) -> Params:
    return as_params(dict(pairs))
