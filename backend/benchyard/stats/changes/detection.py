"""Finds where a history moves from one level to another. docs/regressions.md has the method."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchyard.stats.changes.probabilities import (
    MOST_POINTS,
    SHORTEST_LEVEL,
    Values,
    change_probabilities,
)
from benchyard.stats.changes.steps import rank_score
from benchyard.stats.thresholds import LEAST_HISTORY, NEARBY

SMALLEST_CHANGE = 0.015

_LEAST_PROBABILITY = 0.35
# Falls a little to each side, so that of equally probable places the central one wins.
_NEIGHBOURHOOD = 1 - 0.02 * np.abs(np.arange(-NEARBY, NEARBY + 1))
_OVERLAP = 32  # Of a window, on each side: there it has too little context to be believed.
_REACH = 1000  # Points on each side that judge a change.
_BLOCKS = 64
_JUMP_IN_WIDTHS = 6  # The gap between a few points on each side, in units of their own range.


@dataclass(frozen=True)
class Tuning:
    """What `python -m benchmarks.detection` cross-validates."""

    widths: tuple[float, float] = (0.2, 2.5)
    prior: float = 3.0  # Scales the odds of a change before the values are seen.
    least_rank_score: float = 2.3


DEFAULT_TUNING = Tuning()


def find_changes(values: Sequence[float] | Values, tuning: Tuning = DEFAULT_TUNING) -> list[int]:
    """The first index after each change. Values are finite, positive and in order of time."""
    return _changes(np.log(np.asarray(values, dtype=np.float64)), tuning)


def _changes(logs: Values, tuning: Tuning) -> list[int]:
    if len(logs) < LEAST_HISTORY:
        return []
    peaks = _peaks(_probabilities(logs, tuning))
    changes = _prune(logs, _sharpen(logs, peaks), tuning)
    faint = [
        start + change
        for start, end in pairwise([0, *changes, len(logs)])
        if end - start > MOST_POINTS
        for change in _faint_changes(logs[start:end], tuning)
    ]
    return sorted(changes + faint)


def _probabilities(logs: Values, tuning: Tuning) -> Values:
    """Window by window, so that time grows only in step with the history."""
    count = len(logs)
    windows = max(1, -((2 * _OVERLAP - count) // (MOST_POINTS - 2 * _OVERLAP)))
    size = -((2 * _OVERLAP - count) // windows) + 2 * _OVERLAP
    probabilities = np.zeros(count)
    for start in np.linspace(0, count - size, windows).astype(int):
        found = change_probabilities(logs[start : start + size], tuning.widths, tuning.prior)
        skipped = _OVERLAP if start else 0
        probabilities[start + skipped : start + size] = found[skipped:]
    return probabilities


def _peaks(probabilities: Values) -> list[int]:
    """The places that most probably have a change nearby, each using up that probability."""
    left = np.pad(probabilities, NEARBY)
    nearby = np.convolve(left, _NEIGHBOURHOOD, "valid")
    candidates = np.flatnonzero(nearby >= _LEAST_PROBABILITY)
    peaks = set()
    for index in candidates[np.argsort(-nearby[candidates], kind="stable")].tolist():
        around = left[index : index + len(_NEIGHBOURHOOD)]
        while (mass := around.dot(_NEIGHBOURHOOD)) >= _LEAST_PROBABILITY:
            best = int(around.argmax())
            if mass > 1 + _LEAST_PROBABILITY or around[best] > 0.5:  # Crowded, or plain to see.
                peaks.add(index - NEARBY + best)
                around[max(0, best - SHORTEST_LEVEL + 1) : best + SHORTEST_LEVEL] = 0
                if mass > 1 + _LEAST_PROBABILITY:
                    continue
            else:
                peaks.add(index)
            around[:] = 0
    return sorted(peaks - {0})


def _sharpen(logs: Values, peaks: list[int]) -> list[int]:
    """Replaces peaks by the unmistakable jumps near them. Two jumps can merge into one peak."""
    if not peaks:
        return peaks
    sides = sliding_window_view(logs, SHORTEST_LEVEL)
    lows, highs = sides.min(axis=1), sides.max(axis=1)
    before, after = slice(None, -SHORTEST_LEVEL), slice(SHORTEST_LEVEL, None)
    gaps = np.maximum(lows[after] - highs[before], lows[before] - highs[after])
    widths = np.maximum(highs[before] - lows[before], highs[after] - lows[after])
    is_jump = gaps > np.maximum(_JUMP_IN_WIDTHS * widths, SMALLEST_CHANGE)
    jumps = np.flatnonzero(is_jump) + SHORTEST_LEVEL
    distances = np.abs(jumps[:, None] - peaks)
    others = np.array(peaks)[(distances > NEARBY).all(axis=0)]
    return sorted([*jumps[(distances <= 2 * NEARBY).any(axis=1)].tolist(), *others.tolist()])


def _prune(logs: Values, changes: list[int], tuning: Tuning) -> list[int]:
    """Drops changes that are tiny, or that alter the noise and leave the level where it was."""

    @functools.cache
    def strength(start: int, change: int, end: int) -> float:
        before = logs[max(start, change - _REACH) : change]
        after = logs[change : min(end, change + _REACH)]
        size = abs(_median(after) - _median(before)) / SMALLEST_CHANGE
        return size - 1 if size < 1 else abs(rank_score(before, after)) / tuning.least_rank_score

    while True:
        edges = [0, *changes, len(logs)]
        strengths = [np.inf, *map(strength, edges, changes, edges[2:]), np.inf]
        # Only the weakest of neighbours goes: the others may stand once its levels are joined.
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
    """Several times quicker than numpy's own on a few values."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def _faint_changes(logs: Values, tuning: Tuning) -> list[int]:
    """Drifts and steps that no one window shows, from the medians of blocks of a long level."""
    size = len(logs) // _BLOCKS
    blocks = logs[: len(logs) // size * size].reshape(-1, size)
    changes = []
    for block in _changes(np.median(blocks, axis=1), tuning):
        start = max(0, block - 2) * size
        ranks = logs[start : (block + 2) * size].argsort().argsort()
        changes.append(start + 1 + int(np.abs(np.cumsum(ranks - ranks.mean()))[:-1].argmax()))
    return sorted(set(changes))
