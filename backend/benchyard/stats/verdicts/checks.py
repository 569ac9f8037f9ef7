"""Tests whether each series of a run is slower than its baseline.

The test is a moderated t-test, with the Bonferroni correction for the number of series.
Counts that have no noise need no test, and `counts` decides them.
"""

import math
from collections.abc import Collection, Hashable, Sequence
from statistics import median, median_low
from typing import Literal, NamedTuple

from benchyard.core.units import SECONDS, Unit
from benchyard.stats import estimates, thresholds
from benchyard.stats.changes import recovery
from benchyard.stats.changes.exact import to_costs
from benchyard.stats.estimates import Estimate, Variance, mean, sample_variance
from benchyard.stats.robust import inlier_limit
from benchyard.stats.verdicts import counts, past_runs, shrinkage
from benchyard.stats.zeros import substitute_for_zero

_FALSE_PASS_RATE = 0.05  # A check passes only if every series does, so this needs no correction.
# Real noise has heavy tails, so a drop may be a dip if earlier dips reached this fraction of it.
_SIMILAR_DIP = 0.6

Verdict = Literal["regression", "inconclusive", "improvement", "pass"]
NoiseSource = Literal["history", "other series", "assumed", "none", "exact", "usual value"]
Doubt = Literal["earlier dips", "heavy tails", "not recovered"]


class Evidence(NamedTuple):
    """What is known about one series. All values are log speeds."""

    current: Sequence[float]  # Of each process of the checked run.
    baseline: Sequence[float] | None  # Likewise. None selects the history's latest segment.
    history: Sequence[float] = ()  # Of each earlier run, oldest first, up to any open slowdown.
    job: Hashable = None  # The same noise affects all series of one job.
    change_points: Collection[int] = ()  # The accepted or recovered ones, as indices of `history`.
    slow_runs: Sequence[float] = ()  # The runs since the open slowdown. They are never a baseline.
    unit: Unit = SECONDS


class Finding(NamedTuple):
    verdict: Verdict
    change: Estimate
    basis: NoiseSource | Doubt  # Where the noise estimate came from, or what overruled the test.
    # The two values that were compared, in the unit. If one is zero, `change` means nothing.
    value: float = 0
    baseline: float = 0


class _Test(NamedTuple):
    min_drop: float  # A regression is a significant drop in log speed that exceeds this.
    alpha: float
    max_passing_drop: float  # A pass rules out a drop of this size.

    def judge(self, change: Estimate) -> Verdict:
        difference, variance = change
        if abs(difference) > max(self.min_drop, variance.margin(self.alpha)):
            return "regression" if difference < 0 else "improvement"
        lower_bound = difference - variance.margin(_FALSE_PASS_RATE)
        return "pass" if lower_bound > -self.max_passing_drop else "inconclusive"


def check(series: Sequence[Evidence], threshold: float | None = None) -> list[Finding]:
    """One finding for each series. A pass rules out a slowdown of twice the threshold.

    Without a threshold, noisy series use the default one, and any step of an exact series counts.
    """
    findings = [_decide_count(each, tolerance=threshold or 0) for each in series]
    threshold = threshold or thresholds.DEFAULT_THRESHOLD
    test = _Test(
        min_drop=estimates.drop_for_lost_speed(threshold),
        alpha=thresholds.FALSE_FAILURE_RATE / max(1, findings.count(None)),
        max_passing_drop=estimates.drop_for_extra_time(2 * threshold),
    )
    # The noise of times and rates says nothing about that of memory or power, nor the reverse.
    noisy: dict[str | None, list[int]] = {}
    for at, each in enumerate(series):
        if findings[at] is None:
            noisy.setdefault(None if each.unit.is_speed else each.unit.metric, []).append(at)
    for positions in noisy.values():
        positive = [_without_zeros(series[at]) for at in positions]
        for at, tested, finding in zip(positions, positive, _t_tests(positive, test), strict=True):
            findings[at] = _with_values(finding, series[at], tested)
    return [each for each in findings if each]


def _decide_count(series: Evidence, tolerance: float) -> Finding | None:
    unit = series.unit
    if unit.is_speed:
        return None

    def costs(log_speeds: Sequence[float]) -> list[float]:
        return to_costs(map(unit.from_log_speed, log_speeds), unit.lower_is_better)

    pair = median_low(series.current), median_low(series.baseline or series.history[-1:])
    current, baseline = costs(pair)
    history, slow_runs = costs(series.history), costs(series.slow_runs)
    if not (decision := counts.decide(current, baseline, history, slow_runs, tolerance)):
        return None
    verdict, basis = decision
    variance = Variance(0, math.inf) if basis == "exact" else estimates.UNKNOWN_VARIANCE
    change = Estimate(pair[0] - pair[1], variance)
    return Finding(verdict, change, basis, abs(current), abs(baseline))


def _without_zeros(series: Evidence) -> Evidence:
    """Moves the log speeds of zeros near the others, where they do not swamp the noise."""
    unit, zero = series.unit, series.unit.log_speed(0)
    if unit.is_time:
        return series
    everything = [*series.current, *(series.baseline or ()), *series.history, *series.slow_runs]
    if zero not in everything:
        return series
    values = map(unit.from_log_speed, everything)
    substitute = unit.log_speed(substitute_for_zero(values, unit.is_speed))

    def replaced(log_speeds: Sequence[float]) -> list[float]:
        return [substitute if each == zero else each for each in log_speeds]

    return series._replace(
        current=replaced(series.current),
        baseline=series.baseline and replaced(series.baseline),
        history=replaced(series.history),
        slow_runs=replaced(series.slow_runs),
    )


def _with_values(finding: Finding, series: Evidence, tested: Evidence) -> Finding:
    """Adds the values that the test compared. With zeros, plain medians take their place."""
    in_unit = series.unit.from_log_speed
    if tested is series:
        current = mean(series.current)
        baseline = current - finding.change.log_value
        return finding._replace(value=in_unit(current), baseline=in_unit(baseline))
    recent = series.baseline or series.history[-thresholds.MIN_LASTING_POINTS :]
    current, baseline = median_low(series.current), median_low(recent)
    change = Estimate(current - baseline, finding.change.variance)
    return finding._replace(change=change, value=in_unit(current), baseline=in_unit(baseline))


def _t_tests(series: Sequence[Evidence], test: _Test) -> list[Finding]:
    between_processes = shrinkage.shrink(
        [sample_variance(s.current).pooled_with(sample_variance(s.baseline or ())) for s in series]
    )
    pasts = [past_runs.summarize(s.history, s.change_points, s.slow_runs) for s in series]
    between_runs = shrinkage.shrink_between_runs(
        [past.noise for past in pasts], thresholds.ASSUMED_NOISE_DOF
    )
    changes, baseline_runs = [], []
    for each, past, variance in zip(series, pasts, between_processes, strict=True):
        baseline_runs.append(1 if each.baseline else len(past.baseline))
        baseline_processes = len(each.baseline or each.current) * baseline_runs[-1]
        difference = mean(each.current) - mean(each.baseline or past.baseline)
        factor = 1 / len(each.current) + 1 / baseline_processes
        changes.append(Estimate(difference, variance.times(factor)))
    excess = _excess_variance(changes, jobs=len({each.job or id(each) for each in series}))
    tail_dof = past_runs.tail_dof(pasts)

    findings = []
    for each, past, (difference, of_processes), of_run, runs in zip(
        series, pasts, changes, between_runs, baseline_runs, strict=True
    ):
        source, variance = _total_variance(of_processes, of_run.times(1 + 1 / runs), excess)
        change = Estimate(difference, variance)
        finding = Finding(test.judge(change), change, source)
        if finding.verdict == "regression":
            if len(each.slow_runs) < thresholds.MAX_RERUNS and _may_be_dip(-difference, past):
                finding = Finding("inconclusive", change, "earlier dips")
            elif test.judge(_with_heavy_tails(change, tail_dof)) != "regression":
                finding = Finding("inconclusive", change, "heavy tails")
        findings.append(_judge_retry(each, finding, runs, test) if each.slow_runs else finding)
    return findings


def _may_be_dip(drop: float, past: past_runs.PastRuns) -> bool:
    """Whether the series tends to dip about this far, or is falling back from a brief speed-up."""
    depth = _SIMILAR_DIP * drop
    return past.recent_gain > depth or (past.dip_count(depth) > 0 and not past.has_isolated_dip)


def _judge_retry(series: Evidence, finding: Finding, baseline_runs: int, test: _Test) -> Finding:
    """Keeps a retry from passing by chance, or failing on a baseline that was fast by chance."""
    current, (difference, variance) = mean(series.current), finding.change
    drops = [current - difference - each for each in series.slow_runs]
    of_one_run = variance.times(baseline_runs / (baseline_runs + 1))
    if len(series.history) < past_runs.MIN_RUNS_FOR_NOISE:  # The first failure assumed the noise.
        of_one_run = Variance(of_one_run.value, math.inf)
    limit = recovery.FailureLimit(test.min_drop, of_one_run, baseline_runs, test.alpha)
    has_recovered = recovery.first_open_failure([*drops, -difference], limit) is None
    if finding.verdict == "pass" and not has_recovered:
        finding = Finding("inconclusive", finding.change, "not recovered")
    is_blocked = finding.verdict in ("inconclusive", "regression")
    if is_blocked and not series.baseline and recovery.was_fast_by_chance(drops, limit):
        change = Estimate(current - mean(series.slow_runs), of_one_run.times(1 + 1 / len(drops)))
        verdict = test.judge(change)
        if finding.verdict == "regression" and verdict != "regression":
            return Finding("inconclusive", finding.change, "history")
        if verdict == "pass":
            return Finding("pass", change, "history")
    return finding


def _total_variance(
    of_processes: Variance, of_history: Variance, excess: Variance | None
) -> tuple[NoiseSource, Variance]:
    """Runs often differ by more than their processes do, so the processes alone never decide."""
    if of_history.dof:
        return "history", max(of_history, of_processes)
    if not of_processes.dof:
        return "none", estimates.UNKNOWN_VARIANCE
    if excess is None:
        return "assumed", of_processes.plus(estimates.assumed_variance().times(2))
    return "other series", of_processes.plus(excess)


def _with_heavy_tails(change: Estimate, dof: float) -> Estimate:
    """Rescales the error to a t distribution with the same variance and only `dof` degrees."""
    if dof >= change.variance.dof:
        return change
    return Estimate(change.log_value, Variance(change.variance.value * (1 - 2 / dof), dof))


def _excess_variance(changes: Sequence[Estimate], jobs: int) -> Variance | None:
    """How much more the series' changes vary, without outliers, than their processes explain."""
    known = [each for each in changes if each.variance.dof]
    if min(jobs, len(known)) < shrinkage.MIN_SERIES_TO_POOL:
        return None
    center = median(each.log_value for each in known)
    limit = inlier_limit(each.log_value - center for each in known)
    inliers = [each for each in known if abs(each.log_value - center) <= limit]
    observed = sample_variance([each.log_value for each in inliers]).value
    expected = mean([each.variance.value for each in inliers])
    return Variance(max(0.0, observed - expected), min(jobs, len(inliers)) - 1)
