"""Decides whether a change is recent enough to cause reruns and a notification."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy.orm import Session

from benchyard.core.moments import now
from benchyard.db.tables.alerts import Change
from benchyard.db.tables.imports import Import
from benchyard.results.timeline import Timeline
from benchyard.stats.changes.change import DetectedChange
from benchyard.stats.thresholds import MAX_RERUNS

_MAX_AGE = timedelta(days=1)


def should_notify(
    session: Session, due: Any, timeline: Timeline, change: DetectedChange, stored: Change | None
) -> bool:
    """`due` is a row of `backlog.due_series`, and `stored` is the change's row, if it has one."""
    quiet_id = due.quiet_through_id
    if due.is_archived or (quiet_id and timeline.last_deciding_id(change.index) <= quiet_id):
        return False
    if stored and stored.should_notify:
        return True
    since = due.first_made_at or now()
    is_fresh = _arrived_promptly(session, timeline, change.index, since)
    return is_fresh and not _was_found_by_backfill(timeline, change)


def _arrived_promptly(session: Session, timeline: Timeline, index: int, since: datetime) -> bool:
    """Whether a result that decides the change at `index` arrived soon after it was measured.

    `since` is the series' first analysis. Jobs, posted batches and files are all treated alike.
    """
    previous = timeline.points[index - 1]
    for point in timeline.points[index : index + MAX_RERUNS + 1]:
        if point.measured_at <= since - _MAX_AGE:
            continue
        source = session.get(Import, point.import_id) if point.import_id else None
        if source is None:
            return True
        # An undated file gets the time of its import, so a change within it has an unknown age.
        is_same_time = (source.id, point.measured_at) == (previous.import_id, previous.measured_at)
        is_undated = is_same_time and not source.is_posted
        if not is_undated and point.measured_at > source.created_at - _MAX_AGE:
            return True
    return False


def _was_found_by_backfill(timeline: Timeline, change: DetectedChange) -> bool:
    """Whether history had moved on when the commits at the change were measured."""
    points = timeline.points
    found_at = max(points[change.index - 1].measured_at, points[change.index].measured_at)
    if change.recovered_index and any(
        p.measured_at < found_at for p in points[change.recovered_index :]
    ):
        return True
    return sum(p.measured_at < found_at - _MAX_AGE for p in points[change.index :]) > MAX_RERUNS
