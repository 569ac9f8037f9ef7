"""Finds the shifts of one series. Alerts, checks and the simulations all call it.

The answer follows from the results alone. Nothing is carried over from an earlier call, so it does
not matter how the results were batched or when they were analysed.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchyard.core.triage import Verdict
from benchyard.stats.changes import abrupt, marginal
from benchyard.stats.changes.control_limits import Baseline
from benchyard.stats.changes.detection import SMALLEST_CHANGE
from benchyard.stats.changes.history import History, Shift, edges_of
from benchyard.stats.changes.steps import measure_step, rank_score
from benchyard.stats.robust import is_plainly_steady
from benchyard.stats.thresholds import (
    LASTING_LEVEL,
    LEAST_BASELINE,
    MOST_BASELINE,
    MOST_RERUNS,
    NEARBY,
    SMALLEST_SURPRISE,
)

# The detector is asked again after every result, so an alert takes more than a mark on a chart.
_SETTLED_RANK_SCORE = 4.5
_RECOVERY_POINTS = LEAST_BASELINE  # With fewer, a fast spell would end in a second alert.


def review(history: History) -> list[Shift]:
    """In order of their first points. Suspects that came to nothing are left out."""
    shifts: list[Shift] = []
    for index in abrupt.candidates(history):
        # The points that show a recovery are not judged against one another.
        if any(each.end and 0 <= index - each.end < _RECOVERY_POINTS for each in shifts):
            continue
        if shift := abrupt.judge(history, index, shifts):
            _add(history, shift, shifts)
    for change in history.changes:
        _adopt(history, change, shifts)
    for start, end in pairwise([0, *sorted(edges_of(shifts)), len(history.costs)]):
        _add_lingering(history, start, end, shifts)
    return sorted(shifts, key=lambda shift: shift.index)


def may_hold_slowdown(levels: Sequence[float]) -> bool:
    """A quick test that spares most series a review. `levels` are logarithms of speeds."""
    return not is_plainly_steady(levels) or marginal.exists_in([-level for level in levels])


def review_speeds(levels: Sequence[float]) -> list[Shift]:
    """For logarithms of speeds, as checks have them."""
    return review(History(np.exp(levels), is_lower_better=False))


def _add(history: History, shift: Shift, shifts: list[Shift]) -> None:
    if shift.is_worse and (end := _recovery(history, shift.index, history.edges(shifts))):
        if shift.verdict == "suspected":
            return
        shift.verdict, shift.end = "recovered", end
    shifts.append(shift)


def _adopt(history: History, change: int, shifts: list[Shift]) -> None:
    """Adds what only the detector finds: improvements, and steps too small to surprise."""
    edges = history.edges(shifts)
    before, after = history.around(change, edges)
    is_worse = bool(np.median(history.costs[after]) > np.median(history.costs[before]))
    alike = [s for s in shifts if s.is_worse == is_worse and abs(s.index - change) <= NEARBY]
    if any(each.is_real for each in alike):
        return
    if alike:  # The detector may confirm a suspect, at the suspect's own place.
        if _verdict(history, *history.around(alike[0].index, edges)) == "confirmed":
            alike[0].verdict = "confirmed"
        return
    is_recovery = not is_worse and any(s.end and abs(s.end - change) <= NEARBY for s in shifts)
    if is_recovery or any(each.index == change for each in shifts):
        return
    verdict = _verdict(history, before, after)
    if not is_worse and before.start not in {0, *edges_of(shifts)}:
        # The end of a slow spell that raised no alert is no improvement on what came before it.
        usual = history.around(before.start, edges)[0]
        if np.median(history.costs[usual]) - np.median(history.costs[after]) < SMALLEST_CHANGE:
            return
    if verdict == "confirmed" or (verdict == "suspected" and is_worse):
        _add(history, Shift(change, is_worse, verdict), shifts)


def _add_lingering(history: History, start: int, end: int, shifts: list[Shift]) -> None:
    """Adds the slowdown within this level, if any, that is still open at the level's end."""
    following = next((s for s in shifts if s.index == end and s.is_worse and not s.end), None)
    if not following and end < len(history.costs):
        return
    if (index := marginal.find(history, start, end)) is None:
        return
    if not following or end - index > NEARBY:
        _add(history, Shift(index, True, "suspected"), shifts)
        return
    # Noise had hidden the start of the step that follows, if these points are nearer to its level.
    usual, between = np.median(history.costs[start:index]), history.costs[index:end].mean()
    if between - usual > np.median(history.costs_of(history.starting_at(end))) - between:
        following.index = index


def _verdict(history: History, before: slice, after: slice) -> Verdict:
    """Judges the step between two levels."""
    earlier, later = history.costs[before], history.costs[after]
    if len(earlier) < LEAST_BASELINE:
        return "noise"
    step = measure_step(history.values[before], history.values[after])
    is_certain = max(step.low or 0, -(step.high or 0)) >= SMALLEST_CHANGE
    is_long = len(later) >= LASTING_LEVEL
    if is_certain and is_long and abs(rank_score(earlier, later)) >= _SETTLED_RANK_SCORE:
        return "confirmed"
    # Short levels have little rank to show, but may lie as far apart as a confirmed suspect's.
    sign = np.sign(np.median(later) - np.median(earlier))
    usual = [(sign * earlier[-MOST_BASELINE:]).tolist()]
    first, *rest = (sign * later[: MOST_RERUNS + 1]).tolist()
    baseline = Baseline.of(usual)
    if baseline.is_surprised_by(first) and baseline.judge(rest) == "confirmed":
        return "confirmed"
    halfway = (np.median(sign * earlier) + np.median(sign * later)) / 2
    if not is_long and max(sign * later[-2:]) < halfway:
        return "noise"  # A short spell that has ended.
    # A check may be failing on this step, so there has to be an alert to close.
    is_apart = Baseline.of(usual, SMALLEST_CHANGE).is_surprised_by(float(np.median(sign * later)))
    return "suspected" if is_apart or is_certain else "noise"


def _recovery(history: History, index: int, edges: Sequence[int]) -> int | None:
    """Where the series has won back two thirds of its loss, and is no longer surprisingly slow."""
    costs = history.costs
    before, after = history.around(index, edges)
    good = float(np.median(costs[before]))
    # The slow level may have few points of its own, but its reruns are slow too.
    first = history.costs_of(history.starting_at(index))
    slow = max(float(np.median(costs[after])), float(np.median(first)))
    usual = Baseline.of([(-costs[each]).tolist() for each in history.levels_before(index, edges)])
    line = good + min((slow - good) / 3, max(SMALLEST_SURPRISE, usual.margin / 2))
    ends = []
    for start, end in pairwise([*(edge for edge in edges if edge > index), len(costs)]):
        if end - start >= _RECOVERY_POINTS and np.median(costs[start:end]) <= line:
            ends.append(start)
            break
    # Sooner than the detector: a few points in a row that the slow level's noise could not give.
    is_good = costs[index + 1 :] <= min(line, slow - usual.bar)
    if len(is_good) >= _RECOVERY_POINTS:
        runs = np.flatnonzero(sliding_window_view(is_good, _RECOVERY_POINTS).all(axis=1))
        ends += (index + 1 + runs[:1]).tolist()
    return min(ends, default=None)
