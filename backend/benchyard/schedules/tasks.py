"""Submits the runs of schedules that are due."""

import logging
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import UserError
from benchyard.core.moments import now
from benchyard.db.periodic_tasks import PeriodicTask
from benchyard.db.rows import update_where
from benchyard.db.scope import scoped_to
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.db.tables.schedules import Schedule
from benchyard.db.transactions import transaction
from benchyard.jobs.acceptance_jobs import record_nodes
from benchyard.jobs.planning import plan_run
from benchyard.jobs.repo_planning import find_repository
from benchyard.jobs.repos.following import queue_new_commits
from benchyard.jobs.submission import enqueue
from benchyard.schedules.cron import next_due
from benchyard.schedules.scheduled_run import ScheduledRun
from benchyard.schedules.service import departed_author

log = logging.getLogger(__name__)


def fire_due(session: Session, moment: datetime) -> None:
    """All the times that a schedule missed while no server ran make a single run."""
    due = sa.select(Schedule.id, Schedule.next_at, Schedule.cron, Schedule.time_zone)
    due = due.where(Schedule.next_at <= moment)
    for schedule_id, due_at, cron, zone in session.execute(due).all():
        with transaction(session):
            # Only the server that advances the time queues the run, in the same transaction.
            still_due = (Schedule.id == schedule_id, Schedule.next_at == due_at)
            next_at = next_due(cron, zone, moment)
            if update_where(session, Schedule, *still_due, next_at=next_at, fired_at=moment):
                schedule = session.get_one(Schedule, schedule_id)
                try:
                    with scoped_to(session, schedule.project_id):
                        schedule.note = _queue(session, schedule)
                except UserError as error:
                    schedule.note = f"Nothing was queued: {error}"
                if schedule.note:
                    log.warning("schedule %d: %s", schedule_id, schedule.note)


def _queue(session: Session, schedule: Schedule) -> str | None:
    """Queues what it can, and says what it left out. No case is queued twice for one target."""
    if author := departed_author(session, schedule):
        schedule.next_at = None
        return f"Paused, because {author.name} may no longer submit runs. Resume it to take over."
    request = ScheduledRun.model_validate(schedule.request | {"on": schedule.target})
    if request.repo:
        return _follow_branch(session, schedule, request)
    plan = plan_run(session, request)
    unfinished = sa.select(Job.target, Job.case_key).join(Run)
    unfinished = unfinished.where(Run.schedule_id == schedule.id, Job.state.in_(UNFINISHED))
    still_open = set(map(tuple, session.execute(unfinished)))
    ready = [p for p in plan.jobs if (p.target.address, p.case_key) not in still_open]
    notes = [] if ready else ["Nothing was queued."]
    if ready:
        run = Run(name=plan.name, tags=request.tags, origin="schedule", schedule_id=schedule.id)
        run.token_id = schedule.token_id
        enqueue(session, run, ready, request.time_limit_seconds, terms=plan.terms)
        record_nodes(session, run.id, plan.nodes_left_out)
    if waiting := len(plan.jobs) - len(ready):
        notes.append(f"{waiting} of its jobs were left out: the earlier ones are not finished.")
    if plan.refusals:
        reason = plan.refusals[0].problems[0].message
        notes.append(f"{len(plan.refusals)} of its cases were left out: {reason}.")
    return " ".join(notes) or None


def _follow_branch(session: Session, schedule: Schedule, request: ScheduledRun) -> str | None:
    listing = queue_new_commits(
        session,
        schedule,
        find_repository(session, request.repo or ""),
        request.branch,
        on=request.on,
        name=request.name,
        tags=request.tags,
        benchmarks=request.benchmarks,
        runtime=str(request.runtime),
        time_limit_seconds=request.time_limit_seconds,
    )
    return None if listing else "Nothing was queued: the job that lists new commits is unfinished."


FIRE_SCHEDULES = PeriodicTask("fire schedules", lambda session: fire_due(session, now()))
