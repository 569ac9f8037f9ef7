"""Google Benchmark's console output, which is also what XNNPACK's benchmarks print."""

import math
import re

from benchyard.core.units import BINARY, DECIMAL
from benchyard.formats.dates import DATE_LINE, date_in_file
from benchyard.formats.duplicate_names import Programs
from benchyard.formats.gbench_runs import COMPLEXITY, Entry, Run
from benchyard.formats.numbers import decimal_mark, read_numbers, seconds_in
from benchyard.formats.parsed_file import CUT_SHORT, File, LineParser, ParsedFile, as_facts

_NUMBER = r"-?(?:\d{1,20}+(?:[.,]\d{1,20}+){0,4}+(?:e[-+]?\d{1,3})?+|nan|inf)"
_HEADING = re.compile(r"Benchmark\s++Time(?:\((\w\w)\))?\s++CPU(?:\(\w\w\))?\s++Iterations(.*)")
_ROW = re.compile(rf"\s({_NUMBER}) ([^\s\d]{{1,10}}+)\s++{_NUMBER} \2\s++([\d,]{{1,26}}+)(?!\S)")
# The first versions gave the unit in the heading.
_BARE_ROW = re.compile(rf"\s({_NUMBER})()\s++{_NUMBER}\s++(\d{{1,20}}+)(?!\S)")
SIGNATURES = (
    r"benchmark\s++time\S{0,4}+\s++cpu",
    r"run on \(\d{1,6} x",
    rf"s  ++{_NUMBER} [mun]?s ++\d",  # A row, for a table without its heading.
)
_UNMEASURED = re.compile(r" (ERROR OCCURRED|SKIPPED): |_(?:BigO|RMS)\s")
_ROW_START = re.compile(rf"\s\s{_NUMBER} [mun]?s\b")
_CPUS = re.compile(r"Run on \((\d{1,6}) X")
_COUNTER = re.compile(rf"({_NUMBER})([kKMGTPEZYmunpfazy]?)(i?)(B?/s|s|%)?")
_SMALL_PREFIXES = {prefix: 1000.0**-power for power, prefix in enumerate("munpfazy", 1)}
# Before items became a counter like any other. These versions scaled them by 1,024.
_OLD_ITEM_RATE = re.compile(rf"\s({_NUMBER}[kMGT]?) items/s")
_BINARY_PREFIX = re.compile(r"\d[KMGT]i(?:/s)?(?!\S)")
_MAX_UNDECIDED_ROWS = 10_000
_COLUMN = re.compile(r" .{9,}?\S(?!\S)")  # Each is at least ten wide, and may hold spaces.
_WARNINGS = {
    "CPU scaling is enabled": ("cpu_scaling_enabled", "True"),
    "Library was built as DEBUG": ("library_build_type", "debug"),
}


class Parser(LineParser):
    def __init__(self, file: File, parsed: ParsedFile) -> None:
        super().__init__(file, parsed)
        self.date: str | None = None
        self.environment: dict[str, str | None] = {}
        self.previous_line = self.program = ""
        self.programs = Programs()
        self.is_in_table = False
        self.unit = ""
        self.columns: list[list[str]] = []
        self.run: Run | None = None
        self.first_name = ""  # The name in the run's first row.
        self.last_row_line, self.last_iterations = -1, ""
        self.is_below_heading = False
        # Older versions scaled bytes by 1,024 but wrote k, M and G. Newer ones write Ki, Mi and Gi.
        self.writes_binary_prefixes = False
        # Rows wait here, with their byte rates as printed, until the run shows its style.
        self.undecided: list[tuple[Entry, str | None]] = []

    def read(self, number: int, line: str) -> None:
        if found := _ROW.search(line) or (self.unit and _BARE_ROW.search(line)):
            self._read_row(number, line, found)
        elif found := _HEADING.search(line):
            # The heading is repeated whenever the counters change, even among a benchmark's rows.
            rest = found[2][:4000].replace(" UserCounters...", "")
            columns = [rest.split(), [name.strip() for name in _COLUMN.findall(rest)]]
            if columns == self.columns or not self.is_in_table:
                self.finish()
            self.is_in_table, self.unit, self.columns = True, found[1] or "", columns
            self.is_below_heading = True
        elif found := _UNMEASURED.search(line):
            if found[1]:
                self.skip(number, " ".join(line[:400].split()))
                self._add(Entry(number, line[: found.start()].strip(), has_failed=True))
            else:
                self.skip(number, f"{line.split()[0]}: {COMPLEXITY}")
        elif found := DATE_LINE.fullmatch(line):
            self.finish()
            self.date = found[1]
        elif found := _CPUS.match(line):
            self.finish()
            self.environment = {"num_cpus": found[1]}
            # The line above names the program. A script may print "Running" too.
            word, _, path = self.previous_line.partition(" ")
            self.program = path if word == "Running" else ""
        elif line.startswith("***WARNING***"):
            stated = (fact for words, fact in _WARNINGS.items() if words in line)
            self.environment = self.environment | dict(stated)
        elif self.is_in_table and _ROW_START.search(line):
            self.skip(number, f"{line.split()[0]}: {CUT_SHORT}")
        elif self.run and number == self.file.unterminated_line == self.last_row_line + 1:
            self.parsed.note(f"Line {number} is unfinished: the file may be cut short.")
        self.previous_line = line

    def _read_row(self, number: int, line: str, found: re.Match[str]) -> None:
        name, unit = line[: found.start()].strip().removeprefix("DEBUG: "), found[2] or self.unit
        try:
            seconds = None if unit == "%" else _number(found[1]) * seconds_in(unit)
        except ValueError as error:
            return self.skip(number, f"{name}: {error}")
        rest = line[found.end() :]
        iterations = found[3]
        # A file may be cut within this number, which would make a repetition look different.
        if number == self.file.unterminated_line and self.last_iterations.startswith(iterations):
            iterations = self.last_iterations
        entry = Entry(number, name, _number(iterations), seconds)
        counters = self._counters(rest.split()) if rest else {}
        if counters:
            entry.details = as_facts(counters)
            entry.bytes_per_second = _rate(counters.get("bytes"), DECIMAL)
            entry.flops_per_second = _rate(counters.get("FLOPS") or counters.get("OPS"), DECIMAL)
        if self.parsed.counters:
            entry.counters = self._followed_counters(counters, rest, number)
        self.last_row_line, self.last_iterations = number, iterations
        return self._add(entry, counters.get("bytes_per_second"), rest)

    def _followed_counters(self, printed: dict[str, str], text: str, line: int) -> dict[str, float]:
        values = {name: _value(each, DECIMAL) for name, each in printed.items() if name != "label"}
        if old_items := _OLD_ITEM_RATE.search(text):
            values["items_per_second"] = _value(old_items[1], BINARY)
        if values and line == self.file.unterminated_line:
            values.popitem()  # The file may be cut within the last number.
        return {
            each.name: values[each.name] for each in self.parsed.counters if each.name in values
        }

    def _add(self, entry: Entry, byte_rate: str | None = None, counters_text: str = "") -> None:
        if self.is_below_heading and entry.name == self.first_name:
            self.finish()
        self.is_below_heading = False
        if not self.run:
            self.run = Run(
                self.file,
                self.parsed,
                self.programs,
                self.program,
                date_in_file(self.parsed, self.date),
                self.environment,
                is_console=True,
                may_be_several_runs=not self.is_in_table,
            )
            self.first_name = entry.name
        if not self.writes_binary_prefixes:
            self.writes_binary_prefixes = bool(_BINARY_PREFIX.search(counters_text))
        self.undecided.append((entry, byte_rate))
        is_ambiguous = self.undecided[0][1] and not self.writes_binary_prefixes
        if not is_ambiguous or len(self.undecided) >= _MAX_UNDECIDED_ROWS:
            self._flush_undecided(self.run)

    def _flush_undecided(self, run: Run) -> None:
        prefixes = DECIMAL if self.writes_binary_prefixes else BINARY
        for entry, byte_rate in self.undecided:
            if byte_rate:
                entry.bytes_per_second = _rate(byte_rate, prefixes) or entry.bytes_per_second
                if "bytes_per_second" in entry.counters:
                    entry.counters["bytes_per_second"] = _value(byte_rate, prefixes)
            run.add(entry)
        self.undecided = []

    def _counters(self, words: list[str]) -> dict[str, str]:
        counters: dict[str, str] = {}
        unnamed, pending_words = [], []
        for word in words:
            key, equals, value = word.rpartition("=")
            if not _COUNTER.fullmatch(value):
                pending_words.append(word)
            elif equals:
                counters[" ".join([*pending_words, key])], pending_words = value, []
            elif value.endswith("B/s"):  # Before bytes became a counter like any other.
                counters["bytes_per_second"] = value
            elif not pending_words:
                unnamed.append(value)
        if unnamed:
            names = next((each for each in self.columns if len(each) == len(unnamed)), [])
            counters |= zip(names, unnamed, strict=False)
        if pending_words and pending_words != ["items/s"]:
            counters["label"] = " ".join(pending_words)
        return counters

    def finish(self) -> None:
        if self.run:
            self._flush_undecided(self.run)
            self.run.finish()
        self.run, self.first_name, self.writes_binary_prefixes = None, "", False


def _number(text: str) -> float:
    """A program's locale may bring decimal commas, and an editor thousands separators."""
    if text.isdecimal():
        return float(text)
    try:
        return read_numbers([text], "," if "," in text and decimal_mark(text) == "," else ".")[0]
    except ValueError:
        return math.nan


def _value(counter: str, prefixes: dict[str, float]) -> float:
    """The number that a counter such as 1.5k/s stands for, or NaN."""
    if not (found := _COUNTER.fullmatch(counter)):
        return math.nan
    large = (BINARY if found[3] else prefixes).get(found[2].replace("k", "K"), math.nan)
    # Rounding makes 1.001k exactly 1001, as it is in JSON.
    return float(f"{_number(found[1]) * _SMALL_PREFIXES.get(found[2], large):.15g}")


def _rate(counter: str | None, prefixes: dict[str, float]) -> float | None:
    found = counter and _COUNTER.fullmatch(counter)
    if not found or not (found[4] or "").endswith("/s"):
        return None
    scale = (BINARY if found[3] else prefixes).get(found[2].replace("k", "K"))
    return scale and _number(found[1]) * scale
