"""The tables of runs, their tags and their jobs."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, Index, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.cases import Case
from benchyard.core.moments import now
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.db.tables.base import Serial, Table
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.fleet import HardwareClass, Node
from benchyard.db.tables.pairs import Pair
from benchyard.db.tables.projects import InProject
from benchyard.db.tables.repositories import RepoJob
from benchyard.db.tables.schedules import Schedule

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[State, ...] = ("queued", "running")
# A run with the origin "import" has no jobs. It holds the name and tags of the imported results.
Origin = Literal["user", "schedule", "confirmation", "check", "paired", "import"]
# These runs measure again, to decide something. Their results are no new points of a history.
REPEATING: tuple[Origin, ...] = ("confirmation", "check", "paired")


class RunTag(Table):
    __tablename__ = "run_tags"
    __table_args__ = (Index(None, "key", "value", "run_id"),)

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
    position: Mapped[int]  # A run's tags are shown in the order in which they were given.


class Run(InProject, Table):
    __tablename__ = "runs"
    __table_args__ = (
        UniqueConstraint("token_id", "idempotency_key"),
        Index(None, "project_id", "id"),
        Index(None, "project_id", "branch", "id"),
    )

    id: Mapped[Serial]
    name: Mapped[str]
    origin: Mapped[Origin] = mapped_column(Text, default="user")
    schedule_id: Mapped[int | None] = mapped_column(
        ForeignKey(Schedule.id, ondelete="SET NULL"), index=True
    )
    is_excluded: Mapped[bool] = mapped_column(default=False)
    excluded_by_id: Mapped[int | None] = mapped_column(ForeignKey("tokens.id"))
    token_id: Mapped[int | None] = mapped_column(ForeignKey("tokens.id"))  # Its author's.
    imported_author: Mapped[str | None]  # Its author in the export that brought it.
    # These two repeat the tags `branch` and `commit`; see results/commits.
    branch: Mapped[str | None]
    commit_id: Mapped[int | None] = mapped_column(ForeignKey(Commit.id), index=True)
    idempotency_key: Mapped[str | None]
    request_digest: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)

    tag_rows: Mapped[list[RunTag]] = relationship(
        order_by=RunTag.position, cascade="all, delete-orphan", passive_deletes=True
    )

    @property
    def tags(self) -> dict[str, str]:
        """The first use makes a query. For a list of runs, use `results.tags.tags_of_runs`."""
        return {row.key: row.value for row in self.tag_rows}

    @tags.setter
    def tags(self, tags: Mapping[str, str]) -> None:
        self.tag_rows = [
            RunTag(key=key, value=value, position=position)
            for position, (key, value) in enumerate(tags.items())
        ]


class Job(InProject, Table):
    __tablename__ = "jobs"
    __table_args__ = (
        Index(None, "state", "run_id", "id"),
        Index(None, "state", "finished_at"),  # Notifications look for recent failures.
        Index(None, "state", "project_id", "run_id", "id"),
        Index(None, "project_id", "id"),
        Index(None, "node_id", "project_id", "id"),
        Index(None, "case_key", "state", "project_id", "id"),
    )

    id: Mapped[Serial]
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), index=True)
    state: Mapped[State] = mapped_column(Text, default="queued")

    # As submitted. A pair has those of its first case here, and only parameters that all share.
    # A repository's job has the repository's name, and its task's kind and revisions.
    workload: Mapped[str]
    params: Mapped[dict[str, Any]]
    backend: Mapped[str]
    runtime: Mapped[str] = mapped_column(default=DEFAULT_RUNTIME)
    case_key: Mapped[str]  # Equal for jobs that should take about as long.
    target: Mapped[str]  # Such as "label:new"; see jobs/targets.py.
    target_node_id: Mapped[str | None] = mapped_column(ForeignKey(Node.id))  # For one node.
    threads_needed: Mapped[int]
    memory_needed: Mapped[int]
    gpu_memory_needed: Mapped[int | None]  # Null for a job on a CPU.
    pair_software: Mapped[str | None]  # Null unless it is a pair; see jobs/routing.py.
    repo_url_key: Mapped[str | None]  # Null unless it is a repository's job.
    base_runtime: Mapped[str | None]  # Of side A of a repository's job.
    time_limit_seconds: Mapped[float | None]
    not_before: Mapped[datetime | None]
    # Above 0, it repeats a job of its run, for a burn-in or after a near miss.
    iteration: Mapped[int] = mapped_column(default=0)

    # The latest attempt.
    attempts: Mapped[int] = mapped_column(default=0)
    attempt_token: Mapped[str | None]
    lease_expires_at: Mapped[datetime | None]
    node_id: Mapped[str | None] = mapped_column(ForeignKey(Node.id))
    device: Mapped[str | None]
    hardware_id: Mapped[int | None] = mapped_column(ForeignKey(HardwareClass.id))
    resolved_params: Mapped[dict[str, Any] | None]
    resolved_backend: Mapped[str | None]
    processes_done: Mapped[int] = mapped_column(default=0)
    started_at: Mapped[datetime | None]

    # The outcome.
    is_reported: Mapped[bool] = mapped_column(default=False)
    finished_at: Mapped[datetime | None]
    error: Mapped[str | None]
    log: Mapped[str] = mapped_column(default="", deferred=True)
    peak_memory_bytes: Mapped[int | None]
    environment_id: Mapped[int | None] = mapped_column(ForeignKey("environments.id"))

    run: Mapped[Run] = relationship()
    pair: Mapped[Pair] = relationship(  # Only if `is_pair`.
        primaryjoin="foreign(Job.run_id) == Pair.run_id", viewonly=True
    )
    repo: Mapped[RepoJob] = relationship(viewonly=True)  # Only if `is_repo`.

    @property
    def is_repo(self) -> bool:
        """Such a job has no `case`."""
        return self.repo_url_key is not None

    @property
    def is_pair(self) -> bool:
        return self.pair_software is not None

    @property
    def case(self) -> Case:
        return self._parse(self.params, self.backend)

    @property
    def resolved_case(self) -> Case:
        if self.resolved_params is None or self.resolved_backend is None:
            raise ValueError("only a claimed job is resolved")
        return self._parse(self.resolved_params, self.resolved_backend)

    def _parse(self, params: Mapping[str, Any], backend: str) -> Case:
        case = Case.parse(self.workload, params, backend, self.runtime)
        return case.for_gpu() if self.is_for_gpu else case

    @property
    def is_for_gpu(self) -> bool:
        return self.gpu_memory_needed is not None
