"""Values with their uncertainty."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

_LARGEST_LEVEL = 100  # Keeps the ends of a hopeless interval finite.
_AS_GOOD_AS_KNOWN = 1000


class Variance(NamedTuple):
    value: float
    freedom: float  # Degrees of freedom: 0 if nothing is known, infinite if it is assumed.

    def times(self, factor: float) -> "Variance":
        return Variance(self.value * factor, self.freedom)

    def plus(self, other: "Variance") -> "Variance":
        """Of a sum of independent terms, after Welch and Satterthwaite."""
        if not (self.freedom and other.freedom):
            return UNKNOWN
        total = self.value + other.value
        doubt = self.value**2 / self.freedom + other.value**2 / other.freedom
        return Variance(total, total**2 / doubt if doubt else self.freedom + other.freedom)

    def pooled_with(self, other: "Variance") -> "Variance":
        """From two estimates of the same variance."""
        freedom = self.freedom + other.freedom
        squares = self.value * self.freedom + other.value * other.freedom
        return Variance(squares / freedom, freedom) if freedom else UNKNOWN


UNKNOWN = Variance(0.0, 0)


class Estimate(NamedTuple):
    level: float
    variance: Variance

    def minus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.level - other.level, self.variance.plus(other.variance))

    def margin(self, tail: float) -> float:
        """The truth lies more than this above the level with the chance `tail`; so too below."""
        value, freedom = self.variance
        if not freedom:
            return math.inf
        return _student(round(min(freedom, _AS_GOOD_AS_KNOWN), 1), tail) * math.sqrt(value)

    def interval(self, confidence: float = 0.95) -> tuple[float, float] | tuple[None, None]:
        """As ratios."""
        margin = self.margin((1 - confidence) / 2)
        if margin == math.inf:
            return None, None
        return math.exp(self.level - margin), math.exp(min(self.level + margin, _LARGEST_LEVEL))


@cache
def _student(freedom: float, tail: float) -> float:
    from scipy.special import stdtrit  # Late, so that the server starts without it.

    return -float(stdtrit(freedom, tail))


def mean(levels: Sequence[float]) -> float:
    return sum(levels) / len(levels)


def scatter(levels: Sequence[float]) -> Variance:
    """The variance of one level."""
    if len(levels) < 2:
        return UNKNOWN
    centre, freedom = mean(levels), len(levels) - 1
    return Variance(sum([(level - centre) ** 2 for level in levels]) / freedom, freedom)


def median_variance(one: Variance, count: int) -> Variance:
    """Of the median of `count` levels. π/2 is the limit for normal noise, and the safe side."""
    return one.times((math.pi / 2 if count > 2 else 1) / count)


def slowdown(share: float) -> float:
    """The fall in level when a call takes this share longer."""
    return math.log1p(share)


def loss(share: float) -> float:
    """The fall in level when this share of the speed is lost."""
    return -math.log1p(-share)
