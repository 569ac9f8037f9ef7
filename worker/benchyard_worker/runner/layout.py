"""Gives both Python processes of a round the same memory layout, and each round another.

The addresses that Linux picks at random move a Python process's speed by a percent or two. With
equal addresses that cancels within a round. But one fixed layout might favour a side in every
round, so the round's seed shifts the stack, the heap and the libraries that are loaded later.
"""

from __future__ import annotations

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager

from . import linux

_SEED_VARIABLE = "BENCHYARD_LAYOUT"
_NO_RANDOM_ADDRESSES = 0x0040000
_PAGE_BYTES = 4096
_padding: list[object] = []


def variables_for(seed: int) -> dict[str, str]:
    """The environment lies on the stack, so its length moves the stack."""
    return {"PYTHONHASHSEED": str(seed), _SEED_VARIABLE: f"{seed} {'-' * (seed % _PAGE_BYTES)}"}


@contextmanager
def fixed_addresses() -> Iterator[None]:
    """For the programs that this thread starts. Docker forbids it, and rounds are then noisier."""
    usual = linux.personality()
    linux.personality(usual | _NO_RANDOM_ADDRESSES)
    try:
        yield
    finally:
        linux.personality(usual)


def shift_heap() -> None:
    """Call it in the runner, before it imports any benchmark."""
    if seed := os.environ.pop(_SEED_VARIABLE, "").partition(" ")[0]:
        linux.personality(linux.personality() & ~_NO_RANDOM_ADDRESSES)
        chance = random.Random(int(seed))
        # Python has a pool for each small size. Larger blocks come from malloc, or are mapped.
        for size in range(16, 512, 16):
            _padding.extend(bytearray(size - 1) for _ in range(chance.randrange(16384 // size)))
        _padding.append(bytes(chance.randrange(1024, 100_000)))
        _padding.append(bytes(chance.randrange(2**18, 2**24)))  # Its pages are never touched.
