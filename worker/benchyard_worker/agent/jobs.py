"""The node's job loop: claim, measure and report until no job is left."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING

from benchyard.core.case_spec import CaseSpec
from benchyard.core.cases import describe_params
from benchyard.core.errors import BadInput, UserError
from benchyard.core.measurements import Outcome
from benchyard.core.moments import now
from benchyard.core.pairing import SIDES, PairOutcome, PairProgress, PairSpec
from benchyard.core.protocol import Assignment, Attempt, Report
from benchyard.core.repo_outcomes import Measured
from benchyard.core.repo_tasks import RepoAssignment, RepoOutcome
from benchyard_worker.agent.api_client import ApiClient, Refused, ServerFault, Unavailable
from benchyard_worker.agent.lease import Lease, Withdrawn
from benchyard_worker.agent.machine_lock import machine_lock
from benchyard_worker.agent.pairing import run_pair
from benchyard_worker.agent.spool import Spool
from benchyard_worker.agent.supervision import run_case

if TYPE_CHECKING:
    from benchyard_worker.agent.repos.allowed import AllowedRepos

log = logging.getLogger(__name__)

RETRY_SECONDS = 2.0
MAX_SERVER_ERRORS = 5
_MAX_REPORTED_SAMPLES = 1_000_000


class _Stopping(Exception):
    pass


def _thin_samples(pair: PairOutcome) -> None:
    """Keeps a long pair's report within the server's limit. Its rounds hold the verdict."""
    outcomes = (both[side] for both in pair.outcomes if both for side in SIDES)
    processes = [p for outcome in outcomes for each in outcome.measurements for p in each.samples]
    stride = 1 + sum(len(process.seconds) for process in processes) // _MAX_REPORTED_SAMPLES
    for process in processes:
        process.seconds = process.seconds[::stride]


def _thin_repo_samples(measured: Measured) -> None:
    """The same for a large suite. Its values and spreads were taken from all samples."""
    processes = [process for result in measured.results for process in result.samples]
    stride = 1 + sum(len(process.values) for process in processes) // _MAX_REPORTED_SAMPLES
    for process in processes:
        process.values[:] = process.values[::stride]


class JobRunner:
    def __init__(
        self,
        api: ApiClient,
        spool: Spool,
        lock_file: Path,
        stopping: threading.Event,
        repos: "AllowedRepos | None" = None,
        before_claim: Callable[[bool], None] = lambda has_job_failed: None,
    ) -> None:
        """`before_claim` runs while nothing measures, and is told whether a job has just failed."""
        self._api = api
        self._spool = spool
        self._lock_file = lock_file
        self._stopping = stopping
        self._repos = repos
        self._before_claim = before_claim
        self._has_job_failed = False
        self.jobs_taken = 0

    def drain(self) -> bool:
        """Returns whether it ended because the server has no more jobs for this node."""
        try:
            while True:
                # Deliver first, because the server takes a claim to mean that the last job was
                # lost.
                self._deliver_reports()
                self._raise_if_stopping()
                with machine_lock(self._lock_file, self._lock_wait_callback()):
                    self._before_claim(self._has_job_failed)
                    self._has_job_failed = False
                    claimed = self._api.call("POST", "/worker/claim")
                    if claimed is None:
                        return True
                    self.jobs_taken += 1
                    self._run(Assignment.model_validate(claimed))
        except _Stopping:
            pass
        except UserError as error:
            log.warning("%s", error)  # The server wakes this node again while jobs wait.
        return False

    def _raise_if_stopping(self) -> None:
        if self._stopping.is_set():
            raise _Stopping

    def _lock_wait_callback(self) -> Callable[[], None]:
        log_once = cache(log.info)

        def wait() -> None:
            log_once("waiting for another worker or `bench`, which holds %s", self._lock_file)
            self._raise_if_stopping()

        return wait

    def _run(self, job: Assignment) -> None:
        lease, pair, repo = Lease(self._api, job), None, None
        try:
            if job.repo:
                repo = self._run_repo_task(job, job.repo, lease)
                outcome = Outcome(measured_at=now(), error=repo.failure, log=repo.log)
            elif job.pair:
                pair = self._measure_pair(job, job.pair, lease)
                outcome = Outcome(measured_at=now(), error=pair.failure, log=pair.log)
            else:
                assert job.case
                outcome = self._measure_case(job, job.case, lease)
        except Withdrawn:
            log.info("job %d: cancelled, or given to another node", job.job_id)
            return
        except _Stopping:
            log.info("job %d: handed back to the server, which queues it again", job.job_id)
            attempt = Attempt(attempt_token=job.attempt_token).model_dump()
            with suppress(UserError):  # If this fails, the lease expires, with the same effect.
                self._api.call("POST", f"/worker/jobs/{job.job_id}/release", attempt)
            raise
        except (BadInput, OSError) as error:
            failure = f"This node's worker cannot start the case: {error}"
            outcome = Outcome.failed(failure)
        log.info("job %d: %s", job.job_id, outcome.failure or "done")
        self._has_job_failed = bool(outcome.failure)
        report = Report(attempt_token=job.attempt_token, outcome=outcome, pair=pair, repo=repo)
        self._spool.add(job.job_id, report)

    def _measure_case(self, job: Assignment, spec: CaseSpec, lease: Lease) -> Outcome:
        def tick(processes_done: int) -> None:
            self._raise_if_stopping()
            lease.renew_if_due(processes_done)

        case = spec.parse()
        params = describe_params(spec.workload, spec.params)
        log.info("job %d: %s %s on %s", job.job_id, spec.workload, params, case.backend)
        return run_case(case, tick, job.time_limit_seconds)

    def _measure_pair(self, job: Assignment, spec: PairSpec, lease: Lease) -> PairOutcome:
        def tick(progress: PairProgress) -> None:
            self._raise_if_stopping()
            lease.renew_pair_if_due(progress)

        workloads = ", ".join(dict.fromkeys(case.a.workload for case in spec.cases))
        log.info("job %d: a pair of %s", job.job_id, workloads)
        outcome = run_pair(spec, tick, job.time_limit_seconds)
        _thin_samples(outcome)
        return outcome

    def _run_repo_task(self, job: Assignment, asked: RepoAssignment, lease: Lease) -> RepoOutcome:
        def tick() -> None:
            self._raise_if_stopping()
            lease.renew_if_due(0)

        def announce(text: str) -> None:
            log.info("job %d: %s", job.job_id, text)

        if not self._repos:
            return RepoOutcome(failure="This node's worker was started without --allow-repo.")
        try:
            outcome = self._repos.run(
                asked, job.time_limit_seconds, tick, lease.renew_pair_if_due, announce
            )
            if outcome.measured:
                _thin_repo_samples(outcome.measured)
            return RepoOutcome.model_validate_json(outcome.model_dump_json())
        except (Withdrawn, _Stopping, Refused):
            raise
        except UserError as error:
            return RepoOutcome(failure=str(error))
        except Exception as error:  # A repository's code can put anything into its replies.
            log.exception("job %d: cannot finish the task", job.job_id)
            cause = error.strerror if isinstance(error, OSError) else type(error).__name__
            return RepoOutcome(
                failure=f"The node cannot finish the task ({cause}). See the worker's log."
            )

    def _deliver_reports(self) -> None:
        while self._spool.waiting:
            self._deliver(*next(iter(self._spool.waiting.items())))

    def _deliver(self, job_id: int, report: Report) -> None:
        server_errors = 0
        while True:
            try:
                self._send(job_id, report)
            except Unavailable as error:
                server_errors = server_errors + 1 if isinstance(error, ServerFault) else 0
                # If the server accepts a short failure report, it is working, and this report is
                # what breaks it.
                if server_errors >= MAX_SERVER_ERRORS and self._report_failure_instead(
                    job_id, report, error
                ):
                    return self._spool.set_aside(job_id)
                log.warning("job %d: its report waits until the server answers: %s", job_id, error)
                time.sleep(RETRY_SECONDS)
                self._raise_if_stopping()
            except Refused as refusal:
                if refusal.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                    # The report is fine, and will be accepted once the node has joined again.
                    raise
                if refusal.status == HTTPStatus.CONFLICT:
                    log.info("%s", refusal)
                    return self._spool.remove(job_id)
                log.warning("job %d: the server refused its report: %s", job_id, refusal)
                self._report_failure_instead(job_id, report, refusal)
                return self._spool.set_aside(job_id)
            else:
                return self._spool.remove(job_id)

    def _send(self, job_id: int, report: Report) -> None:
        self._api.send(f"/worker/jobs/{job_id}/report", report.model_dump(mode="json"))

    def _report_failure_instead(self, job_id: int, report: Report, cause: UserError) -> bool:
        """Fail the job with the cause, so that it does not run again with the same outcome."""
        failure = f"The server did not take the job's results, which the node has kept: {cause}"
        try:
            self._send(
                job_id, Report(attempt_token=report.attempt_token, outcome=Outcome.failed(failure))
            )
        except UserError:
            return False
        return True
