"""Renews a claimed job's lease, and learns from the reply whether to abandon the job."""

import logging
import time
from typing import Any

from benchyard.core.pairing import PairProgress
from benchyard.core.protocol import MAX_RENEWAL_BYTES, Assignment, Renewal, Renewed
from benchyard.core.repo_outcomes import Paired
from benchyard_worker.agent.api_client import ApiClient, Unavailable

log = logging.getLogger(__name__)

# Far more often than the lease needs, because the reply is how a cancellation arrives.
_RENEWALS_PER_LEASE = 10
# Sending a pair's progress takes at most one part in this many of its time.
_PAUSE_PER_PROGRESS = 30


class Withdrawn(Exception):
    """The job was cancelled, or given to another node."""


class Lease:
    def __init__(self, api: ApiClient, assignment: Assignment) -> None:
        self._api = api
        self._assignment = assignment
        self._renewed_at = time.monotonic()
        self._processes_done = self._rounds_sent = 0
        self._next_progress_at = self._renewed_at

    def renew_if_due(self, processes_done: int) -> None:
        if self._is_due() or processes_done != self._processes_done:
            self._processes_done = processes_done
            self._renew()

    def renew_pair_if_due(self, news: PairProgress | Paired) -> None:
        """New rounds go out as a round ends, so what the server does then disturbs few samples."""
        field, progress = (
            ("paired", news.progress) if isinstance(news, Paired) else ("progress", news)
        )
        rounds = sum(len(result.rounds) for case in progress.cases for result in case.results)
        if rounds != self._rounds_sent and time.monotonic() >= self._next_progress_at:
            start, self._rounds_sent = time.monotonic(), rounds
            # The progress of a huge suite arrives only with its report.
            fits = len(news.model_dump_json()) < MAX_RENEWAL_BYTES / 2
            self._renew(**({field: news} if fits else {}))
            self._next_progress_at = start + _PAUSE_PER_PROGRESS * (self._renewed_at - start)
        elif self._is_due():
            self._renew()

    def _is_due(self) -> bool:
        interval = self._assignment.lease_seconds / _RENEWALS_PER_LEASE
        return time.monotonic() - self._renewed_at >= interval

    def _renew(self, **news: Any) -> None:
        job = self._assignment
        renewal = Renewal(
            attempt_token=job.attempt_token, processes_done=self._processes_done, **news
        ).model_dump(mode="json")
        try:
            reply = self._api.call("POST", f"/worker/jobs/{job.job_id}/renew", renewal)
        except Unavailable as error:
            # Keep measuring, because a late report is still accepted.
            log.warning(
                "job %d: cannot tell the server that it is still running: %s", job.job_id, error
            )
        else:
            if not Renewed.model_validate(reply).proceed:
                raise Withdrawn
        self._renewed_at = time.monotonic()
