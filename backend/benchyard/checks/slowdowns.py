"""A series' regressions as a check needs them: where each began, and what was decided about it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.units import Metric
from benchyard.db.tables.alerts import Alert, Analysis, Change
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.change_matching import match
from benchyard.results.timeline import Timeline

_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)


class Slowdown(NamedTuple):
    first_measured_at: datetime
    first_result_id: int
    recovered_result_id: int | None = None
    alert_id: int | None = None  # None until background analysis has seen it.
    is_accepted: bool = False  # Its alert is closed as expected.

    @property
    def is_open(self) -> bool:
        return not (self.is_accepted or self.recovered_result_id)


def _series_of(run_id: int) -> sa.Select[Any]:
    return sa.select(StoredResult.series_id).filter_by(run_id=run_id)


def stored_changes(session: Session, run_id: int, began: datetime) -> defaultdict[int, list[Any]]:
    """For each series of a run, the regressions that started before the run or with it."""
    query = (
        sa.select(Change.series_id, Change.is_worse, Change.verdict, Change.alert_id)
        .add_columns(Change.first_measured_at, Change.first_result_id, Alert.decision)
        .add_columns(
            sa.case((Change.recovered_at < began, Change.recovered_result_id)).label("end")
        )
        .join(Alert)
        .where(Change.series_id.in_(_series_of(run_id)), Change.is_worse, Change.verdict != "noise")
        .where((Change.first_measured_at < began) | (Change.run_id == run_id))
    )
    found = defaultdict(list)
    for row in session.execute(query):
        found[row.series_id].append(row)
    return found


def far_behind(session: Session, run_id: int, began: datetime, count: int) -> set[int]:
    """The series of a run that have more than `count` earlier results awaiting analysis."""
    analysed_until = sa.func.coalesce(
        Analysis.last_measured_at, sa.literal(_LONG_AGO, Analysis.last_measured_at.type)
    )
    waiting = sa.select(StoredResult.id).where(
        StoredResult.series_id == Series.id,
        StoredResult.measured_at > analysed_until,
        StoredResult.measured_at < began,
    )
    one_too_many = waiting.offset(count).limit(1).correlate(Series, Analysis).scalar_subquery()
    query = sa.select(Series.id).outerjoin(Analysis).where(Series.id.in_(_series_of(run_id)))
    return set(session.scalars(query.where(one_too_many.is_not(None))))


def slowdowns(stored: Sequence[Any], timeline: Timeline | None, metric: Metric) -> list[Slowdown]:
    """Oldest first. With a timeline, they include those that analysis has yet to store."""
    places = {
        change: (change.first_measured_at, change.first_result_id, change.end) for change in stored
    }
    unstored = []
    if timeline:
        from benchyard.stats.changes.review import review  # It loads numpy.

        shifts, points = review(timeline.history(metric)), timeline.points
        known = match(shifts, stored, timeline)
        for shift in shifts:
            if shift.is_worse and timeline.can_judge(shift.index):
                first, end = points[shift.index], shift.end and points[shift.end].id
                if shift in known:
                    places[known[shift]] = first.measured_at, first.id, end
                else:
                    unstored.append(Slowdown(first.measured_at, first.id, end))
    decided = [
        Slowdown(*place, alert_id=change.alert_id, is_accepted=change.decision == "expected")
        for change, place in places.items()
    ]
    return sorted(decided + unstored, key=lambda each: each[:2])
