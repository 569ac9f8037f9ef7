"""Analyses one series: reads it, applies the rules, and stores what follows in one transaction."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts import grouping, outbox
from benchyard.alerts.freshness import is_news
from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.tables.alerts import Analysis, Change
from benchyard.db.tables.results import Series
from benchyard.results.change_matching import match
from benchyard.results.timeline import Timeline
from benchyard.stats.changes.history import History, Shift
from benchyard.stats.changes.review import review
from benchyard.stats.thresholds import LEAST_BASELINE

_LEEWAY = 2  # Points to each side where the cause of a step may lie, if noise blurs its place.


def analyse(session: Session, due: Any) -> None:
    """`due` is a row of `backlog.due_series`. All the arithmetic comes before the first write."""
    timeline = Timeline(session, due.id)
    history, count = timeline.history(due.metric), len(timeline.points)
    # In a new series, whose noise is unknown, one slow result is too little for an alert.
    shifts = [s for s in review(history) if not s.index == count - 1 < LEAST_BASELINE]
    stored = session.scalars(sa.select(Change).filter_by(series_id=due.id)).all()
    known = match(shifts, stored, timeline)
    withdrawn = [
        change
        for change in stored
        if change not in known.values()
        and timeline.can_judge(timeline.locate(change.first_measured_at, change.first_result_id)[0])
    ]
    timeline.load_tags([shift.index - back for shift in shifts for back in (0, 1)])
    described = {
        shift: _describe(shift, shifts, history, timeline)
        for shift in shifts
        if timeline.can_judge(shift.index)
    }
    summary = {
        "point_count": count,
        "last_measured_at": timeline.points[-1].measured_at if count else None,
        "levels": _levels(history, history.edges(s for s in shifts if s.is_real), timeline),
        "environment_changes": timeline.environment_changes(),
    }
    watched_since = due.first_made_at or now()
    for shift, fields in described.items():
        was_news = shift in known and known[shift].is_news
        fields["is_news"] = was_news or is_news(session, timeline, shift.index, watched_since)
    if not mark_analysed(session, due, **summary):
        return

    if any(shift not in known or known[shift].verdict != shift.verdict for shift in described):
        grouping.take_turn(session)
    for change in withdrawn:
        change.verdict = "noise"
    for shift, fields in described.items():
        _store(session, due.id, known.get(shift), fields)


def mark_analysed(session: Session, due: Any, **summary: Any) -> bool:
    """False if another server was quicker. Else the series is this transaction's alone."""
    if due.analysed is not None:
        unchanged = (Analysis.series_id == due.id, Analysis.revision == due.analysed)
        is_won = update_where(session, Analysis, *unchanged, revision=due.revision, **summary) > 0
    else:
        try:
            row = {"series_id": due.id, "revision": due.revision, **summary}
            session.connection().execute(sa.insert(Analysis), row)
            is_won = True
        except sa.exc.IntegrityError:
            is_won = False
    if not is_won:
        session.rollback()
    return is_won


def _describe(
    shift: Shift, shifts: Sequence[Shift], history: History, timeline: Timeline
) -> dict[str, Any]:
    """The fields of its stored change."""
    index, points, edges = shift.index, timeline.points, history.edges(shifts)
    step = history.step(index, edges)
    environment = timeline.environment_differences(index - 1, index)
    if not environment and not history.is_sharp(index, edges):
        before, after = history.around(index, edges)
        earlier, later = (
            max(before.start, index - 1 - _LEEWAY),
            min(after.stop - 1, index + _LEEWAY),
        )
        environment = timeline.environment_differences(earlier, later)
    return {
        "is_worse": shift.is_worse,
        "verdict": shift.verdict,
        "needs_reruns": shift.is_surprise and index >= LEAST_BASELINE,
        "first_result_id": points[index].id,
        "first_measured_at": points[index].measured_at,
        "previous_measured_at": points[index - 1].measured_at,
        "recovered_result_id": shift.end and points[shift.end].id,
        "recovered_at": shift.end and points[shift.end].measured_at,
        "job_id": points[index].job_id,
        "run_id": points[index].run_id,
        "step": step._asdict(),
        "first_step": history.first_step(index, shifts)._asdict() if shift.is_surprise else None,
        "size": abs(step.change),
        "environment": environment,
        "tags": timeline.tag_differences(index - 1, index),
    }


def _levels(history: History, edges: Sequence[int], timeline: Timeline) -> list[dict[str, Any]]:
    points = timeline.points
    return [
        {
            "first_result_id": points[start].id,
            "first_measured_at": points[start].measured_at.isoformat(),
            "last_measured_at": points[end - 1].measured_at.isoformat(),
            "count": end - start,
            "value": float(np.median(history.values[start:end])),
            "step": history.step(start, edges)._asdict() if start else None,
        }
        for start, end in pairwise([0, *edges, len(points)])
        if end
    ]


def _store(session: Session, series_id: int, change: Change | None, fields: dict[str, Any]) -> None:
    was_due = change is not None and _is_due_for_webhooks(change)
    if change is None:
        change = Change(series_id=series_id, **fields)
        change.alert_id = grouping.alert_for(session, change, session.get_one(Series, series_id))
        session.add(change)
    for name, value in fields.items():
        setattr(change, name, value)
    if _is_due_for_webhooks(change) and not was_due:
        grouping.join_siblings(session, change)
        outbox.announce(session, change.alert_id)


def _is_due_for_webhooks(change: Change) -> bool:
    """A regression that has already recovered counts too: an earlier analysis would have told."""
    return change.is_news and change.is_worse and change.verdict in ("confirmed", "recovered")
