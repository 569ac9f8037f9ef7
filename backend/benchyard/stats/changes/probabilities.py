"""The posterior probability of a change point at each index of a short history.

A segment scores by how similar its points are under a Gaussian kernel. The kernel is bounded, so an
outlier counts no more than any other point, and noise with several modes needs no special case.
The forward-backward algorithm sums over all segmentations, which locates a change better than the
single best segmentation does.
"""

import functools

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

MAX_WINDOW = 256  # The sums reach exp(2 × points), which must fit a float.
MIN_SEGMENT = 4
_MIN_NOISE = 0.003  # A constant or coarsely rounded history would otherwise have no noise.
# Divided by a segment's length, because a few points agree by chance more often than many.
_SHORT_SEGMENT_PENALTY = 8.0


def change_probabilities(logs: Values, widths: tuple[float, float], prior: float) -> Values:
    """The probability that a segment starts at each index. `widths` are in units of the noise."""
    count = len(logs)
    # A point of a long history is less likely to start a segment than a point of a short one.
    weights = _segment_weights(_similarities(logs, widths), prior / count**1.5)
    forward, backward = np.zeros((2, count + 1))
    forward[0] = backward[count] = 1
    for index, row in enumerate(weights[1:], 1):
        forward[index] = row.dot(forward)
    for index, column in zip(range(count - 1, 0, -1), weights.T[-2:0:-1], strict=True):
        backward[index] = column.dot(backward)
    return (forward * backward / forward[count])[:count]  # type: ignore[no-any-return]


def _segment_weights(similarity: NDArray[np.float32], odds: float) -> Values:
    """At [end, start]: the weight of those points as one segment, times a change's prior odds."""
    count = len(similarity)
    adjacent, *further = (1 - float(similarity.diagonal(lag).mean()) for lag in (1, 2, 3, 4))
    dissimilarity = sum(further) / len(further)
    # One brief disturbance often affects adjacent points, so their similarity is no evidence. The
    # stronger this autocorrelation is, the less the other similarities are worth.
    np.fill_diagonal(similarity[1:], 1 - dissimilarity)
    np.fill_diagonal(similarity[:, 1:], 1 - dissimilarity)
    autocorrelation = max(0.0, 1 - adjacent / max(dissimilarity, 0.01))

    sums = np.zeros((count + 1, count + 1), np.float32)
    np.cumsum(similarity, axis=1, out=sums[1:, 1:])
    np.cumsum(sums, axis=0, out=sums)
    corners = sums.diagonal() / 2
    scores = corners[:, None] + corners
    scores -= sums  # Now half the sum of the similarities within each segment.
    scores *= 4 / (1 + autocorrelation)
    scores -= _SHORT_SEGMENT_PENALTY
    inverse_lengths, is_long_enough = _segment_lengths(count)
    scores *= inverse_lengths
    scores += np.float32(np.log(odds))
    weights = scores.astype(np.float64)
    np.exp(weights, out=weights, where=is_long_enough)
    weights *= is_long_enough
    return weights


def _similarities(logs: Values, widths: tuple[float, float]) -> NDArray[np.float32]:
    # Differences at lags 1 and 2 measure the noise, whatever changes the history has.
    differences = np.concatenate([logs[1:] - logs[:-1], logs[2:] - logs[:-2]])
    noise = max(float(np.median(np.abs(differences))), _MIN_NOISE)
    scaled = ((logs - logs[0]) / noise).astype(np.float32)
    squares = scaled[:, None] - scaled
    squares *= squares
    narrow, wide = (squares * (-0.5 / width**2) for width in widths)
    for exponents in (narrow, wide):
        # Clipped, because subnormal results are many times slower to compute.
        np.exp(exponents.clip(-30, 0, out=exponents), out=exponents)
    narrow += wide
    narrow /= 2
    return narrow  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=4)
def _segment_lengths(count: int) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    ends = np.arange(count + 1, dtype=np.float32)
    lengths = ends[:, None] - ends
    return 1 / np.maximum(lengths, 1), lengths >= MIN_SEGMENT
