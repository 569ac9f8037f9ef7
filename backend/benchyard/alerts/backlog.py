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
    marked: set[int] = set()
    for is_speed, flatness in _FLATNESS.items():
        if ids := [due.id for due in page if unit_of(due.metric).is_speed == is_speed]:
            short = sa.select(SERIES.c.id).where(
                SERIES.c.id.in_(ids),
                ~has_more_results(MIN_BASELINE_POINTS),
                ~sa.exists().where(Change.series_id == SERIES.c.id),
            )
            marked.update(_mark_analysed(session, flat_series(short, *flatness).subquery()))
    return [due for due in page if due.id not in marked]


def _mark_analysed(session: Session, flat: sa.Subquery) -> Sequence[int]:
    """One statement does it all, so that requests need not share the interpreter with it."""
    empty = sa.literal([], sa.JSON)
    revision = sa.select(SERIES.c.revision).where(SERIES.c.id == flat.c.series_id).scalar_subquery()
    # In order, so that servers cannot deadlock. SQLite needs a WHERE before ON CONFLICT.
    rows = sa.select(*flat.c, revision, empty, empty).where(sa.true()).order_by(flat.c.series_id)
    names = ["point_count", "last_measured_at", "revision", "levels", "environment_changes"]
    insert = insert_into(session, Analysis).from_select(["series_id", *names], rows)
    upsert = insert.on_conflict_do_update(
        index_elements=[Analysis.series_id],
        set_={name: insert.excluded[name] for name in names},
        where=Analysis.revision < insert.excluded.revision,
    )
    return session.connection().scalars(upsert.returning(Analysis.series_id)).all()
