"""Reads commits and branches."""

from collections.abc import Iterable, Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.git import CommitInfo, GitInfo, normal_commit
from benchyard.core.text import is_printable
from benchyard.db import bulk
from benchyard.db.scope import in_project, project_id_of, project_of
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run
from benchyard.results.commits.graph import CommitGraph

_RECENT_RUNS = 1000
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


def with_known_parents(session: Session, commits: Sequence[CommitInfo]) -> list[CommitInfo]:
    """A commit whose parents the project knows keeps them, whatever a node says of it."""
    query = sa.select(Commit.sha, Commit.parents).where(in_project(session, Commit))
    known = dict(session.execute(query.where(Commit.sha.in_([c.commit for c in commits]))).all())
    return [
        CommitInfo(
            commit=each.commit,
            parents=known.get(each.commit) or each.parents,
            committed_at=each.committed_at,
        )
        for each in commits
    ]


def find_commit(session: Session, name: str) -> Commit | None:
    """The commit of a name as a user types it, which may be an abbreviated hash."""
    if not is_printable(name):
        return None
    found = CommitGraph(session, project_id_of(session)).find([normal_commit(name)])
    return next((session.get(Commit, each.id) for each in found.values()), None)


def branch_names(session: Session) -> list[str]:
    """The branches of the project's recent runs, the latest first, after the default branch."""
    query = sa.select(Run.branch).where(in_project(session, Run)).order_by(Run.id.desc())
    names = [project_of(session).default_branch, *session.scalars(query.limit(_RECENT_RUNS))]
    return [name for name in dict.fromkeys(names) if name]
