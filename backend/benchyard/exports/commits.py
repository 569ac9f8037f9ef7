"""Gives an export's runs the commits that link them, but that have no results themselves."""

from collections import deque
from datetime import datetime
from functools import cached_property

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.git import MAX_ANCESTORS, CommitInfo, GitInfo
from benchyard.db.scope import in_project
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run
from benchyard.results.loading import run_has_results


class UnmeasuredCommits:
    """Each is written once in an export, on the first line whose commit descends from it."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @cached_property
    def _unwritten(self) -> dict[str, tuple[list[str] | None, datetime | None]]:
        query = sa.select(Commit.sha, Commit.parents, Commit.committed_at).where(
            in_project(self._session, Commit),
            Commit.parents.is_not(None) | Commit.committed_at.is_not(None),
            ~sa.exists().where(Run.commit_id == Commit.id, run_has_results()),
        )
        return {sha: (parents, at) for sha, parents, at in self._session.execute(query)}

    def take_ancestors(self, git: GitInfo) -> list[CommitInfo]:
        """The commits behind this one, as far back as those that were measured or written."""
        found: list[CommitInfo] = []
        waiting = deque(git.parents or ())
        while waiting and len(found) < MAX_ANCESTORS:
            if known := self._unwritten.pop(sha := waiting.popleft(), None):
                parents, at = known
                found.append(
                    CommitInfo.model_construct(commit=sha, parents=parents, committed_at=at)
                )
                waiting += parents or ()
        return found
