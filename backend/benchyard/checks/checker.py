"""Gives each series of a checked run its verdict, against a baseline run or its history."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import dropwhile
from statistics import median
from typing import Any

from sqlalchemy.orm import Session

from benchyard.checks import baselines, reasons
from benchyard.checks.baseline_runs import clean_substitutes, find_baseline_run
from benchyard.checks.dated_imports import LatestResults
from benchyard.checks.doubts import Compared, Origin
from benchyard.checks.node_alerts import slow_nodes
from benchyard.checks.reasons import INHERITED, MISSING, conclude
from benchyard.checks.revisions import Revisions
from benchyard.checks.schemas import (
    CheckedSeries,
    CheckOptions,
    Verdict,
)
from benchyard.core.errors import Conflict
from benchyard.core.units import unit_of
from benchyard.db.rows import fetch
from benchyard.db.tables.jobs import Run
from benchyard.fleet.former_software import RUN_LABEL_HISTORY
from benchyard.results.comparing import missing, queries
from benchyard.results.comparing.ancestry import Base, base_of, position_of
from benchyard.results.comparing.histories import earlier_tries
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import CaseTitles, describe_configuration, differences
from benchyard.results.comparing.rows import ResultRow, grouped, prefer_clean
from benchyard.results.comparing.runs import previous_run
from benchyard.results.filter import ResultFilter
from benchyard.results.import_queries import runs_being_imported
from benchyard.stats.estimates import drop_for_lost_speed
from benchyard.stats.thresholds import DEFAULT_THRESHOLD, MAX_RERUNS, MIN_BASELINE_POINTS
from benchyard.stats.verdicts import checks
from benchyard.stats.verdicts.merge_base import may_be_inherited

_BySeries = dict[int, Sequence[ResultRow]]


class Checker:
    """Reads all that a check needs, and then gives a verdict on each series."""

    def __init__(self, session: Session, run: Run, options: CheckOptions) -> None:
        self._threshold = options.threshold and options.threshold / 100
        self.rows = missing.of_runs(session, [run.id])
        self.rows += queries.result_rows(session, ResultFilter(run_ids=[run.id]))
        self.position = position = position_of(session, run)
        self._baseline = baseline = find_baseline_run(session, run, position, options.baseline)
        used = {run.id, baseline and baseline.run.id}
        if partial := used.intersection(runs_being_imported(session)):
            raise Conflict(
                f"Run {partial.pop()} is still being imported or undone. Try again later."
            )
        latest = LatestResults(session, run, _by_series(self.rows))
        self._current = latest.by_series
        self.baseline_rows: list[ResultRow] = []
        self._before: _BySeries = {}
        if baseline:
            self.baseline_rows = _expected_rows(session, baseline.run, self._current)
            before = _by_series(self.baseline_rows)
            self._before = LatestResults(session, baseline.run, before).by_series
            contended = [key for key, results in self._before.items() if results[0].is_contended]
            substitutes = clean_substitutes(session, run, baseline, contended)
            self._before |= {row.series_id: [row] for row in substitutes}

        base = base_of(session, run, position)
        current, threshold = self._current, self._threshold or DEFAULT_THRESHOLD
        if position.is_mainline:
            self._histories: dict[int, baselines.Baseline] = {}
            for place, own in latest.by_position(position):
                self._histories |= baselines.of_default_branch(session, own, run, place, threshold)
        else:
            self._histories = baselines.of_branch(session, current, base.before, threshold)
        is_adding = (
            not (baseline or position.is_mainline) and current.keys() - self._histories.keys()
        )
        self._only_adds = bool(is_adding) and _keeps_all_series(session, run, base, current)
        needs_tries = position.is_retry and not baseline
        self._tries = earlier_tries(session, run, MAX_RERUNS) if needs_tries else {}
        commit_ids = {each.commit_id for each in self._histories.values()}
        self.revisions = Revisions(session, run, base, baseline and baseline.run, commit_ids)
        self._slow_nodes = slow_nodes(session, run.id)
        self._inventory = Inventory(session)
        self._titles = CaseTitles(self.rows + self.baseline_rows)
        self._details = _details_of_twins([r[0] for r in (self._before | self._current).values()])

    def uses_history(self, series_id: int | None) -> bool:
        """With a baseline run, only a series whose baseline is part of an open slowdown does.

        A run with the baseline's tag would otherwise pass against the run that just failed.
        """
        if not self._baseline:
            return True
        if not (self._baseline.is_own_tag and series_id and series_id in self._before):
            return False
        past = self._histories.get(series_id)
        return past is not None and self._before[series_id][0].id in past.slow_result_ids

    def _has_baseline(self, series_id: int) -> bool:
        return series_id in (self._before if self._baseline else self._histories)

    def judged(self) -> Iterator[CheckedSeries]:
        """Tests each series that has a baseline."""
        series_ids = list(filter(self._has_baseline, self._current))
        findings = checks.check(list(map(self._evidence, series_ids)), self._threshold)
        for key, finding in zip(series_ids, findings, strict=True):
            judge = self._against_history if self.uses_history(key) else self._against_run
            row, node = self._current[key][0], self._slow_nodes.get(key)
            entry = judge(row, finding)
            yield node.excuse(entry, row, self._threshold or DEFAULT_THRESHOLD) if node else entry

    def _evidence(self, series_id: int) -> checks.Evidence:
        results, past = self._current[series_id], self._histories.get(series_id)
        before = None if self.uses_history(series_id) else _log_speeds(self._before[series_id])
        current, job, unit = _log_speeds(results), results[0].job_id, unit_of(results[0].metric)
        if past is None:
            return checks.Evidence(current, before, job=job, unit=unit)
        slow_runs = past.slow_runs
        if tries := self._tries.get((series_id, results[0].environment_id)):
            slow_runs = [*slow_runs, *(tries if slow_runs else self._since_failure(tries, past))]
        return checks.Evidence(
            current, before, past.history, job, past.change_points, slow_runs, unit=unit
        )

    def _since_failure(self, tries: Sequence[float], past: baselines.Baseline) -> Iterator[float]:
        """A commit's earlier runs are no baseline. They keep its retry from passing by chance."""
        latest = past.history[max(past.change_points, default=0) :][-MIN_BASELINE_POINTS:]
        limit = median(latest) - drop_for_lost_speed(self._threshold or DEFAULT_THRESHOLD)
        return dropwhile(lambda log_speed: log_speed >= limit, tries)

    def _against_run(self, row: ResultRow, finding: checks.Finding) -> CheckedSeries:
        assert self._baseline
        other, run = self._before[row.series_id][0], self._baseline.run
        verdict, reason = conclude(finding, row, other.is_contended)
        commit = self.revisions.shas.get(run.commit_id)
        if other.run_id != run.id:
            reason = reason or f"The baseline was contended, so run {other.run_id} stands in."
            commit = None
        return self._entry(row, verdict, reason, baseline_commit=commit, **_figures(finding))

    def _against_history(self, row: ResultRow, finding: checks.Finding) -> CheckedSeries:
        history = self._histories[row.series_id]
        verdict, reason = conclude(finding, row, history.is_contended)
        if verdict == "regression" and not self.position.is_mainline:
            threshold = self._threshold or DEFAULT_THRESHOLD
            if may_be_inherited(self._evidence(row.series_id), finding, threshold):
                verdict, reason = "inconclusive", INHERITED
        if self._baseline:
            reason = reason or "The baseline run is slow too, so the runs before it stand in."
        if accepted := history.accepted_alert_id:
            verdict, reason = "pass", f"Alert {accepted} is closed as expected."
        return self._entry(
            row,
            verdict,
            reason or self.revisions.stand_in_note(history.commit_id),
            alert_id=history.open_alert_id if verdict in ("regression", "inconclusive") else None,
            baseline_commit=self.revisions.shas.get(history.commit_id),
            **_figures(finding),
        )

    def lacking(self) -> Iterator[CheckedSeries]:
        """Reports the jobs without a result, and the series that only one side has."""
        unusable = [row for row in self.rows if row.missing_reason]
        yield from (self._entry(row, *MISSING[row.missing_reason]) for row in unusable)
        in_baseline = {row.problem_key for row in self.baseline_rows if not row.missing_reason}
        unmatched = [own[-1] for key, own in self._current.items() if not self._has_baseline(key)]
        verdict: Verdict = "new" if self._only_adds else "inconclusive"
        unusable_before = {row.series_id: row.missing_reason for row in self.baseline_rows}
        for row in unmatched:
            reason = self._why_unmatched(is_elsewhere=row.problem_key in in_baseline)
            reason = reasons.OTHER_RUNTIME if self._in_other_runtime(row) else reason
            reason = reasons.UNUSABLE_BASELINE.get(unusable_before.get(row.series_id), reason)
            yield self._entry(row, verdict, reason, value=row.value)
        reported = {row.problem_key for row in unmatched + unusable}
        for series_id, [row, *_] in self._before.items():
            if series_id not in self._current and row.problem_key not in reported:
                yield self._entry(row, "missing", reasons.ONLY_IN_BASELINE, baseline=row.value)

    @cached_property
    def _before_by_case(self) -> dict[tuple[Any, ...], ResultRow]:
        return {_case_on_device(row): row for row, *_ in self._before.values()}

    def _in_other_runtime(self, row: ResultRow) -> ResultRow | None:
        """The baseline run's result that differs from this one only in its runtime."""
        other = self._before_by_case.get(_case_on_device(row))
        return other if other and other.runtime != row.runtime else None

    def compared(self, entries: Sequence[CheckedSeries]) -> Iterator[Compared]:
        """The nodes' series that did not pass, with what their baselines were measured with."""
        for entry in entries:
            if entry.verdict in ("regression", "inconclusive") and entry.job_id and entry.series_id:
                yield from self._with_baseline(entry, self._current[entry.series_id][0])

    def _with_baseline(self, entry: CheckedSeries, row: ResultRow) -> Iterator[Compared]:
        if self._baseline and not self.uses_history(row.series_id):
            others = self._before.get(row.series_id)
            if other := others[0] if others else self._in_other_runtime(row):
                origin = Origin(other.environment_id, self._baseline.run.commit_id, other.runtime)
                yield Compared(entry, row, [origin], [other.id])
        elif (past := self._histories.get(row.series_id)) and (ids := past.result_ids):
            environment_ids, commit_ids = past.points.environment_ids, past.points.commit_ids
            origins = [
                Origin(environment_ids[key], commit_ids.get(key), row.runtime) for key in ids
            ]
            yield Compared(entry, row, origins, ids[-RUN_LABEL_HISTORY:])

    def _why_unmatched(self, is_elsewhere: bool) -> str:
        if is_elsewhere:
            return reasons.ELSEWHERE
        if self._baseline:
            return reasons.NOT_IN_BASELINE
        if self.position.is_mainline:
            return reasons.NO_EARLIER_RESULT
        return reasons.ADDED if self._only_adds else reasons.NOT_ON_DEFAULT_BRANCH

    def _entry(
        self, row: ResultRow, verdict: Verdict, reason: str | None, **rest: Any
    ) -> CheckedSeries:
        return CheckedSeries(
            verdict=verdict,
            reason=reason,
            case=self._titles.of(row),
            where=self._inventory.location_of(row),
            how=f"{describe_configuration(row)} {self._details.get(row.series_id, '')}".strip(),
            metric=row.metric,
            statistic=row.statistic,
            series_id=row.series_id or None,
            job_id=row.job_id,
            **rest,
        )


def _case_on_device(row: ResultRow) -> tuple[Any, ...]:
    return row.problem_key, row.threads, row.backend, row.node_id, row.device


def _details_of_twins(rows: Sequence[ResultRow]) -> dict[int, str]:
    """By series id. A STREAM kernel has a series for each set of kernels that it ran with."""

    def label(row: ResultRow) -> Hashable:
        place = row.hardware_id, row.node_id, row.device, row.backend, row.runtime
        return row.problem_key, row.source, row.metric, row.threads, place

    return {
        row.series_id: detail
        for alike in grouped(rows, label)
        if len(alike) > 1
        for twins in grouped(alike, describe_configuration)
        for row, detail in zip(twins, differences(twins), strict=True)
    }


def _expected_rows(session: Session, baseline: Run, current: _BySeries) -> list[ResultRow]:
    """An archived series is no longer expected, so the checked run cannot be missing it."""
    rows = queries.result_rows(session, ResultFilter(run_ids=[baseline.id]))
    if not (absent := {row.series_id for row in rows} - current.keys()):
        return rows
    archived = ResultFilter(run_ids=[baseline.id], is_archived=True)
    absent &= {key for (key,) in queries.distinct_values(session, archived, "id")}
    return [row for row in rows if row.series_id not in absent]


def _keeps_all_series(session: Session, run: Run, base: Base, current: _BySeries) -> bool:
    """If a series of the base is gone, one that seems new may be renamed, or on another node."""
    if not (earlier_id := previous_run(session, run, base)):
        return False
    expected = _expected_rows(session, fetch(session, Run, earlier_id), current)
    return all(row.series_id in current for row in expected)


def _figures(finding: checks.Finding) -> dict[str, float | None]:
    values = {"value": finding.value, "baseline": finding.baseline}
    if not (finding.value and finding.baseline):
        return {**values, "speedup": 1.0 if finding.value == finding.baseline else None}
    low, high = finding.change.interval()
    return {**values, "speedup": math.exp(finding.change.log_value), "low": low, "high": high}


def _by_series(found: Sequence[ResultRow]) -> _BySeries:
    groups = grouped((row for row in found if not row.missing_reason), lambda row: row.series_id)
    return {rows[0].series_id: prefer_clean(rows) for rows in groups}


def _log_speeds(results: Sequence[ResultRow]) -> list[float]:
    return [log_speed for each in results for log_speed in each.process_log_speeds]
