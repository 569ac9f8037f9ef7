"""Sequential tests of whether runs failed a check, and whether later runs have really recovered.

A drop is the baseline's log speed minus a run's. Retries are unlimited, so one fast retry proves
little unless the noise of the slow runs could hardly have produced it.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from benchyard.stats.estimates import Variance, mean, sample_variance
from benchyard.stats.thresholds import MIN_BASELINE_POINTS, MIN_LASTING_POINTS

_FALSE_RECOVERY_RATE = 1e-4  # It is divided by the number of slow runs.


class FailureLimit(NamedTuple):
    """What a drop must exceed to count as a failure."""

    min_drop: float
    noise: Variance  # Of one run.
    baseline_runs: int
    alpha: float

    def for_mean_of(self, count: int) -> float:
        variance = self.noise.times(1 / count + 1 / self.baseline_runs)
        return max(self.min_drop, variance.margin(self.alpha))


def _failures(drops: Sequence[float], limit: FailureLimit) -> list[bool]:
    """Whether each run failed, alone or averaged with the runs before it."""
    alone = limit.for_mean_of(1)
    return [
        drop > limit.min_drop and (drop > alone or total / count > limit.for_mean_of(count))
        for count, (drop, total) in enumerate(zip(drops, accumulate(drops), strict=True), 1)
    ]


def first_open_failure(drops: Sequence[float], limit: FailureLimit) -> int | None:
    """The index of the first failure from which the later runs have not recovered."""
    first, last = None, 0
    for at, has_failed in enumerate(_failures(drops, limit)):
        if has_failed:
            first, last = at if first is None else first, at
        elif first is not None:
            slow, since = drops[first : last + 1], drops[last + 1 : at + 1]
            first = None if _has_recovered(slow, since, limit) else first
    return first


def was_fast_by_chance(drops: Sequence[float], limit: FailureLimit) -> bool:
    """Whether many steady runs show that a baseline of only a few runs was fast by chance."""
    if limit.baseline_runs >= MIN_BASELINE_POINTS or len(drops) < MIN_LASTING_POINTS:
        return False
    is_small = mean(drops) < limit.min_drop / math.sqrt(limit.baseline_runs)
    # Von Neumann's ratio: without a change, squared successive differences average two variances.
    is_steady = sample_variance(drops).value <= mean([(b - a) ** 2 for a, b in pairwise(drops)])
    return is_steady and (is_small or not any(_failures(drops, limit)))


def _has_recovered(slow: Sequence[float], since: Sequence[float], limit: FailureLimit) -> bool:
    """Whether the last few runs have won back half of the loss, and more than noise explains."""
    # Noise may have exaggerated the slow runs' loss, and a partial fix may have come among them.
    standard_error = math.sqrt(limit.noise.value / len(slow))
    loss = max(limit.min_drop, min(mean(slow) - standard_error, slow[-1]))
    margin = limit.noise.margin(_FALSE_RECOVERY_RATE / len(slow))
    return any(
        loss - total / count > max(loss / 2, margin / math.sqrt(count))
        for count, total in enumerate(accumulate(reversed(since)), 1)
    )
