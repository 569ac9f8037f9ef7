"""The t-test of the pairs that version 0.1.0 stored, whose sides ran as separate jobs."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from benchyard.stats.estimates import Estimate, drop_for_extra_time, mean, sample_variance

MIN_ROUNDS = 4
CONFIDENCE = 0.99
# Smaller differences come and go with where code and data happen to lie in memory.
_MIN_DIFFERENCE = drop_for_extra_time(0.01)
EQUIVALENCE_THRESHOLD = 0.10  # "No difference" needs an interval within this.
_EQUIVALENCE_MARGIN = drop_for_extra_time(EQUIVALENCE_THRESHOLD)

Verdict = Literal["faster", "slower", "no difference", "inconclusive"]


class Ratio(NamedTuple):
    verdict: Verdict
    change: Estimate


def abba_order(rounds: int) -> list[int]:
    """Which case runs when: A B, B A, A B and so on, so that a steady drift cancels."""
    return [side for number in range(rounds) for side in ((0, 1), (1, 0))[number % 2]]


def ratio(rounds: Sequence[tuple[float, float]]) -> Ratio:
    """B's speed relative to A's, from the log speeds of A and B in each round."""
    differences = [b - a for a, b in rounds]
    change = Estimate(mean(differences), sample_variance(differences).times(1 / len(rounds)))
    size, margin = abs(change.log_value), change.variance.margin((1 - CONFIDENCE) / 2)
    if len(rounds) < MIN_ROUNDS:
        return Ratio("inconclusive", change)
    if size > max(margin, _MIN_DIFFERENCE):
        return Ratio("faster" if change.log_value > 0 else "slower", change)
    return Ratio("no difference" if size + margin < _EQUIVALENCE_MARGIN else "inconclusive", change)
