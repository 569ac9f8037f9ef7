"""Chooses the earlier results that a check compares a run with.

A slowdown ends a series' baseline until it recovers or its alert is closed as expected, so no
number of retries makes it pass. Slowdowns are found by the same rules as alerts, and the check does
not wait for background analysis to store them.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.checks.slowdowns import Slowdown, far_behind, slowdowns, stored_changes
from benchyard.core.units import Metric
from benchyard.db.tables.results import StoredResult
from benchyard.results.comparing import queries
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.filter import ResultFilter
from benchyard.results.timeline import MOST_RESULTS, Timeline
from benchyard.stats.robust import SHORT_HISTORY
from benchyard.stats.verdicts.checks import HISTORY_READ

# Enough to find a recent slowdown as analysis would. Older ones are read from what it stored.
_RESULTS_REVIEWED = 256

Levels = dict[int, float]  # By result id, oldest first.


class Baseline(NamedTuple):
    """The first three fields are as in `Evidence`."""

    history: Sequence[float]
    known_steps: Sequence[int]
    slower: Sequence[float]
    slower_ids: Collection[int]  # The results behind `slower`.
    is_contended: bool  # The series has no clean earlier result.
    alert_id: int | None  # Closing this alert as expected accepts the present level.
    accepted_in: int | None  # The alert that accepted the step which the checked run began.


def baselines(
    session: Session, run_id: int, current: Mapping[int, Sequence[ResultRow]]
) -> dict[int, Baseline]:
    """By series id, for those of the run's series that have earlier results."""
    if not current:
        return {}
    began = session.scalars(
        sa.select(sa.func.min(StoredResult.measured_at)).filter_by(run_id=run_id)
    ).one()
    metrics = {series_id: results[0].metric for series_id, results in current.items()}
    recent = _earlier(session, metrics, ResultFilter(before=began, is_contended=False))
    busy = {key: metric for key, metric in metrics.items() if key not in recent}
    recent |= _earlier(session, busy, ResultFilter(before=began, is_contended=True))
    stored = stored_changes(session, run_id, began)
    is_any_long = any(len(levels) == HISTORY_READ for levels in recent.values())
    behind = far_behind(session, run_id, began, HISTORY_READ // 3) if is_any_long else set()

    found = {}
    for series_id, levels in recent.items():
        series = _Series(series_id, metrics[series_id], series_id in busy, levels)
        own_ids = [each.id for each in current[series_id]]
        steps = slowdowns(stored[series_id], None, series.metric)
        # An open slowdown has ended the baseline already, whatever has happened since.
        if not (steps and steps[-1].is_open and steps[-1].first_result_id not in own_ids):
            timeline = _timeline(session, series, began, series_id in behind)
            steps = slowdowns(stored[series_id], timeline, series.metric)
        found[series_id] = _baseline(session, series, steps, own_ids)
    return found


class _Series(NamedTuple):
    id: int
    metric: Metric
    is_contended: bool
    recent: Levels

    @property
    def has_older_results(self) -> bool:
        return len(self.recent) == HISTORY_READ


def _earlier(
    session: Session,
    metrics: Mapping[int, Metric],
    wanted: ResultFilter,
    before_result: tuple[datetime, int] | None = None,
) -> dict[int, Levels]:
    return dict(queries.histories(session, metrics, HISTORY_READ, wanted, before_result))


def _timeline(
    session: Session, series: _Series, began: datetime, is_far_behind: bool
) -> Timeline | None:
    """The results to search for slowdowns, if there may be any that analysis has not stored."""
    if is_far_behind and series.has_older_results:
        return Timeline(session, series.id, began, series.is_contended, MOST_RESULTS)
    from benchyard.stats.changes.review import (
        may_hold_slowdown,
        review_speeds,  # They load numpy.
    )

    levels = list(series.recent.values())
    if not (may_hold_slowdown(levels) and any(each.is_worse for each in review_speeds(levels))):
        return None
    return Timeline(session, series.id, began, series.is_contended, _RESULTS_REVIEWED)


def _baseline(
    session: Session, series: _Series, steps: Sequence[Slowdown], own_ids: Sequence[int]
) -> Baseline:
    unaccepted: list[Slowdown] = []
    starts, accepted_in = set(), None
    for step in steps:
        if step.recovered_result_id:
            starts |= {step.first_result_id, step.recovered_result_id}
        elif step.is_accepted:  # Accepting a level accepts the steps that led to it.
            starts |= {each.first_result_id for each in (*unaccepted, step)}
            accepted_in = step.alert_id if step.first_result_id in own_ids else None
            unaccepted = []
        else:
            unaccepted.append(step)
            accepted_in = None
    usual = series.recent
    if unaccepted and unaccepted[0].first_result_id not in own_ids:
        usual = _before(session, series, unaccepted[0]) or usual
    slower = {key: level for key, level in series.recent.items() if key not in usual}
    return Baseline(
        history=list(usual.values()),
        known_steps=[index for index, result_id in enumerate(usual) if result_id in starts],
        slower=list(slower.values()),
        slower_ids=slower.keys(),
        is_contended=series.is_contended,
        alert_id=unaccepted[-1].alert_id if unaccepted else None,
        accepted_in=accepted_in,
    )


def _before(session: Session, series: _Series, step: Slowdown) -> Levels | None:
    earlier = dict(takewhile(lambda item: item[0] != step.first_result_id, series.recent.items()))
    is_enough = len(earlier) >= SHORT_HISTORY or not series.has_older_results
    if is_enough and step.first_result_id in series.recent:
        return earlier
    wanted = ResultFilter(is_contended=series.is_contended)
    until = step.first_measured_at, step.first_result_id
    return _earlier(session, {series.id: series.metric}, wanted, until).get(series.id)
