"""Reads one series for analysis, and says what differs between two of its points."""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from dataclasses import asdict
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.differences import Difference, Facts, differences, environment_differences
from benchyard.core.units import Metric
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Environment, StoredResult
from benchyard.results.tags import tags_of_runs
from benchyard.results.unfinished import IS_SETTLED
from benchyard.stats.thresholds import MOST_BASELINE

if TYPE_CHECKING:
    from benchyard.stats.changes.history import History

MOST_RESULTS = 5000  # The latest. What was found in earlier ones stays as it is.
_MOST_ENVIRONMENT_CHANGES = 100

_COLUMNS = ("measured_at", "id", "value", "is_repeat", "job_id", "run_id", "import_id")
_RESULTS = (
    sa.select(*(getattr(StoredResult, name) for name in _COLUMNS), StoredResult.environment_id)
    .where(StoredResult.series_id == sa.bindparam("series_id"), StoredResult.counts)
    .where(StoredResult.is_contended == sa.bindparam("is_contended"), IS_SETTLED)
    .where(
        # A paired run is a burst of results with no pause between them.
        ~StoredResult.is_repeat
        | sa.exists().where(Run.id == StoredResult.run_id, Run.origin == "confirmation")
    )
    .order_by(StoredResult.measured_at.desc(), StoredResult.id.desc())
    .limit(sa.bindparam("most"))
)


class Timeline:
    """In order of measurement, in whatever order the results arrived.

    It holds the clean results. Only a check of a series that has none asks for the contended ones.
    """

    def __init__(
        self,
        session: Session,
        series_id: int,
        before: datetime | None = None,
        is_contended: bool = False,
        most: int = MOST_RESULTS,
    ) -> None:
        self._session = session
        query = _RESULTS.where(StoredResult.measured_at < before) if before else _RESULTS
        which = {"series_id": series_id, "is_contended": is_contended, "most": most}
        rows = session.connection().execute(query, which).all()
        self.is_cut = len(rows) == most
        self.points: list[Any] = []
        self.reruns: list[tuple[int, float]] = []
        for row in reversed(rows):
            if row.is_repeat:
                self.reruns.append((len(self.points) - 1, row.value))
            else:
                self.points.append(row)
        self._facts: dict[int, Facts] = {}
        self._tags: dict[int, Mapping[str, str]] = {}

    def history(self, metric: Metric) -> "History":
        from benchyard.stats.changes.history import History  # It loads numpy.

        return History.of([point.value for point in self.points], metric == "seconds", self.reruns)

    def locate(self, measured_at: datetime, result_id: int) -> tuple[int, bool]:
        """The index of that result or else of the next, and whether it is that result."""
        key = (measured_at, result_id)
        index = bisect_left(self.points, key, key=lambda point: (point.measured_at, point.id))
        return index, index < len(self.points) and tuple(self.points[index][:2]) == key

    def can_judge(self, index: int) -> bool:
        """False for the first points of a cut history, whose baseline was not read."""
        return not self.is_cut or index >= MOST_BASELINE

    def environment_differences(self, earlier: int, later: int) -> list[dict[str, Any]]:
        ids = [self.points[index].environment_id for index in (earlier, later)]
        if ids[0] == ids[1] or None in ids:
            return []
        self._load(self._facts, Environment, Environment.facts, ids)
        return _as_json(environment_differences(*(self._facts[each] for each in ids)))

    def tag_differences(self, earlier: int, later: int) -> list[dict[str, Any]]:
        ids = [self.points[index].run_id for index in (earlier, later)]
        return _as_json(differences(*(self._tags.get(each, {}) for each in ids)))

    def load_tags(self, indices: Collection[int]) -> None:
        if missing := {self.points[index].run_id for index in indices} - {None, *self._tags}:
            self._tags |= tags_of_runs(self._session, missing)

    def environment_changes(self) -> list[dict[str, Any]]:
        known = [index for index, point in enumerate(self.points) if point.environment_id]
        pairs = [
            (earlier, later)
            for earlier, later in pairwise(known)
            if self.points[earlier].environment_id != self.points[later].environment_id
        ][-_MOST_ENVIRONMENT_CHANGES:]
        ids = [self.points[index].environment_id for pair in pairs for index in pair]
        self._load(self._facts, Environment, Environment.facts, ids)
        return [
            {"measured_at": self.points[later].measured_at.isoformat(), "differences": found}
            for earlier, later in pairs
            if (found := self.environment_differences(earlier, later))
        ]

    def _load(self, known: dict[int, Any], table: Any, column: Any, ids: Collection[int]) -> None:
        if missing := set(ids) - known.keys() - {None}:
            rows = self._session.execute(sa.select(table.id, column).where(table.id.in_(missing)))
            known.update(rows.all())


def _as_json(found: list[Difference]) -> list[dict[str, Any]]:
    return [asdict(each) for each in found]
