"""Chooses a project's default branch, and makes history follow it."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.git import normal_branch
from benchyard.db import bulk
from benchyard.db.scope import project_id_of
from benchyard.db.tables.alerts import Change
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.projects import Project
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.commits.default_branch import IS_ON_DEFAULT, USUAL_NAMES
from benchyard.results.commits.rebuilding import rebuild_commits
from benchyard.results.writing.places import misplaced_runs, move_results
from benchyard.results.writing.revisions import revise_series

_OF_FORK = ":"  # A pull request from a fork names its branch OWNER:BRANCH.

_LOCKED = "locked_history"
_EMPTY_WRITE = sa.update(Project).where(sa.false()).values(name="")
# This kind of lock lets other transactions add rows that refer to the project.
_LOCK = sa.select(Project).where(Project.id == sa.bindparam("project_id"))
_LOCK = _LOCK.with_for_update(key_share=True).execution_options(populate_existing=True)
_LAST_RESULT_ID = sa.select(sa.func.max(StoredResult.id)).correlate(None).scalar_subquery()
_SILENCE = bulk.ForEach(Series.id, sa.update(Series).values(quiet_through_id=_LAST_RESULT_ID))
_IS_OFF_MAINLINE = sa.exists().where(
    StoredResult.id == Change.first_result_id, ~StoredResult.is_mainline
)
# Otherwise a change of the new default branch could take over such an alert, and its decision.
_WITHDRAW = bulk.ForEach(
    Change.series_id, sa.update(Change).where(_IS_OFF_MAINLINE).values(verdict="noise")
)


def lock_history(session: Session, project_id: int) -> Project:
    """Until the transaction ends, nothing else changes the project's commits or default branch."""
    session.flush()
    if not holds_lock(session, project_id):
        if not bulk.is_postgres(session):  # In SQLite, any write takes the one write lock.
            session.connection().execute(_EMPTY_WRITE)
        project = session.scalars(_LOCK, {"project_id": project_id}).one()
        session.info[_LOCKED] = _transaction(session), project
    locked: Project = session.info[_LOCKED][1]
    return locked


def holds_lock(session: Session, project_id: int) -> bool:
    transaction, project = session.info.get(_LOCKED, (None, None))
    is_current = transaction is _transaction(session) and project is not None
    return is_current and project in session and project.id == project_id


def _transaction(session: Session) -> object:
    return session.get_nested_transaction() or session.get_transaction()


def may_become_default(project: Project, branch: str) -> bool:
    if project.is_default_branch_chosen or _OF_FORK in branch:
        return False
    current = project.default_branch
    return current is None or _preference(branch) < _preference(current)


def _preference(branch: str) -> int:
    return USUAL_NAMES.index(branch) if branch in USUAL_NAMES else len(USUAL_NAMES)


def set_default_branch(session: Session, name: str | None) -> None:
    """Makes history follow this branch. With None, Benchyard chooses the branch again."""
    project = lock_history(session, project_id_of(session))
    project.is_default_branch_chosen = name is not None
    branch = normal_branch(name) if name else _usual_branch(session, project)
    _start_afresh(session, _follow(session, project, branch))


def forget_runs(session: Session) -> None:
    """Call this after deleting runs that had a commit or a branch. It reads all commits."""
    rebuild_history(session, lock_history(session, project_id_of(session)))


def rebuild_history(session: Session, project: Project, run_ids: Collection[int] = ()) -> None:
    """Derives the default branch and its commits afresh, and moves the results of these runs."""
    former = project.default_branch
    branch = former if project.is_default_branch_chosen else _usual_branch(session, project)
    series_ids = _follow(session, project, branch, run_ids)
    if branch != former:
        _start_afresh(session, series_ids)


def _start_afresh(session: Session, series_ids: Collection[int]) -> None:
    """These series now follow another branch, whose past is no news."""
    if series_ids:
        _SILENCE.run(session, series_ids)
        _WITHDRAW.run(session, series_ids)


def _usual_branch(session: Session, project: Project) -> str | None:
    branches = sa.select(Run.branch).where(Run.project_id == project.id).limit(1)
    for name in USUAL_NAMES:
        if session.scalar(branches.where(Run.branch == name)):
            return name
    return session.scalar(branches.where(~Run.branch.contains(_OF_FORK)).order_by(Run.id))


def _follow(
    session: Session, project: Project, branch: str | None, run_ids: Collection[int] = ()
) -> set[int]:
    """Returns the series whose results have moved."""
    project.default_branch = branch
    session.flush()
    measured = sa.select(Run.commit_id).where(Run.project_id == project.id)
    on_default = measured.join(Project).where(IS_ON_DEFAULT)
    measured_ids, default_ids = set(session.scalars(measured)), set(session.scalars(on_default))
    rebuild_commits(session, project.id, measured_ids, default_ids)
    series_ids = move_results(session, (), {*run_ids, *misplaced_runs(session, project.id)})
    revise_series(session, series_ids)
    return series_ids
