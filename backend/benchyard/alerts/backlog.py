"""Finds the series that need analysis, and marks in bulk those that have nothing to analyse."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.units import unit_of
from benchyard.db.bulk import insert_into
from benchyard.db.tables.alerts import Analysis, Change
from benchyard.results.import_queries import UNFINISHED_IMPORTS
from benchyard.results.monitoring import SERIES, flat_series, has_more_results
from benchyard.stats.thresholds import MIN_ABRUPT_SLOWDOWN, MIN_BASELINE_POINTS

PAGE_SIZE = 1000
# Whether a unit is a speed decides the tolerance and the fewest points that can raise an alert. A
# speed needs one result and two slower ones, but any step in a count may be a change.
_FLATNESS = {True: (MIN_ABRUPT_SLOWDOWN, 3), False: (0, 2)}
_DUE = (
    sa.select(SERIES.c.id, SERIES.c.revision, SERIES.c.metric, Analysis.first_made_at)
    .add_columns(SERIES.c.quiet_through_id, SERIES.c.is_archived)
    .add_columns(Analysis.revision.label("analysed_revision"))
    .outerjoin_from(SERIES, Analysis)
    .where(Analysis.revision.is_distinct_from(SERIES.c.revision), ~UNFINISHED_IMPORTS.exists())
    .where(SERIES.c.id > sa.bindparam("after_id"))
    .order_by(SERIES.c.id)
    .limit(PAGE_SIZE)
)


def due_series(session: Session, after_id: int) -> Sequence[Any]:
    """A page of the series whose results have changed. It is empty until large imports finish."""
    return session.execute(_DUE, {"after_id": after_id}).all()


def skip_short_series(session: Session, page: Sequence[Any]) -> list[Any]:
    """Marks the short, flat series as analysed, and returns the others.

    One import can bring a hundred thousand series with a single result each.
    """
    remaining = {due.id: due for due in page}
    flat: list[Any] = []
    for is_speed, flatness in _FLATNESS.items():
        if ids := [due.id for due in page if unit_of(due.metric).is_speed == is_speed]:
            short = sa.select(SERIES.c.id).where(
                SERIES.c.id.in_(ids),
                ~has_more_results(MIN_BASELINE_POINTS),
                ~sa.exists().where(Change.series_id == SERIES.c.id),
            )
            flat += flat_series(session, short, *flatness)
    rows = [
        {
            "series_id": series_id,
            "revision": remaining.pop(series_id).revision,
            "point_count": count,
            "last_measured_at": latest,
            "levels": [],
            "environment_changes": [],
        }
        for series_id, count, latest in sorted(flat)  # In order, so that servers cannot deadlock.
    ]
    if rows:
        insert = insert_into(session, Analysis)
        upsert = insert.on_conflict_do_update(
            index_elements=[Analysis.series_id],
            set_={name: insert.excluded[name] for name in rows[0] if name != "series_id"},
            where=Analysis.revision < insert.excluded.revision,
        )
        session.connection().execute(upsert, rows)
    return list(remaining.values())
