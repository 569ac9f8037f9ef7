"""The output of McCalpin's STREAM, in C or Fortran, and of ports that keep its table."""

import re
from dataclasses import replace

from benchyard.core.units import BINARY, bytes_in
from benchyard.formats import hpcc, stream_runs
from benchyard.formats.dates import DATE_LINE
from benchyard.formats.memory_limits import MAX_ROWS
from benchyard.formats.parsed_file import File, ParsedFile
from benchyard.formats.stream_runs import DTYPES, FAILURE, LSCPU_CACHE, Facts, Row
from benchyard.formats.stream_tables import BABELSTREAM_HEADING, MCCALPIN_HEADING, Heading

SOURCE = "stream"
SIGNATURES = (r"stream version \$rev", MCCALPIN_HEADING.pattern.lower())
_STATED = re.compile(
    r"STREAM version \$Revision: (?P<version>[\d.]{1,10})"
    r"|(?:This system uses|Assuming) ++(?P<item_bytes>\d\d?) bytes per"
    r"|(?:Total Aggregate )?Array size ++= *+(?P<elements>\d{1,14}+(?:,\d{3}){0,4}+)(?!\.)"
    r"|Array size \((?P<precision>double|single) precision\) *+= *+"
    r"(?P<size>\d{1,12}(?:\.\d{1,9})?) (?P<unit>[MG]i?B)"
    r"|Number of Threads (?:requested |counted )?+ *+= *+(?P<threads>\d{1,6})"
    r"|(?:Each kernel will be executed|Each test is run) (?P<repeats>\d{1,9}) times"
    r"|Data is distributed across (?P<ranks>\d{1,7}) MPI ranks",
    re.I,
)
_NO_VERDICT = "A run lacks the verdict of its validation: the file may be cut short."


class _Log:
    """A run's facts precede its table, and the verdict of its validation follows it."""

    def __init__(self, file: File, parsed: ParsedFile) -> None:
        self.file, self.parsed = file, parsed
        self.surroundings = Facts(SOURCE)
        self.stated: dict[str, str] = {}
        self.first_line = 0
        self.heading: Heading | None = None
        self.facts: Facts | None = None
        self.rows: list[Row] = []
        self.failures: list[str] = []
        self.has_verdict = False
        self.has_several_ranks = file.has_several_ranks()
        self.hpcc = hpcc.Report()
        self.star: hpcc.StarStream | None = None  # Where the table is one of HPCC's ranks'.

    def read(self, number: int, line: str) -> None:
        if self.heading and (row := self.heading.row(self.file, self.parsed, number, line)):
            if self.facts and len(self.rows) >= MAX_ROWS:
                self._add_rows(self.facts)
            self.rows.append(row)
        elif found := _STATED.match(line):
            if self.facts or (found["version"] and "version" in self.stated):
                self.finish()
                self.stated = {}
            self.first_line = self.first_line or number
            self.stated |= {key: value for key, value in found.groupdict().items() if value}
        elif found := MCCALPIN_HEADING.search(line):
            if self.facts:
                self.finish()
            self.heading, self.facts = Heading.read(found), self._facts()
            self.star = self.hpcc.star
        elif BABELSTREAM_HEADING.search(line):
            self._end_table()
        elif self.hpcc.read(line, self.surroundings):
            pass
        elif self.rows and FAILURE.search(line) and "array" in line.lower():
            stream_runs.note_failure(self.failures, line)
        elif "solution validates" in line.lower():
            self.has_verdict = True
        elif found := DATE_LINE.fullmatch(line):
            self.surroundings.date = found[1]
        elif found := LSCPU_CACHE.match(line):
            self.surroundings.cache_bytes = float(found[1]) * BINARY[found[2]]

    def _end_table(self) -> None:
        if self.heading:
            self.heading.report_unfinished(self.file, self.parsed)
        self.heading = None

    def finish(self) -> None:
        self._end_table()
        if self.facts:
            if self.star:
                self.facts, self.rows = self.star.of_all_ranks(self.facts, self.rows)
                self.failures += self.star.failures
            if self.rows:
                self._add_rows(self.facts)
                if "version" in self.stated and not (self.has_verdict or self.failures):
                    self.parsed.note(_NO_VERDICT)
        elif "version" in self.stated:
            reason = "this run has no table of results: it failed or is cut short"
            self.parsed.skip(self.file, self.first_line, reason)
        self.facts, self.rows, self.failures = None, [], []
        self.first_line, self.has_verdict = 0, False

    def _add_rows(self, facts: Facts) -> None:
        run = stream_runs.Run(self.file, self.parsed, facts)
        for row in self.rows:
            run.add(row, self.failures)
        self.rows = []

    def _facts(self) -> Facts:
        stated = self.stated
        item_bytes = int(stated.get("item_bytes", 0))
        elements = int(stated.get("elements", "0").replace(",", "")) or None
        if "size" in stated:
            item_bytes = 8 if stated["precision"].lower() == "double" else 4
            unit_bytes = bytes_in(stated["unit"]) or 1
            elements = stream_runs.elements_of(stated["size"], unit_bytes, item_bytes)
        ranks, threads = int(stated.get("ranks", 0)), int(stated.get("threads", 0))
        return replace(
            self.surroundings,
            backend=f"MPI, {ranks} ranks" if ranks else "",
            # GPU ports print a shorter preamble.
            device="cpu" if "item_bytes" in stated else "",
            item_bytes=item_bytes if item_bytes in DTYPES else None,
            elements=elements,
            threads=threads or None,
            ranks=ranks or 1,
            # A launcher that starts a copy for each core gives each a share of the bandwidth.
            is_one_of_several_ranks=self.has_several_ranks and threads < 2 and not ranks,
            repeats=int(stated.get("repeats", 0)),
            environment={"STREAM": stated["version"]} if "version" in stated else {},
        )


def parse(file: File, parsed: ParsedFile) -> None:
    log = _Log(file, parsed)
    for number, line in file.lines():
        log.read(number, line)
    log.finish()
