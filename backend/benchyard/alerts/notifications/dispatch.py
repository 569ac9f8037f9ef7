"""Sends the outbox's due deliveries, each at least once, and plans the retries of failed ones."""

import logging
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from queue import Empty, SimpleQueue

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts.notifications import messages
from benchyard.alerts.notifications.sending import client
from benchyard.alerts.notifications.sending.attempt import Attempt, Outcome
from benchyard.core.errors import NotFound
from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.scope import scoped_to
from benchyard.db.tables.notifications import Delivery, Destination
from benchyard.db.transactions import release_connection, transaction

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 12
_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 3, 6 * 3600
_LEASE = timedelta(minutes=1)  # If a server dies during an attempt, it is repeated after this.
# Attempts start one after another, and overlap only when one takes longer than this.
_STAGGER_SECONDS = 0.5
_MAX_AT_ONCE = 4  # Each may be a process of 40 MB.
_REST_SECONDS = 2  # After a failure, the destination's other deliveries wait this long.

Finished = SimpleQueue[tuple[Delivery, Outcome]]


def send_due(session: Session) -> None:
    """Returns when nothing is due or under way. A destination gets one attempt at a time."""
    finished: Finished = SimpleQueue()
    busy: dict[int, int] = {}  # The destinations with an attempt under way, and their projects.
    resting_until: dict[int, float] = {}
    while True:
        resting = [each for each, end in resting_until.items() if end > time.monotonic()]
        has_room = len(busy) < _MAX_AT_ONCE
        if has_room and (due := _next_due(session, [*busy, *resting], list(busy.values()))):
            if not (attempt := _claim(session, due)):
                continue
            busy[due.destination_id] = due.destination.project_id
            threading.Thread(target=_send, args=[due, attempt, finished], daemon=True).start()
        elif not busy:
            return
        release_connection(session)
        with suppress(Empty):
            delivery, outcome = finished.get(timeout=_STAGGER_SECONDS)
            _record(session, delivery, outcome)
            del busy[delivery.destination_id]
            if outcome.error:
                resting_until[delivery.destination_id] = time.monotonic() + _REST_SECONDS


def _next_due(
    session: Session, skipped_ids: Collection[int], busy_project_ids: Collection[int]
) -> Delivery | None:
    """Receivers that keep failing, and projects that occupy a sender already, go last."""
    query = (
        sa.select(Delivery)
        .join(Destination)
        .options(sa.orm.contains_eager(Delivery.destination))
        .where(Delivery.due_at <= now(), Destination.id.not_in(skipped_ids))
        .order_by(Destination.project_id.in_(busy_project_ids), Delivery.attempts, Delivery.due_at)
    )
    return session.scalar(query.limit(1).execution_options(populate_existing=True))


def _claim(session: Session, delivery: Delivery) -> Attempt | None:
    """Returns None if another server has claimed it, or if it has no message."""
    destination, delivery_id = delivery.destination, delivery.id
    try:
        with scoped_to(session, destination.project_id):
            body = delivery.body or messages.compose(session, delivery)
    except (sa.exc.OperationalError, sa.exc.InterfaceError):
        raise
    except Exception as error:  # Left due, it would block every delivery behind it.
        cause = "The alert no longer exists."
        if not isinstance(error, NotFound):
            log.exception("delivery %d: its message cannot be written", delivery_id)
            cause = "The message could not be composed. The server's log has the cause."
        session.rollback()
        with transaction(session):
            failed = {"state": "failed", "due_at": None, "error": cause}
            update_where(session, Delivery, Delivery.id == delivery_id, **failed)
        return None
    unclaimed = (Delivery.attempts == delivery.attempts, Delivery.due_at == delivery.due_at)
    claim = {"attempts": delivery.attempts + 1, "due_at": now() + _LEASE, "error": None}
    with transaction(session):
        if not update_where(
            session, Delivery, Delivery.id == delivery_id, *unclaimed, **claim, body=body
        ):
            return None
    session.expunge(delivery)  # It may be deleted while it is being sent.
    session.expunge(destination)
    return Attempt(
        format=destination.format,
        url=destination.url,
        secret=destination.secret,
        allows_private_network=destination.allows_private_network,
        uid=delivery.uid,
        body=body,
    )


def _send(delivery: Delivery, attempt: Attempt, finished: Finished) -> None:
    try:
        outcome = client.send(attempt)
    except Exception as error:  # Its text may quote the URL.
        outcome = Outcome(f"The server could not send it ({type(error).__name__}).")
    finished.put((delivery, outcome))


def _record(session: Session, delivery: Delivery, outcome: Outcome) -> None:
    state, due_at, attempts = "delivered", None, delivery.attempts
    if outcome.error:
        which = (delivery.destination_id, attempts)
        log.warning("destination %d: attempt %d failed: %s", *which, outcome.error)
        state = "failed"
        if outcome.should_retry and attempts < MAX_ATTEMPTS:
            pause = timedelta(seconds=min(_FIRST_PAUSE_SECONDS**attempts, _MAX_PAUSE_SECONDS))
            state, due_at = "pending", now() + pause
    with transaction(session):
        values = {"state": state, "due_at": due_at, "error": outcome.error}
        update_where(session, Delivery, Delivery.id == delivery.id, **values)
