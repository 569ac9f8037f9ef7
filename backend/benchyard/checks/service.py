"""Checks a run against a baseline run or against its history, for CI."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.checks.baselines import Baseline, baselines
from benchyard.checks.reasons import MISSING, conclude, how_to_accept
from benchyard.checks.schemas import Check, CheckedSeries, CheckOptions, OverallVerdict, Verdict
from benchyard.core.bodies import LARGEST_ID
from benchyard.core.errors import BadInput, Conflict, NotFound, quote
from benchyard.core.text import parse_pairs
from benchyard.core.units import Metric, unit_of
from benchyard.db.rows import fetch
from benchyard.db.tables.jobs import Run
from benchyard.results.comparing import missing, queries
from benchyard.results.comparing.environments import changes, load_environments
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import CaseTitles, describe_configuration
from benchyard.results.comparing.rows import ResultRow, grouped, prefer_clean
from benchyard.results.filter import ResultFilter
from benchyard.results.import_queries import runs_being_imported
from benchyard.results.tags import runs_tagged
from benchyard.stats.estimates import Estimate, mean
from benchyard.stats.verdicts import checks

_Tag = tuple[str, str]
_BySeries = dict[int, Sequence[ResultRow]]


def check_run(session: Session, run_id: int, options: CheckOptions) -> Check:
    run = fetch(session, Run, run_id)
    tag = parse_pairs([options.baseline], "baseline").popitem() if "=" in options.baseline else None
    baseline_id = _baseline_run_id(session, run, options.baseline, tag)
    if partial := {run.id, baseline_id}.intersection(runs_being_imported(session)):
        raise Conflict(f"Run {partial.pop()} is still being imported or undone. Try again later.")
    rows = missing.of_runs(session, [run.id]) + _rows_of(session, run.id)
    baseline_rows = _rows_of(session, baseline_id) if baseline_id else []
    current, before = _by_series(rows), _by_series(baseline_rows)
    if baseline_id:
        before |= _clean_substitutes(session, run.id, before, baseline_id, tag)
    histories = baselines(session, run.id, current)
    retried = _retried_on_own_tag(run, tag, before, histories)
    inventory, titles = Inventory(session), CaseTitles(rows + baseline_rows)

    def entry(row: ResultRow, verdict: Verdict, reason: str | None, **rest: Any) -> CheckedSeries:
        return CheckedSeries(
            verdict=verdict,
            reason=reason,
            case=titles.of(row),
            where=inventory.location_of(row),
            how=describe_configuration(row),
            metric=row.metric,
            statistic=row.statistic,
            series_id=row.series_id or None,
            job_id=row.job_id,
            **rest,
        )

    # Test each series that has a baseline.
    evidence = {
        key: _evidence(results, () if key in retried else before.get(key, ()), histories.get(key))
        for key, results in current.items()
        if key in (before if baseline_id else histories)
    }
    found = [entry(row, *MISSING[row.missing_reason]) for row in rows if row.missing_reason]
    findings = checks.check(list(evidence.values()), options.threshold / 100)
    for series_id, finding in zip(evidence, findings, strict=True):
        row = current[series_id][0]
        if baseline_id and series_id not in retried:
            other, alert_id = before[series_id][0], None
            verdict, reason = conclude(finding, row, other.is_contended)
            if other.run_id != baseline_id:
                reason = reason or f"The baseline was contended, so run {other.run_id} stands in."
        else:
            history = histories[series_id]
            verdict, reason = conclude(finding, row, history.is_contended)
            if series_id in retried:
                reason = reason or "The baseline run is slow too, so the runs before it stand in."
            if accepted := history.accepted_alert_id:
                verdict, reason = "pass", f"Alert {accepted} is closed as expected."
            alert_id = history.open_alert_id if verdict in ("regression", "inconclusive") else None
        values = _values(row.metric, mean(evidence[series_id].current), finding.change)
        found.append(entry(row, verdict, reason, alert_id=alert_id, **values))

    # Report the series that only one side has.
    in_baseline = {row.problem_key for row in baseline_rows if not row.missing_reason}
    unmatched = [results[0] for key, results in current.items() if key not in evidence]
    for row in unmatched:
        reason = "The baseline lacks it." if baseline_id else "It has no earlier result."
        if row.problem_key in in_baseline:
            reason = "The baseline has it only on another node, backend or size."
        found.append(entry(row, "inconclusive", reason, value=row.value))
    reported = {row.problem_key for row in unmatched + [r for r in rows if r.missing_reason]}
    for series_id, [row, *_] in before.items():
        if series_id not in current and row.problem_key not in reported:
            found.append(entry(row, "missing", "Only the baseline has it.", baseline=row.value))

    found.sort(key=lambda each: (get_args(Verdict).index(each.verdict), each.speedup or 1))
    counts = Counter(each.verdict for each in found)
    return Check(
        verdict=_overall(counts),
        run_id=run.id,
        run_name=run.name,
        baseline_id=baseline_id,
        threshold=options.threshold,
        counts=counts,
        environment=changes(load_environments(session, rows + baseline_rows), rows, baseline_rows),
        advice=how_to_accept([c for c in found if not baseline_id or c.series_id in retried]),
        results=found,
    )


def _rows_of(session: Session, run_id: int) -> list[ResultRow]:
    return queries.result_rows(session, ResultFilter(run_ids=[run_id]))


def _values(metric: Metric, log_speed: float, change: Estimate) -> dict[str, float | None]:
    unit, (low, high) = unit_of(metric), change.interval()
    value, baseline = map(unit.from_log_speed, (log_speed, log_speed - change.log_value))
    speedup = math.exp(change.log_value)
    return {"value": value, "baseline": baseline, "speedup": speedup, "low": low, "high": high}


def _by_series(found: Sequence[ResultRow]) -> _BySeries:
    groups = grouped((row for row in found if not row.missing_reason), lambda row: row.series_id)
    return {rows[0].series_id: prefer_clean(rows) for rows in groups}


def _clean_substitutes(
    session: Session, run_id: int, before: _BySeries, baseline_id: int, tag: _Tag | None
) -> _BySeries:
    """Replaces the baseline's contended results by the latest clean ones, tagged or earlier."""
    contended = [key for key, results in before.items() if results[0].is_contended]
    if not contended:
        return {}
    is_candidate = Run.id.in_(runs_tagged(*tag)) if tag else Run.id < baseline_id
    runs = sa.select(Run.id).where(Run.id != run_id, is_candidate)
    clean = queries.latest_clean(session, contended, ResultFilter(run_ids=runs))
    return {each.series_id: [each] for each in clean}


def _retried_on_own_tag(
    run: Run, tag: _Tag | None, before: _BySeries, histories: Mapping[int, Baseline]
) -> set[int]:
    """If the run has the baseline's tag, the series whose baseline is part of an open slowdown.

    They are compared with their history, or a retry would pass against the run that just failed.
    """
    if tag is None or run.tags.get(tag[0]) != tag[1]:
        return set()
    return {
        key
        for key in before.keys() & histories
        if before[key][0].id in histories[key].slow_result_ids
    }


def _evidence(
    results: Sequence[ResultRow], baseline: Sequence[ResultRow], past: Baseline | None
) -> checks.Evidence:
    current, before, job = _log_speeds(results), _log_speeds(baseline) or None, results[0].job_id
    if past is None:
        return checks.Evidence(current, before, job=job)
    return checks.Evidence(current, before, past.history, job, past.change_points, past.slow_runs)


def _log_speeds(results: Sequence[ResultRow]) -> list[float]:
    return [log_speed for each in results for log_speed in each.process_log_speeds]


def _overall(counts: Counter[Verdict]) -> OverallVerdict:
    if counts["regression"] or counts["failed"]:
        return "regression" if counts["regression"] else "failed"
    return "inconclusive" if counts["missing"] or counts["inconclusive"] or not counts else "pass"


def _baseline_run_id(session: Session, run: Run, text: str, tag: _Tag | None) -> int | None:
    if not text:
        return None
    if tag:
        if found := queries.comparable_run(session, run.id, tag):
            return found
        raise NotFound(f"No other finished run with the tag {quote(text)} has any of these cases.")
    if not (text.isdecimal() and 0 < int(text) <= LARGEST_ID):
        problem = f"must be a run's id, or a tag as KEY=VALUE; got {quote(text)}"
        raise BadInput.at("baseline", problem)
    if int(text) == run.id:
        raise BadInput.at("baseline", "must not be the run that is checked")
    return fetch(session, Run, int(text)).id
