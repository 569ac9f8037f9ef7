"""Every change of a job's state. Each is one conditional update, so races have one winner."""

import logging
import secrets
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.case_spec import CaseSpec
from benchyard.core.catalogue import shown_workload
from benchyard.core.errors import BadInput, Conflict
from benchyard.core.machine import Capacity
from benchyard.core.measurements import Outcome
from benchyard.core.moments import now
from benchyard.core.pair_requests import all_sides, with_sides
from benchyard.core.pairing import PairSpec
from benchyard.core.protocol import Assignment, Renewal, Report
from benchyard.core.settings import Settings
from benchyard.db.rows import fetch, update_where
from benchyard.db.tables.fleet import Device, Node, NodeGpu
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.db.tables.repositories import RepoJob
from benchyard.jobs import pair_attempts, repo_attempts
from benchyard.jobs.acceptance_jobs import continue_acceptance
from benchyard.jobs.dispatch import next_job
from benchyard.jobs.routing import CANNOT_RUN, OTHER_VERSION, Offer, Requirements
from benchyard.jobs.wakeups import wake_nodes_after_commit
from benchyard.results.writing import ingest

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3


def _lease_end(settings: Settings) -> datetime:
    return now() + timedelta(seconds=settings.lease_seconds)


def _attempt(job_id: int, node_id: str, token: str) -> sa.ColumnElement[bool]:
    return sa.and_(Job.id == job_id, Job.node_id == node_id, Job.attempt_token == token)


def claim(session: Session, node: Node, settings: Settings) -> Assignment | None:
    _lock_node(session, node)
    # A node reports its job before it claims the next, so a job that it still holds was lost.
    _requeue_lost_jobs(session, Job.node_id == node.id)
    while node.duty == "active" and (job := next_job(session, node)):
        device = _device_for(job, node)
        try:
            case, pair = (None, None) if job.is_repo else _resolve(job, node, device)
        except BadInput as error:  # Left queued, it would block every job behind it.
            ending = {"state": "failed", "finished_at": now(), "error": CANNOT_RUN.format(error)}
            update_where(session, Job, Job.id == job.id, Job.state == "queued", **ending)
            continue
        token = secrets.token_hex(16)
        is_won = update_where(
            session,
            Job,
            Job.id == job.id,
            Job.state == "queued",
            state="running",
            attempts=Job.attempts + 1,
            attempt_token=token,
            lease_expires_at=_lease_end(settings),
            node_id=node.id,
            device=device.name,
            hardware_id=_current_class_id(device),
            resolved_params=case.params if case and not pair else None,
            resolved_backend=case.backend if case and not pair else None,
            processes_done=0,
            started_at=now(),
        )
        if is_won:
            log.info("job %d: claimed by node %s (%s)", job.id, node.id, node.hostname)
            time_limit = settings.time_limit_seconds
            if pair:
                where = node.hostname + (f":{device.name}" if device.gpu else "")
                pair_attempts.start(job.pair, pair, where)
                time_limit += pair.allowed_seconds
            elif job.is_repo:
                time_limit = repo_attempts.time_limit(job, time_limit)
            return Assignment(
                job_id=job.id,
                attempt_token=token,
                case=case,
                lease_seconds=settings.lease_seconds,
                time_limit_seconds=job.time_limit_seconds or time_limit,
                pair=pair,
                repo=repo_attempts.start(job) if job.is_repo else None,
            )
    return None


def _lock_node(session: Session, node: Node) -> None:
    """A split or merge of the node's class then waits. It too locks nodes before their jobs."""
    session.execute(sa.select(Node.id).filter_by(id=node.id).with_for_update(key_share=True))


def _resolve(job: Job, node: Node, device: Device) -> tuple[CaseSpec, PairSpec | None]:
    capacity, cases = Capacity.model_validate(node.capacity), []
    for asked in all_sides(job.pair.asked) if job.is_pair else [job.case]:
        cases.append(asked.resolve(capacity, node.backends[asked.workload.name], device.gpu))
        cases[-1].work()  # An added workload may count wrongly only on this node.
    return CaseSpec.of(cases[0]), with_sides(job.pair.asked, cases) if job.is_pair else None


def _current_class_id(device: Device) -> sa.ScalarSelect[int]:
    """The class may have been split or merged since the node was read."""
    if device.gpu:
        gpu = sa.select(NodeGpu.hardware_id).filter_by(node_id=device.node.id, name=device.name)
        return gpu.scalar_subquery()
    return sa.select(Node.hardware_id).filter_by(id=device.node.id).scalar_subquery()


def _device_for(job: Job, node: Node) -> Device:
    """Takes the first device that fits, so that a job for any GPU continues the same series."""
    needs, offers = Requirements.of_job(job), map(Offer, node.devices)
    return next(o.device for o in offers if job.target in o.addresses and o.meets(needs))


def renew(
    session: Session, job_id: int, node_id: str, renewal: Renewal, settings: Settings
) -> bool:
    """Returns whether the worker should go on. An expired lease is revived if it is unclaimed."""
    is_held = update_where(
        session,
        Job,
        _attempt(job_id, node_id, renewal.attempt_token),
        Job.state.in_(UNFINISHED),
        state="running",
        lease_expires_at=_lease_end(settings),
        processes_done=renewal.processes_done,
    )
    if is_held and renewal.progress and (job := session.get_one(Job, job_id)).is_pair:
        with suppress(BadInput):  # Progress is only shown, so the lease does not depend on it.
            pair_attempts.store_progress(job.pair, renewal.progress)
    if is_held and renewal.paired and (job := session.get_one(Job, job_id)).is_repo:
        repo_attempts.store_progress(job, renewal.paired)
    return bool(is_held)


def release(session: Session, job_id: int, node_id: str, token: str) -> None:
    """A worker that is shut down hands its job back, which costs the job no attempt."""
    held = (_attempt(job_id, node_id, token), Job.state == "running")
    values = {"state": "queued", "attempts": Job.attempts - 1, "attempt_token": None}
    if update_where(session, Job, *held, **values):
        log.info("job %d: handed back by its node, and queued again", job_id)
        wake_nodes_after_commit(session)


def report(session: Session, job_id: int, node_id: str, report: Report) -> None:
    """Stores the final state with the results. A late report counts, and a repeat is ignored."""
    job, outcome = fetch(session, Job, job_id), report.outcome
    if job.is_repo:
        return _report_repo(session, job, node_id, report)
    problem = _version_problem(job.workload, outcome)
    if job.is_pair and report.pair:
        problem = pair_attempts.failure_of(job.pair, report.pair, _side_problem)
    if problem:
        outcome = Outcome.failed(problem, outcome.log)
    if not _finish(session, job, _attempt(job_id, node_id, report.attempt_token), outcome):
        return None
    if job.is_pair:
        return pair_attempts.store_report(session, job, outcome.measured_at, report.pair)
    expected = list(job.resolved_case.work())
    if [each.name for each in outcome.measurements] != ([] if outcome.error else expected):
        raise BadInput.at("outcome.measurements", f"must be {', '.join(expected)}, or an error")
    ingest.store_outcome(session, job, outcome)
    return continue_acceptance(session, job, outcome.measured_at)


def _report_repo(session: Session, job: Job, node_id: str, report: Report) -> None:
    attempt, outcome = _attempt(job.id, node_id, report.attempt_token), report.outcome
    found = repo_attempts.checked(job, report.repo, outcome.error, outcome.log)
    if update_where(session, Job, attempt, Job.state.in_(UNFINISHED), state="running"):
        mismatch = repo_attempts.commit_mismatch(session, job, found)
        if repo_attempts.lost_its_base(job, found):
            repo_attempts.forget_base(job)
            return release(session, job.id, node_id, report.attempt_token)
        if mismatch and job.attempts < MAX_ATTEMPTS:  # The next attempt gets the run's commit.
            job.state, job.attempt_token = "queued", None
            return wake_nodes_after_commit(session)
        if mismatch:
            found = repo_attempts.checked(job, None, mismatch, found.log)
    ending = Outcome(measured_at=now(), error=repo_attempts.failure_of(found), log=found.log)
    if _finish(session, job, attempt, ending):
        repo_attempts.store_report(session, job, outcome.measured_at, found)
    return None


def _finish(session: Session, job: Job, attempt: sa.ColumnElement[bool], outcome: Outcome) -> bool:
    """Gives the job its final state. Returns False if this attempt was reported before."""
    is_first = update_where(
        session,
        Job,
        attempt,
        Job.state.in_(UNFINISHED),
        is_reported=True,
        state="failed" if outcome.failure else "succeeded",
        finished_at=now(),
        error=outcome.failure,
        log=outcome.log,
        peak_memory_bytes=outcome.peak_memory_bytes,
    )
    if not is_first:
        if session.scalar(sa.select(Job.is_reported).where(attempt)):
            return False
        raise Conflict(
            f"Job {job.id} no longer needs this report: it was cancelled, given up or "
            "claimed again."
        )
    session.refresh(job, ["hardware_id"])  # Its class may have changed before the job was locked.
    ending = f"failed: {outcome.failure!r}" if outcome.failure else "succeeded"
    log.info("job %d: %s", job.id, ending)
    return True


def _version_problem(workload: str, outcome: Outcome) -> str | None:
    """The node or the server may have upgraded the workload since the node registered."""
    ours, theirs = shown_workload(workload).package, outcome.environment.get("workload")
    is_other = ours and theirs and ours != theirs
    return OTHER_VERSION.format("The node", theirs, ours) + "." if is_other else None


def _side_problem(workload: str, outcome: Outcome) -> str | None:
    return _version_problem(workload, outcome) or outcome.failure


def cancel_run(session: Session, run_id: int) -> None:
    """Cancelling a range of commits also cancels the runs that it has queued."""
    cancel(session, Job.run_id == fetch(session, Run, run_id).id)
    # The first statement may have waited for a report, whose next job of a burn-in it cannot see.
    cancel(session, Job.run_id == run_id)
    if queued := session.scalar(sa.select(RepoJob.run_ids).filter_by(run_id=run_id, kind="list")):
        cancel(session, Job.run_id.in_(queued))


def cancel_job(session: Session, job_id: int) -> None:
    cancel(session, Job.id == fetch(session, Job, job_id).id)


def cancel(session: Session, *which: Any, reason: str | None = None) -> None:
    """Cancels jobs of any project. A finished job stays as it is.

    A running job's worker learns of it at its next renewal.
    """
    statement = sa.update(Job).where(*which, Job.state.in_(UNFINISHED)).returning(Job.id)
    ending = {"state": "cancelled", "finished_at": now(), "error": reason}
    for job_id in session.scalars(statement.values(ending)).all():
        log.info("job %d: cancelled", job_id)


def expire_leases(session: Session) -> None:
    """A job that another transaction has locked is left for the next call, to avoid a deadlock."""
    expired = sa.select(Job.id).where(Job.state == "running", Job.lease_expires_at < now())
    if job_ids := session.scalars(expired.with_for_update(skip_locked=True)).all():
        _requeue_lost_jobs(session, Job.id.in_(job_ids) & (Job.lease_expires_at < now()))


def _requeue_lost_jobs(session: Session, condition: sa.ColumnElement[bool]) -> None:
    """Queues lost jobs again, or fails them. They keep their token, so a late report counts."""
    lost = sa.and_(Job.state == "running", condition)
    for job_id, attempts in session.execute(sa.select(Job.id, Job.attempts).where(lost)).all():
        values: dict[str, Any] = {"state": "queued"}
        if attempts >= MAX_ATTEMPTS:
            error = f"The job's worker stopped answering on each of {attempts} attempts."
            values = {"state": "failed", "finished_at": now(), "error": error}
        if update_where(session, Job, lost, Job.id == job_id, Job.attempts == attempts, **values):
            log.warning(
                "job %d: its worker stopped answering, so the job is now %s",
                job_id,
                values["state"],
            )
            wake_nodes_after_commit(session)
