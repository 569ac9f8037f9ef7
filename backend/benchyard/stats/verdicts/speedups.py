"""How sure a figure is when no history stands behind it, and means of speed-ups."""

import math
from collections.abc import Sequence
from statistics import median

from benchyard.stats.estimates import UNKNOWN, Estimate, Variance, mean, median_variance, scatter
from benchyard.stats.verdicts.shrinkage import ASSUMED_NOISE

_BETWEEN_RUNS = Variance(ASSUMED_NOISE**2, math.inf)
_ASSUMED_AS_RESULTS = Variance(ASSUMED_NOISE**2, 3)


def of_result(level: float, processes: Sequence[float]) -> Estimate:
    """Another run would differ by more than its processes do. One process tells nothing."""
    within = median_variance(scatter(processes), len(processes) or 1)
    return Estimate(level, within.plus(_BETWEEN_RUNS))


def of_results(levels: Sequence[float]) -> Estimate:
    """The median of several nodes or jobs."""
    between = scatter(levels).pooled_with(_ASSUMED_AS_RESULTS)
    return Estimate(median(levels), median_variance(between, len(levels)))


def geometric_mean(speedups: Sequence[Estimate]) -> Estimate:
    """Cases share their node's and their run's luck, so more cases make it no narrower."""
    variances = [each.variance for each in speedups]
    level = mean([each.level for each in speedups])
    if not all(each.freedom for each in variances):
        return Estimate(level, UNKNOWN)
    freedom = sum(each.freedom for each in variances)
    return Estimate(level, Variance(mean([each.value for each in variances]), freedom))
