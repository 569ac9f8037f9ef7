"""Finds series, and describes them for the API and the pages."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field, computed_field
from sqlalchemy.orm import Session

from benchyard.core.cases import describe_params
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.results import describe
from benchyard.core.statistic_names import Statistic, statistic_of
from benchyard.core.units import Metric
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch, view_of
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.results import Series
from benchyard.results.filter import ResultFilter
from benchyard.results.points import Point, latest_points

_MAX_CHOICES = 200


class SeriesView(BaseModel):
    id: int
    workload: str
    name: str
    backend: str
    params: dict[str, Any]
    description: str = Field(description="The parameters as KEY=VALUE words.")
    source: str
    metric: Metric
    node_id: str | None
    hostname: str | None
    hardware_id: int
    hardware_name: str
    device: str
    latest: Point | None = Field(description="Null while every result is excluded or invalid.")

    @computed_field(description="Which statistic the latest result's `value` is.")  # type: ignore[prop-decorator]
    @property
    def statistic(self) -> Statistic | None:
        return self.statistic_of(self.latest) if self.latest else None

    def statistic_of(self, point: Point) -> Statistic:
        return statistic_of(self.source, self.params, self.metric, point.seconds)


def describe_series(series: Series) -> str:
    """An imported series has only the parameters that its file stated, and no defaults."""
    if series.node_id and series.workload in WORKLOADS:
        return describe_params(series.workload, series.params)
    return describe(series.params)


def _views(session: Session, rows: Sequence[Series]) -> list[SeriesView]:
    latest_ids = [series.latest_result_id for series in rows if series.latest_result_id]
    points = latest_points(session, ResultFilter(result_ids=latest_ids))
    latest = {point.series_id: point for point in points}
    return [
        view_of(
            SeriesView,
            series,
            description=describe_series(series),
            hostname=series.node.hostname if series.node else series.foreign_hostname,
            hardware_name=series.hardware_class.title,
            latest=latest.get(series.id),
        )
        for series in rows
    ]


def list_series(session: Session, results: ResultFilter, window: Window) -> Page[SeriesView]:
    query = results.select_series(Series)
    return window.newest_first(session, query, Series.id, lambda rows: _views(session, rows))


def filter_choices(session: Session) -> dict[str, list[tuple[str, str]]]:
    """For each drop-down list of the filter form, the values that occur, with their labels."""
    choices: dict[str, list[Any]] = {}
    for name in ("workload", "name", "backend", "source"):
        column = getattr(Series, name)
        # An import can bring thousands of names; only those of the oldest series are offered.
        query = sa.select(column).where(column != "").group_by(column)
        values = session.scalars(query.order_by(sa.func.min(Series.id)).limit(_MAX_CHOICES))
        choices[name] = [(value, value) for value in sorted(values)]
    nodes = sa.select(Node.id, Node.hostname).where(Node.id.in_(sa.select(Series.node_id)))
    choices["node_id"] = list(session.execute(nodes.order_by(Node.hostname)))
    return choices


def series_view(session: Session, series_id: int) -> SeriesView:
    return series_views(session, [series_id])[0]


def series_views(session: Session, series_ids: Sequence[int]) -> list[SeriesView]:
    return _views(session, [fetch(session, Series, series_id) for series_id in series_ids])


def siblings(session: Session, series_id: int) -> list[Series]:
    """This series and the others of the same case and node, such as STREAM's other kernels."""
    series = fetch(session, Series, series_id)
    if series.workload not in WORKLOADS:
        return [series]  # Other tools' benchmarks are not grouped into cases.
    same = ("source", "node_id", "foreign_node_id", "hardware_id", "device", "workload", "backend")
    query = sa.select(Series).filter_by(**{column: getattr(series, column) for column in same})
    return [
        row for row in session.scalars(query.order_by(Series.id)) if row.params == series.params
    ]


def classes_of_node(node_id: str) -> sa.Select[int]:
    """A subquery for the ids of the hardware classes in which this node has series."""
    return sa.select(Series.hardware_id).filter_by(node_id=node_id)


def nodes_in_class(class_id: int) -> sa.Select[str | None]:
    """A subquery for the ids of the nodes that have series in this hardware class."""
    return ResultFilter(hardware_ids=[class_id], has_node=True).select_series(Series.node_id)


def class_has_series(session: Session, class_id: int) -> bool:
    return bool(session.scalar(sa.select(sa.exists().where(Series.hardware_id == class_id))))
