"""The JSON of fio's `--output-format=json` and `json+`, also from its client."""

from typing import Any

from pydantic import BaseModel, Field

from benchyard.core.results import Times
from benchyard.formats.dates import date_of_timestamp
from benchyard.formats.documents import documents, items_of, value_at
from benchyard.formats.duplicate_names import Occurrences
from benchyard.formats.figures import Figures
from benchyard.formats.fio_jobs import DIRECTIONS, SOURCE, Job, Transfer, add_job
from benchyard.formats.parsed_file import File, ParsedFile, as_facts, clean_text

SIGNATURES = ('"fio version" ?:',)
_LISTS = ("jobs", "client_stats")


class _Latency(BaseModel, defer_build=True):
    min: float = 0
    mean: float = 0
    max: float = 0

    def in_seconds(self, scale: float) -> Times:
        return Times(
            self.min * scale or None, None, self.mean * scale or None, self.max * scale or None
        )


class _Direction(BaseModel, defer_build=True):
    io_bytes: float = 0
    bw: float  # In KiB/s.
    bw_bytes: float | None = None  # Since version 3.
    iops: float = 0
    lat: _Latency = Field(default_factory=_Latency)  # In microseconds, before version 3.
    lat_ns: _Latency | None = None


class _Job(BaseModel, defer_build=True):
    jobname: str
    error: int = 0
    options: dict[str, Any] = Field({}, alias="job options")
    hostname: str = ""  # Of the server, in a client's output.
    read: _Direction | None = None
    write: _Direction | None = None
    trim: _Direction | None = None
    mixed: _Direction | None = None


def parse(file: File, parsed: ParsedFile) -> None:
    latest: dict[str, Any] | None = None
    for _, document in documents(file, *_LISTS):
        if "fio version" in document:
            if latest and not _is_progress(latest, document):
                _add_run(file, parsed, latest)
            latest = document
    if latest:
        _add_run(file, parsed, latest)


def _is_progress(earlier: dict[str, Any], later: dict[str, Any]) -> bool:
    """`--status-interval` prints the totals so far, and only the last of them is the result."""
    jobs = [next(iter(items_of(each.get("jobs"))), None) for each in (earlier, later)]
    if value_at(jobs[0], "jobname") != value_at(jobs[1], "jobname"):
        return False
    if start := value_at(jobs[0], "job_start"):
        return bool(start == value_at(jobs[1], "job_start") and jobs[0] != jobs[1])
    try:
        passed = later["timestamp"] - earlier["timestamp"]
        longer = value_at(jobs[1], "elapsed") - value_at(jobs[0], "elapsed")
        # Two runs of one second each may look like this too, so they are both kept.
        is_long_enough = longer >= 1 or value_at(jobs[0], "elapsed") > 2
        return bool(abs(passed - longer) <= 1 and is_long_enough and jobs[0] != jobs[1])
    except (KeyError, TypeError, OverflowError):
        return False


def _add_run(file: File, parsed: ParsedFile, document: dict[str, Any]) -> None:
    figures, occurrences = Figures(file, parsed, SOURCE), Occurrences(parsed)
    date = date_of_timestamp(parsed, document.get("timestamp"))
    environment = as_facts({SOURCE: document["fio version"]})
    common = document.get("global options")
    has_failed = False
    for entry in (each for key in _LISTS for each in items_of(document.get(key))):
        where = str(value_at(entry, "jobname") or "fio version")
        if not (given := figures.validated(_Job, entry, where)):
            continue
        has_failed |= bool(given.error)
        if has_failed and given.jobname == "All clients":
            figures.skip(where, where, "one of the clients failed")
            continue
        job = Job(
            where,
            given.jobname,
            (common if isinstance(common, dict) else {}) | given.options,
            given.error,
        )
        for direction in DIRECTIONS:
            if (each := getattr(given, direction)) and (each.io_bytes or each.bw):
                latency = each.lat_ns.in_seconds(1e-9) if each.lat_ns else each.lat.in_seconds(1e-6)
                job.transfers[direction] = Transfer(
                    each.bw_bytes or each.bw * 1024, each.iops, latency
                )
        # A client's servers answer in any order, so only their names can tell them apart.
        server = "" if given.jobname == "All clients" else clean_text(given.hostname)
        add_job(figures, job, occurrences, device=server, measured_at=date, environment=environment)
