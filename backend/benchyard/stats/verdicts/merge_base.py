"""Decides which points of the default branch stand for a branch's merge base, in a check.

The mean of many points is a more precise baseline than the merge base alone. But a branch inherits
every change up to its merge base, however recent, so only points that agree with it may count.
"""

import math
from collections.abc import Sequence

from benchyard.stats.estimates import drop_for_lost_speed
from benchyard.stats.robust import successive_sigma
from benchyard.stats.thresholds import MIN_BASELINE_POINTS

_AGREEING_SIGMAS = 3


def first_agreeing_index(log_speeds: Sequence[float], threshold: float) -> int:
    """Where the points that agree with the last one begin. One stray point does not end them."""
    # A few points cannot tell a change from noise, so only equal ones agree then.
    is_short = len(log_speeds) < MIN_BASELINE_POINTS
    noise = 0 if is_short else _AGREEING_SIGMAS * successive_sigma([log_speeds])
    first, largest = len(log_speeds) - 1, drop_for_lost_speed(threshold)
    level, count = log_speeds[-1], 1
    for index in reversed(range(first)):
        if abs(residual := log_speeds[index] - level) <= min(
            largest, noise * math.sqrt(1 + 1 / count)
        ):
            first, level, count = index, level + residual / (count + 1), count + 1
        elif first - index > 1 or count == 1:
            break
    return first
