"""The output of McCalpin's STREAM, in C or Fortran, and of ports that keep its table."""

import re
from datetime import UTC, datetime

from benchyard.core.units import bytes_in
from benchyard.formats import hpcc, stream_runs
from benchyard.formats.dates import DATE_LINE
from benchyard.formats.parsed_file import File, ParsedFile
from benchyard.formats.stream_runs import DTYPES, FAILURE, RunFacts
from benchyard.formats.stream_tables import BABELSTREAM_HEADING, MCCALPIN_HEADING, TableParser

SOURCE = "stream"
SIGNATURES = (r"stream version \$rev", MCCALPIN_HEADING.pattern.lower())
_PREAMBLE = re.compile(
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
_HPCC_TIME = re.compile(r"Current time \((\d{1,10})\) is ")
_NO_VERDICT = "A run does not say whether its validation passed: the file may be cut short."


class Parser(TableParser):
    """A run's facts precede its table, and the verdict of its validation follows it."""

    def __init__(self, file: File, parsed: ParsedFile) -> None:
        super().__init__(file, parsed)
        self.date: str | None = None
        self.first_line = 0
        self.facts: RunFacts | None = None  # Set once the run's table begins.
        self.has_verdict = False
        self.has_several_ranks = file.has_several_ranks()
        self.hpcc = hpcc.Report()
        self.star: hpcc.StarStream | None = None  # Set if one of HPCC's ranks printed the table.

    def read_other(self, number: int, line: str) -> None:
        if found := _PREAMBLE.match(line):
            if self.facts or (found["version"] and "version" in self.preamble):
                self.finish()
                self.preamble = {}
            self.first_line = self.first_line or number
            self.preamble |= {key: value for key, value in found.groupdict().items() if value}
        elif found := MCCALPIN_HEADING.search(line):
            if self.facts:
                self.finish()
            self.start_table(found)
            self.facts, self.star = self._facts_of_preamble(), self.hpcc.star
        elif BABELSTREAM_HEADING.search(line):
            self.end_table()
        elif found := _HPCC_TIME.match(line):
            self.date = datetime.fromtimestamp(int(found[1]), UTC).isoformat()
        elif self.hpcc.read(line):
            pass
        elif self.rows and FAILURE.search(line) and "array" in line.lower():
            stream_runs.note_failure(self.failures, line)
        elif "solution validates" in line.lower():
            self.has_verdict = True
        elif found := DATE_LINE.fullmatch(line):
            self.date = found[1]

    def finish(self) -> None:
        self.end_table()
        if self.facts:
            if self.star:
                self.facts, self.rows = self.star.of_all_ranks(self.facts, self.rows)
                self.failures += self.star.failures
            if self.rows:
                self.add_rows()
                if "version" in self.preamble and not (self.has_verdict or self.failures):
                    self.parsed.note(_NO_VERDICT)
        elif "version" in self.preamble:
            reason = "this run has no table of results: it failed or is cut short"
            self.skip(self.first_line, reason)
        self.facts, self.rows, self.failures = None, [], []
        self.first_line, self.has_verdict = 0, False

    def table_facts(self) -> RunFacts:
        assert self.facts
        return self.facts

    def _facts_of_preamble(self) -> RunFacts:
        preamble = self.preamble
        item_bytes = int(preamble.get("item_bytes", 0))
        elements = int(preamble.get("elements", "0").replace(",", "")) or None
        if "size" in preamble:
            item_bytes = stream_runs.ITEM_BYTES[preamble["precision"].lower()]
            unit_bytes = bytes_in(preamble["unit"]) or 1
            elements = stream_runs.elements_of(preamble["size"], unit_bytes, item_bytes)
        ranks, threads = int(preamble.get("ranks", 0)), int(preamble.get("threads", 0))
        return RunFacts(
            SOURCE,
            date=self.date,
            cache_bytes=self.cache_bytes,
            backend=f"MPI, {ranks} ranks" if ranks else "",
            # GPU ports print a shorter preamble.
            device="cpu" if "item_bytes" in preamble else "",
            item_bytes=item_bytes if item_bytes in DTYPES else None,
            elements=elements,
            threads=threads or None,
            ranks=ranks or 1,
            # A launcher that starts a copy for each core gives each a share of the bandwidth.
            is_one_of_several_ranks=self.has_several_ranks and threads < 2 and not ranks,
            repeats=int(preamble.get("repeats", 0)),
            environment={"STREAM": preamble["version"]} if "version" in preamble else {},
        )
