"""Runs and jobs as the API and the pages show them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, get_args

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session, selectinload

from benchyard.core.figures import Statistic
from benchyard.core.job_results import JobResult
from benchyard.core.measurements import Check, Flag
from benchyard.core.results import Times
from benchyard.core.units import Metric
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import UNFINISHED, Job, Origin, Run, State
from benchyard.db.tables.results import Environment
from benchyard.fleet.hardware import all_classes
from benchyard.fleet.nodes import all_nodes
from benchyard.jobs.routing import DevicePool
from benchyard.jobs.targets import describe_address
from benchyard.results import storage
from benchyard.results.tags import runs_tagged, tags_of_runs

_STATES = get_args(State)
_JOBS_AT_ONCE = 250
_JOBS = sa.select(Job).options(selectinload(Job.run))


class JobView(BaseModel):
    id: int
    run_id: int
    state: State
    waiting: str | None = Field(description="Why a queued job has not started.")
    error: str | None
    workload: str
    params: dict[str, Any] = Field(description="As asked, with the defaults filled in.")
    backend: str
    target: str = Field(description="Where it may run, in words.")
    target_node_id: str | None
    time_limit_seconds: float | None = Field(description="Null for the server's default.")
    resolved_params: dict[str, Any] | None = Field(description="As run.")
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
    results: list[JobResult]


class JobDetail(JobView):
    environment: dict[str, str | None] | None
    peak_memory_bytes: int | None
    log: str


class RunSummary(BaseModel):
    id: int
    name: str
    tags: dict[str, str]
    origin: Origin
    schedule_id: int | None
    is_excluded: bool
    created_at: datetime
    state: State = Field(description="Once finished: failed if any job did, else cancelled if any.")
    counts: dict[State, int]
    progress: float = Field(description="From 0 to 1, counting the processes of running jobs.")
    waiting: str | None = Field(None, description="If no job is running, why the next is not.")

    @property
    def is_finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def has_jobs(self) -> bool:
        """An imported or posted run has none."""
        return any(self.counts.values())


class RunResult(JobResult):
    job_id: int


class ImportedResult(BaseModel):
    """A result that was imported or posted."""

    id: int
    job_id: None = None
    name: str
    series_id: int
    source: str
    workload: str
    backend: str
    params: dict[str, Any]
    hardware: str | None
    measured_at: datetime
    metric: Metric
    value: float
    statistic: Statistic = Field(description="What `value` is.")
    seconds: Times
    bytes_per_second: float | None
    flops_per_second: float | None
    valid: bool
    check: Check | None
    flags: list[Flag]
    is_excluded: bool


class RunView(RunSummary):
    jobs: list[JobView]
    results: list[RunResult | ImportedResult] = Field(
        description="Those of all its jobs. For an imported or posted run, its first 1,000."
    )
    results_next: str | None = Field(
        None, description="If there are more: the `cursor` for `/runs/{id}/imported-results`."
    )


def _run_state(counts: Counter[State]) -> State:
    if counts["queued"] and counts["queued"] == counts.total():
        return "queued"
    if counts["queued"] or counts["running"]:
        return "running"
    return "failed" if counts["failed"] else "cancelled" if counts["cancelled"] else "succeeded"


def summarise_runs(session: Session, runs: Sequence[Run]) -> list[RunSummary]:
    counts: dict[int, Counter[State]] = defaultdict(Counter)
    done: dict[int, float] = defaultdict(float)
    is_theirs = Job.run_id.in_([run.id for run in runs])
    # With every state named, the index alone answers, and no job's row is read.
    query = sa.select(Job.run_id, Job.state, sa.func.count()).group_by(Job.state, Job.run_id)
    for run_id, state, count in session.execute(query.where(is_theirs, Job.state.in_(_STATES))):
        counts[run_id][state] = count
        done[run_id] += 0 if state in UNFINISHED else count
    running = sa.select(Job.run_id, Job.processes_done, Job.params["processes"].as_float())
    for run_id, processes, of in session.execute(running.where(is_theirs, Job.state == "running")):
        done[run_id] += processes / of
    tags = tags_of_runs(session, [run.id for run in runs])
    return [
        RunSummary(
            id=run.id,
            name=run.name,
            tags=tags[run.id],
            origin=run.origin,
            schedule_id=run.schedule_id,
            is_excluded=run.is_excluded,
            created_at=run.created_at,
            state=_run_state(counts[run.id]),
            counts={state: counts[run.id][state] for state in _STATES},
            progress=done[run.id] / total if (total := counts[run.id].total()) else 1,
        )
        for run in runs
    ]


def run_summary(session: Session, run_id: int) -> RunSummary:
    summary = summarise_runs(session, [fetch(session, Run, run_id)])[0]
    if summary.counts["queued"] and not summary.counts["running"]:
        queued = sa.select(Job).filter_by(run_id=run_id, state="queued").order_by(Job.id)
        if job := session.scalar(queued.limit(1)):
            summary.waiting = DevicePool(all_nodes(session)).why_waiting(job)
    return summary


def list_runs(
    session: Session, window: Window, tags: Mapping[str, str] = {}, schedule_id: int | None = None
) -> Page[RunSummary]:
    query = sa.select(Run).where(*(Run.id.in_(runs_tagged(*tag)) for tag in tags.items()))
    if schedule_id:
        query = query.filter_by(schedule_id=schedule_id)
    return window.newest_first(session, query, Run.id, lambda runs: summarise_runs(session, runs))


def unfinished_runs(session: Session, limit: int) -> list[RunSummary]:
    """The oldest first."""
    open_runs = sa.select(Job.run_id).where(Job.state.in_(UNFINISHED))
    query = sa.select(Run).where(Run.id.in_(open_runs)).order_by(Run.id).limit(limit)
    return summarise_runs(session, session.scalars(query).all())


def jobs_of_run(
    session: Session, run_id: int, window: Window, state: State | None
) -> Page[JobView]:
    """In the order of their submission."""
    query = _JOBS.where(Job.run_id == run_id, Job.id > (window.cursor or 0)).order_by(Job.id)
    query = query.filter_by(state=state) if state else query
    rows = session.scalars(query.limit(window.limit + 1)).all()
    return window.page(rows, lambda jobs: _job_views(session, jobs, with_samples=False))


def each_job_of_run(session: Session, run_id: int) -> Iterator[JobView]:
    """A few are in memory at a time."""
    window: Window | None = Window(limit=_JOBS_AT_ONCE)
    while window:
        page = jobs_of_run(session, run_id, window, None)
        yield from page.items
        window = Window(int(page.next), _JOBS_AT_ONCE) if page.next else None


def job_detail(session: Session, job_id: int) -> JobDetail:
    job = fetch(session, Job, job_id)
    environment = job.environment_id and fetch(session, Environment, job.environment_id)
    return JobDetail(
        **dict(_job_views(session, [job], with_samples=True)[0]),
        environment=environment.facts if environment else None,
        peak_memory_bytes=job.peak_memory_bytes,
        log=job.log,
    )


def list_jobs(
    session: Session, window: Window, state: State | None = None, node_id: str | None = None
) -> Page[JobView]:
    filters = {"state": state, "node_id": node_id}
    return window.newest_first(
        session,
        _JOBS.filter_by(**{column: value for column, value in filters.items() if value}),
        Job.id,
        lambda jobs: _job_views(session, jobs, with_samples=False),
    )


def _job_views(session: Session, jobs: Sequence[Job], with_samples: bool) -> list[JobView]:
    reported = [job.id for job in jobs if job.is_reported]
    results = storage.load_results(session, reported, with_samples)
    pool = DevicePool(all_nodes(session) if any(job.state == "queued" for job in jobs) else [])
    node_ids = {each for job in jobs for each in (job.node_id, job.target_node_id) if each}
    named = session.execute(sa.select(Node.id, Node.hostname).where(Node.id.in_(node_ids)))
    hostnames = dict(named.all())
    titles = {each.id: each.title for each in all_classes(session)}
    tags = tags_of_runs(session, {job.run_id for job in jobs})
    return [
        JobView(
            id=job.id,
            run_id=job.run_id,
            state=job.state,
            waiting=pool.why_waiting(job) if job.state == "queued" else None,
            error=job.error,
            workload=job.workload,
            params=job.params,
            backend=job.backend,
            target=describe_address(job.target, job.is_for_gpu, hostnames, titles),
            target_node_id=job.target_node_id,
            time_limit_seconds=job.time_limit_seconds,
            resolved_params=job.resolved_params,
            resolved_backend=job.resolved_backend,
            tags=tags[job.run_id],
            node_id=job.node_id,
            hostname=hostnames.get(job.node_id or ""),
            device=job.device,
            hardware_id=job.hardware_id,
            hardware_name=titles.get(job.hardware_id or 0),
            attempts=job.attempts,
            processes_done=job.params["processes"]
            if job.state == "succeeded"
            else job.processes_done,
            created_at=job.run.created_at,
            started_at=job.started_at,
            finished_at=job.finished_at,
            results=results[job.id],
        )
        for job in jobs
    ]
