"""Tests for series that take only a few different values, such as counts and coarse timers.

Most of their results are equal, so estimates of their noise are zero, and every spike looks like a
change. These tests count how often a value occurred instead. Higher values are worse here.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from statistics import median_low

_FALSE_CHANGE_RATE = 1e-5  # It is low, because the test is repeated after every result.


def is_quantised(values: Sequence[float]) -> bool:
    return 2 * len(set(values)) <= len(values)


def episodes_reaching(values: Sequence[float], limit: float) -> int:
    """How many separate times the values were at the limit or above it."""
    return sum(is_high for is_high, _ in groupby(each >= limit for each in values))


def could_be_chance(earlier: Sequence[float], later: Sequence[float]) -> bool:
    """A binomial test of whether the later values are high no more often than the earlier ones."""
    if not is_quantised(earlier):
        return False
    high = median_low(later)
    if high <= median_low(earlier):  # Most are as usual again, so only the first is in question.
        high = later[0]
    if episodes_reaching(earlier, high) < 2:
        return False
    share = (sum(each >= high for each in earlier) + 1) / (len(earlier) + 2)
    count, seen = len(later), sum(each >= high for each in later)
    chances = (
        math.comb(count, each) * share**each * (1 - share) ** (count - each)
        for each in range(seen, count + 1)
    )
    return sum(chances) > _FALSE_CHANGE_RATE
