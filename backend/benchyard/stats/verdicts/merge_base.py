"""Decides which points of the default branch stand for a branch's merge base, in a check.

The mean of many points is a more precise baseline than the merge base alone. But a branch inherits
every change up to its merge base, however recent, so only points that agree with it may count.
"""

import math
from collections.abc import Sequence

from benchyard.stats.estimates import drop_for_lost_speed, mean
from benchyard.stats.robust import successive_sigma
from benchyard.stats.thresholds import MIN_BASELINE_POINTS
from benchyard.stats.verdicts.checks import Evidence, Finding

_AGREEING_SIGMAS = 3
_NEAR_MISSES = 3  # This many points in a row may disagree slightly.


def first_agreeing_index(log_speeds: Sequence[float], threshold: float) -> int:
    """Where the points that agree with the last one begin. A few strays may lie among them."""
    # A few points cannot tell a change from noise, so only equal ones agree then.
    is_short = len(log_speeds) < MIN_BASELINE_POINTS
    noise = 0 if is_short else _AGREEING_SIGMAS * successive_sigma([log_speeds])
    first, largest = len(log_speeds) - 1, drop_for_lost_speed(threshold)
    level, count = log_speeds[-1], 1
    for index in reversed(range(first)):
        residual, limit = log_speeds[index] - level, min(largest, noise * math.sqrt(1 + 1 / count))
        if abs(residual) <= limit:
            first, level, count = index, level + residual / (count + 1), count + 1
            continue
        # A near miss is probably noise. A far one is a change, unless it is a lone outlier.
        allowed_misses = _NEAR_MISSES if abs(residual) <= 2 * limit else min(1, count - 1)
        if first - index > allowed_misses:
            break
    return first


def may_be_inherited(series: Evidence, finding: Finding, threshold: float) -> bool:
    """Whether a regression against the mean of several points is none against the last of them.

    A small change at the merge base itself can hide in the noise, and is not the branch's fault.
    """
    drop = series.history[-1] - mean(series.current)
    is_tested = finding.verdict == "regression" and finding.basis != "exact"
    return is_tested and drop <= drop_for_lost_speed(threshold)
