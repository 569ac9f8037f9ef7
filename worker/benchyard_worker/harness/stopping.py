"""When to stop sampling. The rule sees only numbers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from benchyard.core.measurements import StopReason
from benchyard.core.statistics import median_error

_FEWEST_SAMPLES = 5  # Even past the budget: fewer give no usable median.
_FEWEST_FOR_STEADY = 20
_MOST_SAMPLES = 100
_STEADY_ERROR = 0.005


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
