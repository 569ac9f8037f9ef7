"""Finds the project's runs for a comparison: those to offer, and the one to compare a run with."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.db.scope import in_project
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.db.tables.results import COUNTS, StoredResult
from benchyard.results.commits.default_branch import on_default_branch
from benchyard.results.comparing.ancestry import Base
from benchyard.results.import_queries import runs_being_imported

Condition = sa.ColumnElement[bool]
IS_IN_HISTORY = Commit.has_left.is_not(True)  # No force-push has removed the run's commit.
_PLACE = sa.func.coalesce(Commit.ordered_at, Run.created_at)
_FIRST_BATCH = 4  # One of the latest candidates usually fits, and each is costly to test.


def select_runs(session: Session, *conditions: Condition) -> sa.Select[Any]:
    """Select the ids of the project's runs that meet these conditions on them or their commits."""
    return sa.select(Run.id).outerjoin(Commit).where(in_project(session, Run), *conditions)


def latest_comparable(session: Session, run: Run, *conditions: Condition) -> int | None:
    """Find the latest other run in history that is finished and shares a series with this one."""
    own = aliased(StoredResult)
    series = sa.select(own.series_id).where(own.run_id == run.id)
    candidates = select_runs(session, Run.id != run.id, *conditions)
    candidates = candidates.add_columns(_PLACE.label("place"))
    candidates = candidates.where(Run.id.not_in(runs_being_imported(session)))
    candidates = candidates.order_by(_PLACE.desc(), Run.id.desc())
    offset, count = 0, _FIRST_BATCH
    while True:
        batch = candidates.offset(offset).limit(count).subquery()
        # These have a limit, since Postgres may answer an EXISTS by hashing the whole table.
        shared = sa.select(StoredResult.id).where(
            StoredResult.run_id == batch.c.id,
            (StoredResult.series_id + 0).in_(series),  # The sum keeps the planner on `run_id`.
            COUNTS,
            ~StoredResult.is_repeat,
        )
        unfinished = sa.select(Job.id).where(Job.run_id == batch.c.id, Job.state.in_(UNFINISHED))
        query = sa.select(batch.c.id, *(q.limit(1).scalar_subquery() for q in (shared, unfinished)))
        rows = session.execute(query.order_by(batch.c.place.desc(), batch.c.id.desc())).all()
        found = next((key for key, result_id, job_id in rows if result_id and not job_id), None)
        if found or len(rows) < count:
            return found
        offset, count = offset + count, 4 * count


def comes_before(place: datetime) -> Condition:
    """Whether a run lies before this place in history."""
    return place > _PLACE


def previous_run(session: Session, run: Run, base: Base) -> int | None:
    """Find the run of the default branch that this one follows, or from which its branch forked."""
    is_earlier = comes_before(base.before) if run.commit_id else Run.id < run.id
    return latest_comparable(session, run, is_earlier, on_default_branch(session), IS_IN_HISTORY)


def recent_runs(session: Session, count: int, including: Collection[int | None]) -> list[Any]:
    """List the id, name and time of the latest runs and of some others, newest first."""
    query = sa.select(Run.id, Run.name, Run.created_at).where(in_project(session, Run))
    latest = query.where(Run.origin != "confirmation").order_by(Run.id.desc()).limit(count)
    runs = set(session.execute(latest))
    if others := set(including) - {None, *(run.id for run in runs)}:
        runs.update(session.execute(query.where(Run.id.in_(others))))
    return sorted(runs, reverse=True)


def latest_of_branch(session: Session, branch: str, count: int) -> list[int]:
    query = sa.select(Run.id).where(in_project(session, Run), Run.branch == branch)
    return list(session.scalars(query.order_by(Run.id.desc()).limit(count)))
