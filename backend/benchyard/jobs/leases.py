"""Renews and expires leases, so that a busy or absent server takes no job from a live worker."""

import time
from collections.abc import Callable

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.protocol import Renewal
from benchyard.core.settings import Settings
from benchyard.db.engine import limit_lock_wait
from benchyard.db.tables.jobs import UNFINISHED, Job
from benchyard.jobs import lifecycle

_LOCK_WAIT_SECONDS = 0.03


class Leases:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self._settings = settings
        self._clock = clock
        self._serving_since: float | None = None
        self._last_check = clock()
        self._unwritten: dict[int, tuple[str, Renewal]] = {}  # By job: its node, and the renewal.

    def renew(self, session: Session, job_id: int, node_id: str, renewal: Renewal) -> bool:
        """Whether the worker should go on. It does not wait for a long write, such as an import."""
        try:
            limit_lock_wait(session, _LOCK_WAIT_SECONDS)
            is_held = lifecycle.renew(session, job_id, node_id, renewal, self._settings)
        except sa.exc.OperationalError:
            session.rollback()
            attempt = {"id": job_id, "node_id": node_id, "attempt_token": renewal.attempt_token}
            is_held = session.scalar(sa.select(Job.state).filter_by(**attempt)) in UNFINISHED
            if is_held:
                self._unwritten[job_id] = node_id, renewal
        else:
            if is_held:
                self._unwritten.pop(job_id, None)
        return is_held

    def expire(self, session: Session) -> None:
        """Expires leases, but only after a whole lease in which workers could have renewed them."""
        # Cleared until the database has answered, so that its outage counts as ours.
        since, self._serving_since = self._serving_since, None
        session.execute(sa.select(1))
        self._write_renewals(session)
        moment, lease_seconds = self._clock(), self._settings.lease_seconds
        was_frozen = moment - self._last_check > lease_seconds / 2
        self._serving_since = moment if since is None or was_frozen else since
        self._last_check = moment
        if moment - self._serving_since >= lease_seconds:
            lifecycle.expire_leases(session)

    def _write_renewals(self, session: Session) -> None:
        for job_id, unwritten in self._unwritten.copy().items():
            lifecycle.renew(session, job_id, *unwritten, self._settings)
            if self._unwritten.get(job_id) is unwritten:
                self._unwritten.pop(job_id, None)
