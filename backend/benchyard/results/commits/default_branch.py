"""Decides which runs are on a project's default branch.

Teams rename `master` to `main`. So a `master` that had runs before `main` did is its former name,
and stays in the history. That also keeps one stray run on `main` from emptying the history.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.core.bodies import LARGEST_ID
from benchyard.db.scope import project_id_of
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.projects import Project

USUAL_NAMES = ("main", "master", "trunk")  # In order of preference.
_NEW_NAME, *_FORMER_NAMES = USUAL_NAMES


def _first_run_id(branch: Any) -> sa.ScalarSelect[int]:
    other = aliased(Run)
    ids = sa.select(other.id).where(other.project_id == Run.project_id, other.branch == branch)
    return ids.order_by(other.id).limit(1).correlate_except(other).scalar_subquery()


def _is_on(default_branch: Any, is_chosen: Any) -> sa.ColumnElement[bool]:
    # Once an admin has chosen `main`, later runs on `master` belong to another branch.
    since = sa.case((is_chosen, Run.id), else_=_first_run_id(Run.branch))
    has_former_name = sa.and_(
        sa.or_(*(Run.branch == name for name in _FORMER_NAMES)),
        default_branch.is_not_distinct_from(_NEW_NAME),
        since < sa.func.coalesce(_first_run_id(_NEW_NAME), sa.literal(LARGEST_ID, sa.BigInteger)),
    )
    return Run.branch.is_(None) | Run.branch.is_not_distinct_from(default_branch) | has_former_name


# For a query that joins runs to their projects.
IS_ON_DEFAULT = _is_on(Project.default_branch, Project.is_default_branch_chosen)


def on_default_branch(session: Session) -> sa.ColumnElement[bool]:
    """Whether a run is on the project's default branch, as a run without a branch is."""
    settings = (
        sa.select(column).where(Project.id == project_id_of(session)).correlate(None)
        for column in (Project.default_branch, Project.is_default_branch_chosen)
    )
    return _is_on(*(each.scalar_subquery() for each in settings))


def is_on_default_branch(session: Session, run: Run) -> bool:
    if run.branch in (None, session.get_one(Project, run.project_id).default_branch):
        return True
    query = sa.select(IS_ON_DEFAULT).join_from(Run, Project).where(Run.id == run.id)
    return run.branch in _FORMER_NAMES and bool(session.scalar(query))
