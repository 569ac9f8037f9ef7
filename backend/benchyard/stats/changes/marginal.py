"""Finds marginal slowdowns: large enough to fail a check, but too near the noise for other rules.

Such a slowdown stays a suspect until it has clearly recovered. That keeps the slow results out of
a check's baseline, and gives the user an alert to close.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from statistics import median

from benchyard.stats import estimates, thresholds
from benchyard.stats.changes.history import History
from benchyard.stats.changes.recovery import FailureLimit, first_open_failure
from benchyard.stats.estimates import Variance, mean, sample_variance
from benchyard.stats.robust import successive_sigma, without_outliers
from benchyard.stats.thresholds import CHECK_HISTORY_RUNS, MAX_BASELINE_POINTS

# A little under a check's threshold, because a check's figures differ slightly from the history's.
_MIN_DROP = 0.9 * estimates.drop_for_lost_speed(thresholds.DEFAULT_THRESHOLD)
# Noisier series drift and have slow episodes, so freezing their baseline would fail unchanged code.
_MAX_SIGMA = 0.03
_CLEAR_DROP_SIGMAS = 2.5  # A lasting drop of this size counts even in a noisier series.
_PRIOR = estimates.assumed_variance(thresholds.ASSUMED_NOISE_DOF)


def find(history: History, start: int, end: int) -> int | None:
    """The first point between `start` and `end` at which a marginal slowdown begins."""
    log_times = history.log_times[start:end].tolist()
    for at in _candidates(log_times):
        if start and at < thresholds.MIN_BASELINE_POINTS:
            continue  # The first points after a change are often uneven.
        count = end - start - at + len(history.reruns_after(start + at, end))
        later = history.log_times_from(start + at, min(count, MAX_BASELINE_POINTS))
        if _is_open_slowdown(log_times[:at], later.tolist()):
            return start + at
    return None


def exists_in(log_times: Sequence[float]) -> bool:
    """Whether a single segment without reruns contains a marginal slowdown."""
    return any(
        _is_open_slowdown(log_times[:at], log_times[at : at + MAX_BASELINE_POINTS])
        for at in _candidates(log_times)
    )


def _candidates(log_times: Sequence[float]) -> Iterator[int]:
    """A quick filter: the slow points after which the series is slower on average."""
    if not log_times or max(log_times) - min(log_times) <= _MIN_DROP:
        return
    suffix_sums = [*accumulate(reversed(log_times))][::-1]
    for at in range(1, len(log_times)):
        before = median(log_times[max(0, at - CHECK_HISTORY_RUNS) : at])
        after = suffix_sums[at] / (len(log_times) - at)
        if log_times[at] - before > 0.75 * _MIN_DROP and after - before > _MIN_DROP / 3:
            yield at


def _is_open_slowdown(earlier: Sequence[float], later: Sequence[float]) -> bool:
    """Whether the first `later` log times could fail a check, and the rest have not recovered."""
    baseline = without_outliers([-each for each in earlier[-CHECK_HISTORY_RUNS:]])
    log_speed, variance = mean(baseline), sample_variance(baseline)
    drops = [log_speed + each for each in later]
    # A recovery does not inflate successive differences, but they have only a third of the weight.
    of_later = Variance(successive_sigma([later]) ** 2, (len(later) - 1) / 3)
    noise = variance.pooled_with(_PRIOR).pooled_with(of_later).value
    sigma = math.sqrt(max(noise, variance.pooled_with(sample_variance(later)).value))
    has_lasted = len(later) >= thresholds.MIN_LASTING_POINTS
    if sigma > _MAX_SIGMA and not (has_lasted and mean(drops) > _CLEAR_DROP_SIGMAS * sigma):
        return False
    exact = Variance(noise, math.inf)  # This gives a narrower margin than any check has.
    limit = FailureLimit(_MIN_DROP, exact, len(baseline), thresholds.FALSE_FAILURE_RATE)
    first = first_open_failure(drops, limit)
    return first is not None and min(drops[: first + 1]) > _MIN_DROP / 2
