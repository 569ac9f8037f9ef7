"""Finds the steps whose very first result stands out, and judges each by the results after it."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchyard.stats.changes.control_limits import Baseline
from benchyard.stats.changes.history import History, Shift, edges_of
from benchyard.stats.thresholds import (
    LASTING_LEVEL,
    LEAST_BASELINE,
    MOST_BASELINE,
    MOST_RERUNS,
    NEARBY,
    SMALLEST_SURPRISE,
)

# Both stay well under what a surprise needs. Four lower quartiles of the neighbours' differences
# are 1.8 standard deviations.
_LEAST_RISE = 0.75 * SMALLEST_SURPRISE
_LEAST_RISE_IN_QUARTILES = 4


def candidates(history: History) -> list[int]:
    """The points that are worth judging, found at once because most points of a history are not.

    A candidate lies above the faster of the points before it, and so do nearly all the next ones.
    """
    costs = history.costs
    if len(costs) < 2:
        return []
    before = sliding_window_view(np.append([costs[0]] * LEAST_BASELINE, costs[:-1]), LEAST_BASELINE)
    floor = np.sort(before)[:, 1]
    floor[:LEAST_BASELINE] = np.minimum.accumulate(costs[:LEAST_BASELINE])
    rise = np.full(len(costs), _LEAST_RISE)
    if len(costs) > MOST_BASELINE:
        gaps = sliding_window_view(np.abs(np.diff(costs[:-1])), MOST_BASELINE - 1)
        quartiles = np.partition(gaps, MOST_BASELINE // 4)[:, MOST_BASELINE // 4]
        rise[MOST_BASELINE:] = np.maximum(_LEAST_RISE, _LEAST_RISE_IN_QUARTILES * quartiles)
    after = sliding_window_view(np.append(costs[1:], [np.inf] * MOST_RERUNS), MOST_RERUNS)
    stays_high = np.sort(after)[:, 1] > floor + rise
    for at, _ in history.reruns:  # Reruns, and not the next points, decide these.
        stays_high[max(0, at - MOST_RERUNS) : at + 1] = True
    return np.flatnonzero((costs > floor + rise) & stays_high).tolist()


def judge(history: History, index: int, earlier: Sequence[Shift]) -> Shift | None:
    """The slowdown that starts with this point, given the shifts before it."""
    first, *later = history.costs_of(history.starting_at(index, MOST_BASELINE)).tolist()
    known = edges_of(earlier)
    edges = [at for at in history.edges(earlier) if at in known or _has_lasted(history, at, index)]
    levels = history.levels_before(index, edges)
    if index < LEAST_BASELINE and len(levels) == 1:
        baseline = Baseline.of_young_series(history.costs[:index].tolist(), [first, *later])
    else:
        baseline = _baseline(history, levels)
    if not baseline.is_surprised_by(first) or (verdict := baseline.judge(later)) == "noise":
        return None
    if not history.reruns_after(index, index + 1):
        halfway = (baseline.level + median([first, *later[:MOST_RERUNS]])) / 2
        start = _best_start(history, index, levels[-1].start, halfway)
        if start > index:  # A larger step follows, which is judged in its own turn.
            between = history.costs[index:start]
            if len(between) == 1 or not baseline.is_surprised_by(between.min()):
                return None
            verdict = "suspected"  # Results after that step say nothing about this one.
        elif verdict == "confirmed" or baseline.is_young:
            index = start
    return Shift(index, True, verdict, is_surprise=True)


def _has_lasted(history: History, start: int, end: int) -> bool:
    """A new level that only the detector has seen may be a passing spell, above all a slow one."""
    if not LEAST_BASELINE <= end - start < LASTING_LEVEL:
        return end - start >= LASTING_LEVEL
    before = history.costs[max(0, start - LASTING_LEVEL) : start]
    return bool(np.median(history.costs[start:end]) < np.median(before))


def _baseline(history: History, levels: Sequence[slice]) -> Baseline:
    costs = [history.costs[each].tolist() for each in levels]
    baseline = Baseline.of(costs)
    if len(costs[-1]) >= LEAST_BASELINE:
        return baseline
    # The present level has only just begun. Reruns place it, or else its slowest point does.
    reruns = [value for _, value in history.reruns_after(levels[-1].start, levels[-1].stop)]
    present = costs[-1] + history.costs_of(np.array(reruns)).tolist()
    level = median(present) if len(present) >= LEAST_BASELINE else max(present)
    return replace(baseline, level=level)


def _best_start(history: History, index: int, level_start: int, halfway: float) -> int:
    """The place near `index` that best parts fast points from slow. The later one wins a tie."""
    first = max(level_start + 1, index - NEARBY)
    is_slow = history.costs[first : index + MOST_RERUNS + 1] > halfway
    scores = np.cumsum(np.where(is_slow, 1, -1)[::-1])
    return first + len(scores) - 1 - int(scores.argmax())
