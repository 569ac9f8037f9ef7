"""Judges a run against a baseline, for CI."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, get_args

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.checks.baselines import Baseline, baselines
from benchyard.checks.reasons import conclude, how_to_accept
from benchyard.core.bodies import LARGEST_ID
from benchyard.core.errors import BadInput, Conflict, NotFound, quote
from benchyard.core.figures import Statistic
from benchyard.core.text import parse_pairs
from benchyard.core.units import Metric, unit_of
from benchyard.db.rows import fetch
from benchyard.db.tables.jobs import Run
from benchyard.results.comparing import missing, queries
from benchyard.results.comparing.environments import ReferenceDifference, changes, load_environments
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import CaseTitles, describe_configuration
from benchyard.results.comparing.queries import comparable_run
from benchyard.results.comparing.rows import ResultRow, prefer_clean
from benchyard.results.comparing.schemas import DEFAULT_PERCENT, Percent, Text
from benchyard.results.filter import ResultFilter
from benchyard.results.tags import runs_tagged
from benchyard.results.unfinished import runs_being_imported
from benchyard.stats.estimates import mean
from benchyard.stats.verdicts import checks

# Worst first.
Verdict = Literal["regression", "failed", "missing", "inconclusive", "improvement", "pass"]
_ABSENCES: dict[str | None, tuple[Verdict, str]] = {
    "failed": ("failed", "Its job failed."),
    "invalid": ("failed", "Its answer was wrong."),
    "excluded": ("missing", "Its result is excluded."),
    "cancelled": ("missing", "Its job was cancelled."),
    "unfinished": ("missing", "Its job has not finished."),
}


class CheckOptions(BaseModel):
    baseline: Text = Field(
        "", description="A run's id, or a tag as KEY=VALUE. Otherwise each series' own history."
    )
    threshold: Percent = DEFAULT_PERCENT


class CheckedSeries(BaseModel):
    verdict: Verdict
    reason: str | None = None
    case: str
    where: str
    how: str
    metric: Metric
    statistic: Statistic
    series_id: int | None
    job_id: int | None
    alert_id: int | None = Field(None, description="The alert of its unaccepted slowdown.")
    value: float | None = Field(None, description="The geometric mean of its processes' medians.")
    baseline: float | None = None
    speedup: float | None = Field(None, description="Below 1 is slower.")
    low: float | None = Field(None, description="Of the speed-up's 95% interval.")
    high: float | None = None


class Check(BaseModel):
    verdict: Literal["pass", "regression", "failed", "inconclusive"]
    run_id: int
    run_name: str
    baseline_id: int | None = Field(description="Null where the history is the baseline.")
    threshold: float
    counts: dict[Verdict, int]
    environment: list[ReferenceDifference] = Field(
        description="What differs from the baseline run."
    )
    advice: str | None = Field(description="How to accept a slowdown against the history.")
    results: list[CheckedSeries] = Field(description="Worst first.")


def check_run(session: Session, run_id: int, options: CheckOptions) -> Check:
    run = fetch(session, Run, run_id)
    baseline_id = _baseline(session, run, options.baseline)
    if partial := {run.id, baseline_id}.intersection(runs_being_imported(session)):
        raise Conflict(f"Run {partial.pop()} is still being imported or undone. Try again later.")
    own = missing.of_runs(session, [run.id]) + queries.result_rows(
        session, ResultFilter(run_ids=[run.id])
    )
    theirs = (
        queries.result_rows(session, ResultFilter(run_ids=[baseline_id])) if baseline_id else []
    )
    current, before = _by_series(own), _by_series(theirs)
    before |= _clean_substitutes(session, run.id, before, options.baseline)
    measured = [each[0] for each in current.values()]
    pasts = baselines(session, run.id, current)
    retried = _retried_on_own_tag(run, options.baseline, before, pasts)
    fleet, titles = Inventory(session), CaseTitles(own + theirs)

    def entry(
        of: ResultRow, verdict: Verdict, reason: str | None, **figures: object
    ) -> CheckedSeries:
        names = {
            "case": titles.of(of),
            "where": fleet.location_of(of),
            "how": describe_configuration(of),
        }
        links = {"series_id": of.series_id or None, "job_id": of.job_id, "metric": of.metric}
        figures |= {"statistic": of.statistic}
        return CheckedSeries(verdict=verdict, reason=reason, **names, **links, **figures)

    evidence = {
        series_id: _evidence(
            results, None if series_id in retried else before.get(series_id), pasts.get(series_id)
        )
        for series_id, results in current.items()
        if series_id in (before if baseline_id else pasts)
    }
    found = [entry(each, *_ABSENCES[each.missing_reason]) for each in own if each.missing_reason]
    findings = checks.check(list(evidence.values()), options.threshold / 100)
    for (series_id, seen), finding in zip(evidence.items(), findings, strict=True):
        reading, level, change = current[series_id][0], mean(seen.current), finding.change
        low, high = change.interval()
        if baseline_id and series_id not in retried:
            other, alert_id = before[series_id][0], None
            verdict, reason = conclude(finding, reading, other.is_contended)
            if other.run_id != baseline_id:
                reason = reason or f"The baseline was contended, so run {other.run_id} stands in."
        else:
            past = pasts[series_id]
            verdict, reason = conclude(finding, reading, past.is_contended)
            if series_id in retried:
                reason = reason or "The baseline run is slow too, so the runs before it stand in."
            if past.accepted_in:
                verdict, reason = "pass", f"Alert {past.accepted_in} is closed as expected."
            alert_id = past.alert_id if verdict in ("regression", "inconclusive") else None
        values = {
            "value": unit_of(reading.metric).from_log_speed(level),
            "baseline": unit_of(reading.metric).from_log_speed(level - change.level),
            "speedup": math.exp(change.level),
        }
        found.append(
            entry(reading, verdict, reason, low=low, high=high, alert_id=alert_id, **values)
        )

    known = {each.problem_key for each in theirs if not each.missing_reason}
    unmatched = [each for each in measured if each.series_id not in evidence]
    for each in unmatched:
        reason = "The baseline lacks it." if baseline_id else "It has no earlier result."
        if each.problem_key in known:
            reason = "The baseline has it only on another node, backend or size."
        found.append(entry(each, "inconclusive", reason, value=each.value))
    explained = {each.problem_key for each in unmatched + [r for r in own if r.missing_reason]}
    for series_id, [each, *_] in before.items():
        if series_id not in current and each.problem_key not in explained:
            found.append(entry(each, "missing", "Only the baseline has it.", baseline=each.value))

    found.sort(key=lambda each: (get_args(Verdict).index(each.verdict), each.speedup or 1))
    counts = Counter(each.verdict for each in found)
    return Check(
        verdict=_overall(counts),
        run_id=run.id,
        run_name=run.name,
        baseline_id=baseline_id,
        threshold=options.threshold,
        counts=counts,
        environment=changes(load_environments(session, own + theirs), own, theirs),
        advice=_advice([x for x in found if not baseline_id or x.series_id in retried]),
        results=found,
    )


def _by_series(found: Sequence[ResultRow]) -> dict[int, Sequence[ResultRow]]:
    grouped = defaultdict(list)
    for each in found:
        if not each.missing_reason:
            grouped[each.series_id].append(each)
    return {series_id: prefer_clean(results) for series_id, results in grouped.items()}


def _clean_substitutes(
    session: Session, run_id: int, before: Mapping[int, Sequence[ResultRow]], baseline: str
) -> dict[int, Sequence[ResultRow]]:
    """For a baseline's contended results, the latest clean ones with its tag, or from before it."""
    contended = {key: results[0] for key, results in before.items() if results[0].is_contended}
    if not contended:
        return {}
    runs = sa.select(Run.id).where(Run.id != run_id)
    if tag := _tag(baseline):
        runs = runs.where(Run.id.in_(runs_tagged(*tag)))
    else:
        runs = runs.where(Run.id < int(baseline))
    clean = queries.latest_clean(session, contended, ResultFilter(run_ids=runs))
    return {each.series_id: [each] for each in clean}


def _retried_on_own_tag(
    run: Run,
    baseline: str,
    before: Mapping[int, Sequence[ResultRow]],
    pasts: Mapping[int, Baseline],
) -> set[int]:
    """The series whose baseline is part of an unaccepted slowdown, if the run has its tag too.

    Otherwise a retry on `branch=main` would pass against the run that has just failed.
    """
    tag = _tag(baseline)
    if tag is None or run.tags.get(tag[0]) != tag[1]:
        return set()
    return {key for key in before.keys() & pasts if before[key][0].id in pasts[key].slower_ids}


def _evidence(
    results: Sequence[ResultRow], baseline: Sequence[ResultRow] | None, past: Baseline | None
) -> checks.Evidence:
    seen = checks.Evidence(_levels(results), _levels(baseline or []) or None, job=results[0].job_id)
    if past is None:
        return seen
    return seen._replace(history=past.history, known_steps=past.known_steps, slower=past.slower)


def _advice(found: Sequence[CheckedSeries]) -> str | None:
    slow = [each for each in found if each.verdict == "regression" or each.alert_id]
    if not slow:
        return None
    return how_to_accept({each.alert_id for each in slow if each.alert_id}, slow[0].series_id or 0)


def _levels(results: Sequence[ResultRow]) -> list[float]:
    return [level for each in results for level in each.process_log_speeds]


def _overall(counts: Counter[Verdict]) -> Literal["pass", "regression", "failed", "inconclusive"]:
    if counts["regression"] or counts["failed"]:
        return "regression" if counts["regression"] else "failed"
    return "inconclusive" if counts["missing"] or counts["inconclusive"] or not counts else "pass"


def _tag(baseline: str) -> tuple[str, str] | None:
    return next(iter(parse_pairs([baseline], "baseline").items())) if "=" in baseline else None


def _baseline(session: Session, run: Run, text: str) -> int | None:
    if not text:
        return None
    if tag := _tag(text):
        if found := comparable_run(session, run.id, tag):
            return found
        raise NotFound(f"No other finished run with the tag {quote(text)} has any of these cases.")
    if not (text.isdecimal() and 0 < int(text) <= LARGEST_ID):
        raise BadInput.at(
            "baseline", f"must be a run's id, or a tag as KEY=VALUE; got {quote(text)}"
        )
    if int(text) == run.id:
        raise BadInput.at("baseline", "must be another run than the one that is checked")
    return fetch(session, Run, int(text)).id
