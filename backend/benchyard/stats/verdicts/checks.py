"""Whether a run is slower than its baseline, allowing for the number of series compared."""

import math
from collections.abc import Collection, Hashable, Sequence
from statistics import median
from typing import Literal, NamedTuple

from benchyard.stats.changes.recovery import Limits, is_lucky_start, unrecovered_from
from benchyard.stats.estimates import UNKNOWN, Estimate, Variance, loss, mean, scatter, slowdown
from benchyard.stats.thresholds import MOST_RERUNS
from benchyard.stats.verdicts import shrinkage
from benchyard.stats.verdicts.past_runs import FEWEST_IN_HISTORY, Past, read_past, tail_freedom

DEFAULT_THRESHOLD = 0.05
HISTORY_READ = 30
ASSUMED_AS_RUNS = 3
# For the whole check. Less than the 1% that is promised, since the noise is itself an estimate.
FALSE_FAILURES = 0.007
# A pass needs every series to pass, so this chance needs no sharing out.
_FALSE_PASS = 0.05
# Real noise has long tails. A series that has dipped nearly this far before may be doing so again.
_LIKE_A_DIP = 0.6

Verdict = Literal["regression", "inconclusive", "improvement", "pass"]
Basis = Literal["history", "dips", "tails", "still slow", "other series", "assumed", "none"]


class Evidence(NamedTuple):
    current: Sequence[float]  # The level of each process.
    baseline: Sequence[float] | None  # Likewise; None stands for the history's latest level.
    # The level of each earlier run, oldest first, up to any slowdown that nobody has accepted.
    history: Sequence[float] = ()
    job: Hashable = None  # Series of one job share their luck.
    known_steps: Collection[int] = ()  # Where in `history` an accepted or recovered level starts.
    slower: Sequence[float] = ()  # The runs since that slowdown. They are never a baseline.


class Finding(NamedTuple):
    verdict: Verdict
    change: Estimate
    basis: Basis  # What the noise between runs was taken from.


def check(series: Sequence[Evidence], threshold: float = DEFAULT_THRESHOLD) -> list[Finding]:
    """A regression is beyond the threshold and beyond chance. A pass rules out twice as much."""
    in_process = shrinkage.moderate(
        [scatter(each.current).pooled_with(scatter(each.baseline or ())) for each in series]
    )
    histories = [read_past(each.history, each.known_steps, each.slower) for each in series]
    in_history = shrinkage.moderate_between_runs(
        [each.noise for each in histories], ASSUMED_AS_RUNS
    )
    changes, runs = [], []
    for each, history, one in zip(series, histories, in_process, strict=True):
        runs.append(1 if each.baseline else len(history.baseline))
        before = len(each.baseline or each.current) * runs[-1]
        level = mean(each.current) - mean(each.baseline or history.baseline)
        changes.append(Estimate(level, one.times(1 / len(each.current) + 1 / before)))
    unexplained = _unexplained(changes, len({each.job or id(each) for each in series}))
    bar = threshold, len(series)
    tails = tail_freedom(histories)

    findings = []
    for each, change, past, count, history in zip(
        series, changes, in_history, runs, histories, strict=True
    ):
        basis, variance = _with_run_noise(change.variance, past.times(1 + 1 / count), unexplained)
        widened = Estimate(change.level, variance)
        verdict, retries = _judge(widened, *bar), len(each.slower)
        if verdict == "regression" and _is_like_its_dips(-change.level, history, retries):
            verdict, basis = "inconclusive", "dips"
        if verdict == "regression" and _judge(_with_tails(widened, tails), *bar) != verdict:
            verdict, basis = "inconclusive", "tails"
        found = Finding(verdict, widened, basis)
        findings.append(_after_slower_runs(each, found, count, bar) if retries else found)
    return findings


def _is_like_its_dips(fall: float, past: Past, retries: int) -> bool:
    """A series that is in the habit of dipping this far may be doing so again, but not for long."""
    if retries >= MOST_RERUNS:
        return False
    depth = _LIKE_A_DIP * fall
    return past.recent_rise > depth or (bool(past.dips(depth)) and not past.has_one_incident)


def _after_slower_runs(
    seen: Evidence, found: Finding, runs: int, bar: tuple[float, int]
) -> Finding:
    """Holds back a retry that passes by luck, and frees a series whose first runs were lucky."""
    threshold, count = bar
    current, (level, variance) = mean(seen.current), found.change
    falls = [current - level - each for each in seen.slower]
    one_run = variance.times(runs / (runs + 1))
    if len(seen.history) < FEWEST_IN_HISTORY:  # The first failure rested on an assumed noise.
        one_run = Variance(one_run.value, math.inf)
    limits = Limits(loss(threshold), one_run, runs, FALSE_FAILURES / count)
    if found.verdict == "pass" and unrecovered_from([*falls, -level], limits) is not None:
        found = Finding("inconclusive", found.change, "still slow")
    is_doubted = found.verdict in ("inconclusive", "regression")
    if is_doubted and not seen.baseline and is_lucky_start(falls, limits):
        change = Estimate(current - mean(seen.slower), one_run.times(1 + 1 / len(falls)))
        verdict = _judge(change, *bar)
        if found.verdict == "regression" and verdict != "regression":
            return Finding("inconclusive", found.change, "history")
        if verdict == "pass":
            return Finding("pass", change, "history")
    return found


def _with_run_noise(
    processes: Variance, history: Variance, unexplained: Variance | None
) -> tuple[Basis, Variance]:
    """Runs often differ by more than their processes do, so those alone never decide."""
    if history.freedom:
        return "history", max(history, processes)
    if not processes.freedom:
        return "none", UNKNOWN
    if unexplained is None:
        return "assumed", processes.plus(Variance(2 * shrinkage.ASSUMED_NOISE**2, math.inf))
    return "other series", processes.plus(unexplained)


def _with_tails(change: Estimate, freedom: float) -> Estimate:
    """The same variance, with more of it in rare events."""
    value, own = change.variance
    if freedom >= own:
        return change
    return Estimate(change.level, Variance(value * (1 - 2 / freedom), freedom))


def _unexplained(changes: Sequence[Estimate], jobs: int) -> Variance | None:
    """How far the bulk of the changes scatter beyond what their processes account for."""
    known = [each for each in changes if each.variance.freedom]
    if min(jobs, len(known)) < shrinkage.ENOUGH_TO_POOL:
        return None
    centre = median(each.level for each in known)
    reach = shrinkage.bulk_reach([each.level - centre for each in known])
    bulk = [each for each in known if abs(each.level - centre) <= reach]
    seen = scatter([each.level for each in bulk]).value
    expected = mean([each.variance.value for each in bulk])
    return Variance(max(0.0, seen - expected), min(jobs, len(bulk)) - 1)


def _judge(change: Estimate, threshold: float, count: int) -> Verdict:
    beyond = max(loss(threshold), change.margin(FALSE_FAILURES / count))
    if abs(change.level) > beyond:
        return "regression" if change.level < 0 else "improvement"
    is_ruled_out = change.level - change.margin(_FALSE_PASS) > -slowdown(2 * threshold)
    return "pass" if is_ruled_out else "inconclusive"
