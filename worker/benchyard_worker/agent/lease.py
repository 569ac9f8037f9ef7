"""Renews a claimed job's lease, and learns from the reply whether to abandon the job."""

import logging
import time

from benchyard.core.protocol import Assignment, Renewal, Renewed
from benchyard_worker.agent.api_client import ApiClient, Unavailable

log = logging.getLogger(__name__)

# Far more often than the lease needs, because the reply is how a cancellation arrives.
_RENEWALS_PER_LEASE = 10


class Withdrawn(Exception):
    """The job was cancelled, or given to another node."""


class Lease:
    def __init__(self, api: ApiClient, assignment: Assignment) -> None:
        self._api = api
        self._assignment = assignment
        self._renewed_at = time.monotonic()
        self._processes_done = 0

    def renew_if_due(self, processes_done: int) -> None:
        job = self._assignment
        is_due = time.monotonic() - self._renewed_at >= job.lease_seconds / _RENEWALS_PER_LEASE
        if not is_due and processes_done == self._processes_done:
            return
        self._processes_done = processes_done
        renewal = Renewal(attempt_token=job.attempt_token, processes_done=processes_done)
        try:
            reply = self._api.call("POST", f"/worker/jobs/{job.job_id}/renew", renewal.model_dump())
        except Unavailable as error:
            # Keep measuring, because a late report is still accepted.
            log.warning("job %d: lease not renewed: %s", job.job_id, error)
        else:
            if not Renewed.model_validate(reply).proceed:
                raise Withdrawn
        self._renewed_at = time.monotonic()
