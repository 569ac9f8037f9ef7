"""fio's normal output. It rounds to three or four digits, so its JSON is the better source."""

import re

from benchyard.core.results import Times
from benchyard.core.units import BINARY, DECIMAL, SECONDS_IN
from benchyard.formats.dates import date_in_file
from benchyard.formats.duplicate_names import Occurrences
from benchyard.formats.figures import Figures
from benchyard.formats.fio_jobs import SOURCE, Job, Transfer, add_job
from benchyard.formats.memory_limits import MAX_ROWS, forget_oldest
from benchyard.formats.parsed_file import File, LineParser, ParsedFile, as_facts

SIGNATURES = (r"\(groupid=\d++, jobs=",)
_NUMBER = r" *+(\d{1,12}+(?:\.\d++)?+)"
_ANNOUNCEMENT = re.compile(r"(.+?): \(g=(\d++)\): (rw=.*)")
_OPTION = re.compile(r"(\w++)=(?:\(R\) )?([^,/]++)")
_JOB = re.compile(
    r"(.+?): \(groupid=(\d++), jobs=(\d{1,9})\): err= *+(\d{1,9})(?:.*pid=(\d++)(?:: (.{24}))?)?"
)
_DIRECTION = re.compile(r"(read|write|trim|mixed) ?: (?=IOPS=|io=)")
_RATE = re.compile(rf"(?:BW|bw)={_NUMBER}([kKMGT]?)(i?)B/s")
_IOPS = re.compile(rf"(?:IOPS|iops)={_NUMBER}([kMG]?)")
_LATENCY = re.compile(
    rf"lat \(([num]sec)\): min={_NUMBER}([kKM]?) ?, max={_NUMBER}([kKM]?) ?, avg={_NUMBER}(),"
)
_VERSION = re.compile(r"fio-\d\S*+")


class Parser(LineParser):
    def __init__(self, file: File, parsed: ParsedFile) -> None:
        super().__init__(file, parsed)
        self.figures = Figures(file, parsed, SOURCE)
        self.options: dict[tuple[str, str], dict[str, str]] = {}  # By a job's name and group.
        # By name and process. With `--status-interval`, a later report replaces an earlier one.
        self.jobs: dict[object, tuple[Job, str | None]] = {}
        self.job: Job | None = None
        self.transfer: Transfer | None = None
        self.version: str | None = None

    def read(self, number: int, line: str) -> None:
        line = line[:1000]
        if self.transfer and (found := _LATENCY.match(line)):
            low, high, mean = (
                _scaled(*found.group(at, at + 1)) * SECONDS_IN[found[1]] or None for at in (2, 4, 6)
            )
            self.transfer.latency = Times(low, None, mean, high)
        elif self.job and (found := _DIRECTION.match(line)):
            self.transfer = _transfer(line)
            if self.transfer:
                self.job.transfers[found[1]] = self.transfer
        elif "(groupid=" in line and (found := _JOB.match(line)):
            name, group, count, error, process, date = found.groups()
            options = self.options.get((name, group), {}) | {"numjobs": count}
            if len(self.jobs) >= MAX_ROWS:
                self.finish()
            self.job, self.transfer = Job(number, name, options, int(error)), None
            self.jobs[name, group, process or number] = self.job, date
        elif "(g=" in line and (found := _ANNOUNCEMENT.match(line)):
            self.finish()
            forget_oldest(self.options)
            options = self.options[found[1], found[2]] = dict(_OPTION.findall(found[3]))
            smallest, _, largest = options.get("bs", "").partition("-")
            options["bs"] = smallest if smallest == largest else options.get("bs", "")
        elif _VERSION.fullmatch(line):
            self.finish()
            self.version = line

    def finish(self) -> None:
        occurrences, environment = Occurrences(self.parsed), as_facts({SOURCE: self.version})
        for job, date in self.jobs.values():
            measured_at = date_in_file(self.parsed, date)
            add_job(
                self.figures, job, occurrences, measured_at=measured_at, environment=environment
            )
        self.jobs, self.job, self.transfer = {}, None, None


def _transfer(line: str) -> Transfer | None:
    if not ((rate := _RATE.search(line)) and (iops := _IOPS.search(line))):
        return None
    # Before version 3, KB meant 1,024 bytes.
    is_binary = rate[3] or "bw=" in line
    size = (BINARY if is_binary else DECIMAL)[rate[2].upper()]
    return Transfer(float(rate[1]) * size, _scaled(iops[1], iops[2]))


def _scaled(number: str, prefix: str) -> float:
    return float(number) * DECIMAL[prefix.upper()]
