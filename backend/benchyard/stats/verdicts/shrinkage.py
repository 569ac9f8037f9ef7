"""Empirical Bayes shrinkage of variances, as in the moderated t-test (Smyth, 2004).

Three processes say little about one series' noise, but two hundred series inform each other.
"""

import math
from collections.abc import Sequence

from benchyard.stats.estimates import MIN_VARIANCE, Variance, assumed_variance

MIN_SERIES_TO_POOL = 10
_MAX_PRIOR_DOF = 200
_FALSE_OUTLIER_RATE = 0.001  # How often an ordinary series is wrongly taken to be unusually noisy.


def shrink(variances: Sequence[Variance]) -> list[Variance]:
    """Pools each variance with a prior fitted to all, unless an F-test finds it far larger."""
    known = [each for each in variances if each.dof]
    if len(known) < MIN_SERIES_TO_POOL:
        return list(variances)
    from scipy.special import fdtrc

    prior = _fit_prior(known)
    ratios = [each.value / prior.value for each in variances]
    p_values = fdtrc([each.dof or 1 for each in variances], prior.dof, ratios)
    return [
        each.pooled_with(prior) if each.dof and p_value > _FALSE_OUTLIER_RATE / len(known) else each
        for each, p_value in zip(variances, p_values, strict=True)
    ]


def shrink_between_runs(variances: Sequence[Variance], assumed_dof: float) -> list[Variance]:
    """Like `shrink`, but with too few variances to fit a prior, the assumed noise is the prior."""
    if sum(each.dof > 0 for each in variances) >= MIN_SERIES_TO_POOL:
        return shrink(variances)
    prior = assumed_variance(assumed_dof)
    return [each.pooled_with(prior) if each.dof else each for each in variances]


def _fit_prior(variances: Sequence[Variance]) -> Variance:
    """Matches the moments of the log variances, less the spread that sampling alone explains."""
    import numpy as np
    from scipy.special import digamma, polygamma

    values, half_dofs = (np.array(variances) * [1, 0.5]).T
    logs = np.log(np.maximum(values, MIN_VARIANCE)) - digamma(half_dofs) + np.log(half_dofs)
    excess = logs.var(ddof=1) - polygamma(1, half_dofs).mean()
    # A search over a grid inverts the trigamma function.
    grid = np.geomspace(0.05, min(_MAX_PRIOR_DOF / 2, half_dofs.sum()), 200)
    half_dof = grid[np.abs(polygamma(1, grid) - excess).argmin()]
    value = math.exp(logs.mean() + digamma(half_dof) - math.log(half_dof))
    return Variance(value, float(2 * half_dof))
