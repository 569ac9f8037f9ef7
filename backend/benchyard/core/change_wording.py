"""Puts a change into words, such as "15% slower" or "2.4× faster", for every page and message.

At 10% slower, the same work takes 1.1 times as long. At 10% faster, it goes 1.1 times as fast.
So a change and its reversal have the same size, whether the figure is a time or a rate.

A `speedup` is the new speed over the old one, and `low` and `high` are the ends of its interval.
"""

import math
from collections.abc import Sequence

from benchyard.core.unit_formatting import UNKNOWN, ByteUnits, format_pair
from benchyard.core.units import SECONDS, Metric, Unit, unit_of

NO_CHANGE = "no change"
NOT_KNOWN = "not known yet"
_FACTOR_FROM = math.log(2)  # From here on, "2.4× faster" reads better than "140% faster".
_FROM_ZERO = math.log(1e15)  # A larger factor is a change from or to zero, which has no size.
_WIDEST_INTERVAL = math.log(10)  # An interval whose ends are further apart tells a reader nothing.
_SMALL_COUNT_CHANGE = 0.01


def format_change(
    speedup: float | None,
    unit: Unit = SECONDS,
    low: float | None = None,
    high: float | None = None,
) -> str:
    """For example "15% slower". It has the digits that the interval supports, or else two."""
    if speedup is None:
        return UNKNOWN
    size = abs(math.log(speedup))
    word = unit.better_word if speedup > 1 else unit.worse_word
    if size > _FROM_ZERO:
        return word
    value = _as_number(size, size)
    margin = _as_number(size + _margin(low, high), size) - value if low and high else 0
    # A change smaller than its margin keeps one digit, so that it does not read as zero.
    [text] = _rounded([value], min(margin, 2.9 * value) or 0.29 * value, 2 if margin else 1)
    return f"{text}{_sign(size)} {word}" if float(text) else NO_CHANGE


def format_interval(low: float | None, high: float | None, unit: Unit = SECONDS) -> str:
    """For example "3.6 to 4.6% slower". It is empty if the interval is too wide to say anything."""
    if not (low and high) or low == high or math.log(high / low) > _WIDEST_INTERVAL:
        return ""
    ends = [math.log(low), math.log(high)]
    if low <= 1 <= high:
        return _both_ways(ends[0], ends[1], unit, "to")
    near, far = sorted(map(abs, ends))
    numbers = [_as_number(each, (near + far) / 2) for each in (near, far)]
    first, second = _rounded(numbers, (numbers[1] - numbers[0]) / 2)
    word = unit.better_word if low > 1 else unit.worse_word
    return f"{first} to {second}{_sign((near + far) / 2)} {word}"


def format_change_with_interval(
    speedup: float, low: float | None, high: float | None, unit: Unit = SECONDS
) -> str:
    """For example "4.1% slower (3.6 to 4.6%)", or "between 0.4% slower and 0.7% faster"."""
    if not (low and high):
        return NOT_KNOWN
    if low <= 1 <= high and low < high:
        if _margin(low, high) > _FACTOR_FROM:
            return NOT_KNOWN
        return f"between {_both_ways(math.log(low), math.log(high), unit, 'and')}"
    change, interval = format_change(speedup, unit, low, high), format_interval(low, high, unit)
    if not interval or abs(math.log(speedup)) > _FROM_ZERO:
        return change
    return f"{change} ({interval.rpartition(' ')[0]})"


def describe_change(metric: Metric, before: float, after: float, units: ByteUnits = "MB") -> str:
    """The change between two values. Where a percentage would say little, it gives both values."""
    if needs_values(metric, before, after):
        return format_values(metric, before, after, units)
    unit = unit_of(metric)
    return format_change((after / before) ** unit.speed_exponent, unit)


def needs_values(metric: Metric, before: float, after: float) -> bool:
    """Whether a change is from or to zero, or is a count's step that a percentage would hide."""
    if not (before and after):
        return True
    return not unit_of(metric).is_speed and abs(after / before - 1) < _SMALL_COUNT_CHANGE


def format_values(metric: Metric, before: float, after: float, units: ByteUnits = "MB") -> str:
    """For example "1,000 widgets → 1,001 widgets"."""
    return " → ".join(format_pair(metric, before, after, units))


def _margin(low: float, high: float) -> float:
    return math.log(high / low) / 2


def _sign(size: float) -> str:
    return "%" if size < _FACTOR_FROM else "×"


def _as_number(logarithm: float, size: float) -> float:
    """A percentage if the change of this `size` is shown as one, or else a factor."""
    return 100 * math.expm1(logarithm) if size < _FACTOR_FROM else math.exp(logarithm)


def _both_ways(low: float, high: float, unit: Unit, link: str) -> str:
    """An interval that includes no change, as in "0.4% slower to 0.7% faster"."""
    margin = 50 * (math.expm1(-low) + math.expm1(high))
    texts = [
        _rounded([_as_number(size, size)], margin if size < _FACTOR_FROM else 1)[0] + _sign(size)
        for size in (abs(low), high)
    ]
    return f"{texts[0]} {unit.worse_word} {link} {texts[1]} {unit.better_word}"


def _rounded(numbers: Sequence[float], margin: float, most_decimals: int = 2) -> list[str]:
    """Rounds to the margin's first digit, or to its second if the first is 1 or 2."""
    decimals = min(most_decimals, max(0, -math.floor(math.log10(margin / 3)))) if margin else 0
    return [f"{number:.{decimals}f}" for number in numbers]
