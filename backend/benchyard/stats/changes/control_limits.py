"""Whether a surprising result is the start of a lasting change.

Everything here is a cost: the logarithm of a value, signed so that higher is worse.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, pstdev
from typing import Self

from benchyard.core.triage import Verdict
from benchyard.stats.robust import SHORT_HISTORY, SIGMA_PER_MAD, neighbour_noise, usual_level
from benchyard.stats.thresholds import MOST_RERUNS, SMALLEST_SURPRISE

_LASTING = 20  # A slow spell of this many results is a change, whatever came before.
_FORGIVEN = 1  # Reruns that may look normal, by chance, although the change is real.
_DEVIATIONS = 2.5
_OFTEN = 0.15  # A series with a larger share of surprising results has slow spells.
_LUCK_DEVIATIONS = 6
_MOST_LUCK = 0.08  # A check fails on a loss of about this much against a single run.
_UNMISTAKABLE = 3  # In margins.


@dataclass(frozen=True)
class Baseline:
    level: float
    margin: float  # A result further than this above the level is surprising.
    bar: float  # The reruns' median must be further than this above the level.
    is_young: bool = False  # With so few points, the level itself may have been luck.

    @classmethod
    def of(cls, levels: Sequence[Sequence[float]], least_margin: float = SMALLEST_SURPRISE) -> Self:
        """The last of `levels` is the present one. The noise is pooled over them all."""
        # A point or two lie on their own median, and would make the noise seem smaller.
        telling = [each for each in levels if len(each) > 2] or levels
        residuals = [
            cost - centre for each in telling for centre in [median(each)] for cost in each
        ]
        noise = SIGMA_PER_MAD * median(map(abs, residuals))
        if len(residuals) < SHORT_HISTORY and noise > 2 * (local := neighbour_noise(telling)):
            noise = local  # A slow spell has inflated the first estimate.
        margin = bar = max(least_margin, _DEVIATIONS * noise)
        if sum(each > margin for each in residuals) > _OFTEN * len(residuals):
            bar = max(residuals)
        if len(residuals) < SHORT_HISTORY:  # Too few to tell outliers from noise.
            bar = max(bar, _DEVIATIONS * pstdev(residuals))
        return cls(usual_level(levels[-1]), margin, bar)

    @classmethod
    def of_young_series(cls, earlier: Sequence[float], later: Sequence[float]) -> Self:
        """A series' first few points say little of its noise, so the later points help."""
        noise = neighbour_noise([earlier, later[:_LASTING]])
        level, margin = usual_level(earlier), max(SMALLEST_SURPRISE, _DEVIATIONS * noise)
        # Among hundreds of series, some start with a lucky result or two.
        luck = min(_LUCK_DEVIATIONS * noise / math.sqrt(len(earlier)), _MOST_LUCK)
        if median(later[:_LASTING]) - level < luck:
            margin = math.inf
        bar = max(earlier) - level + _UNMISTAKABLE * margin if len(earlier) > 1 else math.inf
        return cls(level, margin, bar, is_young=True)

    def is_surprised_by(self, cost: float) -> bool:
        return cost > self.level + self.margin

    def judge(self, later: Sequence[float]) -> Verdict:
        """Judges a surprising result by the results after it, in order.

        A slowdown that the history's own slow spells could explain stays a suspect while it lasts.
        """
        normal = sum(not self.is_surprised_by(cost) for cost in later[:MOST_RERUNS])
        if normal > _FORGIVEN and not self.is_young:
            return "noise"
        is_clear = len(later) >= MOST_RERUNS and median(later[:MOST_RERUNS]) > self.level + self.bar
        if is_clear and not (self.is_young and normal):
            return "confirmed"
        # From here on, a result must come back more than halfway, or noise would end any suspect.
        watched = later if self.is_young else later[:_LASTING]
        is_back = [cost <= self.level + self.margin / 2 for cost in watched]
        if any(sum(is_back[at : at + MOST_RERUNS]) > _FORGIVEN for at in range(len(is_back))):
            return "noise"
        return "confirmed" if len(later) >= _LASTING and not self.is_young else "suspected"
