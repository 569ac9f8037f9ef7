"""Turns the comparison of an output with its reference into a verdict."""

import math

import numpy as np

from benchyard.core.measurements import Check


def compare(subject: str, found: float, expected: float, tolerance: float) -> Check:
    """Relative to `expected`; an expected zero must be met exactly. NaN and infinity fail."""
    found, expected = float(found), float(expected)
    if found == expected:
        error = 0.0 if math.isfinite(found) else math.inf
    else:
        error = abs(found - expected) / abs(expected) if expected else math.inf
    return Check(
        error=error if math.isfinite(error) else None,
        tolerance=tolerance,
        problem=None if error <= tolerance else f"{subject} is {found!r}, not {expected!r}",
    )


def epsilon(dtype: np.dtype[np.floating]) -> float:
    return float(np.finfo(dtype).eps)
