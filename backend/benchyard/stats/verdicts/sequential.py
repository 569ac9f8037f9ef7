"""A confidence interval that stays valid although it is looked at after every round.

It is a group-sequential t interval around a trimmed mean. Each look spends a share of the error
rate, and the early looks get the most, since most pairs end within ten rounds.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from benchyard.core.pairing import MAX_ROUNDS, MIN_ROUNDS
from benchyard.stats.estimates import MIN_VARIANCE, Estimate, Variance, mean, sample_variance

CONFIDENCE = 0.99  # That every interval of a pair, at every look, holds the true ratio.
# The look after n rounds has the error rate 5 / n² of the whole. These shares add up to 1.4, but
# successive looks share most of their rounds. In simulation, all 197 looks use about 0.8.
_SPENDING = 5.0
# A clear difference of this share of the threshold counts as reaching it. Otherwise a precise
# measurement would report a change of about the threshold as "no difference".
_NEAR_THRESHOLD = 0.75
_MIN_ROUNDS_WITH_VARIANCE = 2  # One unlucky process must not decide.

Verdict = Literal["faster", "slower", "no difference", "inconclusive"]
_MAX_MARGIN = 50  # Keeps the ends of an extremely wide interval finite.


class Interval(NamedTuple):
    """The logarithm of B's speed divided by A's, with its margin of error."""

    center: float
    margin: float  # Infinite with a single round.

    def ends(self) -> tuple[float, float] | tuple[None, None]:
        """The lowest and the highest ratio of speeds. A single round has neither."""
        if self.margin == math.inf:
            return None, None
        margin = min(self.margin, _MAX_MARGIN)
        return math.exp(self.center - margin), math.exp(self.center + margin)

    def verdict(self, threshold: float) -> Verdict:
        size, limit = abs(self.center), math.log1p(threshold)
        is_within = size + self.margin < limit
        if size > self.margin and (not is_within or size >= _NEAR_THRESHOLD * limit):
            return "faster" if self.center > 0 else "slower"
        return "no difference" if is_within else "inconclusive"


class SequentialTest(NamedTuple):
    threshold: float
    result_count: int = 1  # The results share the error rate equally (Bonferroni).
    fixed_rounds: int | None = None  # If set, only the look after this many rounds counts.
    # Bisection sets these. The verdict compares the log speedup with `pivot` in place of zero.
    pivot: float = 0
    round_variance: Variance | None = None  # Known from an earlier pair, so two rounds may decide.

    @property
    def min_rounds(self) -> int:
        return _MIN_ROUNDS_WITH_VARIANCE if self.round_variance else MIN_ROUNDS

    def interval(self, log_speedups: Sequence[float]) -> Interval:
        center, variance = trimmed_mean(log_speedups)
        if self.round_variance:
            variance = variance.pooled_with(self.round_variance.times(1 / len(log_speedups)))
        return Interval(center, variance.margin(self._error_rate(len(log_speedups)) / 2))

    def verdict(self, log_speedups: Sequence[float]) -> Verdict:
        if len(log_speedups) < self.min_rounds:
            return "inconclusive"
        return self._verdict_of(*self.interval(log_speedups))

    def rounds_to_decide(self, log_speedups: Sequence[float]) -> int | None:
        """How many rounds in all would decide, if the estimate and the spread stayed as they are.

        None if the spread is not known yet, or if no allowed number of rounds would be enough.
        """
        center, variance = trimmed_mean(log_speedups)
        done = len(log_speedups)
        for count in range(max(done + 1, MIN_ROUNDS), MAX_ROUNDS + 1) if variance.dof else ():
            expected = Variance(variance.value * done / count, count - 2 * _trimmed(count) - 1)
            margin = expected.margin(self._error_rate(count) / 2)
            if self._verdict_of(center, margin) != "inconclusive":
                return count
        return None

    def _verdict_of(self, center: float, margin: float) -> Verdict:
        return Interval(center - self.pivot, margin).verdict(self.threshold)

    def _error_rate(self, count: int) -> float:
        share = 1 if count == self.fixed_rounds else _SPENDING / max(count, MIN_ROUNDS) ** 2
        return (1 - CONFIDENCE) * share / self.result_count


def _trimmed(count: int) -> int:
    """How many values are trimmed from each end: none of 7, one of 8, and at most a fifth."""
    return max(0, (count - 3) // 5)


def trimmed_mean(values: Sequence[float]) -> Estimate:
    """The mean without the extremes, so that one unlucky process does not delay the verdict.

    Its variance is Yuen's, from the values with the extremes moved in to the nearest kept value.
    """
    count, cut = len(values), _trimmed(len(values))
    kept = sorted(values)[cut : count - cut]
    winsorised = sample_variance([kept[0]] * cut + kept + [kept[-1]] * cut)
    dof = len(kept) - 1
    variance = winsorised.value * (count - 1) / (len(kept) * dof) if dof else 0
    return Estimate(mean(kept), Variance(max(variance, MIN_VARIANCE), dof))
