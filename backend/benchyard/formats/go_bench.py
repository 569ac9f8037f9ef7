"""The output of `go test -bench`, also as the events of `go test -json`."""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from statistics import median
from typing import Any

from benchyard.core.results import MAX_FACTS, is_in_range
from benchyard.formats.dates import DATE_LINE, date_in_file
from benchyard.formats.figures import Figures, as_hardware, as_params
from benchyard.formats.memory_limits import forget_oldest
from benchyard.formats.numbers import read_numbers
from benchyard.formats.parsed_file import (
    CUT_SHORT,
    File,
    LineParser,
    ParsedFile,
    as_facts,
    clean_text,
)

SOURCE = "go"
SIGNATURES = (r" ns/op(?<=\d ns/op)", r"goarch: \w", "--- fail: benchmark")
_NAME = re.compile(r"Benchmark(?![a-z])\S{0,1000}+")
# The iterations, and then pairs of a value and its unit.
_FIGURES = re.compile(r"\s*+\d{1,20}+((?:\s++[-+\dNI][\w.,+-]{0,30}+\s++[^\s\d]\S*+)++)")
_SETTING = re.compile(r"(goos|goarch|pkg|cpu): ++(.+)")
_END = re.compile(r"(ok|FAIL)\s++(\S++)\s++(?:[\d.]++s|[(\[])")
_FAILURE = re.compile(r"--- FAIL: (Benchmark\S*+)")
_PROCESSORS = re.compile(r"-\d++$")
_TIME = "ns/op"
_ITERATIONS = re.compile(r"\s\d{1,20}+\t")


@lru_cache(maxsize=256)
def _as_label(unit: str) -> str:
    return clean_text(unit) or "?"


def _figures_after_output(line: str) -> re.Match[str] | None:
    """What a benchmark prints without a line break stands right before its figures."""
    found = f" {_TIME}" in line and _ITERATIONS.search(line)
    return _FIGURES.fullmatch(line, found.start()) if found else None


@dataclass(slots=True)
class _Benchmark:
    line: int
    values: dict[str, list[float]] = field(default_factory=dict)  # Of its repeats, by unit.


class Parser(LineParser):
    """Holds the benchmarks of one run of one package, whose repeats need not be neighbours."""

    def __init__(self, file: File, parsed: ParsedFile) -> None:
        super().__init__(file, parsed)
        self.figures = Figures(file, parsed, SOURCE)
        self.benchmarks: dict[str, _Benchmark] = {}
        self.failed: set[str] = set()
        self.settings: dict[str, str] = {}
        self.date: str | None = None
        # The name is printed before measuring, so other output may come before the figures.
        self.name = ""
        self.has_verdict = False
        self.unfinished_output = ""

    def read(self, number: int, line: str) -> None:
        # A benchmark may itself print a line such as "Benchmark done".
        if (found := _NAME.match(line)) and not (self.name and found[0] == "Benchmark"):
            self.name, line = found[0], line[found.end() :]
            if line and number == self.file.unterminated_line and "/" not in line:
                return self.figures.skip(number, self.name, CUT_SHORT)
        if self.name and (found := _FIGURES.fullmatch(line) or _figures_after_output(line)):
            self._read_figures(number, found[1].split())
        elif line.startswith('{"'):
            self._read_event(number, line)
        elif found := _FAILURE.search(line):
            self.figures.skip(number, found[1], "it failed")
            self.failed.add(found[1])
            self.name = ""
        elif line.startswith(("panic: ", "fatal error: ")) and (self.name or self.benchmarks):
            self.figures.skip(number, self.name or "the run", f"it ended with {line[:200]}")
            self.failed.add(self.name)
        elif found := _SETTING.fullmatch(line):
            self.finish()
            self.settings[found[1]] = found[2]
        elif found := _END.match(line):
            self.settings.setdefault("pkg", found[2])  # Before Go 1.9, only this line names it.
            self.finish()
            del self.settings["pkg"]
        elif line in ("PASS", "FAIL"):
            self.has_verdict = bool(self.benchmarks)  # Old versions print it before the rows.
        elif self.name and f" {_TIME}" in line:
            self.figures.skip(number, self.name, "its figures are mixed with other output")
            self.name = ""
        # A date among the rows was printed by a benchmark.
        elif (self.has_verdict or not self.benchmarks) and (found := DATE_LINE.fullmatch(line)):
            self.finish()
            self.date = found[1]
        return None

    def _read_event(self, number: int, line: str) -> None:
        try:
            output = json.loads(line).get("Output")
        except (ValueError, RecursionError):
            return
        if isinstance(output, str):
            *lines, rest = (self.unfinished_output + output).split("\n")
            self.unfinished_output = rest[:10_000]
            for each in lines:
                if not each.lstrip().startswith("{"):
                    self.read(number, each.strip())

    def _read_figures(self, number: int, words: list[str]) -> None:
        name, self.name = self.name, ""
        try:
            values = read_numbers(words[::2], ".")
        except ValueError as error:
            return self.figures.skip(number, name, str(error))
        if self.has_verdict:
            self.finish()
        if not (benchmark := self.benchmarks.get(name)):
            self._add(forget_oldest(self.benchmarks))
            benchmark = self.benchmarks[name] = _Benchmark(number)
        for unit, value in zip(words[1::2], values, strict=True):
            benchmark.values.setdefault(unit, []).append(value)
        return None

    def finish(self) -> None:
        self._add(list(self.benchmarks.items()))
        self.benchmarks, self.failed, self.has_verdict = {}, set(), False

    def _add(self, benchmarks: list[tuple[str, _Benchmark]]) -> None:
        if not benchmarks:
            return
        shared: dict[str, Any] = {
            "params": as_params({"in": self.settings.get("pkg")}),
            "hardware": as_hardware(self.settings.get("cpu")),
            "measured_at": date_in_file(self.parsed, self.date),
            "environment": as_facts({key: self.settings.get(key) for key in ("goos", "goarch")}),
        }
        for name, benchmark in benchmarks:
            if self.failed and not self.failed.isdisjoint((name, _PROCESSORS.sub("", name))):
                continue
            line, others = benchmark.line, benchmark.values
            if nanoseconds := others.pop(_TIME, None):
                rate = median(others["MB/s"]) * 1e6 if "MB/s" in others else 0
                details = {
                    _as_label(unit): f"{median(each):.15g}"
                    for unit, each in islice(others.items(), MAX_FACTS)
                }
                self.figures.add_median(
                    line,
                    name,
                    [[each / 1e9 for each in nanoseconds]],
                    bytes_per_second=rate if is_in_range(rate) else None,
                    details=details,
                    **shared,
                )
            else:
                self.figures.skip(
                    line, name, f"it has no {_TIME}; to import its other units, use --counter"
                )
            if self.parsed.counters:
                self.figures.add_counters(line, name, others, **shared)
