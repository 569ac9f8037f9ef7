"""Allocation for kernels."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

CACHE_LINE_BYTES = 64
_PAGE_BYTES = 4096
SEED = 2025
_allocations = itertools.count()


def aligned_empty(length: int, dtype: DTypeLike, page_offset: int = 0) -> Array:
    """An untouched array that starts `page_offset` bytes into a page.

    Its pages land in the memory next to the thread that writes them first.
    """
    size = length * np.dtype(dtype).itemsize
    raw = np.empty(size + _PAGE_BYTES, np.uint8)
    start = (page_offset - raw.ctypes.data) % _PAGE_BYTES
    return raw[start : start + size].view(dtype)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Each starts on another line of its page, so that equal indices use different cache sets."""
    offset = next(_allocations) * 11 * CACHE_LINE_BYTES % _PAGE_BYTES
    array = aligned_empty(math.prod(shape), dtype, offset).reshape(shape)
    array[...] = 0
    return array


def fill_uniform(array: Array, random: np.random.Generator, low: float, high: float) -> Array:
    """In place, with no temporary."""
    random.random(out=array, dtype=array.dtype)
    array *= high - low
    array += low
    return array


def round_up(count: int, grain: int) -> int:
    return -(-count // grain) * grain
