"""Finds series, and describes them for the API and the pages."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from pydantic import Field, computed_field
from sqlalchemy.orm import Session

from benchyard.core.cases import describe_params
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.result_schemas import WithUnit
from benchyard.core.results import describe
from benchyard.core.runtimes import with_runtime
from benchyard.core.statistic_names import Statistic, statistic_of
from benchyard.core.units import Metric
from benchyard.db import bulk
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch, view_of
from benchyard.db.tables.results import COUNTS, Series, StoredResult
from benchyard.results.filter import IS_ARCHIVED, ResultFilter
from benchyard.results.joins import PLACE, current_series_ids, former_series_ids
from benchyard.results.points import LATEST_FIRST, Point, latest_points
from benchyard.results.series_search import recent_run_ids, select_listed

_LATEST_OFF_MAINLINE = (
    sa.select(StoredResult.id)
    .where(StoredResult.series_id == Series.id, ~StoredResult.is_mainline, COUNTS)
    .order_by(*LATEST_FIRST)
    .limit(1)
)
_LATEST_ON_ANY_BRANCH = bulk.ForEach(
    Series.id, sa.select(Series.id, _LATEST_OFF_MAINLINE.scalar_subquery())
)


class SeriesView(WithUnit):
    id: int
    workload: str
    name: str
    backend: str
    runtime: str
    params: dict[str, Any]
    description: str = Field(description="The parameters as KEY=VALUE words.")
    source: str
    metric: Metric
    node_id: str | None
    hostname: str | None
    hardware_id: int
    hardware_name: str
    device: str
    latest: Point | None = Field(
        description="The latest result of the default branch, or else of any branch. "
        "Null while every result is excluded or invalid."
    )
    is_branch_only: bool = Field(
        description="True if the series has usable results only outside the default branch."
    )
    is_archived: bool = Field(description="True if the series was archived, or joined to another.")
    joined_to_id: int | None = Field(description="After a rename, the series with the new name.")

    @computed_field(description="Which statistic the latest result's `value` is.")  # type: ignore[prop-decorator]
    @property
    def statistic(self) -> Statistic | None:
        return self.statistic_of(self.latest) if self.latest else None

    @property
    def backend_and_runtime(self) -> str:
        return with_runtime(self.backend, self.runtime)

    @property
    def only_branch(self) -> str | None:
        """The branch to show for a series that has no history on the default branch."""
        return self.latest.branch if self.latest and self.is_branch_only else None

    def statistic_of(self, point: Point) -> Statistic:
        return statistic_of(self.source, self.params, self.metric, point.seconds)


def describe_series(series: Series) -> str:
    """An imported series has only the parameters that its file stated, and no defaults."""
    if series.node_id and series.workload in WORKLOADS:
        return describe_params(series.workload, series.params)
    return describe(series.params)


def views_of(
    session: Session, rows: Sequence[Series], preferred_ids: Mapping[int, int] = {}
) -> list[SeriesView]:
    """`preferred_ids` has, for some of the series, the result to show as the latest."""
    latest_ids = {each.id: preferred_ids.get(each.id, each.latest_result_id) for each in rows}
    if without_mainline := [series_id for series_id, found in latest_ids.items() if not found]:
        latest_ids |= dict(_LATEST_ON_ANY_BRANCH.run(session, without_mainline).all())
    points = latest_points(session, ResultFilter(result_ids=[*filter(None, latest_ids.values())]))
    latest = {point.series_id: point for point in points}
    return [
        view_of(
            SeriesView,
            series,
            description=describe_series(series),
            hostname=series.node.hostname if series.node else None,
            hardware_name=series.hardware_class.title,
            latest=latest.get(series.id),
            is_branch_only=series.id in latest and not series.latest_result_id,
            is_archived=bool(series.archived_at or series.joined_to_id),
        )
        for series in rows
    ]


def list_series(session: Session, results: ResultFilter, window: Window) -> Page[SeriesView]:
    """If the filter names a branch, each series shows its latest result on that branch."""
    run_ids = recent_run_ids(session, results)

    def views(rows: Sequence[Series]) -> list[SeriesView]:
        if results.branch is None:
            return views_of(session, rows)
        on_branch = ResultFilter(series_ids=[row.id for row in rows], run_ids=run_ids, counts=True)
        query = on_branch.select_results(StoredResult.series_id, sa.func.max(StoredResult.id))
        latest = session.execute(query.group_by(StoredResult.series_id))
        return views_of(session, rows, {row[0]: row[1] for row in latest})

    query = select_listed(session, results, run_ids, window)
    return window.newest_first(session, query, Series.id, views)


def current_ids(session: Session, series_ids: Sequence[int]) -> list[int]:
    """These ids, without repeats. A series that was joined to another gives way to that one."""
    rows = [fetch(session, Series, series_id) for series_id in series_ids]
    joined_ids = [row.id for row in rows if row.joined_to_id]
    holders = current_series_ids(session, joined_ids) if joined_ids else {}
    return list(dict.fromkeys(holders.get(each, each) for each in series_ids))


def former_series(session: Session, series_id: int) -> list[SeriesView]:
    """The series whose histories were joined to this one."""
    former_ids = former_series_ids(session, [series_id])
    return series_views(session, former_ids) if former_ids else []


def series_view(session: Session, series_id: int) -> SeriesView:
    return series_views(session, [series_id])[0]


def series_views(session: Session, series_ids: Sequence[int]) -> list[SeriesView]:
    return views_of(session, [fetch(session, Series, series_id) for series_id in series_ids])


def siblings(session: Session, series_id: int) -> list[Series]:
    """This series and the others of the same case and node, such as STREAM's other kernels."""
    series = fetch(session, Series, series_id)
    if series.workload not in WORKLOADS:
        return [series]  # Other tools' benchmarks are not grouped into cases.
    same = ("project_id", *PLACE, "source", "workload", "backend", "runtime")
    query = sa.select(Series).filter_by(**{column: getattr(series, column) for column in same})
    query = query.where(~IS_ARCHIVED | (Series.id == series_id))
    return [
        row for row in session.scalars(query.order_by(Series.id)) if row.params == series.params
    ]


def classes_of_node(node_id: str) -> sa.Select[int]:
    """A subquery for the ids of the hardware classes in which this node has series."""
    return sa.select(Series.hardware_id).filter_by(node_id=node_id)


def nodes_in_class(class_id: int) -> sa.Select[str | None]:
    """A subquery for the ids of the nodes that have series in this hardware class."""
    return (
        sa.select(Series.node_id).filter_by(hardware_id=class_id).where(Series.node_id.is_not(None))
    )


def class_has_series(session: Session, class_id: int) -> bool:
    return bool(session.scalar(sa.select(sa.exists().where(Series.hardware_id == class_id))))
