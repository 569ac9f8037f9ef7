"""Finds series and reads their histories."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field, computed_field
from sqlalchemy.orm import Session, aliased

from benchyard.core.cases import describe_params
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.figures import Statistic, statistic_of
from benchyard.core.measurements import Flag
from benchyard.core.results import Times, describe
from benchyard.core.text import parse_pairs
from benchyard.core.units import Metric
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.tags import runs_tagged

_MOST_CHOICES = 200


class BriefPoint(BaseModel):
    """What a line is drawn from."""

    id: int
    job_id: int | None
    run_id: int | None
    measured_at: datetime
    value: float = Field(description="The median or the tool's own figure, in the series' metric.")
    flags: list[Flag] = Field(description="A `contended` result raises and confirms no alert.")
    is_repeat: bool


class Point(BriefPoint):
    """A result's whole summary."""

    name: str
    series_id: int | None
    import_id: int | None
    seconds: Times
    bytes: int | None
    flops: int | None
    bytes_per_second: float | None
    flops_per_second: float | None
    process_medians: list[float]
    spread: float | None
    valid: bool
    is_excluded: bool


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


# Plain rows, not mapped objects, which would take several times as long for a long history.
TIME_COLUMNS = [getattr(StoredResult, f"seconds_{each.name}") for each in fields(Times)]
_SUMMARY = [name for name in Point.model_fields if name != "seconds"]
_POINTS = sa.select(*(getattr(StoredResult, name) for name in _SUMMARY), *TIME_COLUMNS)
_BRIEF_POINTS = sa.select(*(getattr(StoredResult, name) for name in BriefPoint.model_fields))
_IN_TIME = (StoredResult.measured_at, StoredResult.id)
_LATEST_FIRST = [column.desc() for column in _IN_TIME]


def _points(rows: Sequence[Any]) -> list[Point]:
    return [
        Point(**dict(zip(_SUMMARY, row, strict=False)), seconds=Times(*row[len(_SUMMARY) :]))
        for row in rows
    ]


def _brief_points(rows: Sequence[Any]) -> list[Any]:
    """As plain dictionaries: a thousand models would take longer than their query."""
    names = list(BriefPoint.model_fields)
    return [dict(zip(names, row, strict=True)) for row in rows]


def describe_series(series: Series) -> str:
    """An imported series has only the parameters that its file stated, and no defaults."""
    if series.node_id and series.workload in WORKLOADS:
        return describe_params(series.workload, series.params)
    return describe(series.params)


def _views(session: Session, rows: Sequence[Series]) -> list[SeriesView]:
    newest = sa.select(StoredResult.id).where(
        StoredResult.series_id == Series.id, StoredResult.counts
    )
    newest_ids = sa.select(newest.order_by(*_LATEST_FIRST).limit(1).scalar_subquery()).where(
        Series.id.in_([series.id for series in rows])
    )
    found = session.execute(_POINTS.where(StoredResult.id.in_(newest_ids))).all()
    latest = dict(zip((row.series_id for row in found), _points(found), strict=True))
    return [
        SeriesView(
            id=series.id,
            workload=series.workload,
            name=series.name,
            backend=series.backend,
            params=series.params,
            description=describe_series(series),
            node_id=series.node_id,
            source=series.source,
            metric=series.metric,
            hostname=series.node.hostname if series.node else series.foreign_hostname,
            hardware_id=series.hardware_id,
            hardware_name=series.hardware_class.title,
            device=series.device,
            latest=latest.get(series.id),
        )
        for series in rows
    ]


def list_series(session: Session, filters: dict[str, str], window: Window) -> Page[SeriesView]:
    query = sa.select(Series).filter_by(**{k: v for k, v in filters.items() if k != "tag"})
    if "tag" in filters:
        [pair] = parse_pairs([filters["tag"]], "tag").items()
        tagged = StoredResult.run_id.in_(runs_tagged(*pair))
        query = query.where(Series.id.in_(sa.select(StoredResult.series_id).where(tagged)))
    return window.newest_first(session, query, Series.id, lambda rows: _views(session, rows))


def filter_choices(session: Session) -> dict[str, list[tuple[str, str]]]:
    """For each filter, the values that occur, with their labels."""
    choices = {}
    for name in ("workload", "name", "backend", "source"):
        column = getattr(Series, name)
        # An import can bring thousands of names; those of the first series are offered.
        query = sa.select(column).where(column != "").group_by(column)
        values = session.scalars(query.order_by(sa.func.min(Series.id)).limit(_MOST_CHOICES))
        choices[name] = [(value, value) for value in sorted(values)]
    nodes = sa.select(Node.id, Node.hostname).where(Node.id.in_(sa.select(Series.node_id)))
    choices["node_id"] = [
        (id_, host) for id_, host in session.execute(nodes.order_by(Node.hostname))
    ]
    return choices


def series_view(session: Session, series_id: int) -> SeriesView:
    return series_views(session, [series_id])[0]


def series_views(session: Session, series_ids: Sequence[int]) -> list[SeriesView]:
    return _views(session, [fetch(session, Series, series_id) for series_id in series_ids])


def siblings(session: Session, series_id: int) -> list[Series]:
    """The series of every result of the same case on the same node, this one included."""
    series = fetch(session, Series, series_id)
    if series.workload not in WORKLOADS:
        return [series]  # Another tool's benchmarks form no cases.
    same = ("source", "node_id", "foreign_node_id", "hardware_id", "device", "workload", "backend")
    query = sa.select(Series).filter_by(**{column: getattr(series, column) for column in same})
    return [
        row for row in session.scalars(query.order_by(Series.id)) if row.params == series.params
    ]


def history(
    session: Session, series_id: int, window: Window, full: bool, with_excluded: bool
) -> Page[Any]:
    """Oldest first, by when they were measured, in whatever order they arrived."""
    fetch(session, Series, series_id)
    # Only a whole summary says that its result is excluded or invalid.
    query, view = (_POINTS, _points) if full or with_excluded else (_BRIEF_POINTS, _brief_points)
    query = query.where(StoredResult.series_id == series_id)
    query = query if with_excluded else query.where(StoredResult.counts)
    if window.cursor:
        last = aliased(StoredResult)
        after = sa.select(last.measured_at, last.id).where(last.id == window.cursor)
        query = query.where(sa.tuple_(*_IN_TIME) > after.scalar_subquery())
    query = query.order_by(*_IN_TIME).limit(window.limit + 1)
    return window.page(session.connection().execute(query).all(), view)


def latest_results(session: Session, window: Window, run_id: int | None) -> Page[Point]:
    query = _POINTS.order_by(StoredResult.id.desc()).limit(window.limit + 1)
    if run_id:
        query = query.where(StoredResult.run_id == fetch(session, Run, run_id).id)
    if window.cursor:
        query = query.where(StoredResult.id < window.cursor)
    return window.page(session.connection().execute(query).all(), _points)


def points_where(session: Session, *conditions: Any, latest: int | None = None) -> list[Point]:
    """Oldest first."""
    query = _POINTS.where(*conditions).order_by(*_LATEST_FIRST).limit(latest)
    return _points(session.execute(query).all()[::-1])
