"""Estimates with their variances, and Student's t confidence intervals for them."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from benchyard.stats.thresholds import ASSUMED_NOISE

MIN_VARIANCE = 1e-4**2  # No clock or printed figure is more precise, and zero has no logarithm.
_MAX_LOG_RATIO = 100  # Keeps the upper end of an extremely wide interval finite.
_MAX_DOF = 1000  # Beyond this, the t distribution is as good as normal.


class Variance(NamedTuple):
    value: float
    dof: float  # Degrees of freedom: 0 if the variance is unknown, infinite if it is exact.

    def times(self, factor: float) -> "Variance":
        return Variance(self.value * factor, self.dof)

    def plus(self, other: "Variance") -> "Variance":
        """The variance of a sum of independent terms, by the Welch-Satterthwaite equation."""
        if not (self.dof and other.dof):
            return UNKNOWN_VARIANCE
        total = self.value + other.value
        denominator = self.value**2 / self.dof + other.value**2 / other.dof
        return Variance(total, total**2 / denominator if denominator else self.dof + other.dof)

    def pooled_with(self, other: "Variance") -> "Variance":
        """Combines two estimates of the same variance."""
        dof = self.dof + other.dof
        squares = self.value * self.dof + other.value * other.dof
        return Variance(squares / dof, dof) if dof else UNKNOWN_VARIANCE

    def margin(self, alpha: float) -> float:
        """The one-sided margin of error: noise exceeds it with the probability `alpha`."""
        if not self.dof:
            return math.inf
        return _t_critical_value(round(min(self.dof, _MAX_DOF), 1), alpha) * math.sqrt(self.value)


UNKNOWN_VARIANCE = Variance(0.0, 0)


class Estimate(NamedTuple):
    log_value: float  # A log speed, or the logarithm of a ratio of speeds.
    variance: Variance

    def minus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.log_value - other.log_value, self.variance.plus(other.variance))

    def interval(self, confidence: float = 0.95) -> tuple[float, float] | tuple[None, None]:
        """The two-sided confidence interval, converted back from logarithms."""
        margin = self.variance.margin((1 - confidence) / 2)
        if margin == math.inf:
            return None, None
        high = min(self.log_value + margin, _MAX_LOG_RATIO)
        return math.exp(self.log_value - margin), math.exp(high)


@cache
def _t_critical_value(dof: float, alpha: float) -> float:
    from scipy.special import stdtrit  # Imported late, so that the server starts without scipy.

    return -float(stdtrit(dof, alpha))


def mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def sample_variance(values: Sequence[float]) -> Variance:
    if len(values) < 2:
        return UNKNOWN_VARIANCE
    center, dof = mean(values), len(values) - 1
    return Variance(sum([(value - center) ** 2 for value in values]) / dof, dof)


def assumed_variance(dof: float = math.inf) -> Variance:
    """The variance between runs where the data cannot tell. `dof` is its weight in pooling."""
    return Variance(ASSUMED_NOISE**2, dof)


def variance_of_median(of_one: Variance, count: int) -> Variance:
    """π/2 is the large-sample factor for normal noise, and is conservative for few values."""
    return of_one.times((math.pi / 2 if count > 2 else 1) / count)


def drop_for_extra_time(fraction: float) -> float:
    """The drop in log speed when a call takes this fraction longer."""
    return math.log1p(fraction)


def drop_for_lost_speed(fraction: float) -> float:
    """The drop in log speed when this fraction of the speed is lost."""
    return -math.log1p(-fraction)
