"""Decides whether a regression is recent enough to cause reruns and notifications."""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from benchyard.db.tables.imports import Import
from benchyard.results.timeline import Timeline
from benchyard.stats.thresholds import MAX_RERUNS

_MAX_AGE = timedelta(days=1)  # Results that arrive later than this send no notification.


def should_notify(session: Session, timeline: Timeline, index: int, since: datetime) -> bool:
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
