"""How pages, commands and messages write percentages, ratios and changes."""

from collections.abc import Sequence, Sized

from benchyard.core.unit_formatting import UNKNOWN, ByteUnits, format_pair
from benchyard.core.units import Metric, relative_change, unit_of

_SMALL_CHANGE = 0.01


def format_percent(fraction: float | None, signed: bool = False) -> str:
    """0.1 is 10.0%, or +10.0% if `signed`. A value that rounds to zero has no sign."""
    if fraction is None:
        return UNKNOWN
    if not round(fraction, 3):
        return "0.0%"
    return format(fraction, "+.1%" if signed else ".1%").replace("-", "−")


def format_ratio(ratio: float | None) -> str:
    if ratio is None:
        return UNKNOWN
    if ratio < 0.1:
        return f"{ratio:.2g}×"
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.3g}×" if ratio < 999 else f"{ratio:.0f}×"


def format_change(ratio: float | None) -> str:
    """A speed ratio as a change: 0.9 is −10.0%. A ratio of 2 or more reads better as a factor."""
    if ratio is None or ratio >= 2:
        return format_ratio(ratio)
    return format_percent(ratio - 1, signed=True)


def format_values(metric: Metric, before: float, after: float, units: ByteUnits = "MB") -> str:
    """For example "1,000 widgets → 1,001 widgets"."""
    return " → ".join(format_pair(metric, before, after, units))


def needs_values(metric: Metric, change: float | None) -> bool:
    """Whether a change has no percentage, or is a count's step that a percentage would hide."""
    return change is None or (not unit_of(metric).is_speed and abs(change) < _SMALL_CHANGE)


def describe_change(metric: Metric, before: float, after: float, units: ByteUnits = "MB") -> str:
    """For example "+12.0% time". Where a percentage would say little, it gives the two values."""
    unit, change = unit_of(metric), relative_change(before, after)
    if needs_values(metric, change):
        return format_values(metric, before, after, units)
    return f"{format_percent(change, signed=True)} {unit.quantity}"


def describe_siblings(moved: Sized, steady: Sized, unknown: Sized) -> str:
    """Counts the other nodes of a hardware class by whether they show the same change."""
    counts = {"moved too": len(moved), "steady": len(steady), "unknown": len(unknown)}
    parts = [f"{count} {word}" for word, count in counts.items() if count]
    return ", ".join(parts) or "no other node"


def plural(count: int, noun: str) -> str:
    """For example "1 node" or "1,000 nodes"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def one_of(choices: Sequence[str]) -> str:
    """Such as "auto, cupy or torch"."""
    return " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))


def all_of(items: Sequence[str]) -> str:
    """Such as "copy, add and triad"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
