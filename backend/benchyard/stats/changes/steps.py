"""Rank statistics for the size and the significance of a change between two groups of results."""

import math

import numpy as np

from benchyard.core.triage import Step
from benchyard.core.units import relative_change
from benchyard.stats.changes.probabilities import Values

_MAX_COMPARED = 200  # Results on each side, next to the change.
_Z_95 = 1.96


def measure_step(before: Values, after: Values) -> Step:
    """The Hodges-Lehmann estimate: the median ratio over all pairs, with its rank interval."""
    before, after = before[-_MAX_COMPARED:], after[:_MAX_COMPARED]
    if not (before.all() and after.all()):
        return _step_with_zeros(before, after)
    logs = np.sort(np.log(after)[:, None] - np.log(before), axis=None)
    changes = np.expm1(np.clip(logs, -100, 100))
    outside = math.floor(len(logs) / 2 - _Z_95 * _sigma_of_u(before, after) - 0.5)
    low, high = changes[[outside, -1 - outside]].tolist() if outside >= 0 else (None, None)
    center, change = float(np.median(before)), float(np.median(changes))
    return Step(center, center * (1 + change), change, low, high)


def exact_step(before: float, after: float) -> Step:
    """The step of a series without noise, whose interval has no width."""
    change = relative_change(before, after)
    return Step(before, after, change, change, change)


def _step_with_zeros(before: Values, after: Values) -> Step:
    """Zeros have no ratios. This compares the medians, or the means if the medians are equal."""
    average = np.mean if np.median(before) == np.median(after) else np.median
    earlier, later = float(average(before)), float(average(after))
    return Step(earlier, later, relative_change(earlier, later), None, None)


def mann_whitney_z(before: Values, after: Values) -> float:
    """The Mann-Whitney U statistic as a z-score. It is positive if `after` is higher."""
    ordered = np.sort(before)
    u = (ordered.searchsorted(after, "left") + ordered.searchsorted(after, "right")).sum() / 2
    return float(u - len(before) * len(after) / 2) / _sigma_of_u(before, after)


def _sigma_of_u(before: Values, after: Values) -> float:
    return math.sqrt(len(before) * len(after) * (len(before) + len(after) + 1) / 12)
