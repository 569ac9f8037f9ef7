"""Restores the decisions and notes that an export carries with a result."""

from dataclasses import asdict
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.results import Result
from benchyard.core.triage import Triage, TriageNote, blames_machine
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.alerts import Alert, Change, Note
from benchyard.results.import_queries import results_by_id
from benchyard.results.monitoring import series_info
from benchyard.results.writing.revisions import revise_series


def restore_triage(session: Session, result_id: int, exported: Result) -> None:
    """Adds only what is missing. Analysis later judges the change and fills in its other fields."""
    [result] = results_by_id(session, [result_id])
    for triage in exported.triage:
        alert = _find_or_create_alert(session, result, triage)
        notes = sa.select(Note.author, Note.written_at, Note.state, Note.text)
        rows = session.execute(notes.filter_by(alert_id=alert.id)).mappings()
        known = [TriageNote(**row) for row in rows]
        new = [note for note in triage.notes if note not in known]
        session.add_all(Note(alert_id=alert.id, **asdict(note)) for note in new)
        # The latest decision stands, on whichever server it was made.
        decided = [note for note in known + new if note.state]
        if decided and max(decided, key=lambda note: note.written_at) in new:
            alert.decision = triage.decision
        session.flush()


def _find_or_create_alert(session: Session, result: Any, triage: Triage) -> Alert:
    """Also creates the alert's change that starts at this stored result, if that is missing."""
    changes = sa.select(Change).filter_by(series_id=result.series_id, is_worse=triage.is_worse)
    same = sa.select(Alert).filter_by(created_at=triage.alerted_at, is_worse=triage.is_worse)
    alert = session.scalar(same.where(in_project(session, Alert)).limit(1))
    if alert and session.scalar(changes.filter_by(alert_id=alert.id).limit(1)):
        return alert
    # An earlier export may have brought the result, so that analysis has raised its own alert.
    if found := session.scalar(changes.filter_by(first_result_id=result.id).limit(1)):
        if triage.pair and not found.pair:
            found.pair = triage.pair.model_dump()
            revise_series(session, [result.series_id])
        return found.alert
    alert = alert or Alert(
        project_id=project_id_of(session),
        is_worse=triage.is_worse,
        is_node=blames_machine(triage.control),
        created_at=triage.alerted_at,
        announced_at=triage.announced_at,
        decision=triage.decision,
        began_after=triage.previous_measured_at,
        began_by=result.measured_at,
        location=series_info(session, result.series_id).location,
        new_facts=[],
        new_tags=[],
    )
    change = Change(
        alert=alert,
        series_id=result.series_id,
        is_worse=triage.is_worse,
        verdict=triage.verdict,
        control=triage.control,
        pair=triage.pair and triage.pair.model_dump(),
        should_notify=False,
        first_result_id=result.id,
        first_measured_at=result.measured_at,
        previous_measured_at=triage.previous_measured_at,
        run_id=result.run_id,
        step=asdict(triage.step),
        size=triage.step.size,
        environment=[],
        tags=[],
    )
    session.add(change)
    session.flush()
    revise_series(session, [result.series_id])
    return alert
