"""Chooses which points of a long history to draw, by M4 aggregation."""

from collections.abc import Sequence
from itertools import pairwise


def downsample(values: Sequence[float], limit: int) -> list[int]:
    """The sorted indices of the first, lowest, highest and last value of each bucket.

    Averaging or skipping would hide spikes and blur changes. This keeps the line's whole envelope.
    """
    count = len(values)
    if count <= limit:
        return list(range(count))
    buckets = limit // 4
    kept: set[int] = set()
    for start, end in pairwise(count * index // buckets for index in range(buckets + 1)):
        bucket = values[start:end]
        extremes = (start + bucket.index(pick(bucket)) for pick in (min, max))
        kept.update(extremes, (start, end - 1))
    return sorted(kept)
