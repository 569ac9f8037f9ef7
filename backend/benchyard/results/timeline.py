"""Reads one series' results for change detection, and says what differs between two of them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.differences import Difference, differences, environment_differences
from benchyard.core.units import Metric, unit_of
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import COUNTS, StoredResult
from benchyard.results.import_queries import IS_SETTLED
from benchyard.results.loading import environments_by_id
from benchyard.results.tags import tags_of_runs
from benchyard.stats.changes.change import DetectedChange, KnownChange, match_changes
from benchyard.stats.thresholds import MAX_BASELINE_POINTS

if TYPE_CHECKING:
    from benchyard.stats.changes.history import History

MAX_RESULTS = 5000  # Only the latest are read. The changes stored for older ones stay as they are.
_MAX_ENVIRONMENT_CHANGES = 100

_COLUMNS = ("measured_at", "id", "value", "is_repeat", "job_id", "run_id", "import_id")
_IS_RERUN = sa.exists().where(Run.id == StoredResult.run_id, Run.origin == "confirmation")
_RESULTS = (
    sa.select(*(getattr(StoredResult, name) for name in _COLUMNS), StoredResult.environment_id)
    .where(StoredResult.series_id == sa.bindparam("series_id"), COUNTS)
    .where(StoredResult.is_contended == sa.bindparam("is_contended"), IS_SETTLED)
    # The other repeats come from paired runs, which do not pause between their results.
    .where(~StoredResult.is_repeat | _IS_RERUN)
    .order_by(StoredResult.measured_at.desc(), StoredResult.id.desc())
    .limit(sa.bindparam("limit"))
)


class Timeline:
    """A series' uncontended results, in the order of measurement and not of arrival.

    Only a check of a series that has no such result asks for the contended ones instead.
    """

    def __init__(
        self,
        session: Session,
        series_id: int,
        before: datetime | None = None,
        is_contended: bool = False,
        limit: int = MAX_RESULTS,
    ) -> None:
        self._session = session
        query = _RESULTS.where(StoredResult.measured_at < before) if before else _RESULTS
        parameters = {"series_id": series_id, "is_contended": is_contended, "limit": limit}
        rows = session.connection().execute(query, parameters).all()
        self._is_truncated = len(rows) == limit
        self.points: list[Any] = []
        self.reruns: list[tuple[int, float]] = []
        for row in reversed(rows):
            if row.is_repeat:
                self.reruns.append((len(self.points) - 1, row.value))
            else:
                self.points.append(row)

    def history(self, metric: Metric) -> "History":
        from benchyard.stats.changes.history import History  # Imported late: it loads numpy.

        values = [point.value for point in self.points]
        return History(values, unit_of(metric).lower_is_better, self.reruns)

    def locate(self, stored: Any) -> KnownChange:
        """Where a row of the table of changes lies on this timeline."""
        key = (stored.first_measured_at, stored.first_result_id)
        index = bisect_left(self.points, key, key=lambda point: (point.measured_at, point.id))
        is_present = index < len(self.points) and tuple(self.points[index][:2]) == key
        return KnownChange(index, is_present, stored.is_worse, stored.verdict)

    def match(self, detected: Sequence[DetectedChange], stored: Iterable[Any]) -> dict[Any, Any]:
        """The stored row of each detected change that has one."""
        known = {row: self.locate(row) for row in stored}
        if self._is_truncated:  # Index 0 then means that a change is older than all that was read.
            known = {row: change for row, change in known.items() if change.index}
        return match_changes(detected, known)

    def can_judge(self, index: int) -> bool:
        """False for the first points of a truncated history, whose baseline was not read."""
        return not self._is_truncated or index >= MAX_BASELINE_POINTS

    def tag_differences(self, earlier: int, later: int) -> list[Difference]:
        run_ids = [self.points[index].run_id for index in (earlier, later)]
        tags = tags_of_runs(self._session, set(run_ids) - {None}) if any(run_ids) else {}
        return differences(*(tags.get(each, {}) for each in run_ids))

    def environment_differences(self, earlier: int, later: int) -> list[Difference]:
        ids = [self.points[index].environment_id for index in (earlier, later)]
        if ids[0] == ids[1] or None in ids:
            return []
        facts = environments_by_id(self._session, ids)
        return environment_differences(*(facts[each] for each in ids))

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
