"""Evidence that the machine made a slowdown, and not the software.

A shared machine changes speed for minutes at a time. Such a *spell* slows most of what runs during
it, and ends by itself. All values here are log times.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from statistics import median
from typing import NamedTuple

from benchyard.core.triage import Verdict
from benchyard.stats.robust import successive_sigma
from benchyard.stats.thresholds import MAX_RERUNS, MIN_CHANGE, MIN_NODE_SLOWDOWN

SPELL_EDGE_POINTS = 10  # This many points on each side of a spell's start and end are compared.
_MIN_EDGE_POINTS = 3
_MIN_MOVED_BENCHMARKS = 3  # Two benchmarks may well share the code that got slower.
_STANDARD_ERRORS = 2


class Observation(NamedTuple):
    measured_at: datetime
    log_time: float
    point: int | None  # Its index in the history. A rerun has none.


def judge_slow_node(
    observations: Iterable[Observation], former_speed: float
) -> tuple[Verdict, int | None]:
    """Judges a node by its results since a slowdown. At or below `former_speed`, it is not slow.

    It is confirmed once it has been slow for an hour without a break, however many results that
    takes. Also returns the index of the first point of that slow stretch, or of the present one.
    """
    stretch: list[Observation] = []
    for each in observations:
        if each.log_time <= former_speed:
            stretch = []
        elif stretch or each.point is not None:  # A rerun never starts a suspicion.
            stretch.append(each)
            has_lasted = each.measured_at - stretch[0].measured_at >= MIN_NODE_SLOWDOWN
            if has_lasted and len(stretch) > MAX_RERUNS:
                return "confirmed", stretch[0].point
    return ("suspected", stretch[0].point) if stretch else ("noise", None)


class SpellEdges(NamedTuple):
    """One series' values around the start and the end of a possible spell."""

    before: Sequence[float]
    first_slow: Sequence[float]
    last_slow: Sequence[float]
    after: Sequence[float]

    @property
    def is_measured(self) -> bool:
        return min(map(len, self)) >= _MIN_EDGE_POINTS

    @property
    def has_moved(self) -> bool:
        """Whether it got slower at the start and faster at the end, by more than its noise."""
        sigma = successive_sigma(self)
        return all(
            median(slow) - median(fast)
            > max(MIN_CHANGE, _STANDARD_ERRORS * sigma * math.sqrt(1 / len(slow) + 1 / len(fast)))
            for slow, fast in ((self.first_slow, self.before), (self.last_slow, self.after))
        )


def edge_bounds(start: int, end: int, count: int) -> list[tuple[int, int]]:
    """The ranges of the four parts of `SpellEdges`, for a spell in a history of `count` points."""
    reach = SPELL_EDGE_POINTS
    return [
        (max(0, start - reach), start),
        (start, min(end, start + reach)),
        (max(start, end - reach), end),
        (end, min(count, end + reach)),
    ]


def have_moved_together(series: Iterable[tuple[str, SpellEdges]]) -> bool:
    """Whether most benchmarks slowed down and returned. Series of one benchmark share one vote."""
    votes = ((benchmark, edges.has_moved) for benchmark, edges in series if edges.is_measured)
    return majority(votes) is not None


def majority(series: Iterable[tuple[str, bool]]) -> tuple[int, int] | None:
    """How many benchmarks moved, and of how many, if most did. It takes each series' benchmark."""
    votes = defaultdict(list)
    for benchmark, has_moved in series:
        votes[benchmark].append(has_moved)
    moved = sum(2 * sum(each) >= len(each) for each in votes.values())
    is_most = moved >= _MIN_MOVED_BENCHMARKS and 2 * moved > len(votes)
    return (moved, len(votes)) if is_most else None
