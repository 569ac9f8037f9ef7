"""When to stop sampling. The rule sees only numbers."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from benchyard.core.measurements import StopReason, relative_iqr

_FEWEST_SAMPLES = 5  # Even past the budget: fewer give no usable median.
_FEWEST_FOR_STEADY = 20
_MOST_SAMPLES = 100
_STEADY_ERROR = 0.005
# For normal data the median's standard error is 1.253 sigma / sqrt(n), and sigma is IQR / 1.349.
_MEDIAN_ERROR_PER_IQR = 1.253 / 1.349


def median_error(samples: Sequence[float]) -> float:
    """The relative standard error that the median would have if the samples were independent.

    They are not, so use this only to stop sampling, and never as an error bar.
    """
    return _MEDIAN_ERROR_PER_IQR * relative_iqr(samples) / math.sqrt(len(samples))


@dataclass(frozen=True)
class StoppingRule:
    repeats: int | Literal["auto"]
    budget_seconds: float

    def reason(self, kernels: Collection[Sequence[float]], elapsed: float) -> StopReason | None:
        """`kernels` holds the samples of kernels that run in turn, without their first pass."""
        count = min(map(len, kernels))
        if self.repeats != "auto":
            return "repeats" if count >= self.repeats - 1 else None
        if count >= _FEWEST_FOR_STEADY and max(map(median_error, kernels)) <= _STEADY_ERROR:
            return "steady"
        if count >= _MOST_SAMPLES:
            return "sample-limit"
        if count >= _FEWEST_SAMPLES and elapsed >= self.budget_seconds:
            return "budget"
        return None
