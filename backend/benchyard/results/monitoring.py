"""What alerts and checks need to know about series, apart from their timelines."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.core.units import Metric
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.filter import ResultFilter
from benchyard.results.series import SeriesView, describe_series

# For joins with the tables of alerts. Series with one `key` are the same case on different nodes.
SERIES = sa.select(
    Series.id, Series.revision, Series.metric, Series.key, Series.hardware_id, Series.node_id
).subquery("monitored_series")


class SeriesInfo(NamedTuple):
    title: str
    description: str
    where: str
    source: str
    params: dict[str, Any]
    metric: Metric
    case_in_class: tuple[str, int]  # Its `key` and `hardware_id`.
    node: Node | None
    location: str  # Identifies its node, or else the hardware and the tool of its imports.


def series_title(series: Series | SeriesView) -> str:
    """The workload and the name. An imported workload is often only the tool, and is left out."""
    is_redundant = series.workload in (series.name, series.source)
    return series.name if is_redundant else f"{series.workload} {series.name}"


def series_info(session: Session, series_ids: Collection[int]) -> dict[int, SeriesInfo]:
    found = {}
    for series in session.scalars(sa.select(Series).where(Series.id.in_(series_ids))):
        where = series.node.hostname if series.node else series.foreign_hostname
        if where and series.device.startswith("gpu"):
            where += f":{series.device}"
        node_id = series.node_id or series.foreign_node_id
        found[series.id] = SeriesInfo(
            title=series_title(series),
            description=f"{series.backend} {describe_series(series)}".strip(),
            where=where or series.hardware_class.title,
            source=series.source,
            params=series.params,
            metric=series.metric,
            case_in_class=(series.key, series.hardware_id),
            node=series.node,
            location=node_id or f"{series.hardware_id} {series.source}",
        )
    return found


def series_of_run(run_id: int) -> sa.Select[Any]:
    return sa.select(StoredResult.series_id).filter_by(run_id=run_id)


def series_of_job(job_id: Any) -> sa.Select[Any]:
    """`job_id` may be a column of an enclosing query."""
    return sa.select(StoredResult.series_id).filter_by(job_id=job_id).correlate_except(StoredResult)


def first_measured_at(session: Session, run_id: int) -> datetime:
    query = sa.select(sa.func.min(StoredResult.measured_at)).filter_by(run_id=run_id)
    return session.scalars(query).one()


def has_more_results(count: int, between: tuple[Any, Any] | None = None) -> sa.ColumnElement[bool]:
    """Whether a row of `SERIES` has more than `count` results. It reads no more than that many."""
    result = aliased(StoredResult)
    query = sa.select(result.id).where(result.series_id == SERIES.c.id).correlate_except(result)
    if between:
        query = query.where(result.measured_at > between[0], result.measured_at < between[1])
    return query.offset(count).limit(1).scalar_subquery().is_not(None)


def flat_series(
    session: Session, series_ids: sa.Select[Any], tolerance: float, min_points: int
) -> Sequence[Any]:
    """The id, number of points and last time of those of these series that show no change.

    They have one environment, and either values within `tolerance` or fewer than `min_points`.
    """
    value, count = StoredResult.value, sa.func.count()
    query = (
        ResultFilter(counts=True, is_repeat=False, is_contended=False)
        .select_results(StoredResult.series_id, count, sa.func.max(StoredResult.measured_at))
        .where(StoredResult.series_id.in_(series_ids))
        .group_by(StoredResult.series_id)
        .having((sa.func.max(value) <= sa.func.min(value) * (1 + tolerance)) | (count < min_points))
        .having(sa.func.count(StoredResult.environment_id.distinct()) <= 1)
    )
    return session.execute(query).all()
