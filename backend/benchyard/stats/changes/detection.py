"""Kernel change point detection. docs/regression-method.md describes the method step by step."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchyard.stats.changes.probabilities import (
    MAX_WINDOW,
    MIN_SEGMENT,
    Values,
    change_probabilities,
)
from benchyard.stats.changes.steps import mann_whitney_z
from benchyard.stats.thresholds import MIN_CHANGE, MIN_DETECTION_POINTS, NEARBY_POINTS

_MIN_PROBABILITY = 0.35
# The weights fall a little to each side, so that the central one of equal positions wins.
_NEARBY_WEIGHTS = 1 - 0.02 * np.abs(np.arange(-NEARBY_POINTS, NEARBY_POINTS + 1))
_OVERLAP = 32  # At each end of a window, this many points have too little context to be trusted.
_MAX_TESTED = 1000  # At most this many points on each side are used to test a change point.
_BLOCKS = 64
_JUMP_IN_RANGES = 6  # A jump is this many times the range of the few points on either side.


@dataclass(frozen=True)
class Tuning:
    """The parameters that `python -m benchmarks.detection` cross-validates."""

    widths: tuple[float, float] = (0.2, 2.5)  # Of the two kernels, in units of the noise.
    prior: float = 3.0  # Scales the odds of a change before the values are seen.
    min_z: float = 2.3  # The Mann-Whitney z-score that a change point needs.


DEFAULT_TUNING = Tuning()


def find_change_points(
    values: Sequence[float] | Values, tuning: Tuning = DEFAULT_TUNING
) -> list[int]:
    """The first index after each change. Values are finite, positive and in order of time."""
    return _changes(np.log(np.asarray(values, dtype=np.float64)), tuning)


def _changes(logs: Values, tuning: Tuning) -> list[int]:
    if len(logs) < MIN_DETECTION_POINTS:
        return []
    peaks = _peaks(_probabilities(logs, tuning))
    changes = _prune(logs, _snap_to_jumps(logs, peaks), tuning)
    small = [
        start + change
        for start, end in pairwise([0, *changes, len(logs)])
        if end - start > MAX_WINDOW
        for change in _small_changes(logs[start:end], tuning)
    ]
    return sorted(changes + small)


def _probabilities(logs: Values, tuning: Tuning) -> Values:
    """Works through overlapping windows, so that the time is linear in the history's length."""
    count = len(logs)
    windows = max(1, -((2 * _OVERLAP - count) // (MAX_WINDOW - 2 * _OVERLAP)))
    size = -((2 * _OVERLAP - count) // windows) + 2 * _OVERLAP
    probabilities = np.zeros(count)
    for start in np.linspace(0, count - size, windows).astype(int):
        found = change_probabilities(logs[start : start + size], tuning.widths, tuning.prior)
        skipped = _OVERLAP if start else 0
        probabilities[start + skipped : start + size] = found[skipped:]
    return probabilities


def _peaks(probabilities: Values) -> list[int]:
    """Greedily picks the indices with the most probability nearby, and removes what each used."""
    remaining = np.pad(probabilities, NEARBY_POINTS)
    nearby = np.convolve(remaining, _NEARBY_WEIGHTS, "valid")
    candidates = np.flatnonzero(nearby >= _MIN_PROBABILITY)
    peaks = set()
    for index in candidates[np.argsort(-nearby[candidates], kind="stable")].tolist():
        around = remaining[index : index + len(_NEARBY_WEIGHTS)]
        while (mass := around.dot(_NEARBY_WEIGHTS)) >= _MIN_PROBABILITY:
            best = int(around.argmax())
            has_several = mass > 1 + _MIN_PROBABILITY
            if has_several or around[best] > 0.5:
                peaks.add(index - NEARBY_POINTS + best)
                around[max(0, best - MIN_SEGMENT + 1) : best + MIN_SEGMENT] = 0
                if has_several:
                    continue
            else:
                peaks.add(index)
            around[:] = 0
    return sorted(peaks - {0})


def _snap_to_jumps(logs: Values, peaks: list[int]) -> list[int]:
    """Moves peaks to the obvious jumps near them. One peak may stand for two jumps."""
    if not peaks:
        return peaks
    sides = sliding_window_view(logs, MIN_SEGMENT)
    lows, highs = sides.min(axis=1), sides.max(axis=1)
    before, after = slice(None, -MIN_SEGMENT), slice(MIN_SEGMENT, None)
    gaps = np.maximum(lows[after] - highs[before], lows[before] - highs[after])
    ranges = np.maximum(highs[before] - lows[before], highs[after] - lows[after])
    is_jump = gaps > np.maximum(_JUMP_IN_RANGES * ranges, MIN_CHANGE)
    jumps = np.flatnonzero(is_jump) + MIN_SEGMENT
    distances = np.abs(jumps[:, None] - peaks)
    others = np.array(peaks)[(distances > NEARBY_POINTS).all(axis=0)]
    return sorted([*jumps[(distances <= 2 * NEARBY_POINTS).any(axis=1)].tolist(), *others.tolist()])


def _prune(logs: Values, changes: list[int], tuning: Tuning) -> list[int]:
    """Drops the changes that are tiny, or that alter only the noise and not the median."""

    @functools.cache
    def strength(start: int, change: int, end: int) -> float:
        before = logs[max(start, change - _MAX_TESTED) : change]
        after = logs[change : min(end, change + _MAX_TESTED)]
        size = abs(_median(after) - _median(before)) / MIN_CHANGE
        return size - 1 if size < 1 else abs(mann_whitney_z(before, after)) / tuning.min_z

    while True:
        boundaries = [0, *changes, len(logs)]
        strengths = [np.inf, *map(strength, boundaries, changes, boundaries[2:]), np.inf]
        # Drop only the weakest of adjacent changes. The others may pass once its segments merge.
        kept = [
            change
            for change, left, own, right in zip(
                changes, strengths, strengths[1:], strengths[2:], strict=False
            )
            if own >= 1 or own > left or own >= right
        ]
        if kept == changes:
            return changes
        changes = kept


def _median(values: Values) -> float:
    """On a few values, this is several times faster than `np.median`."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _small_changes(logs: Values, tuning: Tuning) -> list[int]:
    """Finds drifts and changes too small for any one window, in a long segment's block medians."""
    size = len(logs) // _BLOCKS
    blocks = logs[: len(logs) // size * size].reshape(-1, size)
    changes = []
    for block in _changes(np.median(blocks, axis=1), tuning):
        start = max(0, block - 2) * size
        # The maximum of the ranks' cumulative sum locates the change within these blocks.
        ranks = logs[start : (block + 2) * size].argsort().argsort()
        changes.append(start + 1 + int(np.abs(np.cumsum(ranks - ranks.mean()))[:-1].argmax()))
    return sorted(set(changes))
