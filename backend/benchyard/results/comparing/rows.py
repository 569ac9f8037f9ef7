"""A result as comparisons see it. A fleet has thousands, so it is a plain tuple."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from statistics import median
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json

from benchyard.core.figures import Statistic, statistic_of
from benchyard.core.results import Times
from benchyard.core.units import Metric
from benchyard.stats.estimates import Estimate
from benchyard.stats.verdicts import speedups

MissingReason = Literal[
    "failed", "invalid", "excluded", "cancelled", "unfinished", "in-cache", "multi-rank", "missing"
]

# JSON comes as text, since most of it is the same few strings or is never looked at.
_shared_json = lru_cache(maxsize=8192)(json.loads)


class ResultRow(NamedTuple):
    """One result, or with `absence` the lack of one."""

    source: str
    workload: str
    name: str
    metric: Metric
    backend: str
    params_json: str
    asked_json: str | None
    node_id: str | None
    device: str
    hardware_id: int
    run_id: int | None
    job_id: int | None
    series_id: int = 0
    id: int = 0
    value: float = math.nan
    bytes_per_second: float | None = None
    flops: int | None = None
    bytes: int | None = None
    environment_id: int | None = None
    flags_json: str = "[]"
    medians_json: str = "[]"
    missing_reason: MissingReason | None = None
    is_contended: bool = False
    foreign_node_id: str | None = None
    seconds_median: float | None = None
    seconds_estimate: float | None = None
    # The run and the job of a later, contended result that this one replaces.
    replaces: tuple[int, int] | None = None
    # These come from problems.py.
    problem_key: str = ""
    problem_json: str = "{}"
    threads: str = ""  # A number, or "all".

    @property
    def is_imported(self) -> bool:
        return self.asked_json is None

    @property
    def params(self) -> dict[str, Any]:
        """As run."""
        return _shared_json(self.params_json)  # type: ignore[no-any-return]

    @property
    def asked(self) -> dict[str, Any]:
        return _shared_json(self.asked_json or self.params_json)  # type: ignore[no-any-return]

    @property
    def flags(self) -> list[str]:
        return _shared_json(self.flags_json)  # type: ignore[no-any-return]

    @property
    def is_in_cache(self) -> bool:
        return "in-cache" in self.flags_json

    @property
    def is_multi_rank(self) -> bool:
        """Version 0.1.0 set no flag, and named the ranks only in the backend."""
        is_named = self.backend.startswith("MPI, ") and self.backend != "MPI, 1 ranks"
        return is_named or "multi-rank" in self.flags_json

    @property
    def unrankable_reason(self) -> MissingReason | None:
        """Why it cannot stand for the speed of a machine, if it cannot."""
        if self.is_in_cache:
            return "in-cache"
        return "multi-rank" if self.asked_json is None and self.is_multi_rank else None

    @property
    def statistic(self) -> Statistic:
        if not self.is_imported:
            return "median"
        times = Times(median=self.seconds_median, estimate=self.seconds_estimate)
        return statistic_of(self.source, self.params, self.metric, times)

    @property
    def level(self) -> float:
        return level_of(self.metric, self.value)

    @property
    def process_log_speeds(self) -> Sequence[float]:
        return _worked_out(self.metric, self.value, self.medians_json)[0]

    @property
    def estimate(self) -> Estimate:
        return _worked_out(self.metric, self.value, self.medians_json)[1]


@lru_cache(maxsize=32768)
def _worked_out(metric: Metric, value: float, medians: str) -> tuple[Sequence[float], Estimate]:
    level = level_of(metric, value)
    processes = tuple(levels_of_processes(level, medians))
    return processes, speedups.of_result(level, processes)


def problem_of(row: ResultRow) -> dict[str, Any]:
    """The parameters of its problem; see problems.py."""
    return _shared_json(row.problem_json)  # type: ignore[no-any-return]


def grouped(
    found: Iterable[ResultRow], key: Callable[[ResultRow], Hashable]
) -> list[list[ResultRow]]:
    groups = defaultdict(list)
    for each in found:
        groups[key(each)].append(each)
    return list(groups.values())


def prefer_clean(found: Sequence[ResultRow]) -> Sequence[ResultRow]:
    """Contended results count only where there is no other."""
    return [each for each in found if not each.is_contended] or found


def level_of(metric: Metric, value: float) -> float:
    return -math.log(value) if metric == "seconds" else math.log(value)


def levels_of_processes(level: float, medians_json: str) -> list[float]:
    seconds = from_json(medians_json)
    if len(seconds) < 2:
        return [level]
    work = level + math.log(median(seconds))
    return [work - math.log(each) for each in seconds]
