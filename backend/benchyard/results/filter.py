"""The filter with which lists, charts, comparisons and exports select series and results."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

import sqlalchemy as sa

from benchyard.db.tables.jobs import Run
from benchyard.db.tables.projects import InProject
from benchyard.db.tables.results import COUNTS, Series, StoredResult
from benchyard.results.series_words import has_word
from benchyard.results.tags import runs_tagged

T = TypeVar("T")
Condition = sa.ColumnElement[bool]
Query = sa.Select[*tuple[Any, ...]]
# Each of these columns of a series is restricted by the filter's field with its name plus "s".
_SERIES_COLUMNS = (
    *("source", "workload", "name", "backend", "runtime"),
    *("hardware_id", "node_id", "device"),
)
IS_ARCHIVED = Series.archived_at.is_not(None) | Series.joined_to_id.is_not(None)


@dataclass(frozen=True, kw_only=True)
class ResultFilter:
    """A result matches if it meets every field that is set.

    None allows any value. A collection allows its members, so an empty one matches nothing.
    Narrow it with `dataclasses.replace`. Only the package `results` calls its SQL methods.
    """

    # It is required unless the filter selects by ids, which the caller must then have checked.
    project_id: int | None = None

    # Properties of the result's series.
    series_ids: Collection[int] | sa.Select[Any] | None = None
    sources: Collection[str] | None = None
    workloads: Collection[str] | None = None
    names: Collection[str] | None = None
    backends: Collection[str] | None = None
    runtimes: Collection[str] | None = None
    hardware_ids: Collection[int] | None = None
    node_ids: Collection[str] | None = None
    devices: Collection[str] | None = None
    is_archived: bool | None = None  # A series that was joined to another counts as archived.
    has_node: bool | None = None  # False for an imported or posted series.
    words: Collection[str] = ()  # A text search. The series must have all of these words.

    # Properties of the result itself.
    result_ids: Collection[int] | None = None
    last_result_id: int | None = None  # It arrived no later than this result.
    job_ids: Collection[int] | None = None
    run_ids: Collection[int] | sa.Select[Any] | None = None
    import_ids: Collection[int] | None = None
    tags: Mapping[str, str] = field(default_factory=dict)  # Its run has all of them.
    branch: str | None = None  # Its run names this branch. See `is_mainline` for the default one.
    commit_ids: Collection[int] | None = None
    since: datetime | None = None  # It was measured at this time or later.
    before: datetime | None = None
    range_by_commit: bool = False  # `since` and `before` then apply to its place in history.
    is_mainline: bool | None = None  # It belongs to the history of the default branch.
    has_job: bool | None = None
    counts: bool | None = None  # It is valid and not excluded, so charts and verdicts may use it.
    is_excluded: bool | None = None
    is_repeat: bool | None = None
    is_contended: bool | None = None

    def select_series(self, *columns: Any) -> Query:
        """Selects matching series. If results are filtered too, each needs a matching result."""
        conditions = self.series_conditions()
        if of_results := self.result_conditions():
            having_one = sa.select(StoredResult.series_id).where(*of_results).correlate(None)
            conditions.append(Series.id.in_(having_one))
        return sa.select(*columns).select_from(Series).where(*conditions)

    def select_results(self, *columns: Any) -> Query:
        """Selects the matching results. Their series is joined only if the filter needs it."""
        query = sa.select(*columns).select_from(StoredResult)
        query = query.where(*self._in_project(StoredResult), *self.result_conditions())
        if self.series_ids is not None:
            query = query.where(StoredResult.series_id.in_(self.series_ids))
        if of_series := self._series_properties():
            query = query.join(Series).where(*of_series)
        return query

    def series_conditions(self) -> list[Condition]:
        """The part of the filter that concerns the table of series, for a query's own joins."""
        by_id = [] if self.series_ids is None else [Series.id.in_(self.series_ids)]
        return [*self._in_project(Series), *by_id, *self._series_properties()]

    def result_conditions(self) -> list[Condition]:
        """The rest of the filter, which concerns the table of results."""
        conditions: list[Condition] = []
        if (runs := self.select_runs()) is not None:
            conditions.append(StoredResult.run_id.in_(runs))
        for column, ids in (
            (StoredResult.id, self.result_ids),
            (StoredResult.job_id, self.job_ids),
            (StoredResult.run_id, self.run_ids),
            (StoredResult.import_id, self.import_ids),
            (StoredResult.commit_id, self.commit_ids),
        ):
            if ids is not None:
                conditions.append(column.in_(ids))
        if self.last_result_id is not None:
            conditions.append(StoredResult.id <= self.last_result_id)
        return (
            conditions
            + self._time_conditions()
            + _as_wanted(
                (self.has_job, StoredResult.job_id.is_not(None)),
                (self.is_mainline, StoredResult.is_mainline),
                (self.counts, COUNTS),
                (self.is_excluded, StoredResult.is_excluded),
                (self.is_repeat, StoredResult.is_repeat),
                (self.is_contended, StoredResult.is_contended),
            )
        )

    def select_runs(self) -> sa.Select[int] | None:
        """Selects the ids of the runs with the `tags` and the `branch`, if either is set."""
        conditions: list[Condition] = [Run.id.in_(runs_tagged(*tag)) for tag in self.tags.items()]
        if self.branch is not None:
            conditions.append(Run.branch == self.branch)
        if not conditions:
            return None
        return sa.select(Run.id).where(*self._in_project(Run), *conditions).correlate(None)

    def allows(self, row: object) -> bool:
        """Tests a row that is not stored, such as a failed job's, by `sources` to `devices`."""
        return all(getattr(row, name) in values for name, values in self._allowed_values().items())

    def _time_conditions(self) -> list[Condition]:
        moment = StoredResult.ordered_at if self.range_by_commit else StoredResult.measured_at
        conditions = [moment >= self.since] if self.since else []
        return [*conditions, moment < self.before] if self.before else conditions

    def _in_project(self, table: type[InProject]) -> list[Condition]:
        if self.project_id is not None:
            return [table.project_id == self.project_id]
        ids = (self.series_ids, self.result_ids, self.job_ids, self.run_ids, self.import_ids)
        if all(each is None for each in ids):
            raise RuntimeError("a filter needs a project or ids, since it would mix projects")
        return []

    def _allowed_values(self) -> dict[str, Collection[Any]]:
        given = {name: getattr(self, f"{name}s") for name in _SERIES_COLUMNS}
        return {name: values for name, values in given.items() if values is not None}

    def _series_properties(self) -> list[Condition]:
        allowed = self._allowed_values().items()
        conditions = [getattr(Series, name).in_(values) for name, values in allowed]
        conditions += map(has_word, self.words)
        return conditions + _as_wanted(
            (self.has_node, Series.node_id.is_not(None)),
            (self.is_archived, IS_ARCHIVED),
        )


def only(value: T | None) -> list[T] | None:
    """A filter's field for one optional query parameter, which allows anything if it is blank."""
    return [value] if value else None


def _as_wanted(*tests: tuple[bool | None, Any]) -> list[Condition]:
    """Keeps the conditions that must be true, negates those that must be false, drops the rest."""
    return [test if wanted else ~test for wanted, test in tests if wanted is not None]
