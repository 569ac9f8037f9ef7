"""How probable a change is at each point of a short history.

A stretch scores by how alike its points are under a bounded kernel, so an outlier counts for no
more than any other point, and noise with several modes needs no special case. The probabilities
sum over every way to cut the history: that places a change better than the single best cut does.
"""

import functools

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

# The sums reach exp(2 × points), which must fit a float.
MOST_POINTS = 256
SHORTEST_LEVEL = 4
_LEAST_NOISE = 0.003  # Keeps a constant or coarsely rounded history from having none.
_SHORTNESS_COST = 8.0  # Over a level's length: a few points agree by chance more often than many.


def change_probabilities(logs: Values, widths: tuple[float, float], prior: float) -> Values:
    """For each index, that a new level starts there. `widths` are in units of the noise."""
    count = len(logs)
    # A point of a long history is less likely to start a level than a point of a short one.
    weights = _stretch_weights(_likeness(logs, widths), prior / count**1.5)
    before, after = np.zeros((2, count + 1))
    before[0] = after[count] = 1
    for index, row in enumerate(weights[1:], 1):
        before[index] = row.dot(before)
    for index, column in zip(range(count - 1, 0, -1), weights.T[-2:0:-1], strict=True):
        after[index] = column.dot(after)
    return (before * after / before[count])[:count]  # type: ignore[no-any-return]


def _stretch_weights(likeness: NDArray[np.float32], odds: float) -> Values:
    """At [end, start]: how much that stretch's being one level multiplies the odds of a cut."""
    count = len(likeness)
    adjacent, *further = (1 - float(likeness.diagonal(lag).mean()) for lag in (1, 2, 3, 4))
    unlikeness = sum(further) / len(further)
    # Neighbours often share a passing disturbance. Their agreement is no evidence, and the more
    # of it there is, the less the rest is worth.
    np.fill_diagonal(likeness[1:], 1 - unlikeness)
    np.fill_diagonal(likeness[:, 1:], 1 - unlikeness)
    stickiness = max(0.0, 1 - adjacent / max(unlikeness, 0.01))

    sums = np.zeros((count + 1, count + 1), np.float32)
    np.cumsum(likeness, axis=1, out=sums[1:, 1:])
    np.cumsum(sums, axis=0, out=sums)
    corners = sums.diagonal() / 2
    scores = corners[:, None] + corners
    scores -= sums  # Now half the sum of the likenesses within each stretch.
    scores *= 4 / (1 + stickiness)
    scores -= _SHORTNESS_COST
    inverse_lengths, is_long_enough = _stretches(count)
    scores *= inverse_lengths
    scores += np.float32(np.log(odds))
    weights = scores.astype(np.float64)
    np.exp(weights, out=weights, where=is_long_enough)
    weights *= is_long_enough
    return weights


def _likeness(logs: Values, widths: tuple[float, float]) -> NDArray[np.float32]:
    # Differences of neighbours measure the noise whatever steps there are.
    differences = np.concatenate([logs[1:] - logs[:-1], logs[2:] - logs[:-2]])
    noise = max(float(np.median(np.abs(differences))), _LEAST_NOISE)
    scaled = ((logs - logs[0]) / noise).astype(np.float32)
    squares = scaled[:, None] - scaled
    squares *= squares
    narrow, wide = (squares * (-0.5 / width**2) for width in widths)
    for exponents in (narrow, wide):
        # Capped, because results too small for a normal float are many times slower to compute.
        np.exp(exponents.clip(-30, 0, out=exponents), out=exponents)
    narrow += wide
    narrow /= 2
    return narrow  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=4)
def _stretches(count: int) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    ends = np.arange(count + 1, dtype=np.float32)
    lengths = ends[:, None] - ends
    return 1 / np.maximum(lengths, 1), lengths >= SHORTEST_LEVEL
