"""The ratio of two cases that took turns on one node."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from benchyard.stats.estimates import Estimate, mean, scatter, slowdown

DEFAULT_ROUNDS = 10
FEWEST_ROUNDS = 4
CONFIDENCE = 0.99
# Smaller differences come and go with where code and data happen to lie in memory.
_SMALLEST_DIFFERENCE = slowdown(0.01)
_WIDEST_FOR_NO_DIFFERENCE = slowdown(0.10)

Verdict = Literal["faster", "slower", "no difference", "inconclusive"]


class Ratio(NamedTuple):
    verdict: Verdict
    change: Estimate


def turns(rounds: int) -> list[int]:
    """Which case runs when: A B, B A, A B and so on, so that a steady drift cancels."""
    return [side for number in range(rounds) for side in ((0, 1), (1, 0))[number % 2]]


def ratio(rounds: Sequence[tuple[float, float]]) -> Ratio:
    """Of the second case's speed to the first's, from their levels in each round."""
    gaps = [second - first for first, second in rounds]
    change = Estimate(mean(gaps), scatter(gaps).times(1 / len(gaps)))
    margin = change.margin((1 - CONFIDENCE) / 2)
    if len(gaps) < FEWEST_ROUNDS:
        return Ratio("inconclusive", change)
    if abs(change.level) > max(margin, _SMALLEST_DIFFERENCE):
        return Ratio("faster" if change.level > 0 else "slower", change)
    is_narrow = abs(change.level) + margin < _WIDEST_FOR_NO_DIFFERENCE
    return Ratio("no difference" if is_narrow else "inconclusive", change)
