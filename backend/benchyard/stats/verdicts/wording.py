"""Ratios of speed as people read them."""

from benchyard.core.units import UNKNOWN


def format_change(ratio: float | None) -> str:
    """0.9 is −10.0%. From twice as fast, a factor reads better."""
    if ratio is None:
        return UNKNOWN
    if ratio >= 2:
        return format_ratio(ratio)
    change = round(ratio - 1, 3)
    return f"{change:+.1%}".replace("-", "−") if change else "0.0%"


def format_ratio(ratio: float | None) -> str:
    if ratio is None:
        return UNKNOWN
    if ratio < 0.1:
        return f"{ratio:.2g}×"
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.3g}×" if ratio < 999 else f"{ratio:.0f}×"
