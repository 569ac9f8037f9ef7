"""Finds slowdowns that can fail a check, yet lie too near the noise for the other rules.

Each stays a suspect until it has clearly recovered. So the slower results stay out of a check's
baseline, and there is an alert to close. Everything here is a cost, for which higher is worse.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from statistics import median

from benchyard.stats.changes.history import History
from benchyard.stats.changes.recovery import Limits, unrecovered_from
from benchyard.stats.estimates import Variance, loss, mean, scatter
from benchyard.stats.robust import neighbour_noise
from benchyard.stats.thresholds import LASTING_LEVEL, LEAST_BASELINE, MOST_BASELINE
from benchyard.stats.verdicts import checks
from benchyard.stats.verdicts.past_runs import without_outliers
from benchyard.stats.verdicts.shrinkage import ASSUMED_NOISE

# A little under a check's threshold, since a check's figures differ slightly from the history's.
_LEAST_FALL = 0.9 * loss(checks.DEFAULT_THRESHOLD)
# Noisier series wander and have slow spells, so holding their baselines would fail unchanged code.
_MOST_NOISE = 0.03
_CLEAR_DEVIATIONS = 2.5  # A lasting fall this large is held in a noisier series too.
_ASSUMED = Variance(ASSUMED_NOISE**2, checks.ASSUMED_AS_RUNS)


def find(history: History, start: int, end: int) -> int | None:
    """The first point between `start` and `end` that begins such a slowdown."""
    costs = history.costs[start:end].tolist()
    for at in _candidates(costs):
        if start and at < LEAST_BASELINE:  # The first points after a step are often uneven.
            continue
        count = end - start - at + len(history.reruns_after(start + at, end))
        later = history.costs_of(history.starting_at(start + at, min(count, MOST_BASELINE)))
        if _lingers(costs[:at], later.tolist()):
            return start + at
    return None


def exists_in(costs: Sequence[float]) -> bool:
    """Whether a single level without reruns holds such a slowdown."""
    return any(_lingers(costs[:at], costs[at : at + MOST_BASELINE]) for at in _candidates(costs))


def _candidates(costs: Sequence[float]) -> Iterator[int]:
    """A quick first test: the slow points from which on the series is slower on average."""
    if not costs or max(costs) - min(costs) <= _LEAST_FALL:
        return
    totals_from = [*accumulate(reversed(costs))][::-1]
    for at in range(1, len(costs)):
        usual = median(costs[max(0, at - checks.HISTORY_READ) : at])
        since = totals_from[at] / (len(costs) - at)
        if costs[at] - usual > 0.75 * _LEAST_FALL and since - usual > _LEAST_FALL / 3:
            yield at


def _lingers(earlier: Sequence[float], later: Sequence[float]) -> bool:
    """Whether the first later points could fail a check, and the rest have not recovered."""
    usual = without_outliers([-cost for cost in earlier[-checks.HISTORY_READ :]])
    baseline, noise = mean(usual), scatter(usual).pooled_with(_ASSUMED)
    falls = [baseline + cost for cost in later]
    # Neighbours' differences ignore a recovery, but are worth only about a third as many points.
    noise = noise.pooled_with(Variance(neighbour_noise([later]) ** 2, (len(later) - 1) / 3))
    deviation = math.sqrt(max(noise.value, scatter(usual).pooled_with(scatter(later)).value))
    stands_clear = len(later) >= LASTING_LEVEL and mean(falls) > _CLEAR_DEVIATIONS * deviation
    if deviation > _MOST_NOISE and not stands_clear:
        return False
    # Taken as known, the noise gives a narrower margin than any check has.
    limits = Limits(_LEAST_FALL, Variance(noise.value, math.inf), len(usual), checks.FALSE_FAILURES)
    first = unrecovered_from(falls, limits)
    return first is not None and min(falls[: first + 1]) > _LEAST_FALL / 2
