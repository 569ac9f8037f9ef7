"""The lean form of a result that comparisons read. A fleet has thousands, so it is a tuple."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic_core import from_json

from benchyard.core.precisions import FULL_PRECISIONS, LOW_PRECISIONS
from benchyard.core.results import OWN_SOURCE, Times
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.statistic_names import Statistic, statistic_of
from benchyard.core.units import Metric
from benchyard.core.workload import ran_on_gpu
from benchyard.stats.estimates import Estimate
from benchyard.stats.verdicts import speedups
from benchyard.stats.verdicts.speedups import log_speeds_of_processes

MissingReason = Literal[
    "failed",
    "invalid",
    "excluded",
    "cancelled",
    "unfinished",
    "in-cache",
    "multi-rank",
    "partial",
    "missing",
]

_Row = TypeVar("_Row")
TF32 = "tf32"
PRECISION_ORDER = [*reversed(FULL_PRECISIONS), TF32, *LOW_PRECISIONS]  # The widest comes first.

# JSON stays text until it is needed, and most rows have the same few strings. Callers share the
# parsed values, and must not change them.
_parse_object: Callable[[str], dict[str, Any]] = lru_cache(maxsize=8192)(json.loads)
_parse_list: Callable[[str], list[str]] = lru_cache(maxsize=64)(json.loads)


class ResultRow(NamedTuple):
    """One result. If `missing_reason` is set, the row marks a result that cannot be used."""

    # The first five fields are derived. The first three are those of `problems.Problem`.
    problem_key: str
    problem_json: str
    threads: str
    log_speed: float  # The logarithm of a rate, or minus that of a time: higher is always faster.
    is_imported: bool  # It was imported or posted, and names no node.
    hardware_id: int
    source: str
    workload: str
    name: str
    metric: Metric
    backend: str
    params_json: str  # As they ran, such as threads=32.
    requested_json: str | None  # What the job requested in their place, such as threads=all.
    node_id: str | None
    device: str
    run_id: int | None
    job_id: int | None
    value: float = math.nan
    flags_json: str = "[]"
    series_id: int = 0
    id: int = 0
    bytes_per_second: float | None = None
    flops: int | None = None
    bytes: int | None = None
    environment_id: int | None = None
    process_medians_json: str = "[]"
    missing_reason: MissingReason | None = None
    is_contended: bool = False
    seconds_median: float | None = None
    seconds_estimate: float | None = None
    # Set where this clean result stands in for a newer, contended one.
    newer_run_id: int | None = None
    newer_job_id: int | None = None
    runtime: str = DEFAULT_RUNTIME

    @property
    def params(self) -> dict[str, Any]:
        return _parse_object(self.params_json)

    @property
    def requested_params(self) -> dict[str, Any]:
        return self.params | _parse_object(self.requested_json or "{}")

    @property
    def problem_params(self) -> dict[str, Any]:
        return _parse_object(self.problem_json)

    @property
    def flags(self) -> list[str]:
        return _parse_list(self.flags_json)

    @property
    def is_in_cache(self) -> bool:
        return "in-cache" in self.flags_json

    @property
    def is_partial(self) -> bool:
        """Whether only a part of its node could be used."""
        return "partial" in self.flags_json

    @property
    def is_confined(self) -> bool:
        """Whether it was confined to one NUMA node."""
        return '"numa"' in self.params_json

    @property
    def numa_node(self) -> int | None:
        """The NUMA node that one of Benchyard's own results was confined to."""
        numa = self.params.get("numa")
        return numa if isinstance(numa, int) else None

    @property
    def precision(self) -> str:
        """TF32 has the dtype float32, but runs on tensor cores and is a precision of its own."""
        return TF32 if self.params.get("tf32") else str(self.params.get("dtype"))

    @property
    def is_on_gpu(self) -> bool:
        return ran_on_gpu(self.backend, self.device)

    @property
    def unrankable_reason(self) -> MissingReason | None:
        """Why this result cannot represent the speed of a machine, if it cannot."""
        if "in-cache" in self.flags_json:
            return "in-cache"
        if not self.is_imported:
            return None
        # Version 0.1.0 set no flag, and gave the number of ranks only in the backend.
        names_ranks = self.backend.startswith("MPI, ") and self.backend != "MPI, 1 ranks"
        return "multi-rank" if names_ranks or "multi-rank" in self.flags else None

    @property
    def statistic(self) -> Statistic:
        if not self.is_imported and (self.source == OWN_SOURCE or not self.series_id):
            return "median"
        times = Times(median=self.seconds_median, estimate=self.seconds_estimate)
        return statistic_of(self.source, self.params, self.metric, times)

    @property
    def process_log_speeds(self) -> Sequence[float]:
        return _process_statistics(self.log_speed, self.process_medians_json)[0]

    @property
    def estimate(self) -> Estimate:
        return _process_statistics(self.log_speed, self.process_medians_json)[1]


@lru_cache(maxsize=32768)
def _process_statistics(log_speed: float, medians_json: str) -> tuple[Sequence[float], Estimate]:
    processes = tuple(log_speeds_of_processes(log_speed, from_json(medians_json)))
    return processes, speedups.of_result(log_speed, processes)


def grouped(rows: Iterable[_Row], key: Callable[[_Row], Hashable]) -> list[list[_Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())


def prefer_clean(rows: Sequence[ResultRow]) -> Sequence[ResultRow]:
    """Drop the contended results, unless there are no others."""
    return [row for row in rows if not row.is_contended] or rows


def clean_unless_rare(
    cases: Sequence[_Row], is_contended: Callable[[_Row], bool]
) -> Sequence[_Row]:
    """A few contended cases must not pull a mean down, but a busy machine still gets a mean."""
    clean = [case for case in cases if not is_contended(case)]
    return clean if 2 * len(clean) >= len(cases) else cases


def prefer_whole(rows: Sequence[ResultRow]) -> Sequence[ResultRow]:
    """Drop the results from parts of nodes, unless there are no others."""
    return [row for row in rows if not row.is_partial] or rows


def keep_by_params(rows: Sequence[ResultRow], test: Callable[[ResultRow], bool]) -> list[ResultRow]:
    """Filter by a test of the parameters, which runs only once for each distinct set of them."""
    passing = {text for text, row in {r.params_json: r for r in rows}.items() if test(row)}
    return [row for row in rows if row.params_json in passing]
