"""Allocation for kernels."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

CACHE_LINE_BYTES = 64
_PAGE_BYTES = 4096


def aligned_empty(length: int, dtype: DTypeLike, page_offset: int = 0) -> Array:
    """An untouched array that starts `page_offset` bytes into a page.

    Its pages land in the memory next to the thread that writes them first.
    """
    size = length * np.dtype(dtype).itemsize
    raw = np.empty(size + _PAGE_BYTES, np.uint8)
    start = (page_offset - raw.ctypes.data) % _PAGE_BYTES
    return raw[start : start + size].view(dtype)
