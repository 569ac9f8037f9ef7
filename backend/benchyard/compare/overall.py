"""Each side's mean speed. It rests on two sides' cases, so a third side cannot change it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from benchyard.compare.matching import Match
from benchyard.stats.estimates import UNKNOWN, Estimate
from benchyard.stats.verdicts.speedups import geometric_mean


class Mean(NamedTuple):
    estimate: Estimate | None
    cases: int
    is_contended: bool


class Overall:
    def __init__(self, matches: Sequence[Match], sides: Sequence[str]) -> None:
        self._means: dict[tuple[str, str], Mean] = {}
        self.cases = Counter(chain.from_iterable(each.figures for each in matches))
        # The figures of the cases that several sides have; with a single side, of all its cases.
        self._compared = [m.figures for m in matches if len(m.figures) >= min(2, len(self.cases))]
        self.comparable = Counter(chain.from_iterable(self._compared))
        self._most = max((self.comparable[side] for side in sides), default=0)

    def lacks_most(self, side: str) -> bool:
        return 2 * self.comparable[side] < self._most

    def mean(self, side: str, baseline: str) -> Mean:
        """The geometric mean of a side's speed-ups, over the cases that the baseline has too."""
        if (side, baseline) not in self._means:
            self._means[side, baseline] = self._mean(side, baseline)
        return self._means[side, baseline]

    def _mean(self, side: str, baseline: str) -> Mean:
        pairs = [
            (each[side], each[baseline])
            for each in self._compared
            if side in each and baseline in each
        ]
        clean = [
            (own, other) for own, other in pairs if not (own.is_contended or other.is_contended)
        ]
        # A few disturbed cases must not pull a mean down, but a busy machine still gets one.
        counted = clean if 2 * len(clean) >= len(pairs) else pairs
        is_contended = any(own.is_contended for own, _ in counted)
        if side == baseline or not counted:
            return Mean(Estimate(0, UNKNOWN) if counted else None, len(counted), is_contended)
        if any(other.is_contended for _, other in counted):
            # Some side must carry the mark, and the baseline's own mean may rest on clean cases.
            is_contended |= not self.mean(baseline, baseline).is_contended
        ratios = [own.estimate.minus(other.estimate) for own, other in counted]
        return Mean(geometric_mean(ratios), len(ratios), is_contended)

    def speed_for_price(self, prices: Mapping[str, float]) -> dict[str, float]:
        """Speed over price, as a multiple of the first side's that gets a figure.

        Speeds are taken against the priced side with the most cases, so the order of the sides
        does not depend on the baseline. A side that lacks most cases gets no figure.
        """
        if not prices:
            return {}
        fullest = max(prices, key=self.comparable.__getitem__)
        means = {side: self.mean(side, fullest) for side in prices}
        most = max((mean.cases for side, mean in means.items() if side != fullest), default=0)
        speeds = {
            side: math.exp(mean.estimate.level)
            for side, mean in means.items()
            if mean.estimate and (side == fullest or 2 * mean.cases >= most)
        }
        first = next(iter(speeds), "")
        values = {s: speeds[s] / speeds[first] * (prices[first] / prices[s]) for s in speeds}
        return {side: value for side, value in values.items() if math.isfinite(value)}
