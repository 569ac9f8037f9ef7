"""How much a series varies by itself."""

import math
from collections.abc import Sequence
from statistics import median

from benchyard.stats.estimates import Variance

# Between runs, where the data cannot tell.
ASSUMED_NOISE = 0.02
ENOUGH_TO_POOL = 10
# No clock or printed figure is finer, and a variance of zero has no logarithm.
FINEST_VARIANCE = 1e-4**2
_MOST_BORROWED = 200
# The chance that an ordinary series is taken for an odd one out.
_BY_CHANCE = 0.001
_BULK_IN_MEDIAN_GAPS = 3.5 * 1.4826  # 3.5 standard deviations, for normal noise.


def bulk_reach(gaps: Sequence[float]) -> float:
    """How far from their median the ordinary values lie, given every value's gap from it."""
    return _BULK_IN_MEDIAN_GAPS * median(map(abs, gaps))


def moderate(variances: Sequence[Variance]) -> list[Variance]:
    """Each variance, steadied by the others as far as they prove alike (Smyth, 2004).

    Three processes say little about one series, but two hundred series say much about each other.
    """
    known = [each for each in variances if each.freedom]
    if len(known) < ENOUGH_TO_POOL:
        return list(variances)
    from scipy.special import fdtrc

    prior = _fit_prior(known)
    ratios = [each.value / prior.value for each in variances]
    chances = fdtrc([each.freedom or 1 for each in variances], prior.freedom, ratios)
    return [
        own.pooled_with(prior) if own.freedom and chance > _BY_CHANCE / len(known) else own
        for own, chance in zip(variances, chances, strict=True)
    ]


def moderate_between_runs(variances: Sequence[Variance], trust: float) -> list[Variance]:
    """Too few to learn from each other lean on the assumed noise, as if on `trust` runs."""
    if sum(each.freedom > 0 for each in variances) >= ENOUGH_TO_POOL:
        return moderate(variances)
    assumed = Variance(ASSUMED_NOISE**2, trust)
    return [each.pooled_with(assumed) if each.freedom else each for each in variances]


def _fit_prior(variances: Sequence[Variance]) -> Variance:
    """By the moments of the logarithms: what scatter their own freedom leaves unexplained."""
    import numpy as np
    from scipy.special import digamma, polygamma

    values, halves = (np.array(variances) * [1, 0.5]).T
    logs = np.log(np.maximum(values, FINEST_VARIANCE)) - digamma(halves) + np.log(halves)
    unexplained = logs.var(ddof=1) - polygamma(1, halves).mean()
    candidates = np.geomspace(0.05, min(_MOST_BORROWED / 2, halves.sum()), 200)
    half = candidates[np.abs(polygamma(1, candidates) - unexplained).argmin()]
    return Variance(math.exp(logs.mean() + digamma(half) - math.log(half)), float(2 * half))
