"""Records the commit and the branch of a run."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache, partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.git import BRANCH_TAG, COMMIT_TAG, GitInfo, normal_branch, normal_commit
from benchyard.core.moments import now
from benchyard.db import bulk
from benchyard.db.rows import get_or_create
from benchyard.db.scope import project_of
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.projects import Project

_PLACES = bulk.ForEach(
    Run.id,
    sa.select(Run.id, Run.branch, Run.commit_id, Commit.ordered_at)
    .select_from(Run)
    .outerjoin(Commit),
)


def record_git(session: Session, run: Run, git: GitInfo | None = None) -> None:
    """Call this after flushing a new run, and after changing a run's tags."""
    branch = (git.branch if git else None) or run.tags.get(BRANCH_TAG)
    sha = git.commit if git else run.tags.get(COMMIT_TAG)
    run.branch, run.commit_id = branch and normal_branch(branch), None
    project = session.get_one(Project, run.project_id)
    project.default_branch = project.default_branch or run.branch
    if sha:
        run.commit_id = get_or_create(
            session,
            Commit,
            {"project_id": run.project_id, "sha": normal_commit(sha)},
            parents=git and git.parents,
            committed_at=git and git.committed_at,
            ordered_at=(git and git.committed_at) or now(),
        ).id
    session.flush()


def history_columns(
    session: Session, run_ids: Sequence[int | None], measured_at: Sequence[datetime]
) -> dict[str, Sequence[Any]]:
    """The `commit_id`, `is_mainline` and `ordered_at` of new results, for `bulk.insert_columns`."""
    places: dict[int | None, tuple[int | None, int, datetime | None]] = {None: (None, 1, None)}
    if wanted := set(run_ids) - {None}:
        on_default = (None, project_of(session).default_branch)
        for run_id, branch, commit_id, place in _PLACES.run(session, wanted):
            places[run_id] = (commit_id, int(branch in on_default), place)
    commit_ids, is_mainline, ordered_at = zip(*map(places.__getitem__, run_ids), strict=True)
    text = cache(partial(bulk.timestamp_text, session))
    return {
        "commit_id": commit_ids,
        "is_mainline": is_mainline,
        "ordered_at": [text(at or own) for at, own in zip(ordered_at, measured_at, strict=True)],
    }


def set_default_branch(session: Session, name: str | None) -> None:
    """Makes history follow this branch. With None, Benchyard chooses the branch again."""
    project = project_of(session)
    project.default_branch = name and normal_branch(name)
    project.is_default_branch_chosen = name is not None
