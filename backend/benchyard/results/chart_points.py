"""Reads a history for a chart: few columns, and only as many points as it can show."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db import bulk
from benchyard.db.tables.results import HISTORY_ORDER, StoredResult
from benchyard.results.filter import ResultFilter
from benchyard.results.points import GIT_COLUMNS, LATEST_FIRST
from benchyard.stats.downsampling import downsample


class ChartPoint(NamedTuple):
    """A result as a chart draws it. Points sort in the order of history."""

    ordered_at: datetime
    measured_at: datetime
    id: int
    value: float
    job_id: int | None
    import_id: int | None
    run_id: int | None
    flags: list[str]
    is_repeat: bool
    process_medians: list[float]
    spread: float | None
    seconds_min: float | None
    seconds_median: float | None
    commit: str | None
    branch: str | None


_STORED = (getattr(StoredResult, name) for name in ChartPoint._fields[: -len(GIT_COLUMNS)])
_POINTS = bulk.ForEach(StoredResult.id, sa.select(*_STORED, *GIT_COLUMNS).order_by(*HISTORY_ORDER))


@dataclass(frozen=True)
class ChartPoints:
    points: list[ChartPoint]
    count: int  # How many results were read, before downsampling.
    median: float | None  # Of those results, without the contended ones unless all are.
    has_older: bool = False  # More results match than were read.

    @property
    def has_contended(self) -> bool:
        return any("contended" in point.flags for point in self.points)

    @property
    def is_downsampled(self) -> bool:
        return len(self.points) < self.count


def _read(session: Session, result_ids: Collection[int]) -> list[ChartPoint]:
    return list(map(ChartPoint._make, _POINTS.run(session, result_ids).all())) if result_ids else []


def mainline_points(
    session: Session, series_id: int, result_ids: Collection[int]
) -> list[ChartPoint]:
    """Those of these results that are still in the series' history."""
    if not result_ids:
        return []
    columns = (StoredResult.id, StoredResult.series_id)
    found = session.execute(
        ResultFilter(result_ids=result_ids, is_mainline=True).select_results(*columns)
    )
    return _read(session, [result_id for result_id, own_id in found if own_id == series_id])


def median_value(session: Session, results: ResultFilter, max_read: int) -> float | None:
    """The median of the latest `max_read` matching results, or None if there are none."""
    query = results.select_results(StoredResult.value).order_by(*LATEST_FIRST).limit(max_read)
    values = session.connection().scalars(query).all()
    return median(values) if values else None


def chart_points(
    session: Session, results: ResultFilter, limit: int, max_read: int | None = None
) -> ChartPoints:
    """About `limit` of the latest `max_read` matching results, oldest first.

    Of the others, only the values are read.
    """
    query = results.select_results(StoredResult.id, StoredResult.value, StoredResult.is_contended)
    query = query.order_by(*LATEST_FIRST).limit(max_read and max_read + 1)
    read = session.connection().execute(query).all()
    rows = read[:max_read][::-1]
    clean = [(result_id, value) for result_id, value, is_contended in rows if not is_contended]
    contended = [(result_id, value) for result_id, value, is_contended in rows if is_contended]
    kept_ids = []
    # Downsampling keeps the extremes. In one group, those would all be contended results.
    for group in filter(None, (clean, contended)):
        share = limit if len(rows) <= limit else max(limit // 10, limit * len(group) // len(rows))
        kept_ids += [group[index][0] for index in downsample([value for _, value in group], share)]
    points = _read(session, kept_ids)
    middle = median(value for _, value in clean or contended) if rows else None
    return ChartPoints(points, len(rows), middle, has_older=len(read) > len(rows))
