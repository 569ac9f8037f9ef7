"""Queues the measuring of a branch's new commits, for a schedule that follows it."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.pairing import Both
from benchyard.core.repo_tasks import RepoTask
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeName
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.db.tables.repositories import FollowedBranch, RepoJob, Repository
from benchyard.db.tables.schedules import Schedule
from benchyard.jobs.repo_planning import plan_repo_task
from benchyard.jobs.submission import enqueue


def queue_new_commits(
    session: Session,
    schedule: Schedule,
    repository: Repository,
    branch: str | None,
    *,
    on: str,
    name: str | None = None,
    tags: Mapping[str, str] = {},
    benchmarks: Sequence[str] = (),
    runtime: str = DEFAULT_RUNTIME,
    time_limit_seconds: float | None = None,
) -> Run | None:
    """Returns the run that lists the commits, or None while the one before it is unfinished.

    That run is deleted once it has queued a run for each new commit. The first time, only the
    branch's latest commit is new.
    """
    unfinished = sa.select(Job.id).join(Run).join(RepoJob, RepoJob.job_id == Job.id)
    unfinished = unfinished.where(Run.schedule_id == schedule.id, Job.state.in_(UNFINISHED))
    if session.scalar(unfinished.where(RepoJob.kind == "list").limit(1)):
        return None
    followed = session.get(FollowedBranch, schedule.id)
    task = RepoTask(
        kind="list",
        base=followed.commit if followed else None,
        rev=branch,
        benchmarks=list(benchmarks),
        runtimes=Both[RuntimeName](a=runtime, b=runtime),
    )
    plan = plan_repo_task(session, repository, task, on)
    run = Run(name=name or plan.name, tags=dict(tags), origin="schedule", schedule_id=schedule.id)
    run.token_id = schedule.token_id
    enqueue(session, run, plan.jobs, time_limit_seconds)
    return run
