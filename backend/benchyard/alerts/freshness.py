"""Tells a fresh regression, which causes reruns and webhooks, from one in old history."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy.orm import Session

from benchyard.db.tables.imports import Import
from benchyard.results.timeline import Timeline
from benchyard.stats.thresholds import MOST_RERUNS

_FRESH_FOR = timedelta(days=1)


def is_news(session: Session, timeline: Timeline, index: int, watched_since: datetime) -> bool:
    """Whether a result that decides the step at `index` arrived soon after it was measured.

    It makes no difference whether it came from a job, a posted batch or a file.
    """
    deciding = timeline.points[index : index + MOST_RERUNS + 1]
    previous = timeline.points[index - 1]
    return any(
        point.measured_at > watched_since - _FRESH_FOR and _arrived_fresh(session, point, previous)
        for point in deciding
    )


def _arrived_fresh(session: Session, point: Any, previous: Any) -> bool:
    source = session.get(Import, point.import_id) if point.import_id else None
    if source is None:
        return True
    # An undated log takes the time of its import. If it holds the whole step, its age is unknown.
    is_same_moment = (point.import_id, point.measured_at) == (
        previous.import_id,
        previous.measured_at,
    )
    if is_same_moment and not source.is_posted:
        return False
    return bool(point.measured_at > source.created_at - _FRESH_FOR)
