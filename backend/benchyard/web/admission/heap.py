"""Watches the memory of the whole server process, and returns freed memory to the system."""

import ctypes
import gc
import platform
import sys

import psutil

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_DROP_CACHES_ABOVE_BYTES = 260_000_000
# A request needs up to 100 MB more after its last row, and the server has 600.
_LOW_MEMORY_ABOVE_BYTES = 490_000_000
_process: psutil.Process | None = None  # None in a process that does more than serve, as in tests.


def manage() -> None:
    """Call once, in a process that is only a server."""
    global _process
    _process = psutil.Process()
    if _GLIBC:
        # An arena for each thread would keep its own freed memory, and gain no speed under the GIL.
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        # Left alone, glibc learns to put buffers of up to 32 MB on the heap, and keeps them there.
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 2**20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**23)


def _resident_bytes() -> int:
    return _process.memory_info().rss if _process else 0


def is_memory_low() -> bool:
    return _resident_bytes() > _LOW_MEMORY_ABOVE_BYTES


def return_freed_memory() -> None:
    _trim()
    if _resident_bytes() > _DROP_CACHES_ABOVE_BYTES:
        _drop_caches()
        gc.collect()
        _trim()


def _trim() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def _drop_caches() -> None:
    """Cache entries from a large request fragment the heap, and pin five times their size."""
    modules = [each for name, each in sys.modules.copy().items() if name.startswith("benchyard.")]
    for module in modules:
        for value in list(vars(module).values()):
            if hasattr(type(value), "cache_clear") and value.cache_info().maxsize:
                value.cache_clear()
