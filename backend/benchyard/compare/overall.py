"""Each side's mean speed-up. It uses only two sides' cases, so a third side cannot change it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from benchyard.compare.matching import MatchedCase
from benchyard.core.units import unit_of
from benchyard.results.comparing.rows import clean_unless_rare
from benchyard.stats.estimates import UNKNOWN_VARIANCE, Estimate
from benchyard.stats.verdicts.speedups import geometric_mean


class MeanSpeedup(NamedTuple):
    estimate: Estimate | None
    cases: int
    is_contended: bool


class OverallSpeeds:
    def __init__(
        self, cases: Sequence[MatchedCase], eligible: Sequence[MatchedCase], sides: Sequence[str]
    ) -> None:
        """Of all `cases`, only the `eligible` ones can count in a mean."""
        self.mean_speedup = cache(self._mean_speedup)
        self.case_counts = Counter(chain.from_iterable(case.pools for case in cases))
        # A case is comparable if several sides have it, or if there is only one side.
        min_sides = min(2, len(self.case_counts))
        comparable = [case for case in eligible if len(case.pools) >= min_sides]
        # A mean of speeds, memory and counts would mean nothing. It takes the speeds if there are
        # any, and otherwise the most common unit.
        metrics = Counter(case.example.metric for case in comparable)
        averaged = {metric for metric in metrics if unit_of(metric).is_speed}
        self.is_of_speeds = bool(averaged) or not metrics
        averaged = averaged or {metric for metric, _ in metrics.most_common(1)}
        self.quantity = "speed" if self.is_of_speeds else unit_of(*averaged).quantity
        self.cases = [case for case in comparable if case.example.metric in averaged]
        self._comparable = [case.pools for case in self.cases]
        self.comparable_counts = Counter(chain.from_iterable(self._comparable))
        self._largest_count = max((self.comparable_counts[side] for side in sides), default=0)

    def lacks_most(self, side: str) -> bool:
        return 2 * self.comparable_counts[side] < self._largest_count

    def _mean_speedup(self, side: str, baseline: str) -> MeanSpeedup:
        """The geometric mean of a side's speed-ups, over the cases that the baseline has too."""
        pairs = [(c[side], c[baseline]) for c in self._comparable if side in c and baseline in c]
        pairs = [(own, base) for own, base in pairs if not (own.has_zero or base.has_zero)]
        counted = clean_unless_rare(pairs, lambda two: two[0].is_contended or two[1].is_contended)
        is_contended = any(own.is_contended for own, _ in counted)
        if side == baseline or not counted:
            estimate = Estimate(0, UNKNOWN_VARIANCE) if counted else None
            return MeanSpeedup(estimate, len(counted), is_contended)
        if any(base.is_contended for _, base in counted):
            # One of the two sides must be flagged, and the baseline's own mean may be clean.
            is_contended |= not self.mean_speedup(baseline, baseline).is_contended
        speedups = [own.estimate.minus(base.estimate) for own, base in counted]
        return MeanSpeedup(geometric_mean(speedups), len(speedups), is_contended)

    def speed_for_price(self, prices: Mapping[str, float]) -> dict[str, float]:
        """Divide speed by price, and scale that to 1 for the first side that gets a value.

        Speeds are relative to the priced side with the most cases, so the ranking does not depend
        on the baseline. A side that lacks most cases gets no value.
        """
        if not (prices and self.is_of_speeds):
            return {}
        reference = max(prices, key=self.comparable_counts.__getitem__)
        means = {side: self.mean_speedup(side, reference) for side in prices}
        most = max((mean.cases for side, mean in means.items() if side != reference), default=0)
        speeds = {
            side: math.exp(mean.estimate.log_value)
            for side, mean in means.items()
            if mean.estimate and (side == reference or 2 * mean.cases >= most)
        }
        first = next(iter(speeds), "")
        values = {s: speeds[s] / speeds[first] * (prices[first] / prices[s]) for s in speeds}
        return {side: value for side, value in values.items() if math.isfinite(value)}
