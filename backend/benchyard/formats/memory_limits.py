"""Bounds what a parser remembers, since a file can name millions of benchmarks."""

from itertools import islice
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")
# A table or benchmark with more rows is read as if a new one began after these.
MAX_ROWS = 20_000
_NAMES_KEPT = 20_000  # No real run has that many.


def forget_oldest(known: dict[K, V]) -> list[tuple[K, V]]:
    """Call this before adding an entry. It returns the entries that it removed, usually none."""
    if len(known) < 2 * _NAMES_KEPT:
        return []
    return [(key, known.pop(key)) for key in list(islice(known, _NAMES_KEPT))]
