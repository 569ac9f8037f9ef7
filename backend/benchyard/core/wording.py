"""How pages, commands and messages write percentages, ratios and changes."""

from collections.abc import Sized

from benchyard.core.units import UNKNOWN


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


def describe_siblings(moved: Sized, steady: Sized, unknown: Sized) -> str:
    """Counts the other nodes of a hardware class by whether they show the same change."""
    counts = {"moved too": len(moved), "steady": len(steady), "unknown": len(unknown)}
    parts = [f"{count} {word}" for word, count in counts.items() if count]
    return ", ".join(parts) or "no other node"
