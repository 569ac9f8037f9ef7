"""The points of a series within a range of time, thinned to what a chart can show."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from statistics import median
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import AfterValidator, Field
from sqlalchemy.orm import Session

from benchyard.core.moments import now
from benchyard.db.tables.results import StoredResult
from benchyard.results.series import Point, points_where
from benchyard.stats.downsampling import thin


def _in_utc(moment: datetime) -> datetime:
    if not 1900 < moment.year < 3000:
        raise ValueError("must lie between the years 1900 and 3000")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_in_utc)]


@dataclass(frozen=True)
class Span:
    days: Annotated[int | None, Field(ge=1, le=36_500)] = None
    since: Moment | None = None
    until: Moment | None = None

    @property
    def start(self) -> datetime | None:
        return self.since or (now() - timedelta(days=self.days) if self.days else None)

    def of_series(self, series_id: int) -> list[Any]:
        conditions = [StoredResult.series_id == series_id]
        if start := self.start:
            conditions.append(StoredResult.measured_at >= start)
        if self.until:
            conditions.append(StoredResult.measured_at <= self.until)
        return conditions


@dataclass(frozen=True)
class Drawn:
    points: list[Point]
    # Of all the points, before thinning.
    count: int
    median: float | None  # Without the contended ones, if there are others.

    @property
    def has_contended(self) -> bool:
        return any("contended" in point.flags for point in self.points)

    @property
    def is_thinned(self) -> bool:
        return len(self.points) < self.count


def drawn_points(session: Session, series_id: int, span: Span, most: int, *which: Any) -> Drawn:
    """Only the values are read of the points that are not drawn."""
    query = sa.select(StoredResult.id, StoredResult.value, StoredResult.is_contended)
    query = query.where(*span.of_series(series_id), StoredResult.counts, *which)
    rows = (
        session.connection()
        .execute(query.order_by(StoredResult.measured_at, StoredResult.id))
        .all()
    )
    clean = [(result_id, value) for result_id, value, is_contended in rows if not is_contended]
    contended = [(result_id, value) for result_id, value, is_contended in rows if is_contended]
    kept = []
    for group in filter(
        None, (clean, contended)
    ):  # Apart, or contended ones would be the extremes.
        share = most if len(rows) <= most else max(most // 10, most * len(group) // len(rows))
        kept += [group[index][0] for index in thin([value for _, value in group], share)]
    middle = median(value for _, value in clean or contended) if rows else None
    return Drawn(points_where(session, StoredResult.id.in_(kept)), len(rows), middle)
