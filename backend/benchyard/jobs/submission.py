"""Turns a request into a run and its queued jobs. An invalid request queues nothing."""

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from itertools import chain, repeat

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.acceptance_records import Terms
from benchyard.core.cases import Case, digest
from benchyard.core.errors import BadInput, Conflict, QueueFull
from benchyard.core.git import GitInfo, tags_with_git
from benchyard.core.pairing import PairSpec
from benchyard.core.repo_tasks import RepoTask
from benchyard.db.idempotency import RequestIdentity, find_earlier
from benchyard.db.rows import fetch
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.acceptance import RunTerms
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.jobs import Job, Origin, Run
from benchyard.db.tables.pairs import Pair
from benchyard.db.tables.repositories import RepoJob, Repository
from benchyard.fleet.nodes import all_nodes
from benchyard.jobs.acceptance_jobs import record_nodes
from benchyard.jobs.pair_planning import plan_pair_request, spec_of_many_jobs
from benchyard.jobs.planning import Plan, PlannedJob, plan_cases, plan_run
from benchyard.jobs.repo_planning import PlannedRepoJob, RepoPlan, plan_repo_request, plan_repo_task
from benchyard.jobs.requests import (
    JobRequest,
    PairRequest,
    RepoRequest,
    RunRequest,
    Submission,
    require_few_tags,
)
from benchyard.jobs.wakeups import wake_nodes_after_commit
from benchyard.results.writing.commits import record_git

log = logging.getLogger(__name__)

MAX_QUEUED_JOBS = 50_000  # In each project, so that none can fill the queue for the others.


def submit_job(session: Session, request: JobRequest, token: Token, key: str | None = None) -> Job:
    def plan() -> Plan:
        case = Case.parse(request.workload, request.params, request.backend, request.runtime)
        case.refuse_numa_sweep()
        planned = plan_cases(session, request.name or request.workload, [case], request.on)
        if planned.target.is_every:
            raise BadInput.at(
                "on", "a job runs on one node; to use all of them, submit a run (POST /runs)"
            )
        return planned.require_all()

    run = _submit(session, request, plan, token, key)
    return session.scalars(sa.select(Job).filter_by(run_id=run.id)).one()


def submit_run(session: Session, request: RunRequest, token: Token, key: str | None = None) -> Run:
    return _submit(session, request, lambda: plan_run(session, request).require_all(), token, key)


def submit_pair(
    session: Session, request: PairRequest, token: Token, key: str | None = None
) -> Run:
    return _submit(session, request, lambda: plan_pair_request(session, request), token, key)


def submit_repo(
    session: Session, request: RepoRequest, token: Token, key: str | None = None
) -> Run:
    return _submit(session, request, lambda: plan_repo_request(session, request), token, key)


def _submit(
    session: Session,
    request: Submission,
    plan: Callable[[], Plan | RepoPlan],
    token: Token,
    key: str | None,
) -> Run:
    identity = RequestIdentity.of(
        token.id, key, lambda: digest([type(request).__name__, request.model_dump(mode="json")])
    )
    if earlier := find_earlier(session, Run, [identity])[0]:
        return earlier
    planned = plan()
    run = Run(name=planned.name, tags=request.tags, **identity._asdict())
    try:
        terms = planned.terms if isinstance(planned, Plan) else None
        enqueue(
            session, run, planned.jobs, request.time_limit_seconds, git=request.git, terms=terms
        )
        if isinstance(planned, Plan):
            record_nodes(session, run.id, planned.nodes_left_out)
    except sa.exc.IntegrityError:  # Another copy of the request may have been quicker.
        session.rollback()
        if earlier := find_earlier(session, Run, [identity])[0]:
            return earlier
        raise
    return run


def count_queued_jobs(session: Session) -> int:
    queued = sa.select(sa.func.count()).where(Job.state == "queued", in_project(session, Job))
    return session.scalar(queued) or 0


def enqueue(
    session: Session,
    run: Run,
    planned_jobs: Sequence[PlannedJob | PlannedRepoJob],
    time_limit_seconds: float | None = None,
    not_before: Sequence[datetime | None] = (),
    git: GitInfo | None = None,
    terms: Terms | None = None,
) -> None:
    """Stores the run and its jobs. Nodes take the jobs in the order given."""
    if git:
        run.tags = tags_with_git(run.tags, git)
        require_few_tags(run.tags)
    waiting = count_queued_jobs(session)
    if waiting + len(planned_jobs) > MAX_QUEUED_JOBS:
        raise QueueFull(
            f"The queue holds {waiting} jobs, and takes at most {MAX_QUEUED_JOBS}; this would add "
            f"{len(planned_jobs)}. Cancel some runs, or try again later."
        )
    rows = [
        job.columns() | {"time_limit_seconds": time_limit_seconds, "not_before": moment}
        for job, moment in zip(planned_jobs, chain(not_before, repeat(None)), strict=False)
    ]
    run.project_id = project_id_of(session)
    first = planned_jobs[0]
    if pair := first.pair if isinstance(first, PlannedJob) else None:
        run.origin = "paired"
    session.add(run)
    session.flush()
    if pair:
        session.add(Pair(run_id=run.id, asked_json=pair.model_dump(mode="json")))
    if terms:
        session.add(RunTerms(run_id=run.id, terms=terms.model_dump(mode="json")))
    record_git(session, run, git)
    # One statement inserts many jobs. The ORM would send one each, holding SQLite's write lock.
    statement = sa.insert(Job).values(run_id=run.id, project_id=run.project_id).returning(Job.id)
    ids = session.connection().scalars(statement, rows).all()
    if isinstance(first, PlannedRepoJob):
        shared = first.repo_columns() | {"run_id": run.id}
        session.connection().execute(sa.insert(RepoJob), [shared | {"job_id": n} for n in ids])
    span = f"job {ids[0]}" if len(ids) == 1 else f"jobs {min(ids)} to {max(ids)}"
    wake_nodes_after_commit(session)
    log.info("%s: queued in run %d", span, run.id)


def queue_run(
    session: Session,
    cases: Sequence[Case],
    *,
    on: str,
    name: str,
    tags: Mapping[str, str],
    origin: Origin,
    token: Token | None = None,
    not_before: Sequence[datetime | None] = (),
    git: GitInfo | None = None,
) -> Run:
    """Queues a run that Benchyard composes itself, such as the reruns for an alert."""
    planned_jobs = plan_cases(session, name, cases, on).require_all().jobs
    run = Run(name=name, tags=dict(tags), origin=origin, token_id=token.id if token else None)
    enqueue(session, run, planned_jobs, not_before=not_before, git=git)
    return run


def queue_repo_task(
    session: Session,
    repository: Repository,
    task: RepoTask,
    *,
    on: str,
    name: str,
    origin: Origin,
    tags: Mapping[str, str] = {},
    token: Token | None = None,
) -> Run:
    """Queues a task that Benchyard composes itself. Raises BadInput if no node can run it."""
    planned_jobs = plan_repo_task(session, repository, task, on).jobs
    run = Run(name=name, tags=dict(tags), origin=origin, token_id=token.id if token else None)
    enqueue(session, run, planned_jobs)
    return run


def rerun(session: Session, run_id: int, token: Token, only_failed: bool = False) -> Run:
    original = fetch(session, Run, run_id)
    query = sa.select(Job).filter_by(run_id=run_id).order_by(Job.id)
    query = query.filter_by(state="failed") if only_failed else query.filter_by(iteration=0)
    jobs = session.scalars(query).all()
    if not jobs:
        raise Conflict(f"Run {run_id} has no {'failed ' * only_failed}job.")
    # A pair that version 0.1.0 stored as many jobs is repeated as one.
    is_many_jobs = original.origin == "paired" and not (only_failed or jobs[0].is_pair)
    return _queue_again(session, jobs, token, spec_of_many_jobs(jobs) if is_many_jobs else None)


def rerun_job(session: Session, job_id: int, token: Token) -> Run:
    job = fetch(session, Job, job_id)
    return _queue_again(session, [job], token)


def _queue_again(
    session: Session, jobs: Sequence[Job], token: Token, as_pair: PairSpec | None = None
) -> Run:
    """Queues the same cases on the same targets, except on retired nodes."""
    retired = {node.id for node in all_nodes(session) if node.duty == "retired"}
    planned_jobs = [
        PlannedRepoJob.of_job(session, job) if job.is_repo else PlannedJob.of_job(job)
        for job in jobs
        if job.target_node_id not in retired
    ]
    if not planned_jobs:
        raise Conflict("Every node that these jobs were for is retired.")
    if as_pair:
        planned_jobs = [PlannedJob.of_pair(as_pair, planned_jobs[0].target)]
    run = Run(name=jobs[0].run.name, tags=jobs[0].run.tags, token_id=token.id)
    stored = session.get(RunTerms, jobs[0].run_id)
    terms = Terms.model_validate(stored.terms) if stored else None
    enqueue(session, run, planned_jobs, jobs[0].time_limit_seconds, terms=terms)
    return run
