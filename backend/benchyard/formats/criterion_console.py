"""Criterion's console output."""

import re
from collections.abc import Iterable

from benchyard.core.results import Result, Times
from benchyard.core.units import bytes_in
from benchyard.formats.cargo_targets import Targets
from benchyard.formats.dates import DATE_LINE, date_in_file
from benchyard.formats.memory_limits import forget_oldest
from benchyard.formats.numbers import UNIT_NOT_UTF8, seconds_in
from benchyard.formats.parsed_file import CUT_SHORT, File, ParsedFile

SOURCE = "criterion"
SIGNATURES = (r"time:\s{1,20}+\[ {0,9}\d", r": warming up for \d")
_VALUE = r"(\d{1,20}+(?:\.\d{1,20}+)?+) ++([^\s\]]{1,20}+)"
# The lower bound, the estimate and the upper bound: an interval, not the extremes.
_INTERVAL = re.compile(rf" *+{_VALUE} ++{_VALUE} ++{_VALUE} *+\]")
_TIME = re.compile(r"time:\s{1,20}+\[")
_THROUGHPUT = re.compile(r"thrpt:\s{1,20}+\[")
_CHANGE = re.compile(r" *+[-+−]?[\d.]{1,20}+ ?%|[^\]]{0,40}%")
_PROGRESS = re.compile(r"Benchmarking (.{1,1000}?): (?:Warming up for|Collecting \d|Analyzing)")
_REMARK = re.compile(r"Benchmarking |Warning: Unable to|Found \d+ outliers|\d+ \([\d.]+%\) ")


def parse(file: File, parsed: ParsedFile) -> None:
    date, above = None, ""
    targets = Targets(parsed)
    started: dict[str, int] = {}  # Names, with the lines that announced them.
    finished: dict[int, None] = {}  # Hashes of names.

    def skip_unfinished(names: Iterable[tuple[str, int]]) -> None:
        for name, number in names:
            if hash(name) not in finished:
                parsed.skip(file, number, f"{name}: it failed, or the file is cut short")

    # The latest result waits here with its line number, since its throughput is printed below it.
    latest: tuple[int, Result] | None = None
    for number, line in file.lines():
        if found := _TIME.search(line):
            if not _CHANGE.match(line, found.end()):
                if latest:
                    parsed.add(file, *latest)
                name = _name(line[: found.start()].strip(), above, next(reversed(started), ""))
                finished[hash(name)] = None
                if len(finished) > 2 * len(started):  # It must outlast the names in `started`.
                    forget_oldest(finished)
                params, latest = targets.params(name), None
                try:
                    result = _result(file, number, name, line[found.end() :])
                    result.params, result.measured_at = params, date_in_file(parsed, date)
                    latest = number, result
                except ValueError as error:
                    parsed.skip(file, number, f"{name}: {error}")
            above = ""
        elif found := _THROUGHPUT.match(line):
            if latest and (interval := _INTERVAL.match(line, found.end())):
                _add_throughput(latest[1], interval[3], interval[4])
        elif found := _PROGRESS.match(line):
            skip_unfinished(forget_oldest(started))
            started[found[1]] = number
            if found[0].endswith("Warming up for"):
                targets.announce(found[1])
        elif found := DATE_LINE.fullmatch(line):
            date = found[1]
        elif targets.read(line):
            pass
        elif line in started or not (above in started or _REMARK.match(line)):
            # An announced name is kept, even if the program prints other lines below it.
            above = line
    if latest:
        parsed.add(file, *latest)
    skip_unfinished(started.items())


def _name(beside: str, above: str, last_started: str) -> str:
    """Criterion prints a short name beside its time, and a long name on the line above."""
    # Where a terminal overwrote the progress, the log may have both on one line.
    if found := _PROGRESS.match(beside):
        return found[1]
    return beside or above or last_started


def _result(file: File, number: int, name: str, rest: str) -> Result:
    """Raises ValueError, with the reason to skip the row."""
    if not (interval := _INTERVAL.match(rest)):
        raise ValueError("its time is not three numbers with units" if "]" in rest else CUT_SHORT)
    if "\ufffd" in interval[4]:
        raise file.error(number, UNIT_NOT_UTF8)
    estimate = float(interval[3]) * seconds_in(interval[4])
    bounds = "{} {} to {} {}".format(*interval.group(1, 2, 5, 6))
    return Result(
        name=name,
        source=SOURCE,
        workload=SOURCE,
        value=estimate,
        seconds=Times(estimate=estimate),
        details={"confidence interval": bounds} if bounds.isprintable() else {},
    )


def _add_throughput(result: Result, number: str, unit: str) -> None:
    amount = unit.removesuffix("/s")
    if amount != unit and (scale := bytes_in(amount)) and float(number) * scale < 1e20:
        bits_in_unit = 1 if amount.endswith("b") else 8
        result.bytes_per_second = float(number) * scale * bits_in_unit / 8
    elif unit.isprintable():
        result.details["throughput"] = f"{number} {unit}"
