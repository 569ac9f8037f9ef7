"""Bounds what a parser remembers, since a file can name millions of benchmarks."""

from itertools import islice
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")
# Of the rows of one table or one benchmark. The rest are read as if a new one began.
MAX_ROWS = 20_000
_NAMES_KEPT = 20_000  # No real run has that many.


def forget_oldest(known: dict[K, V]) -> list[tuple[K, V]]:
    """Call whenever adding an entry. Returns the entries that it removed, which is mostly none."""
    if len(known) < 2 * _NAMES_KEPT:
        return []
    return [(key, known.pop(key)) for key in list(islice(known, _NAMES_KEPT))]
