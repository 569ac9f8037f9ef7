"""Analyses one series: reads its results, finds its changes, and stores them with their alerts."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts import grouping, regrouping
from benchyard.alerts.attribution import Attribution, first_with_other_software
from benchyard.alerts.freshness import should_notify
from benchyard.alerts.notifications import outbox
from benchyard.core.triage import blames_machine
from benchyard.db.rows import update_where
from benchyard.db.tables.alerts import Analysis, Change
from benchyard.results.timeline import Timeline
from benchyard.stats.changes.change import DetectedChange
from benchyard.stats.changes.history import History
from benchyard.stats.changes.review import review
from benchyard.stats.thresholds import MIN_BASELINE_POINTS


def analyse(session: Session, due: Any) -> None:
    """`due` is a row of `backlog.due_series`. Everything is computed before the first write."""
    timeline = Timeline(session, due.id)
    history, count = timeline.history(due.metric), len(timeline.points)
    detected = [each for each in review(history) if not _is_premature(each, history)]
    stored = session.scalars(sa.select(Change).filter_by(series_id=due.id)).all()
    known = timeline.match(detected, stored)
    columns = {}
    for each in detected:
        if timeline.can_judge(each.index) and (each in known or not due.is_archived):
            row = known.get(each)
            notify = should_notify(session, due, timeline, each, row)
            cause = Attribution(session, due.id, timeline, history, detected, each, row)
            values = cause.columns(notify) | {"should_notify": notify}
            if row or values["verdict"] != "noise":
                columns[each] = _columns(each, detected, history, timeline) | values
    summary = {
        "point_count": count,
        "last_measured_at": max((each.last_measured_at for each in timeline.points), default=None),
        "levels": _levels(history, history.boundaries(c for c in detected if c.is_real), timeline),
        "environment_changes": [
            {"measured_at": moment.isoformat(), "differences": list(map(asdict, differences))}
            for moment, differences in timeline.environment_changes()
        ],
    }
    if not mark_analysed(session, due, **summary):
        return

    if any(_may_alter_alerts(known.get(each), values) for each, values in columns.items()):
        grouping.lock_alerts(session)
    for change in stored:
        if change not in known.values() and timeline.can_judge(timeline.locate(change).index):
            _withdraw(change, timeline)
    for each, values in columns.items():
        _store(session, due.id, known.get(each), values)


def _withdraw(change: Change, timeline: Timeline) -> None:
    """The results no longer show the change. A pair's answer holds until the software changes."""
    place = timeline.locate(change)
    if change.control != "pair_slower" or not place.has_first_result:
        change.verdict = "noise"
    elif change.verdict != "recovered":
        change.verdict = "confirmed"
        if end := first_with_other_software(timeline, place.index, bool(change.revisions)):
            change.verdict = "recovered"
            change.recovered_result_id, change.recovered_at = end.id, end.measured_at


def _may_alter_alerts(change: Change | None, values: dict[str, Any]) -> bool:
    return not change or (change.verdict, change.control) != (values["verdict"], values["control"])


def _is_premature(change: DetectedChange, history: History) -> bool:
    """In a new series, whose noise is unknown, one slow result is too little for an alert."""
    is_exact = history.exact and change.index in history.exact.verdicts
    is_alone = len(history.values_from(change.index)) == 1
    return change.index < MIN_BASELINE_POINTS and is_alone and not is_exact


def mark_analysed(session: Session, due: Any, **summary: Any) -> bool:
    """Locks the series' analysis until the commit. Returns False if another server was quicker."""
    if due.analysed_revision is not None:
        unchanged = (Analysis.series_id == due.id, Analysis.revision == due.analysed_revision)
        is_first = update_where(session, Analysis, *unchanged, revision=due.revision, **summary) > 0
    else:
        try:
            row = {"series_id": due.id, "revision": due.revision, **summary}
            session.connection().execute(sa.insert(Analysis), row)
            is_first = True
        except sa.exc.IntegrityError:
            is_first = False
    if not is_first:
        session.rollback()
    return is_first


def _columns(
    change: DetectedChange, changes: Sequence[DetectedChange], history: History, timeline: Timeline
) -> dict[str, Any]:
    """The values to store in the change's row, apart from those of its `Attribution`."""
    index, points, boundaries = change.index, timeline.points, history.boundaries(changes)
    step, end = history.step(index, boundaries), change.recovered_index
    return {
        "is_worse": change.is_worse,
        "needs_reruns": change.is_abrupt and index >= MIN_BASELINE_POINTS,
        "first_result_id": points[index].id,
        "first_measured_at": points[index].measured_at,
        "previous_measured_at": points[index - 1].measured_at,
        "first_commit_id": points[index].commit_id,
        "previous_commit_id": points[index - 1].commit_id,
        "recovered_result_id": end and points[end].id,
        "recovered_at": end and points[end].measured_at,
        "job_id": points[index].job_id,
        "run_id": points[index].run_id,
        "step": asdict(step),
        "first_step": asdict(history.first_step(index, changes)) if change.is_abrupt else None,
        "size": step.size,
        "tags": list(map(asdict, timeline.tag_differences(index - 1, index))),
    }


def _levels(history: History, boundaries: Sequence[int], timeline: Timeline) -> list[Any]:
    """The segments of the history, in the shape of `schemas.Level`."""
    points = timeline.points
    return [
        {
            "first_result_id": points[start].id,
            "first_measured_at": points[start].measured_at.isoformat(),
            "last_measured_at": points[end - 1].measured_at.isoformat(),
            "count": end - start,
            "value": float(np.median(history.values[start:end])),
            "step": asdict(history.step(start, boundaries)) if start else None,
        }
        for start, end in pairwise([0, *boundaries, len(points)])
        if end
    ]


def _store(session: Session, series_id: int, change: Change | None, values: dict[str, Any]) -> None:
    was_notifiable = change is not None and _is_notifiable(change)
    if change is None:
        change = Change(series_id=series_id, **values)
        change.alert_id = grouping.alert_for(session, change)
        session.add(change)
    else:
        former_verdict, former_control = change.verdict, change.control
        for name, value in values.items():
            setattr(change, name, value)
        if blames_machine(change.control) != blames_machine(former_control):
            regrouping.move_to_other_kind(session, change)
            was_notifiable = False
        elif blames_machine(change.control) and change.verdict not in (former_verdict, "noise"):
            regrouping.join_slow_node(session, change)
        if change.control == "pair_slower" != former_control:
            was_notifiable &= not regrouping.move_to_its_commit(session, change)
    if _is_notifiable(change) and not was_notifiable:
        grouping.merge_across_nodes(session, change)
        outbox.announce(session, change.alert_id)


def _is_notifiable(change: Change) -> bool:
    """A recovered regression counts too, because an earlier analysis would have announced it.

    That is not so for a repository, where it would have waited for the bisection.
    """
    if change.awaits_bisection and change.verdict == "recovered":
        return False
    return change.should_notify and change.is_worse and change.verdict in ("confirmed", "recovered")
