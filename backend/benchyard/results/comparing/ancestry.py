"""Finds the point of the default branch's history with which a run is compared: its base."""

from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.scope import in_project
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import StoredResult
from benchyard.results.commits.default_branch import is_on_default_branch, on_default_branch

TICK = timedelta(microseconds=1)  # Added to a place in history, it makes a bound include it.
_COMMITS_PER_QUERY = 250
_MAX_COMMITS_WALKED = 5000


class Base(NamedTuple):
    """The default branch's results that come `before` in history may be a run's baseline."""

    # "history": the run is on the default branch itself. "ancestor": `before` follows the nearest
    # measured ancestor. "time": parents do not lead to such an ancestor, so a time stands in.
    found_by: Literal["history", "ancestor", "time"]
    before: datetime
    merge_base: str | None = None  # The latest ancestor on the default branch, if that is known.


class Position(NamedTuple):
    """Where a run lies in history."""

    first_place: datetime  # The `ordered_at` of its results, which differ if it has no commit.
    last_place: datetime
    is_mainline: bool
    is_retry: bool = False  # An earlier run measured its commit.


def is_earlier_try(run: Run) -> sa.ColumnElement[bool]:
    is_same_commit = Run.commit_id == run.commit_id if run.commit_id else sa.false()
    return is_same_commit & (Run.id < run.id) & (Run.origin != "confirmation")


def position_of(session: Session, run: Run) -> Position:
    place = StoredResult.ordered_at
    query = sa.select(
        sa.func.min(place),
        sa.func.max(place),
        sa.func.max(sa.cast(StoredResult.is_mainline, sa.Integer)),
        sa.exists().where(is_earlier_try(run)),
    ).where(StoredResult.run_id == run.id)
    first, last, is_mainline, is_retry = session.execute(query).one()
    if first:
        return Position(first, last, bool(is_mainline), is_retry)
    first = session.get_one(Commit, run.commit_id).ordered_at if run.commit_id else run.created_at
    return Position(first, first, is_on_default_branch(session, run))


def base_of(session: Session, run: Run, position: Position) -> Base:
    if position.is_mainline:
        return Base("history", position.first_place)
    if run.commit_id is None:
        return Base("time", position.first_place)
    is_default = Commit.is_mainline & on_default_branch(session)
    if position.is_retry:  # A release tag or a new branch may point at a commit of that branch.
        earlier = (
            sa.select(Commit.sha).join_from(Run, Commit).where(is_earlier_try(run), is_default)
        )
        if sha := session.scalar(earlier.limit(1)):
            return Base("ancestor", position.first_place + TICK, sha)
    return _Ancestry(session, _has_run(is_default)).walk(run)


def base_on_branch(session: Session, run: Run, branch: str) -> Base | None:
    """The base at the run's nearest ancestor that was measured on this other branch, if any."""
    if run.commit_id is None:
        return None
    base = _Ancestry(session, _has_run(Run.branch == branch)).walk(run)
    return base if base.found_by == "ancestor" else None


def _has_run(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    return sa.exists().where(Run.commit_id == Commit.id, ~Run.is_excluded, *conditions)


class _Ancestry:
    """Walks from a commit to its ancestors, the latest first, until one meets a condition."""

    def __init__(self, session: Session, is_target: sa.ColumnElement[bool]) -> None:
        self._session = session
        self._loaded: dict[str, Any] = {}
        tip = sa.select(Commit.ordered_at).where(in_project(session, Commit), Commit.is_mainline)
        tip = tip.order_by(Commit.ordered_at.desc()).limit(1).correlate(None)
        self._query = sa.select(
            *(Commit.id, Commit.sha, Commit.parents, Commit.ordered_at, Commit.is_mainline),
            *(is_target.label("is_target"), _has_run().label("is_measured")),
            (Commit.ordered_at == tip.scalar_subquery()).label("is_tip"),
        ).where(in_project(session, Commit))

    def walk(self, run: Run) -> Base:
        own = sa.select(Commit.ordered_at).where(Commit.id == run.commit_id).correlate(None)
        self._load(Commit.id == run.commit_id, own.scalar_subquery())
        commit = next(each for each in self._loaded.values() if each.id == run.commit_id)
        # Once a branch is merged, its own commits are on the default branch too.
        is_merged, merge_base, has_passed_unmeasured = commit.is_mainline, None, False
        waiting: dict[str, Any] = {}
        for _ in range(_MAX_COMMITS_WALKED):
            if not (parents := self._parents_to_follow(commit)):
                break  # Whatever lies behind this commit is older than it.
            waiting |= {parent.sha: parent for parent in parents}
            # A commit comes later in history than its parents, so none is visited twice.
            commit = waiting.pop(max(waiting, key=lambda sha: waiting[sha].ordered_at))
            # An unmeasured commit after the default branch's last known one may be on that branch.
            is_certain = not (commit.is_tip and has_passed_unmeasured)
            if commit.is_mainline and is_certain and (commit.is_target or not is_merged):
                merge_base = merge_base or commit.sha
            if commit.is_target:
                return Base("ancestor", commit.ordered_at + TICK, merge_base)
            has_passed_unmeasured |= not commit.is_measured
        return Base("time", commit.ordered_at, merge_base)

    def _parents_to_follow(self, commit: Any) -> list[Any]:
        """A merge's parent whose own parents are unknown is skipped, unless it may be the base.

        GitHub's merge of a pull request has two parents. If the base branch's tip is measured, the
        unknown head does not matter. If only the head is measured, the unknown tip may be newer
        than any commit behind the head.
        """
        names = commit.parents or []
        if lacking := set(names) - self._loaded.keys():
            self._load(Commit.sha.in_(lacking), commit.ordered_at)
        parents = [self._loaded[name] for name in names if name in self._loaded]
        if any(each.is_target or (each.parents and not each.is_measured) for each in parents):
            return [each for each in parents if each.is_target or each.is_mainline or each.parents]
        return parents

    def _load(self, is_needed: sa.ColumnElement[bool], before: Any) -> None:
        """Also reads the commits just before, since the walk will probably need those next."""
        ids = sa.select(Commit.id).where(in_project(self._session, Commit)).correlate(None)
        nearby = ids.where(Commit.ordered_at < before).order_by(Commit.ordered_at.desc())
        nearby_ids = nearby.limit(_COMMITS_PER_QUERY).subquery()
        wanted = sa.union_all(ids.where(is_needed), sa.select(nearby_ids.c.id))
        rows = self._session.execute(self._query.where(Commit.id.in_(wanted)))
        self._loaded |= {row.sha: row for row in rows}
