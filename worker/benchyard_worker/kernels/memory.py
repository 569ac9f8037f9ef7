"""Allocates arrays for kernels, and copies them to and from a GPU."""

import itertools
import math
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from benchyard.core.machine import CACHE_LINE_BYTES

Array = NDArray[Any]  # On a GPU it is a CuPy array, which slices and reshapes the same way.

_PAGE_BYTES = 4096
_UPLOAD_ELEMENTS = 2**22
SEED = 2025
_allocations = itertools.count()


def aligned_empty(length: int, dtype: DTypeLike, page_offset: int = 0) -> Array:
    """An uninitialised array that starts `page_offset` bytes into a page.

    No page is touched, so each lands on the NUMA node of the thread that first writes it.
    """
    size = length * np.dtype(dtype).itemsize
    raw = np.empty(size + _PAGE_BYTES, np.uint8)
    start = (page_offset - raw.ctypes.data) % _PAGE_BYTES
    return raw[start : start + size].view(dtype)


def staggered_empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An untouched array that is aligned to a cache line.

    Successive arrays start at different page offsets, so that equal indices use different cache
    sets.
    """
    offset = next(_allocations) * 11 * CACHE_LINE_BYTES % _PAGE_BYTES
    return aligned_empty(math.prod(shape), dtype, offset).reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    array = staggered_empty(shape, dtype)
    array[...] = 0
    return array


def to_host(array: Any) -> Array:
    """The array itself, or a copy of it if it lies on a GPU."""
    return array if isinstance(array, np.ndarray) else array.get()


def assign(target: Any, values: ArrayLike) -> None:
    """`target[...] = values`, also for a target on a GPU, where CuPy refuses host values."""
    if isinstance(target, np.ndarray):
        target[...] = values
        return
    values = np.asarray(values, target.dtype)
    if target.flags.c_contiguous and values.shape == target.shape:
        target.set(values)
    else:
        target[...] = import_module("cupy").asarray(values)


def fill_uniform(array: Array, random: np.random.Generator, low: float, high: float) -> Array:
    """Fill in place, with no large temporary. A GPU gets the same numbers as a CPU."""
    if not isinstance(array, np.ndarray) or array.itemsize < 4:
        drawn = np.promote_types(array.dtype, np.float32)  # numpy draws nothing narrower.
        flat = array.reshape(-1, copy=False)
        for start in range(0, len(flat), _UPLOAD_ELEMENTS):
            piece = flat[start : start + _UPLOAD_ELEMENTS]
            assign(piece, fill_uniform(np.empty(len(piece), drawn), random, low, high))
        return array
    random.random(out=array, dtype=array.dtype)
    array *= high - low
    array += low
    return array


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def numpy_dtype(name: str) -> np.dtype[Any]:
    """numpy itself has no bfloat16."""
    return np.dtype(import_module("ml_dtypes").bfloat16 if name == "bfloat16" else name)
