"""Estimates a series' baseline and its noise between runs from its earlier runs, for a check."""

import math
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from benchyard.stats import estimates
from benchyard.stats.estimates import UNKNOWN_VARIANCE, Variance, mean, sample_variance
from benchyard.stats.robust import is_clearly_steady, outlier_limit, without_outliers
from benchyard.stats.thresholds import MIN_BASELINE_POINTS, MIN_DETECTION_POINTS, MIN_LASTING_POINTS

MIN_RUNS_FOR_NOISE = 3
_MIN_TAIL_DOF = 4
_NEGLIGIBLE_KURTOSIS = 0.25


class PastRuns(NamedTuple):
    noise: Variance  # Between runs. Changes and outliers do not count as noise.
    baseline: Sequence[float]  # The log speeds of the latest segment, without outliers.
    residuals: Sequence[float]  # Each log speed minus the median of its segment.
    recent_gain: float  # How much faster the latest segment is than the slowest, while it is short.

    def dip_count(self, depth: float) -> int:
        """How many times the series was slower by `depth` or more, and then recovered."""
        episodes = [is_slow for is_slow, _ in groupby(each <= -depth for each in self.residuals)]
        return sum(episodes[:-1])

    @property
    def has_isolated_dip(self) -> bool:
        """Whether the series is steady except for one dip, which lies far beyond its noise."""
        return self.dip_count(outlier_limit(math.sqrt(self.noise.value))) == 1


def summarize(
    history: Sequence[float], change_points: Collection[int], slow_runs: Sequence[float]
) -> PastRuns:
    """The arguments are the fields of `checks.Evidence` with the same names."""
    if not history:
        return PastRuns(UNKNOWN_VARIANCE, (), (), 0)
    segments = _segments(history, change_points)
    inliers = [without_outliers(each) for each in segments]
    centers = [median(each) for each in inliers]
    # A suspect stays open after one fast result, which does not belong to the slow segment.
    if slow_runs and slow_runs[-1] > (centers[-1] + slow_runs[0]) / 2:
        slow_runs = slow_runs[:-1]
    noise = UNKNOWN_VARIANCE
    if len(history) + len(slow_runs) >= MIN_RUNS_FOR_NOISE:
        for each in inliers + [without_outliers(each) for each in _segments(slow_runs) if each]:
            noise = noise.pooled_with(sample_variance(each))
    residuals: list[float] = []
    center = centers[-1]
    for segment, own_center in zip(reversed(segments), reversed(centers), strict=True):
        # A short segment is an episode, so it is measured against the segment after it.
        center = own_center if len(segment) >= MIN_LASTING_POINTS else center
        residuals[:0] = [each - center for each in segment]
    # Until a speed-up has lasted, it may be only one of the series' several modes.
    latest = len(segments[-1])
    is_recent = latest < MIN_LASTING_POINTS and len(history) - latest not in change_points
    return PastRuns(noise, inliers[-1], residuals, centers[-1] - min(centers) if is_recent else 0)


def _segments(log_speeds: Sequence[float], known: Collection[int] = ()) -> list[Sequence[float]]:
    """Splits a history at the `known` change points, and at those that the detector finds."""
    count, starts = len(log_speeds), {0, *known}
    if count >= MIN_DETECTION_POINTS and not is_clearly_steady(log_speeds):
        # Imported late, because it loads numpy, which would slow the server's start.
        from benchyard.stats.changes.detection import find_change_points

        found = find_change_points([math.exp(each) for each in log_speeds])
        # A few results that only the detector sets apart are an episode, and not a segment.
        for start, end in pairwise([*found, count]):
            is_apart = all(abs(start - other) >= MIN_BASELINE_POINTS for other in starts - {0})
            if end - start >= MIN_BASELINE_POINTS and is_apart:
                starts.add(start)
    ordered = sorted(starts)
    # A short, slower last segment is noise: a real slowdown has an alert and is not in the history.
    while (last := ordered[-1]) and last not in known and count - last < MIN_LASTING_POINTS:
        if median(log_speeds[last:]) >= median(log_speeds[ordered[-2] : last]):
            break
        ordered.pop()
    return [log_speeds[start:end] for start, end in pairwise([*ordered, count])]


def tail_dof(series: Sequence[PastRuns]) -> float:
    """The degrees of freedom of a t distribution whose tails are as heavy as the residuals' may be.

    One short history seldom contains its own rare events, so the kurtosis is pooled over all.
    """
    excess, total = 0.0, 0
    for residuals in (each.residuals for each in series):
        if (count := len(residuals)) < MIN_BASELINE_POINTS:
            continue
        center = mean(residuals)
        squares = [(each - center) ** 2 for each in residuals]
        if (variance := mean(squares)) > estimates.MIN_VARIANCE:
            kurtosis = mean([each * each for each in squares]) / variance**2
            excess += count * (kurtosis - 3 * (count - 1) / (count + 1))
            total += count
    excess += math.sqrt(24 * total)  # One standard error: tails are heavy until they prove light.
    if excess <= _NEGLIGIBLE_KURTOSIS * total:
        return math.inf
    # Small samples understate kurtosis, so this is steeper than the textbook's 4 + 6 / excess.
    return max(_MIN_TAIL_DOF, 2 + 4 * total / excess)
