"""Queues deliveries, in the same transaction that marks their event as announced."""

import logging
import uuid
from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts.states import IS_NOT_CLOSED
from benchyard.core.moments import now
from benchyard.core.notifications import Event
from benchyard.db.bulk import insert_into
from benchyard.db.periodic_tasks import run_after_commit
from benchyard.db.rows import update_where
from benchyard.db.tables.alerts import Alert
from benchyard.db.tables.notifications import Delivery, Destination, Subscription, alert_event

log = logging.getLogger(__name__)

SEND_NOTIFICATIONS = "send notifications"  # The name of the periodic task.
_GROUPING_DELAY = timedelta(seconds=5)  # The job's or batch's other series can join meanwhile.


def subscribers(event: Event) -> sa.Select[int]:
    """Their ids. The shared locks keep a concurrent deletion from failing the transaction."""
    query = sa.select(Destination.id).join(Subscription).where(Subscription.event == event)
    return query.with_for_update(read=True, of=Destination)


def queue(session: Session, destination_ids: Sequence[int], **columns: object) -> list[Delivery]:
    """Skips a destination that already has a delivery about the same run."""
    if not destination_ids:
        return []
    rows = [
        {"uid": str(uuid.uuid4()), "destination_id": each, "due_at": now()} | columns
        for each in destination_ids
    ]
    run_after_commit(session, SEND_NOTIFICATIONS)
    statement = insert_into(session, Delivery).on_conflict_do_nothing()
    return list(session.scalars(statement.returning(Delivery), rows))


def announce(session: Session, alert_id: int) -> None:
    """Tells the alert's project of a slowdown, unless it is closed or was announced before."""
    unannounced = (Alert.id == alert_id, Alert.announced_at.is_(None), IS_NOT_CLOSED)
    if update_where(session, Alert, *unannounced, announced_at=now()):
        log.info("alert %d: confirmed", alert_id)
        alert = session.get_one(Alert, alert_id)
        wanted = subscribers(alert_event(alert)).where(Destination.project_id == alert.project_id)
        destination_ids = session.scalars(wanted).all()
        queue(session, destination_ids, alert_id=alert_id, due_at=now() + _GROUPING_DELAY)
