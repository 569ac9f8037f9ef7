"""Finds the series that need analysis, and settles in bulk those with nothing to analyse."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session, aliased

from benchyard.db.tables.alerts import Analysis, Change
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.unfinished import UNFINISHED_IMPORTS
from benchyard.stats.thresholds import LEAST_BASELINE, SMALLEST_SURPRISE

PAGE = 1000
_FEWEST_FOR_AN_ALERT = 3  # One result, and two slower ones.


def due_series(session: Session, after_id: int) -> Sequence[Any]:
    """There are none during a large import. They stay due until it has all of its results."""
    query = sa.select(
        Series.id,
        Series.revision,
        Series.metric,
        Analysis.revision.label("analysed"),
        Analysis.first_made_at,
    ).outerjoin(Analysis)
    query = query.where(Series.id > after_id, Analysis.revision.is_distinct_from(Series.revision))
    query = query.where(~UNFINISHED_IMPORTS.exists())
    return session.execute(query.order_by(Series.id).limit(PAGE)).all()


def settle_short(session: Session, page: Sequence[Any]) -> list[Any]:
    """Returns the others. One import can bring a hundred thousand series of a single result."""
    left = {due.id: due for due in page}
    if not left:
        return []
    other = aliased(StoredResult)
    one_too_many = sa.select(other.id).where(other.series_id == Series.id).offset(LEAST_BASELINE)
    short = sa.select(Series.id).where(
        Series.id.in_(left),
        one_too_many.limit(1).scalar_subquery().is_(None),
        ~sa.exists().where(Change.series_id == Series.id),
    )
    is_even = sa.func.max(StoredResult.value) <= sa.func.min(StoredResult.value) * (
        1 + SMALLEST_SURPRISE
    )
    summaries = (
        sa.select(StoredResult.series_id, sa.func.count(), sa.func.max(StoredResult.measured_at))
        .where(StoredResult.series_id.in_(short), StoredResult.counts, ~StoredResult.is_repeat)
        .where(~StoredResult.is_contended)
        .group_by(StoredResult.series_id)
        .having(is_even | (sa.func.count() < _FEWEST_FOR_AN_ALERT))
        .having(sa.func.count(StoredResult.environment_id.distinct()) <= 1)
    )
    rows = [
        {
            "series_id": series_id,
            "revision": left.pop(series_id).revision,
            "point_count": count,
            "last_measured_at": latest,
            "levels": [],
            "environment_changes": [],
        }
        for series_id, count, latest in session.execute(summaries)
    ]
    if rows:
        dialect = postgresql if session.get_bind().dialect.name == "postgresql" else sqlite
        insert = dialect.insert(Analysis)
        upsert = insert.on_conflict_do_update(
            index_elements=[Analysis.series_id],
            set_={name: insert.excluded[name] for name in rows[0] if name != "series_id"},
            where=Analysis.revision < insert.excluded.revision,
        )
        # In one order, so that two servers cannot deadlock.
        session.connection().execute(upsert, sorted(rows, key=lambda row: row["series_id"]))
    return list(left.values())
