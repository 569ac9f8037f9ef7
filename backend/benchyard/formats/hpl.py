"""The report of HPL, the High-Performance Linpack: Netlib's, and the vendors' builds of it."""

import re
from dataclasses import dataclass

from benchyard.core.results import Times
from benchyard.core.units import FLOPS
from benchyard.formats.dates import DATE_LINE, date_in_file
from benchyard.formats.figures import Figures
from benchyard.formats.parsed_file import CUT_SHORT, File, LineParser, ParsedFile, as_facts

SOURCE = "hpl"
SIGNATURES = (r"t/v\s++n\s++nb\s++p\s++q\s", r"hplinpack \d")
_VARIANT = re.compile(r"W[RC\d]\w{1,20}+(?=\s++\d)", re.ASCII)
_ROW = re.compile(
    r"(\w++)" + r"\s++(\d{1,12}+)" * 4 + r"\s++(\d{1,12}+(?:\.\d++)?)\s++"
    r"(\d++(?:\.\d++)?(?:[eE][-+]\d\d++)?+|-?nan|inf)(?:[\s(]|$)",
    re.ASCII,
)
_VERDICT = re.compile(r"=\s*+(\S++)\s++\.{3,}+\s*+(PASSED|FAILED)")
_BANNER = re.compile(r"(?:HPLinpack|HPL-NVIDIA) (\d\S*+)")
_START = "HPL_pdgesv() start time"


@dataclass
class _Test:
    line: int
    row: re.Match[str]
    date: str | None
    residual: str | None = None
    has_failed: bool = False


class Parser(LineParser):
    """A row is followed by its start time and its residual checks, of which HPL 1 has three."""

    def __init__(self, file: File, parsed: ParsedFile) -> None:
        super().__init__(file, parsed)
        self.figures = Figures(file, parsed, SOURCE)
        self.test: _Test | None = None
        self.date: str | None = None
        self.environment: dict[str, str | None] = {}
        self.is_check_announced = False

    def read(self, number: int, line: str) -> None:
        if variant := _VARIANT.match(line):
            self.finish()
            row = _ROW.match(line)
            if row and (number != self.file.unterminated_line or "e" in row[7].lower()):
                self.test = _Test(number, row, self.date)
            else:
                self.figures.skip(number, variant[0], CUT_SHORT)
        elif self.test and line.startswith("||") and (found := _VERDICT.search(line[:300])):
            self.test.residual = self.test.residual if self.test.has_failed else found[1]
            # Some builds print PASSED for a residual that is not a number.
            self.test.has_failed |= found[2] == "FAILED" or "nan" in found[1].lower()
        elif self.test and line.startswith(_START) and number != self.file.unterminated_line:
            self.test.date = line.removeprefix(_START).strip()
        elif found := _BANNER.match(line):
            self.finish()
            self.environment, self.is_check_announced = as_facts({"hpl": found[1]}), False
        elif "scaled residual check" in line:
            self.is_check_announced = True
        elif found := DATE_LINE.fullmatch(line):
            self.date = found[1]

    def finish(self) -> None:
        test, self.test = self.test, None
        if not test:
            return
        variant, *sizes, seconds, gigaflops = test.row.groups()
        is_check_missing = self.is_check_announced and not test.residual
        if test.has_failed:
            self.parsed.note(f"The test in line {test.line} failed its residual check.")
        elif is_check_missing:
            self.parsed.note(f"The test in line {test.line} is cut short before its check.")
        elif not test.residual:
            self.parsed.note("The file shows no residual check, so its answers are unchecked.")
        self.figures.add(
            test.line,
            "HPL",
            float(gigaflops) * 1e9,
            FLOPS,
            Times(mean=float(seconds) or None),
            params=dict(zip(("N", "NB", "P", "Q"), map(int, sizes), strict=True), variant=variant),
            valid=not (test.has_failed or is_check_missing),
            details=as_facts({"residual": test.residual}),
            measured_at=date_in_file(self.parsed, test.date),
            environment=self.environment,
        )
