"""Lines results up: one row for each problem, one cell for each side. Unlike results never mix."""

import math
from collections.abc import Hashable, Iterable, Sequence
from operator import attrgetter
from statistics import median

from benchyard.core.results import OWN_SOURCE
from benchyard.results.comparing.rows import ResultRow, grouped, prefer_clean
from benchyard.stats.estimates import Estimate
from benchyard.stats.verdicts import speedups


class Pool:
    """One node's result, or the median of several. Contended ones count only if all are."""

    def __init__(self, rows: Sequence[ResultRow]) -> None:
        self.rows = rows = prefer_clean(rows) if len(rows) > 1 else rows
        self.level = median([r.level for r in rows]) if len(rows) > 1 else rows[0].level
        self.is_contended = rows[0].is_contended
        self._estimate: Estimate | None = None

    @property
    def estimate(self) -> Estimate:
        """Worked out late, since most figures are only sorted by their level."""
        if self._estimate is None:
            if len(self.rows) > 1:
                self._estimate = speedups.of_results([each.level for each in self.rows])
            else:
                self._estimate = self.rows[0].estimate
        return self._estimate

    @property
    def representative(self) -> ResultRow:
        """The result that stands for them all."""
        return sorted(self.rows, key=attrgetter("value"))[len(self.rows) // 2]

    def value_and_interval(self) -> tuple[float, float | None, float | None]:
        """The value in its metric, and the ends of its 95% interval."""
        first = self.rows[0]
        level = -self.level if first.metric == "seconds" else self.level
        low, high = Estimate(level, self.estimate.variance).interval()
        return math.exp(level) if len(self.rows) > 1 else first.value, low, high


def configuration_of(row: ResultRow) -> Hashable:
    """Results may be pooled only where this is equal."""
    how = row.threads if row.source == OWN_SOURCE else row.params_json
    return row.problem_key, row.backend, how


def _device_count(found: Iterable[ResultRow]) -> int:
    places = set(map(attrgetter("node_id", "foreign_node_id", "device"), found))
    return max(1, sum(bool(own or foreign) for own, foreign, _ in places))


def fastest_configuration(found: Sequence[ResultRow]) -> Pool:
    """The fastest way that most of the devices ran, so that no single node stands for its class.

    If there is no such way, the ways that the most devices ran compete.
    """
    if len(found) == 1 or len(ways := grouped(found, configuration_of)) == 1:
        return Pool(found)
    if (devices := _device_count(found)) > 1:
        counts = list(map(_device_count, ways))
        enough = min(max(counts), devices // 2 + 1)
        ways = [own for own, count in zip(ways, counts, strict=True) if count >= enough]
    return max(map(Pool, ways), key=attrgetter("level"))
