"""What alerts and checks need to know about series, apart from their timelines."""

from collections.abc import Collection
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.core.runtimes import with_runtime
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.filter import IS_ARCHIVED, Query, ResultFilter
from benchyard.results.series import SeriesView, describe_series

# For joins with the tables of alerts. Series with one `key` are the same case on different nodes.
SERIES = sa.select(
    *(Series.id, Series.project_id, Series.key, Series.hardware_id, Series.node_id, Series.metric),
    *(Series.revision, Series.quiet_through_id, IS_ARCHIVED.label("is_archived")),
).subquery("monitored_series")
CASE_IN_CLASS = sa.tuple_(SERIES.c.key, SERIES.c.hardware_id, SERIES.c.project_id)


class SeriesInfo:
    """What alerts show of a series, and what they group its changes by."""

    def __init__(self, series: Series) -> None:
        self.project_id = series.project_id
        self.title = series_title(series)
        backend = with_runtime(series.backend, series.runtime)
        self.description = f"{backend} {describe_series(series)}".strip()
        self.workload, self.name = series.workload, series.name
        self.backend, self.runtime = series.backend, series.runtime
        self.source, self.params, self.metric = series.source, series.params, series.metric
        self.node = series.node
        host = series.node.hostname if series.node else None
        if host and series.device.startswith("gpu"):
            host += f":{series.device}"
        self.where = host or series.hardware_class.title
        # Equal for the series of one node, or for the imports of one tool on one hardware class.
        self.location = series.node_id or f"{series.hardware_id} {series.source}"
        # A worker records all of its software. Whoever posts results may leave any of it out.
        self.is_software_known = bool(series.node_id)
        # Equal for the series of one project's case on the nodes of one hardware class.
        self.case_in_class = (series.key, series.hardware_id, series.project_id)


def on_same_machine(series: Series) -> sa.ColumnElement[bool]:
    """Selects the project's series of this series' node, or else of its hardware class."""
    if series.node_id:
        is_same = Series.node_id == series.node_id
    else:
        is_same = Series.node_id.is_(None) & (Series.hardware_id == series.hardware_id)
    return is_same & (Series.project_id == series.project_id)


def series_ids_on_machine(session: Session, series_id: int) -> sa.Select[int]:
    return sa.select(Series.id).where(on_same_machine(session.get_one(Series, series_id)))


def series_title(series: Series | SeriesView) -> str:
    """The workload and the name. An imported workload is often only the tool, and is left out."""
    is_redundant = series.workload in (series.name, series.source)
    return series.name if is_redundant else f"{series.workload} {series.name}"


def series_info(session: Session, series_id: int) -> SeriesInfo:
    return SeriesInfo(session.get_one(Series, series_id))


def series_infos(session: Session, series_ids: Collection[int]) -> dict[int, SeriesInfo]:
    found = session.scalars(sa.select(Series).where(Series.id.in_(series_ids)))
    return {series.id: SeriesInfo(series) for series in found}


def series_ids_of(**owner: Any) -> sa.Select[Any]:
    """The series of a `run_id` or a `job_id`, which may be a column of an enclosing query."""
    return sa.select(StoredResult.series_id).filter_by(**owner).correlate_except(StoredResult)


@cache
def has_more_results(count: int) -> sa.ColumnElement[bool]:
    """Whether the history of a row of `SERIES` has more than `count` results. It reads no more."""
    result = aliased(StoredResult)
    query = sa.select(result.id).where(result.series_id == SERIES.c.id, result.is_mainline)
    return query.correlate_except(result).offset(count).limit(1).scalar_subquery().is_not(None)


def flat_series(series_ids: sa.Select[Any], tolerance: float, min_points: int) -> Query:
    """Selects the id, number of points and last time of those of the series that show no change.

    They have one environment, and either values within `tolerance` or fewer than `min_points`.
    """
    value, point = StoredResult.value, sa.func.coalesce(StoredResult.commit_id, -StoredResult.id)
    count = sa.func.count(point.distinct())
    return (
        ResultFilter(
            series_ids=series_ids,
            is_mainline=True,
            counts=True,
            is_repeat=False,
            is_contended=False,
        )
        .select_results(StoredResult.series_id, count, sa.func.max(StoredResult.measured_at))
        .group_by(StoredResult.series_id)
        .having((sa.func.max(value) <= sa.func.min(value) * (1 + tolerance)) | (count < min_points))
        .having(sa.func.count(StoredResult.environment_id.distinct()) <= 1)
    )
