"""Puts a change into words, such as "15% slower" or "2.4× faster", for every page and message.

At 10% slower, the same work takes 1.1 times as long. At 10% faster, it goes 1.1 times as fast.
So a change and its reversal have the same size, whether the figure is a time or a rate.

A `speedup` is the new speed over the old one, and `low` and `high` are the ends of its interval.
"""

import math
from collections.abc import Sequence

from benchyard.core.unit_formatting import UNKNOWN, ByteUnits, format_pair
from benchyard.core.units import MEMORY, SECONDS, Metric, Unit, unit_of

NO_CHANGE = "no change"
NOT_KNOWN = "not known yet"
# From here on a change is a factor, since "99% slower" could be read as a hundred times as slow.
_FACTOR_FROM = math.log(1.55)
_UNDECIDED_MARGIN = math.log(2)  # An interval this wide on both sides of no change says nothing.
_FROM_ZERO = math.log(1e15)  # A larger factor is a change from or to zero, which has no size.
_WIDEST_INTERVAL = math.log(10)  # An interval whose ends are further apart tells a reader nothing.
_SMALL_COUNT_CHANGE = 0.01
_SMALLEST_PERCENT = 0.01
_TWO_DIGITS = 0.3  # With a margin of this share of a number, `_rounded` keeps two of its digits.


def unit_for_words(is_speed: bool) -> Unit:
    """For a mean or an axis of several units: "faster" and "slower", or "better" and "worse"."""
    return SECONDS if is_speed else MEMORY


def format_change(
    speedup: float | None,
    unit: Unit = SECONDS,
    low: float | None = None,
    high: float | None = None,
) -> str:
    """For example "15% slower". It has the digits that the interval supports, or else two."""
    if speedup is None:
        return UNKNOWN
    size = _size(speedup)
    word = unit.better_word if speedup > 1 else unit.worse_word
    if size > _FROM_ZERO:
        return word
    value = _as_number(size, size)
    margin = 0.0
    if low and high:
        margin = _as_number(size + min(_margin(low, high), _FROM_ZERO), size) - value
    # A change smaller than its margin keeps one digit, so that it does not read as zero.
    margin, most_decimals = (min(margin, 2.9 * value), 2) if margin else (_TWO_DIGITS * value, 1)
    [text] = _rounded([value], margin, most_decimals)
    return f"{text}{_sign(size)} {word}" if text.strip("0.") else NO_CHANGE


def format_interval(low: float | None, high: float | None, unit: Unit = SECONDS) -> str:
    """For example "3.6 to 4.6% slower". It is empty if the interval is too wide to say anything."""
    if not (low and high) or low == high or math.log(high / low) > _WIDEST_INTERVAL:
        return ""
    ends = [math.log(low), math.log(high)]
    if low <= 1 <= high:
        return _both_ways(ends[0], ends[1], unit, "to")
    near, far = sorted(map(abs, ends))
    if far > _FROM_ZERO:
        return ""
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
        if _margin(low, high) > _UNDECIDED_MARGIN:
            return NOT_KNOWN
        return f"between {_both_ways(math.log(low), math.log(high), unit, 'and')}"
    change, interval = format_change(speedup, unit, low, high), format_interval(low, high, unit)
    if not interval:
        return change
    return f"{change} ({interval.rpartition(' ')[0]})"


def needs_values(metric: Metric, before: float, after: float) -> bool:
    """Whether a change is from or to zero, or is a count's step that a percentage would hide."""
    if not (before and after):
        return True
    return not unit_of(metric).is_speed and abs(after / before - 1) < _SMALL_COUNT_CHANGE


def format_values(metric: Metric, before: float, after: float, units: ByteUnits = "MB") -> str:
    """For example "1,000 widgets → 1,001 widgets"."""
    return " → ".join(format_pair(metric, before, after, units))


def format_share_change(before: float, after: float) -> str:
    """The change between two shares of one whole. From 0.40 to 0.65 is "25 points more"."""
    points = 100 * abs(after - before)
    [text] = _rounded([points], _TWO_DIGITS * points, 1)
    word = "more" if after > before else "less"
    return f"{text} points {word}" if text.strip("0.") else NO_CHANGE


def _size(speedup: float) -> float:
    return abs(math.log(speedup)) if speedup else math.inf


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
    worse, better = (_interval_end(size, margin) for size in (abs(low), high))
    return f"{worse} {unit.worse_word} {link} {better} {unit.better_word}"


def _interval_end(size: float, margin: float) -> str:
    """An end that is close to no change gets more decimals, so that it does not read "0%"."""
    value = max(_as_number(size, size), _SMALLEST_PERCENT)
    [text] = _rounded([value], margin if size < _FACTOR_FROM else 1)
    return (text if text.strip("0.") else f"{value:.1g}") + _sign(size)


def _rounded(numbers: Sequence[float], margin: float, most_decimals: int = 2) -> list[str]:
    """Rounds to the margin's first digit, or to its second if the first is 1 or 2."""
    decimals = min(most_decimals, -math.floor(math.log10(margin / 3))) if margin else 0
    # A large factor is rounded to tens or more, as in 45,000×, but it keeps two digits.
    return [
        f"{round(number, max(decimals, min(0, 2 - len(f'{number:.0f}')))):,.{max(0, decimals)}f}"
        for number in numbers
    ]
