"""Reads results as the points of a history: in pages, or downsampled for a chart."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from statistics import median
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.core.result_schemas import ResultSchema, with_result_fields
from benchyard.core.results import Times
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import COUNTS, Series, StoredResult
from benchyard.results.filter import ResultFilter
from benchyard.stats.downsampling import downsample


@with_result_fields("value", "flags", "is_repeat")
class BriefPoint(ResultSchema):
    """What a chart needs of a result.

    `value` is the median, or the statistic that an imported result's tool prints, in the series'
    metric. A result with the flag `contended` neither raises nor confirms an alert.
    """

    id: int
    job_id: int | None
    run_id: int | None
    measured_at: datetime


@with_result_fields(
    *("name", "series_id", "seconds", "bytes", "flops", "bytes_per_second", "flops_per_second"),
    *("process_medians", "spread", "valid", "is_excluded"),
)
class Point(BriefPoint):
    """A result's whole summary."""

    import_id: int | None


@dataclass(frozen=True)
class ChartPoints:
    points: list[Point]
    count: int  # Of all matching results, before downsampling.
    median: float | None  # Also of all. Contended results are left out, unless all are contended.

    @property
    def has_contended(self) -> bool:
        return any("contended" in point.flags for point in self.points)

    @property
    def is_downsampled(self) -> bool:
        return len(self.points) < self.count


# Queries select plain columns, since mapped objects take several times as long for a long history.
TIME_COLUMNS = [getattr(StoredResult, f"seconds_{each.name}") for each in fields(Times)]
_POINT_FIELDS = [name for name in Point.model_fields if name != "seconds"]
_POINT_COLUMNS = [*(getattr(StoredResult, name) for name in _POINT_FIELDS), *TIME_COLUMNS]
_POINTS = sa.select(*_POINT_COLUMNS)
_BRIEF_POINTS = sa.select(*(getattr(StoredResult, name) for name in BriefPoint.model_fields))
_OLDEST_FIRST = (StoredResult.measured_at, StoredResult.id)
_LATEST_FIRST = [column.desc() for column in _OLDEST_FIRST]


def _points(rows: Sequence[Any]) -> list[Point]:
    first_time = len(_POINT_FIELDS)
    return [
        Point(**dict(zip(_POINT_FIELDS, row, strict=False)), seconds=Times(*row[first_time:]))
        for row in rows
    ]


def _brief_points(rows: Sequence[Any]) -> list[Any]:
    """Returns plain dictionaries, since a thousand models take longer to build than to query."""
    names = list(BriefPoint.model_fields)
    return [dict(zip(names, row, strict=True)) for row in rows]


def history(
    session: Session, series_id: int, window: Window, full: bool, with_excluded: bool
) -> Page[Any]:
    """A series' points in the order of measurement, whatever the order of their arrival."""
    fetch(session, Series, series_id)
    # A brief point cannot say that its result is excluded or invalid.
    query, view = (_POINTS, _points) if full or with_excluded else (_BRIEF_POINTS, _brief_points)
    query = query.where(StoredResult.series_id == series_id)
    query = query if with_excluded else query.where(COUNTS)
    if window.cursor:
        last = aliased(StoredResult)
        after = sa.select(last.measured_at, last.id).where(last.id == window.cursor)
        query = query.where(sa.tuple_(*_OLDEST_FIRST) > after.scalar_subquery())
    query = query.order_by(*_OLDEST_FIRST).limit(window.limit + 1)
    return window.page(session.connection().execute(query).all(), view)


def latest_arrivals(session: Session, window: Window, run_id: int | None) -> Page[Point]:
    query = _POINTS.order_by(StoredResult.id.desc()).limit(window.limit + 1)
    if run_id:
        query = query.where(StoredResult.run_id == fetch(session, Run, run_id).id)
    if window.cursor:
        query = query.where(StoredResult.id < window.cursor)
    return window.page(session.connection().execute(query).all(), _points)


def latest_points(session: Session, results: ResultFilter, limit: int | None = None) -> list[Point]:
    """The matching results, with the last to be measured first."""
    query = results.select_results(*_POINT_COLUMNS).order_by(*_LATEST_FIRST).limit(limit)
    return _points(session.connection().execute(query).all())


def chart_points(session: Session, results: ResultFilter, limit: int) -> ChartPoints:
    """About `limit` of the matching results, oldest first. Of the others, only values are read."""
    query = results.select_results(StoredResult.id, StoredResult.value, StoredResult.is_contended)
    rows = session.connection().execute(query.order_by(*_OLDEST_FIRST)).all()
    clean = [(result_id, value) for result_id, value, is_contended in rows if not is_contended]
    contended = [(result_id, value) for result_id, value, is_contended in rows if is_contended]
    kept_ids = []
    # Downsampling keeps the extremes. In one group, those would all be contended results.
    for group in filter(None, (clean, contended)):
        share = limit if len(rows) <= limit else max(limit // 10, limit * len(group) // len(rows))
        kept_ids += [group[index][0] for index in downsample([value for _, value in group], share)]
    points = latest_points(session, ResultFilter(result_ids=kept_ids))[::-1]
    middle = median(value for _, value in clean or contended) if rows else None
    return ChartPoints(points, len(rows), middle)
