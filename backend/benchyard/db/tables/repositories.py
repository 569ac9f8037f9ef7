"""The tables of registered repositories, and of what their jobs were asked and have found."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.moments import now
from benchyard.core.repo_tasks import RepoOutcome, RepoTask
from benchyard.db.tables.base import Serial, Table
from benchyard.db.tables.projects import InProject


class Repository(InProject, Table):
    """A project's name for a URL. Among its rows that are not removed, each name occurs once."""

    __tablename__ = "repositories"

    id: Mapped[Serial]
    name: Mapped[str]
    url: Mapped[str]
    url_key: Mapped[str] = mapped_column(index=True)
    # The row stays for its jobs, and so that no other project can take the URL over.
    is_removed: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)


class RepoJob(Table):
    """What a repository adds to a job. All jobs of one run have the same task."""

    __tablename__ = "repo_jobs"

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    repository_id: Mapped[int] = mapped_column(ForeignKey(Repository.id))
    kind: Mapped[str]
    task_json: Mapped[dict[str, Any]]

    # For a listing of commits: where they are to be measured, and the runs that it has queued.
    measure_on: Mapped[str | None]
    run_ids: Mapped[list[Any]] = mapped_column(default=list)
    # For a job in one of those runs, the last of them. Together they get one turn in the queue.
    last_run_id: Mapped[int | None]

    # The latest attempt. A revision's results are not here, but in the table of results.
    outcome_json: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    share_done: Mapped[float] = mapped_column(default=0)

    repository: Mapped[Repository] = relationship(lazy="joined")

    @property
    def task(self) -> RepoTask:
        return RepoTask.model_validate(self.task_json)

    @property
    def outcome(self) -> RepoOutcome | None:
        return RepoOutcome.model_validate(self.outcome_json) if self.outcome_json else None


class FollowedBranch(Table):
    """Where the branch that a schedule follows stood when its commits were last listed."""

    __tablename__ = "followed_branches"

    schedule_id: Mapped[int] = mapped_column(
        ForeignKey("schedules.id", ondelete="CASCADE"), primary_key=True
    )
    commit: Mapped[str]
