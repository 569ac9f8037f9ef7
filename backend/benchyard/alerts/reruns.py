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
from benchyard.db.tables.alerts import Alert, Analysis, Change, Confirmation
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import UNFINISHED, Job
from benchyard.db.tables.results import Series, StoredResult
from benchyard.jobs import lifecycle
from benchyard.jobs.submission import queue_run
from benchyard.stats.thresholds import MOST_RERUNS

log = logging.getLogger(__name__)

# Rerun at once. An upgrade that slows a whole suite must not cost six more suites.
MOST_JOBS_A_NODE = 8
_SHORTEST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=2), timedelta(minutes=30)


def pause_between(moments: Sequence[datetime]) -> timedelta:
    """Long enough to outlast a disturbance, and over well before the series' next result."""
    usual = median_low(later - earlier for earlier, later in pairwise(moments))
    return min(max(usual / (4 * MOST_RERUNS), _SHORTEST_PAUSE), _LONGEST_PAUSE)


def queue_needed(session: Session) -> None:
    """For the suspects that have none yet, the largest first, as their nodes have room."""
    waiting = (
        sa.select(Change.job_id, Change.series_id, Change.alert_id, Job.node_id)
        .add_columns((STATE == "suspected").label("is_undecided"))
        .select_from(Change)
        .join(Alert)
        .join(Job)
        .join(Node, Node.id == Job.node_id)
        .where(Change.verdict == "suspected", Change.is_news, Change.needs_reruns)
        .where(Node.duty != "retired")
        .where(~sa.exists().where(Confirmation.job_id == Change.job_id))
        .order_by(Change.size.desc(), Change.id)
    )
    if not (suspects := session.execute(waiting).all()):
        return
    grouping.take_turn(session)
    rerun = aliased(Job)
    unfinished = sa.select(rerun.run_id).where(rerun.state.in_(UNFINISHED))
    sets = sa.select(Job.id, Job.node_id).join(Confirmation, Confirmation.job_id == Job.id)
    at_once = Counter(
        row.node_id for row in session.execute(sets.where(Confirmation.run_id.in_(unfinished)))
    )
    of_alerts = sets.add_columns(Change.alert_id).join(Change, Change.job_id == Job.id).distinct()
    of_alerts = of_alerts.where(Change.alert_id.in_({each.alert_id for each in suspects}))
    so_far = Counter((row.node_id, row.alert_id) for row in session.execute(of_alerts))
    for suspect in suspects:
        node_id, share = suspect.node_id, (suspect.node_id, suspect.alert_id)
        has_room = at_once[node_id] < MOST_JOBS_A_NODE
        is_needed = suspect.is_undecided or so_far[share] < MOST_JOBS_A_NODE
        if has_room and is_needed and _queue(session, suspect.job_id, suspect.series_id):
            at_once[node_id] += 1
            so_far[share] += 1


def _queue(session: Session, job_id: int, series_id: int) -> bool:
    if session.get(Confirmation, job_id):
        return False
    its = sa.select(StoredResult.measured_at).filter_by(series_id=series_id, is_repeat=False)
    moments = session.scalars(its.order_by(StoredResult.measured_at.desc()).limit(20)).all()
    job, pause = session.get_one(Job, job_id), pause_between(moments[::-1])
    try:
        run = queue_run(
            session,
            [Case.parse(job.workload, job.params, job.resolved_case.backend)] * MOST_RERUNS,
            on=f"node:{job.node_id}:{job.device}",
            name=f"Reruns of job {job_id}",
            tags={},  # With the job's own they would pass for a baseline of that commit.
            origin="confirmation",
            not_before=[now() + pause * (turn + 1) for turn in range(MOST_RERUNS)],
        )
    except UserError as error:
        log.info("job %d: no reruns, so later results will decide: %s", job_id, error)
        return False
    update_where(session, Job, Job.run_id == run.id, time_limit_seconds=job.time_limit_seconds)
    session.add(Confirmation(job_id=job_id, run_id=run.id))
    return True


def cancel_needless(session: Session) -> None:
    """Once every result of the job is analysed, and none is a suspect."""
    is_suspect = sa.exists().where(
        Change.job_id == Confirmation.job_id, Change.verdict == "suspected"
    )
    is_behind = sa.exists().where(
        StoredResult.job_id == Confirmation.job_id,
        Series.id == StoredResult.series_id,
        Analysis.series_id == Series.id,
        Analysis.revision != Series.revision,
    )
    waiting = aliased(Job)
    needless = (
        sa.select(Confirmation.run_id)
        .where(Confirmation.run_id.in_(sa.select(waiting.run_id).where(waiting.state == "queued")))
        .where(~is_suspect, ~is_behind)
    )
    if run_ids := session.scalars(needless).all():
        which = (Job.run_id.in_(run_ids), Job.state == "queued")
        lifecycle.cancel(session, *which, reason="Not needed: the suspect is decided.")
