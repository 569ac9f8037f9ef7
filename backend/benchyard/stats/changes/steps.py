"""How large a step between two groups of results is, and how sure."""

import math
from typing import NamedTuple

import numpy as np

from benchyard.stats.changes.probabilities import Values

_MOST_COMPARED = 200  # On each side, next to the step.
_NORMAL_95 = 1.96


class Step(NamedTuple):
    """`change` and its 95% interval are shares of the earlier level: -0.1 is 10% lower."""

    before: float
    after: float
    change: float
    low: float | None  # None where the results are too few for an interval.
    high: float | None


def measure_step(before: Values, after: Values) -> Step:
    """Hodges and Lehmann's estimate: the median ratio over all pairs, with its rank interval."""
    before, after = before[-_MOST_COMPARED:], after[:_MOST_COMPARED]
    logs = np.sort(np.log(after)[:, None] - np.log(before), axis=None)
    changes = np.expm1(np.clip(logs, -100, 100))
    deviation = math.sqrt(len(logs) * (len(before) + len(after) + 1) / 12)
    outside = math.floor(len(logs) / 2 - _NORMAL_95 * deviation - 0.5)
    low, high = changes[[outside, -1 - outside]].tolist() if outside >= 0 else (None, None)
    level, change = float(np.median(before)), float(np.median(changes))
    return Step(level, level * (1 + change), change, low, high)


def rank_score(before: Values, after: Values) -> float:
    """Mann and Whitney's statistic in standard deviations; positive where `after` is higher."""
    ordered = np.sort(before)
    wins = (ordered.searchsorted(after, "left") + ordered.searchsorted(after, "right")).sum() / 2
    pairs = len(before) * len(after)
    return float(wins - pairs / 2) / math.sqrt(pairs * (len(before) + len(after) + 1) / 12)
