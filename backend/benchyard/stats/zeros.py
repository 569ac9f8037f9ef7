"""Lets statistics on logarithms work with values of zero."""

from collections.abc import Iterable

# A count of 0 is only one below a count of 1, and is often within the series' noise.
_COUNT_FRACTION = 0.5
_SPEED_FRACTION = 0.01  # A speed of zero is a standstill, far outside any noise.


def substitute_for_zero(values: Iterable[float], is_speed: bool) -> float:
    """A number that is below the smallest positive value, but on the scale of the series."""
    smallest = min(filter(None, values), default=1.0)
    return smallest * (_SPEED_FRACTION if is_speed else _COUNT_FRACTION)
