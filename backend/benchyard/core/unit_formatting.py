"""Formats values for display, each with the prefix that suits its size."""

from typing import Literal

from benchyard.core.units import DECIMAL, MEMORY, SECONDS, Metric, unit_of

ByteUnits = Literal["MB", "MiB"]  # Whether a display counts bytes in powers of 1000 or of 1024.
UNKNOWN = "–"
_DIGITS = 4  # How many significant digits a value is shown with.
_MAX_EXACT_INTEGER = 2**53


def axis_scale(metric: Metric, largest: float, units: ByteUnits) -> tuple[float, str]:
    """The divisor and the label, such as "GB/s", for an axis that reaches this value."""
    unit = unit_of(metric)
    prefixes = (units == "MiB" and unit.binary_prefixes) or unit.prefixes or {"": 1.0}
    largest = largest or 1.0  # Zero is shown without a prefix.
    fitting = (prefix for prefix in reversed([*prefixes]) if largest >= prefixes[prefix])
    prefix = next(fitting, next(iter(prefixes)))
    return prefixes[prefix], prefix + unit.symbol


def format_metric(
    metric: Metric, value: float | None, units: ByteUnits = "MB", digits: int = _DIGITS
) -> str:
    """For example "12.5 ms", "1.2M ops/s" or "1,234,567 widgets". A count keeps all its digits."""
    if value is None:
        return UNKNOWN
    unit = unit_of(metric)
    if not unit.prefixes:
        number = _format_number(value, digits, is_rate=unit.is_speed)
        return number if unit.symbol == "count" else f"{number} {unit.symbol}"
    # The small factor makes a value that rounds to 1000 G appear as 1 T.
    divisor, label = axis_scale(metric, value * (1 + 0.5 / 10**digits), units)
    return f"{value / divisor or 0:.{digits}g} {label}"


def _format_number(value: float, digits: int, is_rate: bool) -> str:
    if is_rate and 1e6 <= value < 1e15:
        suffix = max((each for each in "MGT" if value >= DECIMAL[each]), key=DECIMAL.__getitem__)
        return f"{value / DECIMAL[suffix]:.{digits}g}{suffix}"
    if 10 ** (digits - 1) <= value < _MAX_EXACT_INTEGER:
        return f"{value:,.0f}"
    return f"{value or 0:,.{digits}g}"


def format_pair(
    metric: Metric, before: float | None, after: float | None, units: ByteUnits = "MB"
) -> tuple[str, str]:
    """Formats two values. Unless they are speeds, they get the digits that tell them apart."""
    for digits in range(_DIGITS, 16):
        first, second = (format_metric(metric, each, units, digits) for each in (before, after))
        if first != second or before == after or unit_of(metric).is_speed:
            break
    return first, second


def format_bytes(count: float | None, units: ByteUnits = "MB") -> str:
    return format_metric(MEMORY.metric, count, units)


def format_seconds(seconds: float | None) -> str:
    return format_metric(SECONDS.metric, seconds)


def format_duration(seconds: float) -> str:
    """Formats an estimated waiting time, rounded to two digits."""
    for size, unit in ((86_400, "days"), (3600, "hours"), (60, "min")):
        if seconds >= 1.5 * size:
            return f"{float(f'{seconds / size:.2g}'):g} {unit}"
    return f"{max(1, seconds):.0f} s"
