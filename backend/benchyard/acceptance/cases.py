"""What each device of a class did in each case, and where that puts it among the others."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import median

from benchyard.results.comparing.inventory import device_key
from benchyard.results.comparing.labels import CaseTitles
from benchyard.results.comparing.problems import ALL_THREADS
from benchyard.results.comparing.rows import ResultRow, prefer_clean
from benchyard.results.comparing.stale import clean_then_newest
from benchyard.stats.estimates import loss
from benchyard.stats.verdicts import outliers

FAILURES = ("failed", "invalid")


class ClassCase:
    """One problem, backend and thread count. Its mappings are by device key."""

    def __init__(self, title: str, tries: dict[str, list[ResultRow]]) -> None:
        self.title, self.tried = title, len(tries)
        self.results: dict[str, ResultRow] = {}
        self.failures: dict[str, ResultRow] = {}
        for key, own in tries.items():
            last = own[0] if len(own) == 1 else max(own, key=last_job)
            if last.missing_reason in FAILURES:
                self.failures[key] = last
            if measured := [each for each in own if not each.missing_reason]:
                self.results[key] = max(measured, key=clean_then_newest)
        self.example = next(iter(self.results.values()), last)
        # Such failures point to the case, and not to any one node.
        self.fails_on_most = len(self.failures) > max(1, self.tried / 2)
        if not self.fails_on_most:
            self.results = {k: r for k, r in self.results.items() if k not in self.failures}

    @property
    def reference(self) -> Sequence[ResultRow]:
        """The results that the class's median is taken from."""
        return prefer_clean(list(self.results.values()))


def last_job(row: ResultRow) -> tuple[int, int]:
    """The run and the job that last reported on its series."""
    return row.replaces or (row.run_id or 0, row.job_id or 0)


def class_cases(found: Sequence[ResultRow], members: Collection[str]) -> list[ClassCase]:
    """`threads=all` matches between nodes, so a node that lost cores is slow, and not missing."""
    tries: dict[tuple[str, str, str], dict[str, list[ResultRow]]] = defaultdict(dict)
    for each in found:
        if (key := device_key(each.node_id, each.device)) in members:
            tries[each.problem_key, each.backend, each.threads].setdefault(key, []).append(each)
    titles, cases = CaseTitles(found), []
    for (_, backend, threads), own in tries.items():
        title = f"{titles.of(next(iter(own.values()))[0])} on {backend}"
        title += "" if threads == ALL_THREADS else f" threads={threads}"
        cases.append(ClassCase(title, own))
    return sorted(cases, key=lambda case: case.title)


def standings(cases: Sequence[ClassCase], threshold: float) -> list[dict[str, outliers.Standing]]:
    """A contended result is placed, but cannot show that its node is slow."""
    clean = [
        {
            key: each.process_log_speeds
            for key, each in case.results.items()
            if not each.is_contended
        }
        for case in cases
    ]
    found = outliers.standings(clean, threshold)
    for case, placed in zip(cases, found, strict=True):
        if contended := case.results.keys() - placed.keys():
            centre = median(each.level for each in case.reference)
            has_peers = len(case.results) >= outliers.FEWEST_NODES
            # Too few clean results have no yardstick of their own, and are judged the same way.
            for key in contended if len(placed) >= outliers.FEWEST_NODES else case.results:
                gap = case.results[key].level - centre
                keeps_up = has_peers and gap >= -loss(threshold)
                placed[key] = outliers.Standing("typical" if keeps_up else "inconclusive", gap)
    return found
