"""Queues the reruns or the pair that decide a suspect, and cancels what is no longer needed."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise
from statistics import median_low
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.alerts import bisecting, grouping, pairing
from benchyard.alerts.states import IS_NOT_CLOSED, STATE
from benchyard.core.cases import Case
from benchyard.core.errors import QueueFull, UserError
from benchyard.core.moments import now
from benchyard.core.pairing import Both
from benchyard.core.triage import MACHINE_CONTROLS, blames_machine
from benchyard.db.scope import scoped_to
from benchyard.db.tables.alerts import Alert, Analysis, Change, Confirmation, Purpose
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.jobs import lifecycle
from benchyard.jobs.planning import PlannedJob, plan_cases
from benchyard.jobs.repo_planning import (
    PlannedRepoJob,
    find_repository,
    plan_repo_task,
    task_to_run,
)
from benchyard.jobs.submission import enqueue
from benchyard.results.filter import ResultFilter
from benchyard.results.monitoring import SERIES, series_ids_of, series_infos
from benchyard.results.points import latest_points
from benchyard.stats.thresholds import MAX_RERUNS, MIN_NODE_SLOWDOWN

log = logging.getLogger(__name__)

# A node reruns at most this many jobs at once, so that an upgrade does not cost six whole suites.
MAX_JOBS_PER_NODE = 8
_MIN_PAUSE, _MAX_PAUSE = timedelta(seconds=2), timedelta(minutes=30)
_MIN_WATCH_PAUSE = MIN_NODE_SLOWDOWN / (MAX_RERUNS - 1)

_IS_NODE = Change.control.in_(MACHINE_CONTROLS)
_JOB_ID = sa.case((_IS_NODE, Change.watched_job_id), else_=Change.job_id)  # The job to run again.
_IS_SUSPECT = Change.verdict == "suspected"
_RERUN = aliased(Job)
_IS_ACTIVE = Confirmation.run_id.in_(sa.select(_RERUN.run_id).where(_RERUN.state.in_(UNFINISHED)))


class _Request(NamedTuple):
    change: Change
    job: Job
    purpose: Purpose
    runtimes: Both[str] | None  # Of a pair.
    is_undecided: bool  # Its alert waits for it.

    @property
    def lane(self) -> tuple[str | None, bool]:
        """Reruns that watch a node stay queued for an hour, and must not hold up the others."""
        return self.job.node_id, self.purpose == "watch"


def pause_between(times: Sequence[datetime]) -> timedelta:
    """A pause that outlasts a disturbance, yet ends the reruns well before the next result."""
    usual = median_low(later - earlier for earlier, later in pairwise(times))
    return min(max(usual / (4 * MAX_RERUNS), _MIN_PAUSE), _MAX_PAUSE)


def queue_needed(session: Session, only_pairs: bool = False) -> None:
    """Queues what the suspects still lack, largest first, while their nodes have room.

    `only_pairs` also looks at confirmed regressions, whose node may have gained a runtime since.
    """
    if not (requests := _requests(session, only_pairs)):
        return
    grouping.lock_alerts(session)
    queued = sa.select(Job.id, Job.node_id, Confirmation.purpose)
    queued = queued.join(Confirmation, Confirmation.job_id == Job.id)
    active = Counter(
        (row.node_id, row.purpose == "watch") for row in session.execute(queued.where(_IS_ACTIVE))
    )
    of_alerts = queued.add_columns(Change.alert_id).join(Change, _JOB_ID == Job.id)  # noqa: SIM300
    of_alerts = of_alerts.where(Change.alert_id.in_({each.change.alert_id for each in requests}))
    so_far = Counter(row[1:] for row in session.execute(of_alerts.distinct()))
    for each in requests:
        # Once an alert is decided, a few jobs on each node are evidence enough.
        key = each.job.node_id, each.purpose, each.change.alert_id
        is_needed = each.is_undecided or so_far[key] < MAX_JOBS_PER_NODE
        if is_needed and active[each.lane] < MAX_JOBS_PER_NODE and _queue(session, each):
            active[each.lane] += 1
            so_far[key] += 1


def _has(purpose: Purpose) -> sa.Exists:
    return sa.exists().where(Confirmation.job_id == Job.id, Confirmation.purpose == purpose)


@cache
def _waiting(only_pairs: bool) -> sa.Select[*tuple[Any, ...]]:
    is_repo = Job.repo_url_key.is_not(None)  # Its pair is the first step of a bisection.
    wants_pair = pairing.WANTS_PAIR & IS_NOT_CLOSED & ~_has("pair") & ~is_repo
    lacks_reruns = sa.case((_IS_NODE, ~_has("watch")), else_=~_has("rerun"))
    # A pair's answer may make reruns needless, once it has been analysed.
    is_analysed = sa.exists().where(
        Analysis.series_id == SERIES.c.id, Analysis.revision == SERIES.c.revision
    )
    wants_reruns = _IS_SUSPECT & Change.needs_reruns & lacks_reruns
    wants_reruns &= Change.pair.is_(None) | is_analysed
    wants_reruns &= ~(is_repo & pairing.WANTS_PAIR)
    return (
        sa.select(Change, Job, wants_pair, wants_reruns, STATE == "suspected", Alert.announced_at)
        .select_from(Change)
        .join(Alert)
        .join(Job, Job.id == _JOB_ID)
        .join(Node, Node.id == Job.node_id)
        .join(SERIES, SERIES.c.id == Change.series_id)
        .where(
            Change.should_notify,
            wants_pair if only_pairs else (wants_pair & _IS_SUSPECT) | wants_reruns,
        )
        .where(Node.duty != "retired", ~SERIES.c.is_archived)
        .order_by(Change.size.desc(), Change.id)
    )


def _requests(session: Session, only_pairs: bool) -> list[_Request]:
    """A pair takes the place of reruns wherever the former software can be run."""
    rows, requests = session.execute(_waiting(only_pairs)).all(), []
    infos = series_infos(session, {row[0].series_id for row in rows if row[0].software})
    for change, job, may_pair, may_rerun, is_suspected, announced_at in rows:
        runtimes = None
        if change.control == "uncontrolled" and change.software and not change.pair:
            runtimes = pairing.runtimes_for(infos[change.series_id], change.software)
        if runtimes and may_pair:
            requests.append(_Request(change, job, "pair", runtimes, announced_at is None))
        elif may_rerun and not (runtimes or only_pairs):
            purpose: Purpose = "watch" if blames_machine(change.control) else "rerun"
            requests.append(_Request(change, job, purpose, None, is_suspected))
    return requests


def _queue(session: Session, request: _Request) -> bool:
    job = request.job
    if session.get(Confirmation, (job.id, request.purpose)):
        return False
    try:
        with scoped_to(session, job.project_id):
            if request.runtimes:
                run = pairing.queue(session, job, _case_of(job), request.runtimes)
            else:
                run = _queue_reruns(session, request)
    except UserError as error:
        log.info("job %d: no %s, so later results will decide: %s", job.id, request.purpose, error)
        if request.runtimes and not isinstance(error, QueueFull):
            pairing.store(session, [(request.change, pairing.failure(str(error)))])
        return False
    session.add(Confirmation(job_id=job.id, purpose=request.purpose, run_id=run.id))
    return True


def _case_of(job: Job) -> Case:
    return replace(job.case, backend=job.resolved_case.backend)


def _plan_rerun(session: Session, job: Job) -> PlannedJob | PlannedRepoJob:
    """Of a repository's benchmarks, only the suspects run again."""
    if not job.is_repo:
        on = f"node:{job.node_id}:{job.device}"
        return plan_cases(session, job.workload, [_case_of(job)], on).require_all().jobs[0]
    suspects = session.scalars(sa.select(Change).where(_IS_SUSPECT, _is_of(job))).all()
    benchmarks = bisecting.benchmarks_of(session, suspects)
    task = task_to_run(job).model_copy(update={"benchmarks": benchmarks})
    repository = find_repository(session, job.workload)
    return plan_repo_task(session, repository, task, f"node:{job.node_id}").jobs[0]


def _is_of(job: Job) -> sa.ColumnElement[bool]:
    return (Change.job_id == job.id) | (Change.watched_job_id == job.id)


def _queue_reruns(session: Session, request: _Request) -> Run:
    job, wanted = request.job, ResultFilter(series_ids=[request.change.series_id], is_repeat=False)
    pause = pause_between(sorted(point.measured_at for point in latest_points(session, wanted, 20)))
    if request.purpose == "watch":
        pause = max(pause, _MIN_WATCH_PAUSE)
    start = now()
    moments = [start + pause * (number + 1) for number in range(MAX_RERUNS)]
    # With the job's tags, the reruns could become that commit's baseline.
    run = Run(name=f"Reruns of job {job.id}", tags={}, origin="confirmation")
    enqueue(session, run, [_plan_rerun(session, job)] * MAX_RERUNS, job.time_limit_seconds, moments)
    run.branch, run.commit_id = job.run.branch, job.run.commit_id  # Their place in history.
    return run


def cancel_unneeded(session: Session) -> None:
    """Cancels what is queued for a job, once its results are analysed and none waits for that."""
    of_job = sa.exists().where(Change.job_id == Confirmation.job_id)
    is_needed = sa.case(
        {
            "rerun": of_job.where(_IS_SUSPECT, Change.watched_job_id.is_(None)),
            "watch": sa.exists().where(Change.watched_job_id == Confirmation.job_id, _IS_SUSPECT),
            "pair": of_job.where(pairing.WANTS_PAIR),
        },
        value=Confirmation.purpose,
    )
    awaits_analysis = sa.exists().where(
        SERIES.c.id.in_(series_ids_of(job_id=Confirmation.job_id)),
        Analysis.series_id == SERIES.c.id,
        Analysis.revision != SERIES.c.revision,
    )
    is_queued = Confirmation.run_id.in_(sa.select(Job.run_id).where(Job.state == "queued"))
    unneeded = sa.select(Confirmation.run_id).where(is_queued, ~is_needed, ~awaits_analysis)
    if run_ids := session.scalars(unneeded).all():
        which = (Job.run_id.in_(run_ids), Job.state == "queued")
        lifecycle.cancel(session, *which, reason="The alert is decided, so this job is not needed.")
