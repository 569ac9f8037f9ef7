"""Reads which series were joined to which after a rename. results/writing/joining.py joins them.

A joined series points to its successor, and holds no results. The last series of the chain holds
them all, and each names its own series in `joined_from_id`.
"""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.db import bulk
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.results import HISTORY_ORDER, Series, StoredResult

# The columns that say where a series is measured. Only series that agree in them can be joined.
PLACE = ("hardware_id", "node_id", "device")
_SUCCESSORS = bulk.ForEach(
    Series.id, sa.select(Series.id, Series.joined_to_id).where(Series.joined_to_id.is_not(None))
)
_PREDECESSORS = bulk.ForEach(Series.joined_to_id, sa.select(Series.id))


def current_series_ids(session: Session, series_ids: Iterable[int]) -> dict[int, int]:
    """For each of these series that was joined to another, the series that holds its results."""
    successors: dict[int, int] = dict(_SUCCESSORS.run(session, series_ids).all())
    if not successors:
        return {}
    further = current_series_ids(session, set(successors.values()))
    return {own: further.get(successor, successor) for own, successor in successors.items()}


def successor_ids(session: Session, series_id: int) -> list[int]:
    """The series that this one was joined to, then the one that that was joined to, and so on."""
    found = _SUCCESSORS.run(session, [series_id]).first()
    return [found.joined_to_id, *successor_ids(session, found.joined_to_id)] if found else []


def former_series_ids(session: Session, series_ids: Iterable[int]) -> list[int]:
    """The series that were joined to these, directly or through others."""
    found = list(_PREDECESSORS.run(session, series_ids).scalars())
    return found + former_series_ids(session, found) if found else []


def current_problem_key(result: Any) -> sa.ColumnElement[str]:
    """For the columns of a result: its problem key, or after a rename that of the new name.

    The stored key never changes, so that a join can be undone exactly.
    """
    own = aliased(StoredResult)
    latest_first = [getattr(own, column.key).desc() for column in HISTORY_ORDER]
    of_new_name = (
        sa.select(own.problem_key)
        .where(own.series_id == result.series_id, own.joined_from_id.is_(None))
        .order_by(own.is_mainline.desc(), *latest_first)
        .limit(1)
        .correlate_except(own)
    )
    renamed = sa.func.coalesce(of_new_name.scalar_subquery(), result.problem_key)
    return sa.case((result.joined_from_id.is_(None), result.problem_key), else_=renamed)


def text_of(column: Any) -> sa.Cast[str]:
    return sa.cast(column, sa.Text)


def requested_json(result: Any) -> sa.ColumnElement[str]:
    """For the columns of a result: its job's parameters, or those that its file says it asked."""
    of_job = sa.select(text_of(Job.params)).where(Job.id == result.job_id)
    return sa.func.coalesce(
        of_job.correlate_except(Job).scalar_subquery(), text_of(result.requested)
    )
