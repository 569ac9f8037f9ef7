"""How many jobs a request makes, and about how long they take."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.cases import Case
from benchyard.core.git import tags_with_git
from benchyard.core.machine import Capacity
from benchyard.core.pair_requests import all_sides
from benchyard.core.pairing import PairSpec
from benchyard.core.unit_formatting import format_duration
from benchyard.db.scope import in_project
from benchyard.db.tables.jobs import Job
from benchyard.jobs.pair_planning import plan_pair_request
from benchyard.jobs.planning import Plan, PlannedJob, plan_run
from benchyard.jobs.repo_planning import PlannedRepoJob, RepoPlan, plan_repo_request
from benchyard.jobs.requests import PairRequest, RepoRequest, RunRequest, require_few_tags
from benchyard.jobs.routing import Requirements
from benchyard.jobs.submission import count_queued_jobs

# A case that has never run is estimated for a modest node, plus a start-up time for each process.
_TYPICAL_NODE = Capacity(threads=4, memory_bytes=2**35, last_level_cache_bytes=2**25)
_BYTES_PER_SECOND, _FLOPS_PER_SECOND = 2e10, 1e11
_PROCESS_SECONDS = 1.5
_MIN_PASSES = 5
_TYPICAL_ROUNDS = 8  # Of a pair that stops once it is decided.
# Only the repository knows how long it builds and measures, so these stand in until it has run.
_REPO_SECONDS = {"list": 5, "measure": 60, "pair": 180, "check": 180, "bisect": 900}


class Estimate(BaseModel):
    jobs: int
    nodes: int = Field(description="The number of nodes that the jobs would run on.")
    seconds: float = Field(
        description="The time until the last job ends, if the nodes do nothing else."
    )
    node_seconds: float = Field(description="The sum of the times of all jobs.")
    jobs_with_history: int = Field(
        description="The number of jobs whose time is known from an earlier run."
    )
    jobs_ahead: int = Field(
        description="The number of jobs that the project has queued already. The new run takes "
        "turns with them."
    )
    summary: str


def estimate_run(session: Session, request: RunRequest) -> Estimate:
    require_few_tags(tags_with_git(request.tags, request.git))
    return _estimate(session, plan_run(session, request).require_all())


def estimate_pair(session: Session, request: PairRequest) -> Estimate:
    require_few_tags(tags_with_git(request.tags, request.git))
    return _estimate(session, plan_pair_request(session, request))


def estimate_repo(session: Session, request: RepoRequest) -> Estimate:
    plan = plan_repo_request(session, request)
    estimate = _estimate(session, plan)
    if plan.jobs[0].task.kind == "list":
        estimate.summary = "1 job lists the commits, and queues a run for each that has no results"
    elif estimate.jobs_with_history < estimate.jobs:
        estimate.summary += " (a guess, since this has not run before)"
    return estimate


def _estimate(session: Session, plan: Plan | RepoPlan) -> Estimate:
    jobs: list[PlannedJob | PlannedRepoJob] = [*plan.jobs]
    keys = [job.case_key for job in jobs]
    known = _last_durations(session, set(keys))

    @cache
    def eligible_nodes(address: str, needs: Requirements) -> list[str]:
        nodes = [offer.node for offer in plan.pool.capable(address, needs)]
        return [node.id for node in nodes if node.is_working] or [node.id for node in nodes]

    loads: dict[str | None, float] = defaultdict(float)
    for job, key in zip(jobs, keys, strict=True):
        pool = eligible_nodes(job.target.address, job.requirements)
        least_busy = min(pool, key=loads.__getitem__, default=None)
        loads[least_busy] += known.get(key) or _guess_job(job)
    terms = plan.terms if isinstance(plan, Plan) else None
    burn_in = terms.suite.burn_in_seconds if terms else 0
    loads = {node_id: max(load, burn_in) for node_id, load in loads.items()}
    seconds, nodes = max(loads.values()), len(loads.keys() - {None})
    summary = f"{len(keys):,} job{'s' * (len(keys) > 1)}, about {format_duration(seconds)}"
    if (used := sum(map(bool, loads.values()))) > 1:
        summary += f" on {used} nodes"
    if burn_in:
        summary += ", with the repeats of the burn-in"
    if ahead := count_queued_jobs(session):
        summary += f", taking turns with {ahead:,} already queued"
    return Estimate(
        jobs=len(keys),
        nodes=nodes,
        seconds=seconds,
        node_seconds=sum(loads.values()),
        jobs_with_history=sum(key in known for key in keys),
        jobs_ahead=ahead,
        summary=summary,
    )


def _last_durations(session: Session, keys: Collection[str]) -> dict[str, float]:
    done = sa.select(sa.func.max(Job.id)).where(Job.case_key.in_(keys), Job.state == "succeeded")
    done = done.where(in_project(session, Job))
    query = sa.select(Job.case_key, Job.started_at, Job.finished_at)
    rows = session.execute(query.where(Job.id.in_(done.group_by(Job.case_key))))
    return {key: (end - start).total_seconds() for key, start, end in rows if start and end}


def _pass_seconds(case: Case) -> float:
    return sum(
        max((work.bytes or 0) / _BYTES_PER_SECOND, (work.flops or 0) / _FLOPS_PER_SECOND)
        for work in case.params.resolve(_TYPICAL_NODE).work().values()
    )


def _guess_job(job: PlannedJob | PlannedRepoJob) -> float:
    if isinstance(job, PlannedRepoJob):
        return _REPO_SECONDS[job.task.kind]
    return _guess_pair(job.pair) if job.pair else _guess(job.case)


def _guess_pair(pair: PairSpec) -> float:
    one_round = sum(_PROCESS_SECONDS + _MIN_PASSES * _pass_seconds(s) for s in all_sides(pair))
    return max(one_round, min(pair.allowed_seconds, (pair.rounds or _TYPICAL_ROUNDS) * one_round))


def _guess(case: Case) -> float:
    params, one_pass = case.params, _pass_seconds(case)
    if params.repeats == "auto":
        # Most cases are steady well within their budget.
        measuring = max(params.budget / 2, _MIN_PASSES * one_pass)
    else:
        measuring = params.repeats * one_pass
    return params.processes * (_PROCESS_SECONDS + measuring)
