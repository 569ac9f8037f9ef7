"""One series' values and reruns, and their division into segments."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from benchyard.core.triage import Step
from benchyard.stats.changes.change import DetectedChange
from benchyard.stats.changes.detection import find_change_points
from benchyard.stats.changes.exact import ExactSteps, to_costs
from benchyard.stats.changes.probabilities import Values
from benchyard.stats.changes.steps import exact_step, measure_step
from benchyard.stats.thresholds import MAX_BASELINE_POINTS, MAX_RERUNS, NEARBY_POINTS, SHORT_HISTORY
from benchyard.stats.zeros import substitute_for_zero

# The index of the point before a rerun, and the rerun's value. Reruns are not points of a history.
Reruns = Sequence[tuple[int, float]]


def boundaries_of(changes: Iterable[DetectedChange]) -> set[int]:
    """The indices at which these changes began or recovered."""
    return {at for each in changes for at in (each.index, each.recovered_index) if at}


class History:
    def __init__(
        self,
        values: ArrayLike,
        lower_is_better: bool,
        reruns: Reruns = (),
        may_be_exact: bool = False,
    ) -> None:
        """`values` are independent results in order of time. None is negative.

        `may_be_exact` is for units such as counts, where equal results mean that there is no noise.
        """
        self.values: Values = np.asarray(values, dtype=np.float64)
        self.lower_is_better = lower_is_better
        self.reruns = reruns
        listed = self.values.tolist()
        self._zero = substitute_for_zero(listed, is_speed=not may_be_exact)
        self.positive_values = self._without_zeros(self.values)
        self.log_times = self.to_log_times(self.values)
        self.exact = ExactSteps(to_costs(listed, lower_is_better)) if may_be_exact else None
        self.is_exact = bool(self.exact and self.exact.explains_everything)
        self.change_points = [] if self.is_exact else find_change_points(self.positive_values)

    def _without_zeros(self, values: ArrayLike) -> Values:
        return np.where(values, values, self._zero)

    def to_log_times(self, values: ArrayLike) -> Values:
        logs = np.log(self._without_zeros(values), dtype=np.float64)
        return logs * (1 if self.lower_is_better else -1)

    def reruns_after(self, start: int, end: int) -> Reruns:
        """The reruns that follow the points from `start` up to, and not including, `end`."""
        first, last = (bisect_left(self.reruns, at, key=lambda r: r[0]) for at in (start, end))
        return self.reruns[first:last]

    def values_from(self, index: int, count: int = MAX_RERUNS + 1) -> Values:
        """The value at this index, followed by reruns and later results in order of time."""
        points = enumerate(self.values[index : index + count].tolist(), index)
        reruns = [(at + 0.5, value) for at, value in self.reruns_after(index, index + count)]
        ordered = sorted([*points, *reruns], key=lambda pair: pair[0])
        return np.array([value for _, value in ordered[:count]])

    def log_times_from(self, index: int, count: int = MAX_RERUNS + 1) -> Values:
        return self.to_log_times(self.values_from(index, count))

    def median_log_time(self, segment: slice) -> float:
        return float(np.median(self.log_times[segment]))

    def boundaries(self, changes: Iterable[DetectedChange]) -> list[int]:
        """Where segments start. A change replaces the detector's change points right beside it."""
        known = boundaries_of(changes)
        beside = {at + offset for at in known for offset in (-2, -1, 1, 2)}
        return sorted(known | (set(self.change_points) - beside))

    def segments_around(self, index: int, boundaries: Sequence[int]) -> tuple[slice, slice]:
        earlier, later = bisect_left(boundaries, index), bisect_right(boundaries, index)
        start = boundaries[earlier - 1] if earlier else 0
        end = boundaries[later] if later < len(boundaries) else len(self.values)
        return slice(start, index), slice(index, end)

    def segments_before(self, index: int, boundaries: Sequence[int]) -> list[slice]:
        start = max(0, index - MAX_BASELINE_POINTS)
        cuts = [start, *(each for each in boundaries if start < each < index), index]
        return [slice(*pair) for pair in pairwise(cuts)]

    def step(self, index: int, boundaries: Sequence[int]) -> Step:
        """The size of a change. Reruns count only until the new segment has enough points."""
        before, after = self.segments_around(index, boundaries)
        later = self.values[after]
        if self._is_exact_step(index) and np.median(later) == later[0]:
            return exact_step(*self.values[index - 1 : index + 1].tolist())
        if len(later) <= MAX_RERUNS:
            reruns = [value for _, value in self.reruns_after(after.start, after.stop)]
            later = np.append(later, reruns[:MAX_RERUNS])
        return measure_step(self.values[before], later)

    def first_step(self, index: int, changes: Iterable[DetectedChange]) -> Step:
        """The size of an abrupt change from the results beside it. Later ones do not alter it."""
        if self._is_exact_step(index):
            return exact_step(*self.values[index - 1 : index + 1].tolist())
        before, _ = self.segments_around(index, sorted(boundaries_of(changes)))
        return measure_step(self.values[before][-SHORT_HISTORY:], self.values_from(index))

    def _is_exact_step(self, index: int) -> bool:
        return bool(self.exact and index in self.exact.verdicts)

    def is_position_certain(self, index: int, boundaries: Sequence[int]) -> bool:
        """Whether the values just before a change and those just after it do not overlap."""
        before, after = self.segments_around(index, boundaries)
        earlier, later = self.values[before][-NEARBY_POINTS:], self.values[after][:NEARBY_POINTS]
        return bool(earlier.max() < later.min() or earlier.min() > later.max())
