"""Reads commits and branches."""

from collections.abc import Iterable

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.git import GitInfo
from benchyard.db import bulk
from benchyard.db.scope import in_project
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run

_GIT_OF_RUNS = bulk.ForEach(
    Run.id,
    sa.select(Run.id, Run.branch, Commit.sha, Commit.parents, Commit.committed_at).join(Commit),
)


def commits_by_id(session: Session, commit_ids: Iterable[int | None]) -> dict[int, Commit]:
    found: dict[int, Commit] = {}
    for chunk in bulk.chunks(set(commit_ids) - {None}, bulk.ROWS_IN_STATEMENT):
        commits = session.scalars(sa.select(Commit).where(Commit.id.in_(chunk)))
        found |= {commit.id: commit for commit in commits}
    return found


def git_of_runs(session: Session, run_ids: Iterable[int]) -> dict[int, GitInfo]:
    """A run without a commit is left out."""
    return {
        run_id: GitInfo.model_construct(commit=sha, branch=branch, parents=parents, committed_at=at)
        for run_id, branch, sha, parents, at in _GIT_OF_RUNS.run(session, run_ids)
    }


def branch_names(session: Session, limit: int = 200) -> list[str]:
    """The project's branches, starting with the one that has the latest run."""
    query = sa.select(Run.branch).where(in_project(session, Run), Run.branch.is_not(None))
    query = query.group_by(Run.branch).order_by(sa.func.max(Run.id).desc()).limit(limit)
    return [name for name in session.scalars(query) if name]
