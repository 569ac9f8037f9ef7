"""The table at the end of JMH's console output, which `-rf text` saves by itself."""

import re

from benchyard.formats.dates import DATE_LINE, date_in_file
from benchyard.formats.figures import Figures
from benchyard.formats.jmh_scores import MODES, SOURCE, add_row
from benchyard.formats.memory_limits import forget_oldest
from benchyard.formats.parsed_file import CUT_SHORT, File, LineParser, ParsedFile

SIGNATURES = (r"mode\s++(?:cnt|samples)\s++score", r"jmh version: \d")
_HEADING = re.compile(r"Benchmark((?:\s++\(\S+\))*+)\s++Mode\s++(?:Cnt|Samples)\s++Score")
_ROW = re.compile(rf"(\S++)(.*?)\s({'|'.join(MODES)})\s(.*)")
# The count, the score in the machine's locale, the error if there is one, and the unit.
_FIGURES = re.compile(r"\s*+(?:(\d{1,12})\s++)?(\d++[.,]\d++)\s(?:.*\s)?(\S++)")
_SETTING = re.compile(r"(?:# )?(Threads|Benchmark): (\S++)")
_BUILD_TOOLS_LABEL = re.compile(r"^\[(?:info|INFO)\] ++")


class Parser(LineParser):
    """The table shortens names and omits threads. The log above it has both."""

    def __init__(self, file: File, parsed: ParsedFile) -> None:
        super().__init__(file, parsed)
        self.figures = Figures(file, parsed, SOURCE)
        self.param_names: list[str] | None = None  # None outside a table.
        self.threads = "1"
        self.date: str | None = None
        self.announced: dict[str, dict[str, str]] = {}  # By short name: full names, with threads.

    def read(self, number: int, line: str) -> None:
        line = _BUILD_TOOLS_LABEL.sub("", line[:3000])
        if found := _HEADING.match(line):
            self.param_names = [each[1:-1] for each in found[1].split()]
        elif found := _SETTING.match(line):
            if self.param_names is not None:
                self.param_names, self.announced = None, {}
            if found[1] == "Threads":
                self.threads = found[2]
            else:
                forget_oldest(self.announced)
                self.announced.setdefault(_short(found[2]), {})[found[2]] = self.threads
        elif self.param_names is not None and (found := _ROW.fullmatch(line)):
            self._read_row(number, self.param_names, *found.groups())
        elif line == "<failure>":
            self.skip(number, "a benchmark failed")
        elif found := DATE_LINE.fullmatch(line):
            self.date = found[1]

    def _read_row(
        self, number: int, keys: list[str], name: str, given: str, mode: str, rest: str
    ) -> None:
        if ":" in name:  # A secondary figure, such as a percentile.
            return None
        values = given.split()
        values = values if len(values) == len(keys) else re.split(r"\s\s+", given.strip())
        if len(values) != len(keys) or not (found := _FIGURES.fullmatch(rest)):
            reason = "the score is too small for its unit" if "10\u207b" in rest else CUT_SHORT
            return self.figures.skip(number, name, reason)
        name, threads = self._announced(name)
        params = {key: value for key, value in zip(keys, values, strict=True) if value != "N/A"}
        score, count = float(found[2].replace(",", ".")), int(found[1] or 1)
        fields = {"measured_at": date_in_file(self.parsed, self.date), "sample_count": count}
        return add_row(self.figures, number, name, score, found[3], params, mode, threads, **fields)

    def _announced(self, name: str) -> tuple[str, str]:
        """The table drops the package that all share, and may shorten the rest to initials."""
        parts = name.split(".")[::-1]
        fitting = [
            (full, threads)
            for full, threads in self.announced.get(_short(name), {}).items()
            if all(map(str.startswith, full.split(".")[::-1], parts))
        ]
        return fitting[0] if len(fitting) == 1 else (name, "1")

    def finish(self) -> None:
        """Each row has been added already."""


def _short(name: str) -> str:
    return ".".join(name.split(".")[-2:])
