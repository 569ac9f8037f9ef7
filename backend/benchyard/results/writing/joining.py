"""Joins a renamed benchmark's history to its new name, and undoes that."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput, Conflict
from benchyard.core.units import unit_of
from benchyard.db import bulk
from benchyard.db.locks import lock_until_commit
from benchyard.db.rows import fetch
from benchyard.db.scope import project_id_of
from benchyard.db.tables.results import Series
from benchyard.results.joins import PLACE, current_series_ids, successor_ids
from benchyard.results.writing.joined_results import follow_joins, move_changes, take_back_results
from benchyard.results.writing.revisions import revise_series

# Unlike the lock of `revise_series`, this one waits for results that are being inserted.
_LOCK = bulk.ForEach(Series.id, sa.select(Series.id).order_by(Series.id).with_for_update())


def join(session: Session, former_id: int, series_id: int) -> None:
    """Gives the former series' results to the other, with any that arrive later.

    Doing so again changes nothing. If the benchmark got an earlier name back, the join that ended
    that name is undone first.
    """
    lock_series(session, [former_id, series_id])
    former, series = fetch(session, Series, former_id), fetch(session, Series, series_id)
    _check_joinable(former, series)
    if series_id in successor_ids(session, former_id):
        return
    if former.joined_to_id:
        raise Conflict(
            f"Series {former_id} is already joined to series {former.joined_to_id}. "
            "Undo that join first."
        )
    if former_id in successor_ids(session, series_id):
        unjoin(session, series_id)
    former.joined_to_id = series_id
    session.flush()
    [holder_id] = follow_joins(session, [former_id])
    move_changes(session, former_id, holder_id)
    revise_series(session, [former_id, holder_id])


def unjoin(session: Session, former_id: int) -> None:
    """Gives a joined series its results back. Nothing happens to a series that is not joined."""
    lock_series(session, [former_id])
    former = fetch(session, Series, former_id)
    if holder_id := current_series_ids(session, [former_id]).get(former_id):
        former.joined_to_id = None
        session.flush()
        take_back_results(session, former_id, holder_id)
        move_changes(session, holder_id, former_id)
        revise_series(session, [former_id, holder_id])


def lock_series(session: Session, series_ids: Collection[int]) -> None:
    """A project's joins happen one at a time, since two at once could make a cycle."""
    for series_id in series_ids:
        fetch(session, Series, series_id)
    lock_until_commit(session, f"joins of project {project_id_of(session)}")
    _LOCK.run(session, {*series_ids, *current_series_ids(session, series_ids).values()})
    for series_id in series_ids:
        session.refresh(fetch(session, Series, series_id))


def _check_joinable(former: Series, series: Series) -> None:
    if former.id == series.id:
        raise BadInput.at("to_id", "a series cannot be joined to itself")
    if former.metric != series.metric:
        units = unit_of(former.metric), unit_of(series.metric)
        old, new = (f"{unit.plural} ({unit.better} is better)" for unit in units)
        raise BadInput.at("to_id", f"series {former.id} has {old}, but {series.id} has {new}")
    if any(getattr(former, column) != getattr(series, column) for column in PLACE):
        problem = f"series {former.id} and {series.id} are of different hardware, nodes or devices"
        raise BadInput.at("to_id", problem)
