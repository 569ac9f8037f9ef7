"""A level and its noise, measured so that slow spells do not distort them.

Everything here is a cost: the logarithm of a value, signed so that higher is worse.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from statistics import median, median_high

from benchyard.stats.thresholds import LEAST_HISTORY, SMALLEST_SURPRISE

SIGMA_PER_MAD = 1.4826
SHORT_HISTORY = 20  # One slow spell can fill half of a history that is shorter than this.
OUTLIER_DEVIATIONS = 5
SMALLEST_OUTLIER = 0.07
_STEADY_DEVIATIONS = 3


def neighbour_noise(levels: Iterable[Sequence[float]]) -> float:
    """The standard deviation of one point, from the differences of neighbours within each level."""
    gaps = [abs(later - earlier) for each in levels for earlier, later in pairwise(each)]
    return SIGMA_PER_MAD * median(gaps) / math.sqrt(2) if gaps else 0.0


def outlier_distance(costs: Sequence[float]) -> float:
    """A point that is further than this from the usual level is no ordinary noise."""
    # Single spikes inflate the first estimate of the noise, and long spells the second.
    centre = median(costs)
    around_median = SIGMA_PER_MAD * median([abs(cost - centre) for cost in costs])
    return max(SMALLEST_OUTLIER, OUTLIER_DEVIATIONS * min(neighbour_noise([costs]), around_median))


def usual_level(costs: Sequence[float]) -> float:
    """The median, unless a slow spell between a fast start and a fast end holds most points."""
    if len(costs) < SHORT_HISTORY:
        limit = max(costs[0], *costs[-2:]) + outlier_distance(costs)
        if median_high(costs) > limit:
            return median([cost for cost in costs if cost <= limit])
    return median(costs)


def is_plainly_steady(costs: Sequence[float]) -> bool:
    """A quick test that spares most series the detector: no split gives two unlike means."""
    count = len(costs)
    if count < 2:
        return True
    if count < LEAST_HISTORY:
        return max(costs) - min(costs) < SMALLEST_SURPRISE
    centre = sum(costs) / count
    sums = enumerate(accumulate(cost - centre for cost in costs[:-1]), 1)
    largest = max(total * total * count / (at * (count - at)) for at, total in sums)
    return math.sqrt(largest) <= _STEADY_DEVIATIONS * neighbour_noise([costs])
