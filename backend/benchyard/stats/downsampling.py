"""Chooses which points of a long history to draw."""

from collections.abc import Sequence
from itertools import pairwise


def thin(values: Sequence[float], most: int) -> list[int]:
    """Indices, in order: each stretch's first, lowest, highest and last.

    Averaging or skipping would hide spikes and blur steps. This keeps the line's whole envelope.
    """
    count = len(values)
    if count <= most:
        return list(range(count))
    stretches = most // 4
    kept: set[int] = set()
    for start, end in pairwise(count * index // stretches for index in range(stretches + 1)):
        stretch = values[start:end]
        extremes = (start + stretch.index(pick(stretch)) for pick in (min, max))
        kept.update(extremes, (start, end - 1))
    return sorted(kept)
