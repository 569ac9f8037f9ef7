"""The bencher format: Criterion's `--output-format bencher`, and Rust's own `cargo bench`."""

import re

from benchyard.core.results import Params, Result, Times
from benchyard.formats.cargo_targets import Targets
from benchyard.formats.criterion_console import SOURCE
from benchyard.formats.dates import DATE_LINE, date_in_file
from benchyard.formats.numbers import read_number, seconds_in
from benchyard.formats.parsed_file import CUT_SHORT, File, ParsedFile

SIGNATURES = (r"bench:\s{1,20}+\d[\d,.]{0,30}+ \S{1,20}/iter",)
_TEST = re.compile(r"test (.+?) \.\.\.(?: |$)")
_BENCH = re.compile(
    r"bench:\s*+(?:([\d,.]{1,30}+) (\S{1,20})/iter"
    r"(?: \(\+/- ([\d,.]{1,30}+)\))?(?: = (\d{1,12}) MB/s)?)?"
)


def parse(file: File, parsed: ParsedFile) -> None:
    date, name, name_line = None, "", 0
    targets = Targets(parsed)
    params: Params = {}
    for number, line in file.lines():
        # The name is printed before measuring, so other output may come between it and its time.
        if found := _TEST.match(line):
            if name:
                parsed.skip(file, name_line, f"{name}: it has no time, so it may have failed")
            name, name_line, line = found[1].strip(), number, line[found.end() :]
            if line.startswith("FAILED"):
                parsed.skip(file, number, f"{name}: it failed")
            if line.startswith(("ok", "ignored", "FAILED")):
                name = ""
            if not line.startswith(("ok", "ignored")):
                params = targets.params(found[1].strip())
        elif targets.read(line):
            continue
        if name and (found := _BENCH.search(line)):
            try:
                result = _result(name, found)
                result.params, result.measured_at = params, date_in_file(parsed, date)
                parsed.add(file, number, result)
            except ValueError as error:
                parsed.skip(file, number, f"{name}: {error}")
            name = ""
        elif line == "ok":  # A test's verdict, below what it printed.
            name = ""
        elif line and (found := DATE_LINE.fullmatch(line)):
            date = found[1]
    if name:
        parsed.skip(file, name_line, f"{name}: it failed, or the file is cut short")


def _result(name: str, found: re.Match[str]) -> Result:
    time, unit, deviation, megabytes = found.groups()
    if not time:
        raise ValueError(CUT_SHORT)
    median = seconds_in(unit) * (int(time) if time.isdigit() else read_number(time))
    return Result(
        name=name,
        source=SOURCE,
        workload=SOURCE,
        value=median,
        seconds=Times(median=median),
        bytes_per_second=int(megabytes or 0) * 1e6 or None,
        details={"deviation": f"{deviation} {unit}"} if deviation else {},
    )
