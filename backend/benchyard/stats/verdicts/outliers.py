"""Finds the nodes that are slower or faster than the median of their hardware class.

Each node gets a t-test against the variance between the ordinary nodes, with the Bonferroni
correction for the number of nodes and cases.
"""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Literal, NamedTuple

from benchyard.stats import estimates
from benchyard.stats.estimates import Variance, sample_variance, variance_of_median
from benchyard.stats.robust import inlier_limit
from benchyard.stats.verdicts.shrinkage import shrink_between_runs

MIN_NODES = 3
_ASSUMED_NOISE_DOF = 8
_FALSE_FLAG_RATE = 0.005  # For the whole class, in each direction.

Verdict = Literal["slow", "inconclusive", "fast", "typical"]
Case = Mapping[str, Sequence[float]]  # For each node, the log speed of each process.


class Standing(NamedTuple):
    verdict: Verdict
    residual: float  # The node's log speed minus the median of its class.


def standings(cases: Sequence[Case], threshold: float) -> list[dict[str, Standing]]:
    """For each case, the standing of each node."""
    limit = estimates.drop_for_lost_speed(threshold)
    alpha = _FALSE_FLAG_RATE / max(1, sum(map(len, cases)))

    def judge(residual: float, processes: Sequence[float], noise: Variance, nodes: int) -> Verdict:
        if not noise.dof:
            return "inconclusive"
        if abs(residual) <= limit:
            return "typical"
        # A node whose own processes disagree is less certain than the other nodes.
        own = max(noise.value, variance_of_median(sample_variance(processes), len(processes)).value)
        variance = Variance(own + variance_of_median(noise, nodes).value, noise.dof)
        if abs(residual) > variance.margin(alpha):
            return "slow" if residual < 0 else "fast"
        return "inconclusive" if residual < -2 * limit else "typical"

    residuals = [_residuals(case) for case in cases]
    variances = [_between_nodes(list(each.values()), limit) for each in residuals]
    shrunk = shrink_between_runs(variances, _ASSUMED_NOISE_DOF)
    return [
        {node: Standing(judge(r, case[node], noise, len(case)), r) for node, r in by_node.items()}
        for case, by_node, noise in zip(cases, residuals, shrunk, strict=True)
    ]


def overall(mean_residuals: Mapping[str, float], threshold: float) -> dict[str, Standing]:
    """Judges each node's mean over all cases, which can show a loss that no single case does."""
    [found] = standings([{node: [each] for node, each in mean_residuals.items()}], threshold)
    for node, (verdict, residual) in found.items():
        if verdict == "typical" and residual < -estimates.drop_for_lost_speed(threshold):
            found[node] = Standing("inconclusive", residual)
    return found


def _residuals(case: Case) -> dict[str, float]:
    log_speeds = {node: median(processes) for node, processes in case.items()}
    center = median(log_speeds.values()) if case else 0
    return {node: log_speed - center for node, log_speed in log_speeds.items()}


def _between_nodes(residuals: Sequence[float], limit: float) -> Variance:
    """The variance between the nodes that are not outliers."""
    if len(residuals) < MIN_NODES:
        return estimates.UNKNOWN_VARIANCE
    # Sorted, so that not even rounding depends on the order of the nodes.
    *rest, farthest = sorted(residuals, key=lambda each: (abs(each), each))
    largest = max(limit, inlier_limit(residuals))
    inliers = [each for each in rest if abs(each) <= largest]
    # In a small class, a slow node would inflate the variance that it is tested against.
    return sample_variance([*inliers, farthest] if abs(farthest) <= limit else inliers)
