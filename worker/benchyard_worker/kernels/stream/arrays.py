"""STREAM's arrays, cut into one share for each thread."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from benchyard.core.catalogue.stream import StreamParameters
from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard.core.precisions import HALF_PRECISIONS
from benchyard_worker.kernels.memory import Array, numpy_dtype
from benchyard_worker.kernels.team import Team, split

SCALAR = 0.4
START = {"a": 0.1, "b": 0.2, "c": 0.0}
# A backend sums at most this many terms of the dot in float32 or wider, and the partial sums
# in float64. A single float32 sum over 2^28 elements would be off by up to 44%.
DOT_CHUNK = 2048
# The arrays start a third of a page apart, so that equal indices use different cache sets.
_PAGE_OFFSETS = {"a": 0, "b": 21 * CACHE_LINE_BYTES, "c": 42 * CACHE_LINE_BYTES}


class Share(NamedTuple):
    """One thread's part of each array. An array that no chosen kernel uses is empty."""

    a: Array
    b: Array
    c: Array
    dot: Array  # One float64: this share's part of the latest dot.


class Arrays:
    def __init__(self, params: StreamParameters, team: Team) -> None:
        self.team = team
        self.kernels = params.kernels
        self.length = int(params.elements)
        self.dtype: np.dtype[Any] = numpy_dtype(params.dtype)
        self.is_half = params.dtype in HALF_PRECISIONS
        self.scalar = self.dtype.type(SCALAR)
        self.whole = {
            name: team.empty(self.length, self.dtype, _PAGE_OFFSETS[name]) for name in params.arrays
        }
        unused = np.empty(0, self.dtype)
        grain = CACHE_LINE_BYTES // self.dtype.itemsize
        self.parts = split(self.length, team.size, grain)
        self.shares = [
            Share(
                a=self.whole.get("a", unused)[part],
                b=self.whole.get("b", unused)[part],
                c=self.whole.get("c", unused)[part],
                dot=team.empty(1, np.float64),
            )
            for part in self.parts
        ]
        self.fill(START)

    def fill(self, values: Mapping[str, float]) -> None:
        """Each thread writes its own share, for NUMA first touch and to warm its cache."""

        def fill_share(rank: int) -> None:
            for name, array in self.whole.items():
                array[self.parts[rank]] = values[name]
            self.shares[rank].dot[0] = np.nan

        self.team.each(fill_share)

    def take_dot(self) -> float:
        """Return the latest dot, and overwrite it with NaN so that it cannot pass for the next."""
        result = sum(float(share.dot[0]) for share in self.shares)
        for share in self.shares:
            share.dot[0] = np.nan
        return result
