"""Compares a kernel's output with its reference, and gives the outcome as a `Check`."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from benchyard.core.measurements import Check
from benchyard.core.precisions import PRECISIONS
from benchyard_worker.kernels.memory import Array, to_host

TF32_EPSILON = 2.0**-10
_EXACT = Check(error=0.0, tolerance=0.0)


def compare(subject: str, found: float, expected: float, tolerance: float) -> Check:
    """Check the error relative to `expected`. An expected zero must be met exactly.

    NaN and infinity always fail.
    """
    found, expected = float(found), float(expected)
    if found == expected:
        error = 0.0 if math.isfinite(found) else math.inf
    else:
        error = abs(found - expected) / abs(expected) if expected else math.inf
    return _make_check(subject, found, expected, error, tolerance)


def compare_arrays(
    subject: str, found: Array, expected: Array, tolerance: float, scale: float = 0.0
) -> Check:
    """Check the largest error of any element.

    The error is relative to the largest expected element, or to `scale` if that is larger.
    """
    found = to_host(found)
    difference = np.abs(found - expected)
    worst = np.unravel_index(difference.argmax(), difference.shape)  # NaN counts as the largest.
    magnitude = max(scale, float(np.abs(expected).max())) or 1.0
    element = f"{subject}[{', '.join(map(str, worst))}]"
    expected_value = np.broadcast_to(expected, found.shape)[worst]
    return _make_check(
        element, found[worst], expected_value, float(difference[worst]) / magnitude, tolerance
    )


def compare_each(
    subject: str, found: Array, expected: Array, tolerance: float, slack: float
) -> Check:
    """Each element may be off by `tolerance` of its own size, and by `slack` more."""
    errors = np.abs(found - expected) / (np.abs(expected) + slack / tolerance)
    worst = np.unravel_index(errors.argmax(), errors.shape)
    element, wanted = (
        f"{subject}[{', '.join(map(str, worst))}]",
        np.broadcast_to(expected, found.shape),
    )
    return _make_check(element, found[worst], wanted[worst], float(errors[worst]), tolerance)


def compare_bits(subject: str, found: Array, expected: Array) -> Check:
    found, bits = to_host(found), f"u{found.itemsize}"
    if np.array_equal(found.view(bits), expected.view(bits)):
        return _EXACT
    check = compare_arrays(subject, found, expected, tolerance=0.0)
    return check.model_copy(update={"problem": check.problem or f"{subject} has a negative zero"})


def worst_of(checks: Iterable[Check]) -> Check:
    """The first check that failed, or else the one closest to its tolerance."""
    return reduce(Check.worse, checks)


def _make_check(subject: str, found: Any, expected: Any, error: float, tolerance: float) -> Check:
    problem = f"{subject} is {float(found)!r}, not {float(expected)!r}"
    return Check(
        error=error if math.isfinite(error) else None,
        tolerance=tolerance,
        problem=None if error <= tolerance else problem,
    )


def epsilon(dtype: np.dtype[np.floating]) -> float:
    return PRECISIONS[dtype.name].epsilon
