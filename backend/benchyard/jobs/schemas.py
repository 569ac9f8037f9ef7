"""Runs, jobs and a node's details, as the API and the pages show them."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from benchyard.core import git
from benchyard.core.job_results import JobResult
from benchyard.core.result_schemas import ResultSchema, WithUnit, with_result_fields
from benchyard.core.statistic_names import Statistic
from benchyard.db.tables.jobs import UNFINISHED, Origin, State
from benchyard.fleet.nodes import NodeView
from benchyard.stats.verdicts.pair_findings import PairFindings


class NodeDetail(NodeView):
    environment: dict[str, str | None] | None = Field(
        description="The software and settings of your project's latest job on this node."
    )


class Provenance(BaseModel):
    """Who submitted a run, and which commit it measured."""

    author: str | None = Field(
        description="The person or token that submitted the run. It is null if Benchyard did."
    )
    branch: str | None = Field(description="The run's branch. Null means the default branch.")
    commit: str | None
    commit_url: str | None = Field(
        description="The commit's web page. It is null unless the repository's address is set."
    )
    parents: list[str] | None = Field(description="The commit's parents, if they are known.")
    committed_at: datetime | None
    repo: str | None = Field(
        None, description="The registered repository that is measured, if any."
    )
    repo_kind: str | None = Field(
        None,
        description="What is done with the repository: measure, pair, check, bisect, or "
        "list (for a "
        "range of commits).",
    )

    @property
    def short_commit(self) -> str:
        return git.short_commit(self.commit or "")


class JobView(Provenance):
    id: int
    run_id: int
    state: State
    waiting: str | None = Field(description="Why a queued job has not started.")
    error: str | None
    workload: str
    params: dict[str, Any] = Field(
        description="The parameters as submitted, with the defaults filled in."
    )
    backend: str
    runtime: str
    target: str = Field(description="Where the job may run, in words.")
    target_node_id: str | None
    time_limit_seconds: float | None = Field(
        description="The job's time limit. Null means the server's default."
    )
    resolved_params: dict[str, Any] | None = Field(
        description="The parameters that the node used, with `auto` and `all` replaced by numbers."
    )
    resolved_backend: str | None
    tags: dict[str, str]
    node_id: str | None
    hostname: str | None
    device: str | None
    hardware_id: int | None
    hardware_name: str | None
    attempts: int
    processes_done: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    results: list[JobResult] = Field(
        description="The job's results. For a pair or a repository the list is empty; read the "
        "run instead."
    )
    pair: PairFindings | None = Field(
        description="The pair's verdicts. It is null unless the job is a pair."
    )


class JobDetail(JobView):
    environment: dict[str, str | None] | None
    peak_memory_bytes: int | None
    log: str


class RunSummary(Provenance):
    id: int
    name: str
    tags: dict[str, str]
    origin: Origin
    schedule_id: int | None
    is_excluded: bool
    excluded_by: str | None
    created_at: datetime
    state: State = Field(
        description="A finished run is failed if any job failed, else cancelled if any job was."
    )
    counts: dict[State, int]
    progress: float = Field(
        description="How much of the run is done, from 0 to 1. Running jobs count in part."
    )
    waiting: str | None = Field(None, description="If no job is running, why the next one waits.")

    @property
    def is_finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def has_jobs(self) -> bool:
        """An imported or posted run has no jobs."""
        return any(self.counts.values())

    @property
    def is_one_job_pair(self) -> bool:
        """Version 0.1.0 stored a pair as many jobs."""
        return self.origin == "paired" and sum(self.counts.values()) == 1

    @property
    def has_results_by_job(self) -> bool:
        """Otherwise each result has its own case, and is listed as an `ImportedResult`."""
        return self.has_jobs and not (self.is_one_job_pair or self.repo)


class RunResult(JobResult):
    job_id: int


@with_result_fields(
    *("name", "source", "workload", "backend", "runtime", "hardware", "metric", "value", "seconds"),
    *("bytes_per_second", "flops_per_second", "valid", "check", "flags", "details", "is_excluded"),
    *("hostname", "spread"),
)
class ImportedResult(WithUnit, ResultSchema):
    """A result that was imported or posted, of a repository, or of one side in a pair."""

    id: int
    job_id: None = None
    series_id: int
    params: dict[str, Any]
    measured_at: datetime
    statistic: Statistic = Field(description="Which statistic `value` is.")
    excluded_by: str | None = Field(None, description="Who excluded this result or its run.")


class RunView(RunSummary):
    jobs: list[JobView]
    results: list[RunResult | ImportedResult] = Field(
        description="The results of all its jobs, or the first 1,000 of a run that was imported, "
        "posted or paired, or that measured a repository."
    )
    results_next: str | None = Field(
        None,
        description="If the run has more results, pass this as `cursor` to "
        "`/runs/{id}/imported-results`.",
    )
