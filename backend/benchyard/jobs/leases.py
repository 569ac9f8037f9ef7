"""Renews and expires leases, so that a busy or absent server takes no job from a live worker."""

import time
from collections.abc import Callable

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.protocol import Renewal
from benchyard.core.settings import Settings
from benchyard.db.engine import limit_lock_wait
from benchyard.db.tables.jobs import UNFINISHED, Job
from benchyard.db.transactions import transaction
from benchyard.jobs import lifecycle

_LOCK_WAIT_SECONDS = 0.03


class Leases:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self._settings = settings
        self._clock = clock
        self._serving_since: float | None = None
        self._last_check = clock()
        # Renewals that were granted but could not be stored yet, with their nodes, by job id.
        self._unwritten: dict[int, tuple[str, Renewal]] = {}

    def renew(self, session: Session, job_id: int, node_id: str, renewal: Renewal) -> bool:
        """Returns whether the worker should go on, without waiting for a long write to end."""
        try:
            with transaction(session):  # A commit that fails, as on a full disk, is handled too.
                limit_lock_wait(session, _LOCK_WAIT_SECONDS)
                is_held = lifecycle.renew(session, job_id, node_id, renewal, self._settings)
            if is_held:
                self._unwritten.pop(job_id, None)
        except sa.exc.OperationalError:
            attempt = {"id": job_id, "node_id": node_id, "attempt_token": renewal.attempt_token}
            is_held = session.scalar(sa.select(Job.state).filter_by(**attempt)) in UNFINISHED
            if is_held:
                self._unwritten[job_id] = node_id, renewal
        return is_held

    def expire(self, session: Session) -> None:
        """Expires leases, but only after a whole lease in which workers could have renewed them."""
        # Cleared until the database has answered, so that its outage counts as the server's.
        since, self._serving_since = self._serving_since, None
        session.execute(sa.select(1))
        for job_id, entry in self._unwritten.copy().items():
            with transaction(session):
                lifecycle.renew(session, job_id, *entry, self._settings)
            if self._unwritten.get(job_id) is entry:  # A later renewal may have replaced it.
                self._unwritten.pop(job_id, None)
        moment, lease_seconds = self._clock(), self._settings.lease_seconds
        was_frozen = moment - self._last_check > lease_seconds / 2
        self._serving_since = moment if since is None or was_frozen else since
        self._last_check = moment
        if moment - self._serving_since >= lease_seconds:
            with transaction(session):
                lifecycle.expire_leases(session)
