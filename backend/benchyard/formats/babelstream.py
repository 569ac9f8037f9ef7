"""BabelStream's and GPU-STREAM's console output, of every version and port."""

import re
from dataclasses import replace

from benchyard.core.results import Times
from benchyard.core.units import bytes_in
from benchyard.formats import stream_runs
from benchyard.formats.dates import DATE_LINE
from benchyard.formats.numbers import BYTE_UNIT
from benchyard.formats.parsed_file import CUT_SHORT, File, ParsedFile, clean_text
from benchyard.formats.stream_runs import FAILURE, Row, RunFacts
from benchyard.formats.stream_tables import BABELSTREAM_HEADING, MCCALPIN_HEADING, TableParser

SOURCE = "babelstream"
SIGNATURES = (
    r"babelstream(?: fortran)?\s++version:",
    r"gpu-stream\s++version:",
    r"running triad \d",
    BABELSTREAM_HEADING.pattern.lower(),
)
_BANNER_LINE = re.compile(r"BabelStream(?: Fortran)?|GPU-STREAM", re.I)
_NUMBER = r"(\d{1,15}(?:\.\d{1,15})?)"
_PREAMBLE = re.compile(
    r"(Version|Implementation|Precision|Driver|Number of elements|Array size|Total size"
    rf"|Runtime \(seconds\)|Bandwidth \(({BYTE_UNIT})/s\)): *+(.*)",
    re.I,
)
_RUNNING = re.compile(r"Running [\w ]{0,40}?(\d{1,9}) +times(.*)")
_RESIZING = re.compile(r"Resizing array from \d+ to (\d{1,14})")
_SIZE = re.compile(rf"{_NUMBER} ?({BYTE_UNIT})", re.I)
_DEVICE = re.compile(r"Using (?:([\w .+-]{1,30}?) )??device\b:? *+(.*)")
_JULIA_SUFFIX = re.compile(r" \((?:CuDevice|\d+T\)|HSAAgent|ZeDevice).*")
_ON_GPU = re.compile(r"\b(CUDA|HIP|HC|NVIDIA|Tesla|GeForce|Radeon|Instinct|GPU|gfx\w+)\b", re.I)
_ON_CPU = re.compile(r"\b(CPU|Xeon|EPYC|Ryzen|pthread)\b", re.I)


def read_device(facts: RunFacts, line: str) -> bool:
    """Reads `Using CUDA device NAME`. The list of devices before it does not say which ran."""
    found = _DEVICE.match(line)
    if found:
        name = _JULIA_SUFFIX.sub("", clean_text(found[2]))
        facts.hardware = " ".join(name.split()) if re.search(r"[^\W\d]", name) else None
        facts.device = "cpu" if _ON_CPU.search(line) else "gpu0" if _ON_GPU.search(line) else ""
        facts.backend = clean_text(found[1] or "") if found[1] not in ("CPU", "GPU") else ""
    return bool(found)


class Parser(TableParser):
    """A log may hold many runs. Each starts with a banner."""

    def __init__(self, file: File, parsed: ParsedFile) -> None:
        super().__init__(file, parsed)
        self.date: str | None = None
        self._start("", 0)

    def _start(self, banner: str, line: int) -> None:
        self.banner, self.banner_line = banner, line
        self.facts = RunFacts(SOURCE, date=self.date)
        self.preamble, self.failures = {}, []
        self.heading_line = 0
        self.skipped_before = self.parsed.skipped_count
        self.late_failures: list[str] = []  # Those after a table, which may be the next one's.

    def read_other(self, number: int, line: str) -> None:
        if found := _PREAMBLE.match(line):
            self._read_preamble(number, found)
        elif _BANNER_LINE.fullmatch(line):
            # Where standard output was buffered, the first run's errors precede its banner.
            early_failures = [] if self.banner or self.rows else self.failures
            self.finish()
            self._start(line, number)
            self.failures = early_failures
        elif found := _RUNNING.match(line):
            self._start_run_after_table()
            self.facts.repeats = int(found[1])
            # In the order "Isolated", all passes are timed together, so the rate is a mean.
            self.facts.is_mean_rate = "Isolated" in found[2]
        elif found := BABELSTREAM_HEADING.search(line):
            self.end_table()
            if self.rows:
                self.add_rows()
                self.failures, self.late_failures = self.late_failures, []
                self.facts.date = self.date
            self.start_table(found)
            self.heading_line = number
        elif FAILURE.search(line) and "on array" not in line:  # STREAM prints that.
            stream_runs.note_failure(self.late_failures if self.rows else self.failures, line)
        elif found := DATE_LINE.fullmatch(line):
            self.date = found[1]
            self.facts.date = self.facts.date if self.heading_line else self.date
        elif found := _RESIZING.match(line):
            self.preamble["number of elements"] = found[1]
        elif MCCALPIN_HEADING.search(line):
            self.end_table()
        elif "_per_sec" in line:  # This run's table is CSV, which has a parser of its own.
            self.banner = ""
        elif line.startswith("Using "):
            self._start_run_after_table()
            read_device(self.facts, line)

    def _start_run_after_table(self) -> None:
        """Some ports print no banner, so a line of preamble after a table starts the next run."""
        if self.rows:
            self.finish()
            self._start("", 0)

    def _read_preamble(self, number: int, found: re.Match[str]) -> None:
        key, value = found[1].lower(), found[3][:200]
        if key not in ("version", "driver"):  # Other programs print these too.
            self._start_run_after_table()
        if found[2]:
            self._read_triad_only(number, value, bytes_in(found[2]) or 1)
        elif not self.rows and not (key == "version" and key in self.preamble):
            self.preamble[key] = value

    def _read_triad_only(self, number: int, bandwidth: str, unit_bytes: float) -> None:
        """A run of triad alone prints no table, but one time for all passes and a mean rate."""
        if "runtime (seconds)" not in self.preamble or not self.facts.repeats:
            return
        self.heading_line = number
        try:
            if number == self.file.unterminated_line and len(bandwidth.partition(".")[2]) < 3:
                raise ValueError(CUT_SHORT)
            mean = float(self.preamble["runtime (seconds)"]) / self.facts.repeats
            self.rows = [
                Row(number, "triad", float(bandwidth) * unit_bytes, Times(mean=mean or None))
            ]
            self.facts.is_mean_rate = True
        except ValueError as error:
            self.skip(number, f"triad: {error}")

    def finish(self) -> None:
        self.end_table()
        has_skipped_rows = self.parsed.skipped_count > self.skipped_before
        if not (self.rows or has_skipped_rows) and self.banner and "version" in self.preamble:
            why = f" ({self.failures[0]})" if self.failures else ""
            reason = f"this run has no table of results: it failed or is cut short{why}"
            self.skip(self.banner_line, reason)
        # Standard error may have been put after standard output.
        for line in self.late_failures:
            stream_runs.note_failure(self.failures, line)
        self.add_rows()

    def table_facts(self) -> RunFacts:
        preamble = self.preamble
        implementation = clean_text(preamble.get("implementation", self.facts.backend))
        # The Java port adds its runtime and home folder in brackets.
        backend, _, runtime = implementation.partition("; (")
        versions = {"BabelStream": preamble.get("version"), "driver": preamble.get("driver")}
        versions["runtime"] = runtime.partition(";")[0]
        item_bytes = stream_runs.ITEM_BYTES.get(preamble.get("precision", "").lower())
        return replace(
            self.facts,
            backend=backend,
            device=self.facts.device or ("gpu0" if _ON_GPU.search(backend) else ""),
            item_bytes=item_bytes,
            elements=self._elements(item_bytes or 8),
            cache_bytes=self.cache_bytes,
            environment={
                key: clean_text(text) for key, text in versions.items() if clean_text(text or "")
            },
        )

    def _elements(self, item_bytes: int) -> int | None:
        if found := re.fullmatch(r"\d{1,14}", self.preamble.get("number of elements", "")):
            return int(found[0])
        mb_means_mib = self.banner == "GPU-STREAM" and self.preamble.get("version", "2") < "2"
        for key, arrays in (("total size", 3), ("array size", 1)):
            if found := _SIZE.match(self.preamble.get(key, "")):
                unit = "MiB" if mb_means_mib and found[2] == "MB" else found[2]
                return stream_runs.elements_of(found[1], bytes_in(unit) or 1, arrays * item_bytes)
        return None
