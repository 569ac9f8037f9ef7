"""When to stop sampling. The rule sees only numbers."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from benchyard.core.measurements import StopReason, relative_iqr

_MIN_SAMPLES = 5  # Even beyond the time budget, because fewer give no usable median.
_MIN_STEADY_SAMPLES = 20
_MAX_SAMPLES = 100
_STEADY_ERROR = 0.005  # The relative standard error of a median that counts as steady.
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
        """Why to stop now, or None. `kernels` has each kernel's samples, without the first pass."""
        count = min(map(len, kernels))
        if self.repeats != "auto":
            return "repeats" if count >= self.repeats - 1 else None
        if count >= _MIN_STEADY_SAMPLES and max(map(median_error, kernels)) <= _STEADY_ERROR:
            return "steady"
        if count >= _MAX_SAMPLES:
            return "sample-limit"
        if count >= _MIN_SAMPLES and elapsed >= self.budget_seconds:
            return "budget"
        return None
