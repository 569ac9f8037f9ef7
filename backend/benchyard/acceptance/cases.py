"""Each device's result in each case, and whether it is an outlier within its hardware class."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import median

from benchyard.core.runtimes import with_runtime
from benchyard.results.comparing.inventory import device_key
from benchyard.results.comparing.labels import CaseTitles
from benchyard.results.comparing.problems import ALL_THREADS
from benchyard.results.comparing.rows import ResultRow, prefer_clean
from benchyard.results.comparing.stale import clean_then_newest
from benchyard.stats.estimates import drop_for_lost_speed
from benchyard.stats.verdicts import outliers

FAILURES = ("failed", "invalid")


class ClassCase:
    """One problem, backend, runtime and thread count on a class's devices, by device key."""

    def __init__(self, title: str, attempts: dict[str, list[ResultRow]]) -> None:
        self.title, self.device_count = title, len(attempts)
        self.results: dict[str, ResultRow] = {}
        self.failures: dict[str, ResultRow] = {}
        for key, rows in attempts.items():
            last = rows[0] if len(rows) == 1 else max(rows, key=last_job)
            if last.missing_reason in FAILURES:
                self.failures[key] = last
            if len(rows) == 1 and not last.missing_reason:  # The usual case, handled quickly.
                self.results[key] = last
            elif measured := [row for row in rows if not row.missing_reason]:
                self.results[key] = max(measured, key=clean_then_newest)
        self.example = next(iter(self.results.values()), last)
        # If most nodes fail, the case is probably at fault, and not any one node.
        self.fails_on_most = len(self.failures) > max(1, self.device_count / 2)
        if not self.fails_on_most:
            self.results = {k: r for k, r in self.results.items() if k not in self.failures}
        self.reference = prefer_clean(list(self.results.values()))  # These give the median.


def last_job(row: ResultRow) -> tuple[int, int]:
    """Return the ids of the run and the job that last reported on the row's series."""
    return row.newer_run_id or row.run_id or 0, row.newer_job_id or row.job_id or 0


def class_cases(rows: Sequence[ResultRow], members: Collection[str]) -> list[ClassCase]:
    """`threads=all` matches between nodes, so a node that lost cores is slow, and not missing."""
    attempts: dict[tuple[str, str, str], dict[str, list[ResultRow]]] = defaultdict(dict)
    for row in rows:
        if (key := device_key(row.node_id, row.device)) in members:
            backend = with_runtime(row.backend, row.runtime)
            attempts[row.problem_key, backend, row.threads].setdefault(key, []).append(row)
    titles, cases = CaseTitles(rows), []
    for (_, backend, threads), own in attempts.items():
        title = f"{titles.of(next(iter(own.values()))[0])} on {backend}"
        title += "" if threads == ALL_THREADS else f" threads={threads}"
        for part, rows_by_device in _by_part_of_node(own).items():
            cases.append(ClassCase(title + part, rows_by_device))
    return sorted(cases, key=lambda case: case.title)


def _by_part_of_node(attempts: dict[str, list[ResultRow]]) -> dict[str, dict[str, list[ResultRow]]]:
    """Parts of nodes are ranked only against parts of the same size. The keys end a title."""
    if not any(row.is_partial for rows in attempts.values() for row in rows):
        return {"": attempts}
    parts: dict[str, dict[str, list[ResultRow]]] = defaultdict(dict)
    for key, rows in attempts.items():
        # A job without results has no flags, and goes with the device's latest result.
        latest = max((row for row in rows if row.id), key=last_job, default=rows[0])
        for row in rows:
            like = row if row.id else latest
            part = f", on part of a node (threads={like.params.get('threads')})" * like.is_partial
            parts[part].setdefault(key, []).append(row)
    return parts


def standings(cases: Sequence[ClassCase], threshold: float) -> list[dict[str, outliers.Standing]]:
    """Judge each device in each case. A contended result cannot show that its node is slow."""
    clean = [
        {key: row.process_log_speeds for key, row in case.results.items() if not row.is_contended}
        for case in cases
    ]
    found = outliers.standings(clean, threshold)
    for case, judged in zip(cases, found, strict=True):
        if contended := case.results.keys() - judged.keys():
            centre = median(row.log_speed for row in case.reference)
            has_peers = len(case.results) >= outliers.MIN_NODES
            # Clean results that are too few to estimate their spread are judged in the same way.
            for key in contended if len(judged) >= outliers.MIN_NODES else case.results:
                gap = case.results[key].log_speed - centre
                keeps_up = has_peers and gap >= -drop_for_lost_speed(threshold)
                judged[key] = outliers.Standing("typical" if keeps_up else "inconclusive", gap)
    return found
