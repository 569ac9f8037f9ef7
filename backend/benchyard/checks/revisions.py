"""Names the branches and commits that a check compared."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.checks.schemas import BaselineKind, CommitLink
from benchyard.core.git import commit_url
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.projects import Project
from benchyard.results.comparing.ancestry import Base


class Revisions:
    def __init__(
        self,
        session: Session,
        run: Run,
        base: Base,
        baseline_run: Run | None,
        history_commit_ids: Collection[int | None],
    ) -> None:
        """`history_commit_ids` holds the last commit of each series' baseline in the history."""
        self._run, self._base, self._baseline_run = run, base, baseline_run
        used = {baseline_run.commit_id} if baseline_run else set(history_commit_ids)
        ids = {run.commit_id, *used, *history_commit_ids} - {None}
        query = sa.select(Project.repository_url, Project.default_branch, Commit.id, Commit.sha)
        query = query.outerjoin_from(Project, Commit, Commit.id.in_(ids))
        query = query.where(Project.id == run.project_id).order_by(Commit.ordered_at.desc())
        rows = session.execute(query).all()
        self._repository_url, self._default_branch = rows[0][:2]
        self.shas: dict[int | None, str] = {row.id: row.sha for row in rows if row.id}
        self._baseline_sha = next((sha for key, sha in self.shas.items() if key in used), None)

    @cached_property
    def kind(self) -> BaselineKind:
        if self._baseline_run:
            return "run"
        if self._base.found_by == "history":
            return "earlier commits" if self._run.commit_id and self._baseline_sha else "history"
        if self._base.found_by == "time" or not self._baseline_sha:
            return "default branch"
        is_merge_base = self._baseline_sha == self._base.merge_base
        return "merge base" if is_merge_base else "nearest measured ancestor"

    def stand_in_note(self, commit_id: int | None) -> str | None:
        """For a series whose baseline ends at this commit: says so if that is not the usual one."""
        is_ancestor = self.kind in ("merge base", "nearest measured ancestor")
        if is_ancestor and self.shas.get(commit_id) != self._baseline_sha:
            return f"The {self.kind} has no usable result of it, so earlier results stand in."
        return None

    def fields(self) -> dict[str, Any]:
        """The fields of a `Check` that name its revisions."""
        baseline = self._baseline_run
        return {
            "branch": self._run.branch,
            "commit": self._link(self.shas.get(self._run.commit_id)),
            "baseline_id": baseline and baseline.id,
            "baseline_kind": self.kind,
            "baseline_branch": baseline.branch if baseline else self._default_branch,
            "baseline_commit": self._link(self._baseline_sha),
            "merge_base": self._link(self._base.merge_base),
        }

    def _link(self, sha: str | None) -> CommitLink | None:
        return CommitLink(sha=sha, url=commit_url(self._repository_url, sha)) if sha else None
