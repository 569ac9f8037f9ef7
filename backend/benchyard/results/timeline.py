"""Reads one series' history for change detection, and says what differs between two points."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.differences import Difference, Facts, differences, environment_differences
from benchyard.core.units import Metric, unit_of
from benchyard.db import bulk
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import COUNTS, HISTORY_ORDER, StoredResult
from benchyard.results.evidence import Point, merge_into_points
from benchyard.results.import_queries import IS_SETTLED
from benchyard.results.loading import environments_by_id
from benchyard.results.tags import tags_of_runs
from benchyard.stats.changes.change import DetectedChange, KnownChange, match_changes
from benchyard.stats.thresholds import MAX_BASELINE_POINTS, MAX_RERUNS

if TYPE_CHECKING:
    from benchyard.stats.changes.history import History

MAX_RESULTS = 5000  # Only the latest are read. The changes stored for older ones stay as they are.
_MAX_ENVIRONMENT_CHANGES = 100

_IS_RERUN = sa.exists().where(Run.id == StoredResult.run_id, Run.origin == "confirmation")
_RESULTS = (
    sa.select(*(getattr(StoredResult, name) for name in Point.COLUMNS), StoredResult.is_repeat)
    .where(StoredResult.series_id == sa.bindparam("series_id"), StoredResult.is_mainline, COUNTS)
    .where(StoredResult.is_contended == sa.bindparam("is_contended"), IS_SETTLED)
    # The other repeats come from paired runs, which do not pause between their results.
    .where(~StoredResult.is_repeat | _IS_RERUN)
    .order_by(*(column.desc() for column in HISTORY_ORDER))
    .limit(sa.bindparam("limit"))
)
_PLACES = bulk.ForEach(StoredResult.id, sa.select(StoredResult.id, StoredResult.ordered_at))


class Timeline:
    """A series' uncontended results on the default branch, as points in the order of history.

    Only a check of a series that has no such result asks for the contended ones instead. `before`
    is an `ordered_at` and a `measured_at`.
    """

    def __init__(
        self,
        session: Session,
        series_id: int,
        before: tuple[datetime, datetime] | None = None,
        is_contended: bool = False,
        limit: int = MAX_RESULTS,
    ) -> None:
        self._session, query = session, _RESULTS
        if before:
            is_earlier = (StoredResult.ordered_at < before[0]) | (
                StoredResult.measured_at < before[1]
            )
            query = query.where(StoredResult.ordered_at <= before[0], is_earlier)
        parameters = {"series_id": series_id, "is_contended": is_contended, "limit": limit}
        rows = session.connection().execute(query, parameters).all()
        self._is_truncated = len(rows) == limit
        self.points, self._reruns = merge_into_points(rows[::-1])
        self._indices = {
            result_id: index
            for index, point in enumerate(self.points)
            for result_id in point.result_ids
        }
        self._places: dict[int, datetime | None] = {}  # Of results that are not on the timeline.

    def history(self, metric: Metric) -> "History":
        from benchyard.stats.changes.history import History  # Imported late: it loads numpy.

        values, unit = [point.value for point in self.points], unit_of(metric)
        reruns = [(index, row.value) for index, row in self._reruns]
        return History(values, unit.lower_is_better, reruns, may_be_exact=not unit.is_speed)

    def last_deciding_id(self, index: int) -> int:
        """The id of the last result to arrive of those that decide a change at this point."""
        deciding = range(index, min(index + MAX_RERUNS + 1, len(self.points)))
        reruns = (row.id for at, row in self._reruns if at in deciding)
        return max(chain((self.points[at].id for at in deciding), reruns))

    def results_between(self, start: int, end: int | None) -> list[tuple[Any, int | None]]:
        """These points, each with its index, and the reruns among them, each with None."""
        indices = range(len(self.points))[start:end]
        points = [(at, 0, self.points[at], at) for at in indices]
        reruns = [(at, 1, row, None) for at, row in self._reruns if at in indices]
        return [each[2:] for each in sorted([*points, *reruns], key=lambda each: each[:2])]

    def locate(self, stored: Any) -> KnownChange:
        """Where a row of the table of changes lies on this timeline."""
        result_id, measured_at = stored.first_result_id, stored.first_measured_at
        index = self._indices.get(result_id)
        if index is None:
            self._read_places([stored])
            key = (self._places[result_id] or measured_at, measured_at, result_id)
            index = bisect_left(self.points, key, key=lambda p: (p.ordered_at, p.measured_at, p.id))
        return KnownChange(index, result_id in self._indices, stored.is_worse, stored.verdict)

    def _read_places(self, stored: Iterable[Any]) -> None:
        ids = {row.first_result_id for row in stored}
        if ids := {each for each in ids if each not in self._indices and each not in self._places}:
            self._places |= dict.fromkeys(ids) | dict(_PLACES.run(self._session, ids).all())

    def match(self, detected: Sequence[DetectedChange], stored: Sequence[Any]) -> dict[Any, Any]:
        """The stored row of each detected change that has one."""
        self._read_places(stored)
        known = {row: self.locate(row) for row in stored}
        if self._is_truncated:  # Index 0 then means that a change is older than all that was read.
            known = {row: change for row, change in known.items() if change.index}
        return match_changes(detected, known)

    def can_judge(self, index: int) -> bool:
        """False for the first points of a truncated history, whose baseline was not read."""
        return not self._is_truncated or index >= MAX_BASELINE_POINTS

    def tag_differences(self, earlier: int, later: int) -> list[Difference]:
        return differences(*self.tags(earlier, later))

    def tags(self, *indices: int) -> list[dict[str, str]]:
        """Those of these points' runs."""
        run_ids = [self.points[index].run_id for index in indices]
        tags = tags_of_runs(self._session, filter(None, run_ids)) if any(run_ids) else {}
        return [tags.get(each or 0, {}) for each in run_ids]

    def environment_differences(self, earlier: int, later: int) -> list[Difference]:
        ids = [self.points[index].environment_id for index in (earlier, later)]
        if ids[0] == ids[1] or None in ids:
            return []
        return environment_differences(*self.environments(earlier, later))

    def environments(self, *indices: int) -> list[Facts]:
        """Those of these points. A point without one has no facts."""
        ids = [self.points[index].environment_id for index in indices]
        facts = environments_by_id(self._session, ids)
        return [facts[each] for each in ids]

    def environment_changes(self) -> list[tuple[datetime, list[Difference]]]:
        """When the environment changed, and how."""
        known = [point for point in self.points if point.environment_id]
        pairs = [(a, b) for a, b in pairwise(known) if a.environment_id != b.environment_id]
        pairs = pairs[-_MAX_ENVIRONMENT_CHANGES:]
        facts = environments_by_id(self._session, (p.environment_id for p in chain(*pairs)))
        return [
            (b.measured_at, found)
            for a, b in pairs
            if (found := environment_differences(facts[a.environment_id], facts[b.environment_id]))
        ]
