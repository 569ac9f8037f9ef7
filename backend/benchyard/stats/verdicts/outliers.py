"""Which nodes of a class stand apart from its median."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Literal, NamedTuple

from benchyard.stats.estimates import UNKNOWN, Estimate, Variance, loss, median_variance, scatter
from benchyard.stats.verdicts import shrinkage

FEWEST_NODES = 3
_ASSUMED_AS_NODES = 8
# For the whole class, in each direction.
_FALSE_FLAGS = 0.005

Verdict = Literal["slow", "inconclusive", "fast", "typical"]
Case = Mapping[str, Sequence[float]]  # For each node, the level of each process.


class Standing(NamedTuple):
    verdict: Verdict
    gap: float  # From the median.


def standings(cases: Sequence[Case], threshold: float) -> list[dict[str, Standing]]:
    """Each node in each case. The yardstick is how much the ordinary nodes differ."""
    limit = loss(threshold)
    gaps = [_gaps({node: median(levels) for node, levels in case.items()}) for case in cases]
    spreads = shrinkage.moderate_between_runs(
        [_spread(each, limit) for each in gaps], _ASSUMED_AS_NODES
    )
    tail = _FALSE_FLAGS / max(1, sum(map(len, cases)))
    return [
        {node: _stand(gap, case[node], spread, len(case), limit, tail) for node, gap in own.items()}
        for case, own, spread in zip(cases, gaps, spreads, strict=True)
    ]


def overall(scores: Mapping[str, float], threshold: float) -> dict[str, Standing]:
    """From each node's mean gap, which shows a small loss in every case that no single one does."""
    [found] = standings([{node: [score] for node, score in scores.items()}], threshold)
    for node, (verdict, gap) in found.items():
        if verdict == "typical" and gap < -loss(threshold):
            found[node] = Standing("inconclusive", gap)
    return found


def _gaps(levels: Mapping[str, float]) -> dict[str, float]:
    centre = median(levels.values()) if levels else 0
    return {node: level - centre for node, level in levels.items()}


def _spread(gaps: Mapping[str, float], limit: float) -> Variance:
    if len(gaps) < FEWEST_NODES:
        return UNKNOWN
    reach = max(limit, shrinkage.bulk_reach(list(gaps.values())))
    # Sorted, so that not even rounding depends on the order of the nodes.
    *rest, farthest = sorted(gaps.values(), key=lambda gap: (abs(gap), gap))
    # In a small class the slow node would widen the yardstick that it is held against.
    ordinary = [gap for gap in rest if abs(gap) <= reach] + [farthest] * (abs(farthest) <= limit)
    return scatter(ordinary)


def _stand(
    gap: float, processes: Sequence[float], spread: Variance, nodes: int, limit: float, tail: float
) -> Standing:
    if not spread.freedom:
        return Standing("inconclusive", gap)
    if abs(gap) <= limit:
        return Standing("typical", gap)
    # A node whose own processes disagree is less sure than its peers.
    own = max(spread.value, median_variance(scatter(processes), len(processes)).value)
    variance = Variance(own + median_variance(spread, nodes).value, spread.freedom)
    if abs(gap) > Estimate(gap, variance).margin(tail):
        return Standing("slow" if gap < 0 else "fast", gap)
    return Standing("inconclusive" if gap < -2 * limit else "typical", gap)
