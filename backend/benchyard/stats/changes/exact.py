"""Finds the steps of a series that has no noise, such as a count of allocations.

Any step of such a series is a change, however small, and its first result proves it. The hard part
is to tell it from a series that only looks constant for a while, because it flickers between a few
values or is mostly zero. Such a series gives itself away by returning to earlier values.

A *cost* is a value with the sign that makes higher worse. A *plateau* is a stretch of equal costs.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from benchyard.core.triage import Verdict
from benchyard.stats.changes.change import DetectedChange
from benchyard.stats.thresholds import (
    FLICKER_WINDOW,
    MIN_BASELINE_POINTS,
    MIN_LASTING_POINTS,
    SHORT_HISTORY,
)

_MAX_SPIKE_POINTS = 2  # A plateau this short, after which the series returns, is a spike.
_FLICKER_SPIKES = 2  # One spike may be a regression that was fixed at once.
_FLICKER_RETURNS = 5  # Two regressions that were both fixed make three returns.
_RETURN_DISTANCE = 4  # A plateau is a return if one of this many before it has its cost.
_MAX_RECENT_STEPS = 2  # With more steps in the last few points, the series is no longer constant.
# Chance rarely makes a plateau this many times longer than all earlier ones.
_UNUSUAL_LENGTH_RATIO = 4


class _Plateau(NamedTuple):
    start: int
    length: int
    cost: float


def to_costs(values: Iterable[float], lower_is_better: bool) -> list[float]:
    """Rounds a little, so that 0.1 + 0.2 equals 0.3."""
    return [float(f"{value:.13g}") * (1 if lower_is_better else -1) for value in values]


class ExactSteps:
    def __init__(self, costs: Sequence[float]) -> None:
        self._costs = costs
        lengths = [len(list(equal)) for _, equal in groupby(costs)]
        self._starts = [0, *accumulate(lengths)][:-1]
        self._plateaus = plateaus = [
            _Plateau(start, length, costs[start])
            for start, length in zip(self._starts, lengths, strict=True)
        ]
        is_return = [
            any(each.cost == own.cost for each in plateaus[max(0, at - _RETURN_DISTANCE) : at])
            for at, own in enumerate(plateaus)
        ]
        ends_spike = [
            returns and plateaus[at - 1].length <= _MAX_SPIKE_POINTS
            for at, returns in enumerate(is_return)
        ]
        # Running totals, so that counting within a window needs no loop.
        self._returns, self._spikes = [0, *accumulate(is_return)], [0, *accumulate(ends_spike)]
        # The verdict on each exact step, by the index of its first point.
        self.verdicts: dict[int, Verdict] = {}
        for at in range(1, len(plateaus)):
            if (verdict := self._judge(at)) and not self._proved_to_be_noise(at):
                self.verdicts[plateaus[at].start] = verdict

    @property
    def explains_everything(self) -> bool:
        """Whether the series has no other movement, which the rules for noise would judge."""
        return len(self.verdicts) >= len(self._plateaus) - 1

    def changes(self) -> list[DetectedChange]:
        """The steps as changes. A step that ends a regression is its recovery, and no change."""
        found: list[DetectedChange] = []
        for at, plateau in enumerate(self._plateaus):
            if not (verdict := self.verdicts.get(plateau.start)):
                continue
            if plateau.cost > self._plateaus[at - 1].cost:
                end = self._recovery(at)
                if verdict == "confirmed" or not end:
                    verdict = "recovered" if end else verdict
                    found.append(DetectedChange(plateau.start, True, verdict, True, end))
            elif verdict == "confirmed" and all(c.recovered_index != plateau.start for c in found):
                found.append(DetectedChange(plateau.start, False, verdict, is_abrupt=True))
        return found

    def _first_from(self, index: int) -> int:
        """The position of the first plateau that starts at this point or later."""
        return bisect_left(self._starts, index)

    def _judge(self, at: int) -> Verdict | None:
        """Judges the step to the plateau at this position by the history before it."""
        before, after = self._plateaus[at - 1 : at + 1]
        first = self._first_from(after.start - FLICKER_WINDOW)
        spikes = self._spikes[at] - self._spikes[first]
        returns = self._returns[at] - self._returns[first]
        if spikes >= _FLICKER_SPIKES or returns >= _FLICKER_RETURNS:
            return "confirmed" if self._has_stopped_flickering(first, at) else None
        has_lasted = after.length > _MAX_SPIKE_POINTS
        if spikes:  # This step may be the second spike.
            if before.length >= MIN_BASELINE_POINTS:
                return "confirmed" if has_lasted else "suspected"
            is_unusual = after.length >= MIN_BASELINE_POINTS and self._left_usual_cost(first, at)
            return "confirmed" if is_unusual else None
        if at == 1:
            if before.length > _MAX_SPIKE_POINTS:
                return "confirmed"
            # One result says nothing about the noise, but a count that leaves zero is news.
            if before.length > 1 or not (before.cost and after.cost):
                return "confirmed" if has_lasted else "suspected"
            return None
        if before.length >= MIN_LASTING_POINTS:
            return "confirmed"
        recent_steps = at - max(1, self._first_from(after.start - MIN_LASTING_POINTS))
        return self.verdicts.get(before.start) if recent_steps <= _MAX_RECENT_STEPS else None

    def _has_stopped_flickering(self, first: int, at: int) -> bool:
        """Whether the series was constant before the step, or is since, for unusually long."""
        before, after = self._plateaus[at - 1 : at + 1]
        if before.length >= SHORT_HISTORY:
            earlier = self._plateaus[max(0, first - 1) : at - 1]
            if before.length >= 2 * _UNUSUAL_LENGTH_RATIO * max(each.length for each in earlier):
                return True
        return after.length >= MIN_LASTING_POINTS and self._left_usual_cost(first, at)

    def _left_usual_cost(self, first: int, at: int) -> bool:
        """Whether the step leads from the commonest cost to one that has never lasted like this."""
        before, after = self._plateaus[at - 1 : at + 1]
        recent = self._costs[max(0, after.start - FLICKER_WINDOW) : after.start]
        alike = (each.length for each in self._plateaus[first:at] if each.cost == after.cost)
        is_long = after.length >= _UNUSUAL_LENGTH_RATIO * max(alike, default=0)
        return is_long and Counter(recent).most_common(1)[0][0] == before.cost

    def _proved_to_be_noise(self, at: int) -> bool:
        """Whether the later results show that the series was constant only by chance."""
        before, after = self._plateaus[at - 1 : at + 1]
        soon = self._plateaus[at + 1 : self._first_from(after.start + MIN_LASTING_POINTS)]
        if before.length < MIN_BASELINE_POINTS and len(soon) > _MAX_RECENT_STEPS:
            return True
        spikes = self._spikes[self._first_from(after.start + FLICKER_WINDOW)] - self._spikes[at]
        is_undone = any(each.cost == before.cost for each in soon)
        is_return = self._returns[at + 1] > self._returns[at]
        is_brief = is_undone or (is_return and before.length <= _MAX_SPIKE_POINTS)
        return is_brief and spikes > _FLICKER_SPIKES

    def _recovery(self, at: int) -> int | None:
        """The first point at which the series is as good again as before this step."""
        good = self._plateaus[at - 1].cost
        for later in range(at + 1, len(self._plateaus)):
            start, _, cost = self._plateaus[later]
            if cost <= good:
                following = self._costs[start : start + MIN_BASELINE_POINTS]
                stays = len(following) == MIN_BASELINE_POINTS and max(following) <= good
                if later == at + 1 or start in self.verdicts or stays:
                    return start
        return None
