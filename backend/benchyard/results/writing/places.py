"""Keeps the columns that results repeat of their run and their commit up to date."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db import bulk
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.pairs import Pair
from benchyard.db.tables.projects import Project
from benchyard.db.tables.results import StoredResult
from benchyard.results.commits.default_branch import IS_ON_DEFAULT

# A pair samples in its own way, so its results belong to no history.
_IS_PAIR = sa.exists().where(Pair.run_id == Run.id)
_IS_MAINLINE = IS_ON_DEFAULT & Commit.has_left.is_not(True) & ~_IS_PAIR
_PLACES = (
    sa.select(Run.id, Run.commit_id, _IS_MAINLINE, Commit.ordered_at)
    .join_from(Run, Project)
    .outerjoin(Commit, Commit.id == Run.commit_id)
)
_PLACES_OF_RUNS = bulk.ForEach(Run.id, _PLACES)
_RUNS_OF_COMMITS = bulk.ForEach(Run.commit_id, sa.select(Run.id))

_COMMIT_ID = sa.bindparam("new_commit_id", type_=sa.BigInteger)
_MAINLINE = sa.bindparam("new_is_mainline", type_=sa.Boolean)
_ORDERED_AT = sa.func.coalesce(
    sa.bindparam("new_ordered_at", type_=StoredResult.ordered_at.type), StoredResult.measured_at
)
_MOVE = (
    sa.update(StoredResult)
    .where(StoredResult.run_id == sa.bindparam("moved_run_id"))
    .where(
        StoredResult.commit_id.is_distinct_from(_COMMIT_ID)
        | (StoredResult.is_mainline != _MAINLINE)
        | (StoredResult.ordered_at != _ORDERED_AT)
    )
    .values(commit_id=_COMMIT_ID, is_mainline=_MAINLINE, ordered_at=_ORDERED_AT)
    .returning(StoredResult.series_id)
)


class Place(NamedTuple):
    """Where a run's results belong. Without a commit, each is ordered by its own measurement."""

    commit_id: int | None = None
    is_mainline: bool = True
    ordered_at: datetime | None = None


def places_of_runs(session: Session, run_ids: Iterable[int]) -> dict[int, Place]:
    return {run_id: Place(*rest) for run_id, *rest in _PLACES_OF_RUNS.run(session, run_ids)}


def misplaced_runs(session: Session, project_id: int) -> set[int]:
    """The runs whose results have yet to enter or leave the history. It reads one result a run."""
    stored = sa.select(StoredResult.is_mainline).where(StoredResult.run_id == Run.id).limit(1)
    runs = _PLACES.with_only_columns(Run.id).where(Run.project_id == project_id)
    return set(session.scalars(runs.where(stored.scalar_subquery() != _IS_MAINLINE)))


def move_results(
    session: Session, commit_ids: Collection[int], run_ids: Collection[int] = ()
) -> set[int]:
    """Updates the results of these commits and runs. Returns the series, which need revising."""
    if commit_ids:
        run_ids = {*run_ids, *_RUNS_OF_COMMITS.run(session, commit_ids).scalars()}
    series_ids: set[int] = set()
    for run_id, place in sorted(places_of_runs(session, run_ids).items()) if run_ids else ():
        values = {f"new_{name}": value for name, value in place._asdict().items()}
        moved = session.connection().execute(_MOVE, {"moved_run_id": run_id, **values})
        series_ids.update(filter(None, moved.scalars()))
    return series_ids
