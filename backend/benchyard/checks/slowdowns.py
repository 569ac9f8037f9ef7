"""Lists a series' slowdowns for a check: where each began, and what was decided about it."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.units import Metric
from benchyard.db.tables.alerts import Alert, Analysis, Change
from benchyard.db.tables.jobs import Run
from benchyard.results.comparing.ancestry import Position
from benchyard.results.comparing.histories import Place, earlier_measured_at, place_of
from benchyard.results.monitoring import SERIES, series_ids_of
from benchyard.results.timeline import Timeline

_LONG_AGO = sa.literal(datetime(1900, 1, 1, tzinfo=UTC), Analysis.last_measured_at.type)


class Slowdown(NamedTuple):
    place: Place  # Of its first result.
    recovered_result_id: int | None = None
    alert_id: int | None = None  # None until background analysis has stored it.
    is_accepted: bool = False  # Its alert is closed as expected.

    @property
    def first_result_id(self) -> int:
        return self.place[-1]

    @property
    def is_open(self) -> bool:
        return not (self.is_accepted or self.recovered_result_id)


def stored_slowdowns(session: Session, run: Run, position: Position) -> defaultdict[int, list[Any]]:
    """For each series of a run, the stored slowdowns that started before the run or with it."""
    first = sa.func.coalesce(place_of(Change.first_result_id), Change.first_measured_at)
    recovery = sa.func.coalesce(place_of(Change.recovered_result_id), Change.recovered_at)
    recovered_id = sa.case((recovery < position.first_place, Change.recovered_result_id))
    is_own = first == position.first_place if run.commit_id else Change.run_id == run.id
    query = (
        sa.select(Change.series_id, Change.is_worse, Change.verdict, Change.alert_id)
        .add_columns(Change.first_measured_at, Change.first_result_id, Alert.decision)
        .add_columns(recovered_id.label("recovered_id"), first.label("first_ordered_at"))
        .join(Alert)
        .where(Change.series_id.in_(series_ids_of(run_id=run.id)))
        .where(Change.is_worse, Change.verdict != "noise")
        .where((first < position.first_place) | is_own)
    )
    found = defaultdict(list)
    for row in session.execute(query):
        found[row.series_id].append(row)
    return found


def series_with_backlog(session: Session, run_id: int, before: datetime, count: int) -> set[int]:
    """The series of a run in which more than the last `count` earlier results await analysis."""
    analysed_until = sa.func.coalesce(Analysis.last_measured_at, _LONG_AGO)
    is_behind = earlier_measured_at(SERIES.c.id, before, skipped=count) > analysed_until
    query = sa.select(SERIES.c.id).outerjoin(Analysis).where(is_behind)
    return set(session.scalars(query.where(SERIES.c.id.in_(series_ids_of(run_id=run_id)))))


def slowdowns(stored: Sequence[Any], timeline: Timeline | None, metric: Metric) -> list[Slowdown]:
    """Oldest first. With a timeline, the list includes those that analysis has not stored yet."""
    spans = {
        row: ((row.first_ordered_at, row.first_measured_at, row.first_result_id), row.recovered_id)
        for row in stored
    }
    unstored = []
    if timeline:
        from benchyard.stats.changes.review import review  # Imported late: it loads numpy.

        detected, points = review(timeline.history(metric)), timeline.points
        known = timeline.match(detected, stored)
        for change in detected:
            if change.is_worse and timeline.can_judge(change.index):
                first, end = points[change.index], change.recovered_index
                span = (first.ordered_at, first.measured_at, first.id), end and points[end].id
                if change in known:
                    spans[known[change]] = span
                else:
                    unstored.append(Slowdown(*span))
    with_alerts = [
        Slowdown(*span, alert_id=row.alert_id, is_accepted=row.decision == "expected")
        for row, span in spans.items()
    ]
    return sorted(with_alerts + unstored, key=lambda each: each.place)
