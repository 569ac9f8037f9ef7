"""One series as the rules see it: its points, its reruns, and the shifts found in it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np

from benchyard.core.triage import Verdict
from benchyard.stats.changes.detection import find_changes
from benchyard.stats.changes.probabilities import Values
from benchyard.stats.changes.steps import Step, measure_step
from benchyard.stats.robust import SHORT_HISTORY
from benchyard.stats.thresholds import MOST_BASELINE, MOST_RERUNS, NEARBY


@dataclass(eq=False)
class Shift:
    """A change of level, real or suspected."""

    index: int  # Of its first point.
    is_worse: bool
    verdict: Verdict
    is_surprise: bool = False  # Its first result stood out. Otherwise the detector found it.
    end: int | None = None  # Where it recovered.

    @property
    def is_real(self) -> bool:
        return self.verdict in ("confirmed", "recovered")


def edges_of(shifts: Iterable[Shift]) -> set[int]:
    return {at for shift in shifts for at in (shift.index, shift.end) if at}


@dataclass
class History:
    values: Values  # Independent results, in order of time.
    is_lower_better: bool
    # Each with the index of the point before it. They decide suspects, and do nothing else.
    reruns: Sequence[tuple[int, float]] = ()
    changes: Sequence[int] = field(init=False)  # The detector's.
    costs: Values = field(init=False)

    def __post_init__(self) -> None:
        self.changes = find_changes(self.values)
        self.costs = self.costs_of(self.values)

    @classmethod
    def of(
        cls,
        values: Sequence[float],
        is_lower_better: bool,
        reruns: Sequence[tuple[int, float]] = (),
    ) -> Self:
        return cls(np.array(values, dtype=np.float64), is_lower_better, reruns)

    def costs_of(self, values: Values) -> Values:
        return np.log(values) * (1 if self.is_lower_better else -1)

    def reruns_after(self, start: int, end: int) -> Sequence[tuple[int, float]]:
        """The reruns that follow the points from `start` up to, and not including, `end`."""
        first, last = (bisect_left(self.reruns, at, key=lambda r: r[0]) for at in (start, end))
        return self.reruns[first:last]

    def starting_at(self, index: int, count: int = MOST_RERUNS + 1) -> Values:
        """The value at this index and the values that decide it: reruns and later results alike."""
        points = enumerate(self.values[index : index + count].tolist(), index)
        reruns = [(at + 0.5, value) for at, value in self.reruns_after(index, index + count)]
        ordered = sorted([*points, *reruns], key=lambda pair: pair[0])
        return np.array([value for _, value in ordered[:count]])

    def edges(self, shifts: Iterable[Shift]) -> list[int]:
        """Where levels start. A shift stands for the detector's changes beside it."""
        known = edges_of(shifts)
        near = {at + offset for at in known for offset in (-2, -1, 1, 2)}
        return sorted(known | (set(self.changes) - near))

    def around(self, index: int, edges: Sequence[int]) -> tuple[slice, slice]:
        """The levels before and after an index."""
        earlier, later = bisect_left(edges, index), bisect_right(edges, index)
        start = edges[earlier - 1] if earlier else 0
        end = edges[later] if later < len(edges) else len(self.values)
        return slice(start, index), slice(index, end)

    def levels_before(self, index: int, edges: Sequence[int]) -> list[slice]:
        start = max(0, index - MOST_BASELINE)
        cuts = [start, *(edge for edge in edges if start < edge < index), index]
        return [slice(*pair) for pair in pairwise(cuts)]

    def step(self, index: int, edges: Sequence[int]) -> Step:
        """Reruns help to size a step only until its level has points enough of its own."""
        before, after = self.around(index, edges)
        later = self.values[after]
        if len(later) <= MOST_RERUNS:
            reruns = [value for _, value in self.reruns_after(after.start, after.stop)]
            later = np.append(later, reruns[:MOST_RERUNS])
        return measure_step(self.values[before], later)

    def first_step(self, index: int, shifts: Iterable[Shift]) -> Step:
        """A surprise's size from the results next to it, which later results do not alter."""
        before, _ = self.around(index, sorted(edges_of(shifts)))
        return measure_step(self.values[before][-SHORT_HISTORY:], self.starting_at(index))

    def is_sharp(self, index: int, edges: Sequence[int]) -> bool:
        """Whether the points on the two sides lie apart, so that the step's place is certain."""
        before, after = self.around(index, edges)
        earlier, later = self.values[before][-NEARBY:], self.values[after][:NEARBY]
        return bool(earlier.max() < later.min() or earlier.min() > later.max())
