"""The periodic tasks that notice failed jobs and offline nodes, and send the outbox."""

import time
from collections.abc import Callable
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts.notifications import dispatch, outbox
from benchyard.core.moments import now
from benchyard.core.settings import Settings
from benchyard.db.periodic_tasks import PeriodicTask
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import UNFINISHED, Job
from benchyard.db.tables.notifications import Delivery, Destination, Subscription
from benchyard.db.transactions import transaction

_WAIT_FOR_RUN = timedelta(minutes=1)  # After its first failure, so that others can join it.
_MAX_FAILURE_AGE = timedelta(days=1)
_GRACE_LEASES = 4  # A node may be offline for this long, as when its worker restarts.
_QUIET_PERIOD = timedelta(hours=1)  # A node that comes and goes is announced once in this time.


def announce_failed_jobs(session: Session) -> None:
    """A destination gets one message for a run. A unique index holds that across servers."""
    failures = (
        sa.select(Job.project_id, Job.run_id)
        .add_columns(
            sa.func.min(Job.finished_at).label("first"), sa.func.max(Job.finished_at).label("last")
        )
        .where(Job.state == "failed", Job.finished_at > now() - _MAX_FAILURE_AGE)
        .group_by(Job.project_id, Job.run_id)
        .subquery()
    )
    is_unfinished = sa.exists().where(Job.run_id == failures.c.run_id, Job.state.in_(UNFINISHED))
    is_announced = sa.exists().where(
        Delivery.run_id == failures.c.run_id, Delivery.destination_id == Destination.id
    )
    due = (
        outbox.subscribers("failed_job")
        .join(failures, failures.c.project_id == Destination.project_id)
        .add_columns(failures.c.run_id)
        .where(failures.c.last > Subscription.since, ~is_announced)
        .where(~is_unfinished | (failures.c.first < now() - _WAIT_FOR_RUN))
        .order_by(failures.c.run_id, Destination.id)
    )
    for destination_id, run_id in session.execute(due).all():
        outbox.queue(session, [destination_id], run_id=run_id)


class OfflineNodes:
    """Announces the active nodes that have stayed offline for a grace period."""

    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self._grace = timedelta(seconds=_GRACE_LEASES * settings.lease_seconds)
        self._clock = clock  # Unlike the monotonic clock, it goes on while the machine sleeps.
        self._watching_since: float | None = None
        self._last_check = clock()

    def announce(self, session: Session) -> None:
        """While the server or its database is down, all nodes look offline. They get time."""
        moment, grace_seconds = self._clock(), self._grace.total_seconds()
        since, self._watching_since = self._watching_since, None  # It stays so after an error.
        if since is None or moment - self._last_check > grace_seconds / 2:
            since = moment
        with transaction(session):
            session.execute(sa.select(1))
            if moment - since >= grace_seconds:
                self._queue(session)
        self._watching_since, self._last_check = since, moment

    def _queue(self, session: Session) -> None:
        last_announced = Node.offline_announced_at
        is_unannounced = last_announced.is_(None) | (
            (last_announced < Node.seen_at) & (last_announced < now() - _QUIET_PERIOD)
        )
        # Nodes that are lost together expire a little apart, and share the first one's message.
        is_lost = (
            (Node.duty == "active") & (Node.kind == "daemon"),
            Node.online_until < now() - self._grace / 2,
            is_unannounced,
        )
        earliest = session.scalar(sa.select(sa.func.min(Node.online_until)).where(*is_lost))
        if earliest is None or earliest > now() - self._grace:
            return
        marking = sa.update(Node).where(*is_lost).values(offline_announced_at=now())
        lost = session.execute(marking.returning(Node.id, Node.online_until)).all()
        subscribers = outbox.subscribers("node_offline").add_columns(Subscription.since)
        for destination_id, since in session.execute(subscribers).all():
            if node_ids := sorted(node.id for node in lost if node.online_until > since):
                outbox.queue(session, [destination_id], node_ids=node_ids)


def notification_tasks(settings: Settings) -> list[PeriodicTask]:
    return [
        PeriodicTask("announce failed jobs", announce_failed_jobs),
        PeriodicTask("announce offline nodes", OfflineNodes(settings).announce),
        PeriodicTask(outbox.SEND_NOTIFICATIONS, dispatch.send_due),
    ]
