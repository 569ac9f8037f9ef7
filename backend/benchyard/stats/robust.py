"""Estimates of location and noise that outliers and slow episodes do not distort.

They are built on the median and the median absolute deviation (MAD).
"""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby, pairwise
from statistics import median, median_high

from benchyard.stats.estimates import sample_variance
from benchyard.stats.thresholds import MIN_ABRUPT_SLOWDOWN, MIN_DETECTION_POINTS, SHORT_HISTORY

_SIGMA_PER_MAD = 1.4826  # For normal noise.
_INLIER_SIGMAS = 3.5
_STEADY_SIGMAS = 3
_OUTLIER_SIGMAS = 5
_MIN_OUTLIER_DISTANCE = 0.07
# How far one episode of outliers, or each of two, must lie from the other results to be removed.
# More episodes than two are part of the series' usual noise.
_SIGMAS_BY_EPISODE_COUNT = {1: _OUTLIER_SIGMAS, 2: 2 * _OUTLIER_SIGMAS}


def mad_sigma(residuals: Iterable[float]) -> float:
    """Estimates the standard deviation from the values' differences to their median."""
    return _SIGMA_PER_MAD * median(map(abs, residuals))


def successive_sigma(segments: Iterable[Sequence[float]]) -> float:
    """Estimates the standard deviation from successive differences, which a change barely moves."""
    differences = [later - earlier for each in segments for earlier, later in pairwise(each)]
    return mad_sigma(differences) / math.sqrt(2) if differences else 0.0


def inlier_limit(residuals: Iterable[float]) -> float:
    """The largest residual that still belongs to the bulk of these."""
    return _INLIER_SIGMAS * mad_sigma(residuals)


def outlier_limit(sigma: float) -> float:
    """A result whose residual is larger than this is an outlier."""
    return max(_MIN_OUTLIER_DISTANCE, _OUTLIER_SIGMAS * sigma)


def _robust_sigma(values: Sequence[float]) -> float:
    # Single spikes inflate the first estimate, and long episodes inflate the second.
    center = median(values)
    return min(successive_sigma([values]), mad_sigma(value - center for value in values))


def typical_log_time(log_times: Sequence[float]) -> float:
    """The median, but without a slow episode in the middle that holds most of a short history."""
    if len(log_times) < SHORT_HISTORY:
        limit = max(log_times[0], *log_times[-2:]) + outlier_limit(_robust_sigma(log_times))
        if median_high(log_times) > limit:
            return median([each for each in log_times if each <= limit])
    return median(log_times)


def without_outliers(log_speeds: Sequence[float]) -> Sequence[float]:
    """Removes an episode or two that lie far from the rest, such as a failed run and its retry."""
    if max(log_speeds) - min(log_speeds) <= _MIN_OUTLIER_DISTANCE:
        return log_speeds
    center = -typical_log_time([-each for each in log_speeds])
    limit = outlier_limit(_robust_sigma(log_speeds))
    distances = [abs(each - center) for each in log_speeds]
    inliers = [each for each in log_speeds if abs(each - center) <= limit]
    episodes = sum(is_outlier for is_outlier, _ in groupby(each > limit for each in distances))
    if not inliers or episodes not in _SIGMAS_BY_EPISODE_COUNT:
        return log_speeds
    nearest = min(each for each in distances if each > limit)
    sigma = math.sqrt(sample_variance(inliers).value)
    return inliers if nearest > _SIGMAS_BY_EPISODE_COUNT[episodes] * sigma else log_speeds


def is_clearly_steady(logs: Sequence[float]) -> bool:
    """A quick CUSUM test that spares most series the detector: no split gives different means."""
    count = len(logs)
    if count < 2:
        return True
    if count < MIN_DETECTION_POINTS:
        return max(logs) - min(logs) < MIN_ABRUPT_SLOWDOWN
    center = sum(logs) / count
    sums = enumerate(accumulate([each - center for each in logs[:-1]]), 1)
    largest = max([total * total * count / (at * (count - at)) for at, total in sums])
    return math.sqrt(largest) <= _STEADY_SIGMAS * successive_sigma([logs])
