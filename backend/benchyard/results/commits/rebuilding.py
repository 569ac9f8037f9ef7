"""Derives a project's commits afresh from its runs, a page at a time so that memory stays flat."""

from collections.abc import Collection, Iterator

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db import bulk
from benchyard.db.tables.commits import Commit
from benchyard.results.commits.graph import CommitGraph, Vertex
from benchyard.results.commits.mainline import MAX_REWRITTEN, replay_mainline

_DELETE = bulk.ForEach(Commit.id, sa.delete(Commit))


def rebuild_commits(
    session: Session,
    project_id: int,
    measured_ids: Collection[int | None],
    default_ids: Collection[int | None],
) -> None:
    """`measured_ids` are the commits that have a run, and `default_ids` one on the default branch.

    A commit that has no run and is no ancestor, such as a mistyped one, is deleted.
    """
    # The parents that are still to come: of the commits that stay, and of the default branch's.
    parents: set[str] = set()
    mainline_parents: set[str] = set()
    for number, page in enumerate(_pages(session, project_id)):
        kept, unused_ids = [], []
        for commit in page:
            if commit.id in measured_ids or commit.sha in parents:
                kept.append(commit)
                parents.discard(commit.sha)
                parents.update(commit.parents or ())
            else:
                unused_ids.append(commit.id)
        _DELETE.run(session, unused_ids)
        if number == 0:  # Force-pushes are sought only among the latest commits.
            replay_mainline(kept[::-1], default_ids)
        for commit in kept:
            if commit.sha in mainline_parents:
                mainline_parents.remove(commit.sha)
                commit.is_mainline, commit.has_left = True, False
            else:
                commit.is_mainline = commit.id in default_ids and not commit.has_left
            if commit.is_mainline:
                mainline_parents.update(commit.parents or ())


def _pages(session: Session, project_id: int) -> Iterator[list[Vertex]]:
    """All commits, newest first. What the caller changes in a page is saved before the next."""
    is_older: sa.ColumnElement[bool] = sa.true()
    while page := (graph := CommitGraph(session, project_id)).load(is_older, limit=MAX_REWRITTEN):
        yield page
        graph.save()
        place, last_id = page[-1].ordered_at, page[-1].id
        is_older = (Commit.ordered_at <= place) & (
            (Commit.ordered_at < place) | (Commit.id < last_id)
        )
