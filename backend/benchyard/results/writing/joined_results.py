"""Moves results and their detected changes between a joined series and its successor."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.tables.alerts import Analysis, Change
from benchyard.db.tables.results import StoredResult
from benchyard.results.joins import current_series_ids, former_series_ids


def follow_joins(session: Session, series_ids: Collection[int]) -> set[int]:
    """Moves the results of those of these series that were joined to others.

    Returns the series that now hold all these series' results. The caller must revise them.
    """
    holders = current_series_ids(session, series_ids)
    own_id = sa.func.coalesce(StoredResult.joined_from_id, StoredResult.series_id)
    for series_id, holder_id in holders.items():
        update = sa.update(StoredResult).where(StoredResult.series_id == series_id)
        session.connection().execute(update.values(series_id=holder_id, joined_from_id=own_id))
    return {holders.get(series_id, series_id) for series_id in series_ids}


def take_back_results(session: Session, series_id: int, holder_id: int) -> None:
    """Returns to a series its own results, and those of the series that are joined to it."""
    own_ids = [series_id, *former_series_ids(session, [series_id])]
    session.connection().execute(
        sa.update(StoredResult)
        .where(StoredResult.series_id == holder_id, StoredResult.joined_from_id.in_(own_ids))
        .values(
            series_id=series_id,
            joined_from_id=sa.func.nullif(StoredResult.joined_from_id, series_id),
        )
    )


def move_changes(session: Session, from_id: int, to_id: int) -> None:
    """Each change follows its first result, and so keeps its alert and the decision on it."""
    execute = session.connection().execute
    # An analysis that is being stored finishes first. One that is being computed is discarded.
    of_both = Analysis.series_id.in_([from_id, to_id])
    execute(sa.update(Analysis).where(of_both).values(revision=Analysis.revision - 1))
    has_moved = sa.exists().where(
        StoredResult.id == Change.first_result_id, StoredResult.series_id == to_id
    )
    execute(sa.update(Change).where(Change.series_id == from_id, has_moved).values(series_id=to_id))
