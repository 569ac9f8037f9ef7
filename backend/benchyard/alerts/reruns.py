"""Queues the reruns that decide a suspect, and cancels those that are no longer needed."""

import logging
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.alerts import grouping
from benchyard.alerts.states import STATE
from benchyard.core.cases import Case
from benchyard.core.errors import UserError
from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.scope import scoped_to
from benchyard.db.tables.alerts import Alert, Analysis, Change, Confirmation
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import UNFINISHED, Job
from benchyard.jobs import lifecycle
from benchyard.jobs.submission import queue_run
from benchyard.results.filter import ResultFilter
from benchyard.results.monitoring import SERIES, series_ids_of
from benchyard.results.points import latest_points
from benchyard.stats.thresholds import MAX_RERUNS

log = logging.getLogger(__name__)

# A node reruns at most this many jobs at once, so that an upgrade does not cost six whole suites.
MAX_JOBS_PER_NODE = 8
_MIN_PAUSE, _MAX_PAUSE = timedelta(seconds=2), timedelta(minutes=30)


def pause_between(times: Sequence[datetime]) -> timedelta:
    """A pause that outlasts a disturbance, yet ends the reruns well before the next result."""
    usual = median_low(later - earlier for earlier, later in pairwise(times))
    return min(max(usual / (4 * MAX_RERUNS), _MIN_PAUSE), _MAX_PAUSE)


def queue_needed(session: Session) -> None:
    """Queues reruns for the suspects that have none yet, largest first, while nodes have room."""
    waiting = (
        sa.select(Change.job_id, Change.series_id, Change.alert_id, Job.node_id)
        .add_columns((STATE == "suspected").label("is_undecided"))
        .select_from(Change)
        .join(Alert)
        .join(Job)
        .join(Node, Node.id == Job.node_id)
        .where(Change.verdict == "suspected", Change.should_notify, Change.needs_reruns)
        .join(SERIES, SERIES.c.id == Change.series_id)
        .where(Node.duty != "retired", ~SERIES.c.is_archived)
        .where(~sa.exists().where(Confirmation.job_id == Change.job_id))
        .order_by(Change.size.desc(), Change.id)
    )
    if not (suspects := session.execute(waiting).all()):
        return
    grouping.lock_alerts(session)
    rerun = aliased(Job)
    is_active = Confirmation.run_id.in_(sa.select(rerun.run_id).where(rerun.state.in_(UNFINISHED)))
    rerun_jobs = sa.select(Job.id, Job.node_id).join(Confirmation, Confirmation.job_id == Job.id)
    active = Counter(row.node_id for row in session.execute(rerun_jobs.where(is_active)))
    of_alerts = rerun_jobs.add_columns(Change.alert_id).join(Change, Change.job_id == Job.id)
    of_alerts = of_alerts.where(Change.alert_id.in_({each.alert_id for each in suspects}))
    so_far = Counter((row.node_id, row.alert_id) for row in session.execute(of_alerts.distinct()))
    for job_id, series_id, alert_id, node_id, is_undecided in suspects:
        # Once an alert is decided, a few rerun jobs on each node are evidence enough.
        is_needed = is_undecided or so_far[node_id, alert_id] < MAX_JOBS_PER_NODE
        if is_needed and active[node_id] < MAX_JOBS_PER_NODE and _queue(session, job_id, series_id):
            active[node_id] += 1
            so_far[node_id, alert_id] += 1


def _queue(session: Session, job_id: int, series_id: int) -> bool:
    if session.get(Confirmation, job_id):
        return False
    points = latest_points(session, ResultFilter(series_ids=[series_id], is_repeat=False), 20)
    pause = pause_between(sorted(point.measured_at for point in points))
    job = session.get_one(Job, job_id)
    try:
        with scoped_to(session, job.project_id):
            run = queue_run(
                session,
                [Case.parse(job.workload, job.params, job.resolved_case.backend)] * MAX_RERUNS,
                on=f"node:{job.node_id}:{job.device}",
                name=f"Reruns of job {job_id}",
                tags={},  # With the job's tags, the reruns could become that commit's baseline.
                origin="confirmation",
                not_before=[now() + pause * (number + 1) for number in range(MAX_RERUNS)],
            )
    except UserError as error:
        log.info("job %d: no reruns, so later results will decide: %s", job_id, error)
        return False
    run.branch, run.commit_id = job.run.branch, job.run.commit_id  # Their place in history.
    update_where(session, Job, Job.run_id == run.id, time_limit_seconds=job.time_limit_seconds)
    session.add(Confirmation(job_id=job_id, run_id=run.id))
    return True


def cancel_unneeded(session: Session) -> None:
    """Cancels a job's queued reruns once all its results are analysed and none is a suspect."""
    is_suspect = sa.exists().where(
        Change.job_id == Confirmation.job_id, Change.verdict == "suspected"
    )
    awaits_analysis = sa.exists().where(
        SERIES.c.id.in_(series_ids_of(job_id=Confirmation.job_id)),
        Analysis.series_id == SERIES.c.id,
        Analysis.revision != SERIES.c.revision,
    )
    is_queued = Confirmation.run_id.in_(sa.select(Job.run_id).where(Job.state == "queued"))
    unneeded = sa.select(Confirmation.run_id).where(is_queued, ~is_suspect, ~awaits_analysis)
    if run_ids := session.scalars(unneeded).all():
        which = (Job.run_id.in_(run_ids), Job.state == "queued")
        lifecycle.cancel(session, *which, reason="Not needed: the suspect is decided.")
