"""Estimates speeds from results, with their variances, and averages speed-ups."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from benchyard.stats import estimates
from benchyard.stats.estimates import Estimate, Variance, mean, sample_variance, variance_of_median

_BETWEEN_RUNS = estimates.assumed_variance()
_PRIOR_BETWEEN_RESULTS = estimates.assumed_variance(dof=3)


def log_speeds_of_processes(log_speed: float, seconds: Sequence[float]) -> list[float]:
    """Scales the result's speed by each process's median time, relative to the median process."""
    if len(seconds) < 2:
        return [log_speed]
    log_work = log_speed + math.log(median(seconds))
    return [log_work - math.log(each) for each in seconds]


def mean_log_speed(log_speed: float, seconds: Sequence[float]) -> float:
    """The mean of `log_speeds_of_processes`, in half the time. A check needs it 100,000 times."""
    if (count := len(seconds)) < 2:
        return log_speed
    logs = sorted(map(math.log, seconds))
    log_median = logs[count // 2] if count % 2 else math.log(median(seconds))
    return log_speed + log_median - sum(logs) / count


def of_result(log_speed: float, processes: Sequence[float]) -> Estimate:
    """Runs differ by more than their processes do. With one process, the variance is unknown."""
    within_run = variance_of_median(sample_variance(processes), len(processes) or 1)
    return Estimate(log_speed, within_run.plus(_BETWEEN_RUNS))


def in_history(log_speed: float, history: Sequence[float]) -> Estimate:
    """A single value is as noisy as its series, and at least as noisy as runs are assumed to be.

    The noise comes from the differences between neighbours, which a lasting change hardly affects.
    Those overlap, so each is worth two thirds of a degree of freedom.
    """
    halves = [(after - before) ** 2 / 2 for before, after in pairwise(history)]
    variance = max(mean(halves), _BETWEEN_RUNS.value)
    return Estimate(log_speed, Variance(variance, 2 * len(halves) / 3))


def of_results(log_speeds: Sequence[float]) -> Estimate:
    """The median of the results of several nodes or jobs."""
    between = sample_variance(log_speeds).pooled_with(_PRIOR_BETWEEN_RESULTS)
    return Estimate(median(log_speeds), variance_of_median(between, len(log_speeds)))


def geometric_mean(speedups: Sequence[Estimate]) -> Estimate:
    """The same noise affects all cases of a node or a run, so more cases do not narrow this."""
    values, dofs = zip(*(each.variance for each in speedups), strict=True)
    variance = Variance(mean(values), sum(dofs)) if all(dofs) else estimates.UNKNOWN_VARIANCE
    return Estimate(mean([each.log_value for each in speedups]), variance)
