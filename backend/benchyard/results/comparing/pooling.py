"""Reduces several results of one problem to one value with a confidence interval."""

import math
from collections.abc import Hashable, Iterable, Sequence
from operator import attrgetter
from statistics import median

from benchyard.core.results import OWN_SOURCE
from benchyard.core.units import unit_of
from benchyard.results.comparing.rows import ResultRow, grouped, prefer_clean
from benchyard.stats.estimates import UNKNOWN_VARIANCE, Estimate
from benchyard.stats.verdicts import speedups


class Pool:
    """One node's result, or the median of several. Contended ones count only if all are."""

    def __init__(self, rows: Sequence[ResultRow]) -> None:
        self.rows = rows = prefer_clean(rows) if len(rows) > 1 else rows
        self.log_speed = median([r.log_speed for r in rows]) if len(rows) > 1 else rows[0].log_speed
        self.is_contended = rows[0].is_contended
        self._estimate: Estimate | None = None

    @property
    def estimate(self) -> Estimate:
        """Computed on demand, since most pools are only sorted by their speed."""
        if self._estimate is None:
            if len(self.rows) > 1:
                self._estimate = speedups.of_results([row.log_speed for row in self.rows])
            else:
                self._estimate = self.rows[0].estimate
        return self._estimate

    @estimate.setter
    def estimate(self, estimate: Estimate) -> None:
        self._estimate = estimate

    @property
    def is_single_value(self) -> bool:
        """Whether it is one result of one process, which cannot show its own noise."""
        return len(self.rows) == 1 and "," not in self.rows[0].process_medians_json

    @property
    def has_zero(self) -> bool:
        return not (self.rows[0].value if len(self.rows) == 1 else all(r.value for r in self.rows))

    @property
    def median_row(self) -> ResultRow:
        return sorted(self.rows, key=attrgetter("value"))[len(self.rows) // 2]

    def value_and_interval(self) -> tuple[float, float | None, float | None]:
        """Return the value in the rows' unit, and the ends of its 95% confidence interval."""
        if self.has_zero:  # Zero has no logarithm.
            return median(row.value for row in self.rows), None, None
        unit = unit_of(self.rows[0].metric)
        log_value = unit.speed_exponent * self.log_speed
        low, high = Estimate(log_value, self.estimate.variance).interval()
        value = unit.from_log_speed(self.log_speed) if len(self.rows) > 1 else self.rows[0].value
        return value, low, high

    def speedup_over(self, baseline: "Pool") -> Estimate | None:
        """None if only one of the two values is zero, since such a change has no ratio."""
        if not (self.has_zero or baseline.has_zero):
            return self.estimate.minus(baseline.estimate)
        values = (pool.value_and_interval()[0] for pool in (baseline, self))
        ratio = unit_of(self.rows[0].metric).speedup(*values)
        return Estimate(math.log(ratio), UNKNOWN_VARIANCE) if ratio else None


def fastest_configuration(rows: Sequence[ResultRow]) -> Pool:
    """Pool the results of the fastest backend and thread count that most of the devices ran.

    Thus no single node decides for its class. If no configuration ran on a majority, the choice is
    among those that ran on the most devices.
    """
    if len(rows) == 1 or len(candidates := grouped(rows, _configuration)) == 1:
        return Pool(rows)
    if (devices := _count_devices(rows)) > 1:
        counts = list(map(_count_devices, candidates))
        enough = min(max(counts), devices // 2 + 1)
        candidates = [c for c, count in zip(candidates, counts, strict=True) if count >= enough]
    return max(map(Pool, candidates), key=attrgetter("log_speed"))


def _configuration(row: ResultRow) -> Hashable:
    settings = row.threads if row.source == OWN_SOURCE else row.params_json
    return row.problem_key, row.backend, row.runtime, settings


def _count_devices(rows: Iterable[ResultRow]) -> int:
    devices = set(map(attrgetter("node_id", "device"), rows))
    return max(1, sum(bool(node_id) for node_id, _ in devices))
