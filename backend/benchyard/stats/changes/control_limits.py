"""Control limits, as in a Shewhart chart: is a result too slow, and do the later ones confirm it?

All values here are log times.
"""

import math
from collections.abc import Sequence
from statistics import median, pstdev
from typing import NamedTuple, Self

from benchyard.core.triage import Verdict
from benchyard.stats.robust import mad_sigma, successive_sigma, typical_log_time
from benchyard.stats.thresholds import MAX_RERUNS, MIN_ABRUPT_SLOWDOWN, SHORT_HISTORY

_SIGMAS = 2.5
_MAX_EPISODE_POINTS = 20  # A slowdown of this many results is a change, whatever came before it.
_MAX_NORMAL_RERUNS = 1  # This many reruns may look normal by chance after a real change.
_EPISODE_FRACTION = 0.15  # A series with more of its results beyond the limit has slow episodes.
# Among hundreds of new series, some start with a result or two that are this fast by chance.
_FAST_START_SIGMAS = 6
_MAX_FAST_START = 0.08  # A check against a single run fails at a slowdown of about this size.
_NEW_SERIES_MARGINS = 3  # A new series needs a slowdown of this many margins to be confirmed.


class ControlLimits(NamedTuple):
    center: float
    margin: float  # A result further than this above the center is a suspect.
    confirmation_margin: float  # The reruns' median must be further than this above the center.
    is_new_series: bool = False  # With so few points, the center itself may be off by chance.

    @classmethod
    def of(cls, segments: Sequence[list[float]], min_margin: float = MIN_ABRUPT_SLOWDOWN) -> Self:
        """The center is that of the last segment. The noise is pooled over all segments."""
        # One or two points lie on their own median, and would make the noise seem smaller.
        usable = [each for each in segments if len(each) > 2] or segments
        residuals = [x - center for each in usable for center in [median(each)] for x in each]
        sigma, is_short = mad_sigma(residuals), len(residuals) < SHORT_HISTORY
        if is_short and sigma > 2 * (local_sigma := successive_sigma(usable)):
            sigma = local_sigma  # A slow episode has inflated the first estimate.
        margin = confirmation = max(min_margin, _SIGMAS * sigma)
        if sum(each > margin for each in residuals) > _EPISODE_FRACTION * len(residuals):
            confirmation = max(residuals)
        if is_short:  # There are too few points to tell outliers from noise.
            confirmation = max(confirmation, _SIGMAS * pstdev(residuals))
        return cls(typical_log_time(segments[-1]), margin, confirmation)

    @classmethod
    def of_new_series(cls, earlier: Sequence[float], later: Sequence[float]) -> Self:
        """A series' first few points say little about its noise, so the later points help."""
        later = later[:_MAX_EPISODE_POINTS]
        center, sigma = typical_log_time(earlier), successive_sigma([earlier, later])
        margin = max(MIN_ABRUPT_SLOWDOWN, _SIGMAS * sigma)
        by_chance = min(_FAST_START_SIGMAS * sigma / math.sqrt(len(earlier)), _MAX_FAST_START)
        if median(later) - center < by_chance:
            margin = math.inf
        confirmation = max(earlier) - center + _NEW_SERIES_MARGINS * margin
        return cls(center, margin, confirmation if len(earlier) > 1 else math.inf, True)

    def is_exceeded_by(self, log_time: float) -> bool:
        return log_time > self.center + self.margin

    def judge(self, later: Sequence[float]) -> Verdict:
        """Judges a suspect by the results after it, in order.

        A slowdown that the history's own slow episodes could explain stays a suspect for longer.
        """
        reruns, is_new = later[:MAX_RERUNS], self.is_new_series
        normal = sum(not self.is_exceeded_by(each) for each in reruns)
        if normal > _MAX_NORMAL_RERUNS and not is_new:
            return "noise"
        limit = self.center + self.confirmation_margin
        if len(reruns) == MAX_RERUNS and median(reruns) > limit and not (is_new and normal):
            return "confirmed"
        # From here on, a result must come back at least halfway, or noise would end every suspect.
        watched = later if is_new else later[:_MAX_EPISODE_POINTS]
        is_back = [each <= self.center + self.margin / 2 for each in watched]
        windows = (is_back[at : at + MAX_RERUNS] for at in range(len(is_back)))
        if any(sum(window) > _MAX_NORMAL_RERUNS for window in windows):
            return "noise"
        return "confirmed" if len(later) >= _MAX_EPISODE_POINTS and not is_new else "suspected"
