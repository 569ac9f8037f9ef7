"""Decides whether earlier results failed a check, and whether they have really recovered.

A fall is how far a result's level lies below the baseline. Retries are unlimited, so one that looks
good proves little unless the slow level's noise could hardly have produced it.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from benchyard.stats.estimates import Estimate, Variance, mean, scatter
from benchyard.stats.thresholds import LASTING_LEVEL, LEAST_BASELINE

_FALSE_RECOVERY = 1e-4  # After one slow result. Each further one lowers it.


class Limits(NamedTuple):
    """What a fall must exceed to count as a failure."""

    least_fall: float
    noise: Variance  # Of one run.
    baseline_runs: int
    tail: float  # The chance that noise alone exceeds it.

    def of_mean(self, count: int) -> float:
        """For the mean of this many falls."""
        variance = self.noise.times(1 / count + 1 / self.baseline_runs)
        return max(self.least_fall, Estimate(0, variance).margin(self.tail))


def _failures(falls: Sequence[float], limits: Limits) -> list[bool]:
    """Which results failed, alone or together with those before them."""
    alone = limits.of_mean(1)
    return [
        fall > limits.least_fall and (fall > alone or total / count > limits.of_mean(count))
        for count, (fall, total) in enumerate(zip(falls, accumulate(falls), strict=True), 1)
    ]


def unrecovered_from(falls: Sequence[float], limits: Limits) -> int | None:
    """The index of the first failure that the later results have not recovered from."""
    first, last = None, 0
    for at, has_failed in enumerate(_failures(falls, limits)):
        if has_failed:
            first, last = at if first is None else first, at
        elif first is not None:
            slow, since = falls[first : last + 1], falls[last + 1 : at + 1]
            first = None if _has_recovered(slow, since, limits) else first
    return first


def is_lucky_start(falls: Sequence[float], limits: Limits) -> bool:
    """Whether a long, steady stretch shows that the series' first few results were fast by luck."""
    if limits.baseline_runs >= LEAST_BASELINE or len(falls) < LASTING_LEVEL:
        return False
    is_small = mean(falls) < limits.least_fall / math.sqrt(limits.baseline_runs)
    # Without a step, neighbours' squared differences average twice the variance.
    is_steady = scatter(falls).value <= mean([(b - a) ** 2 for a, b in pairwise(falls)])
    return is_steady and (is_small or not any(_failures(falls, limits)))


def _has_recovered(slow: Sequence[float], since: Sequence[float], limits: Limits) -> bool:
    """Whether the last few results have won back half the loss, and more than luck explains."""
    # The slow results may have been unlucky too, and a partial fix may have come among them.
    unlucky = math.sqrt(limits.noise.value / len(slow))
    loss = max(limits.least_fall, min(mean(slow) - unlucky, slow[-1]))
    lucky = Estimate(0, limits.noise).margin(_FALSE_RECOVERY / len(slow))
    return any(
        loss - total / count > max(loss / 2, lucky / math.sqrt(count))
        for count, total in enumerate(accumulate(reversed(since)), 1)
    )
