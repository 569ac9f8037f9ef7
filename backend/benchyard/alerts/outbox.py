"""Sends each confirmed alert to each webhook, at least once and under one id."""

import asyncio
import logging
import time
import uuid
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts import messages, queries
from benchyard.core.errors import NotFound
from benchyard.core.moments import now
from benchyard.db.periodic_tasks import run_after_commit
from benchyard.db.rows import update_where
from benchyard.db.tables.alerts import Alert, Delivery, Webhook
from benchyard.db.transactions import (
    transaction,
)

log = logging.getLogger(__name__)

SEND_WEBHOOKS = "send webhooks"  # The name of the periodic task.
MOST_ATTEMPTS = 12
_GATHERING = timedelta(seconds=5)  # For the other series of the same job or batch to join in.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 3, 6 * 3600
_TIMEOUT_SECONDS = 10
_SHARE_SECONDS = 2  # Of a turn, for each webhook.
_LEASE = timedelta(minutes=1)  # After it, an attempt of a server that died is made again.


def add(session: Session, webhook_id: int, alert_id: int | None) -> Delivery:
    due_at = now() + _GATHERING if alert_id else now()
    delivery = Delivery(
        uid=str(uuid.uuid4()), webhook_id=webhook_id, alert_id=alert_id, due_at=due_at
    )
    session.add(delivery)
    session.flush()
    run_after_commit(session, SEND_WEBHOOKS)
    return delivery


def announce(session: Session, alert_id: int) -> None:
    """Within the caller's transaction. Once for an alert, and never for one that is closed."""
    is_open = Alert.decision.is_(None) | (Alert.decision == "acknowledged")
    untold = (Alert.id == alert_id, Alert.announced_at.is_(None), is_open)
    if update_where(session, Alert, *untold, announced_at=now()):
        log.info("alert %d: confirmed", alert_id)
        # Shared locks, so that deleting a webhook just now cannot fail the analysis.
        for webhook_id in session.scalars(sa.select(Webhook.id).with_for_update(read=True)).all():
            add(session, webhook_id, alert_id)


def send_due(session: Session) -> None:
    """A receiver that is slow or hangs costs the others one attempt a turn."""
    is_due = Delivery.due_at <= now()
    for webhook_id in session.scalars(
        sa.select(Delivery.webhook_id).where(is_due).distinct()
    ).all():
        its = sa.select(Delivery).where(is_due, Delivery.webhook_id == webhook_id)
        deadline = time.monotonic() + _SHARE_SECONDS
        for delivery in session.scalars(its.order_by(Delivery.due_at).limit(100)).all():
            if not _attempt(session, delivery) or time.monotonic() > deadline:
                break


def _attempt(session: Session, delivery: Delivery) -> bool:
    webhook = session.get(Webhook, delivery.webhook_id)
    if webhook is None:
        return False
    its = Delivery.id == delivery.id
    try:
        body = delivery.body or messages.compose(
            delivery,
            queries.alert_as_confirmed(session, delivery.alert_id) if delivery.alert_id else None,
        )
    except NotFound:
        with transaction(session):
            update_where(
                session, Delivery, its, state="failed", due_at=None, error="The alert is gone."
            )
        return True
    attempts = delivery.attempts + 1
    unclaimed = (its, Delivery.attempts == delivery.attempts, Delivery.due_at == delivery.due_at)
    with transaction(session):
        is_won = update_where(
            session, Delivery, *unclaimed, attempts=attempts, due_at=now() + _LEASE, body=body
        )
    if not is_won:
        return True

    error = asyncio.run(_post(webhook, delivery.uid, body))
    state, due_at = "delivered", None
    if error:
        log.warning("webhook %d: attempt %d failed: %s", webhook.id, attempts, error)
        pause = timedelta(seconds=min(_FIRST_PAUSE_SECONDS**attempts, _LONGEST_PAUSE_SECONDS))
        state, due_at = ("pending", now() + pause) if attempts < MOST_ATTEMPTS else ("failed", None)
    with transaction(session):
        update_where(session, Delivery, its, state=state, due_at=due_at, error=error)
    return error is None


async def _post(webhook: Webhook, uid: str, body: str) -> str | None:
    """What went wrong, if anything. Redirects are not followed, and no reply is read.

    Asynchronous for the sake of one deadline: the client's own timeouts start anew with each byte.
    """
    import httpx2

    headers = messages.signed_headers(webhook.secret, uid, int(time.time()), body)
    direct = {"all://127.0.0.1": None, "all://localhost": None}  # No proxy reaches this machine.
    try:
        async with (
            httpx2.AsyncClient(timeout=None, mounts=direct) as client,
            asyncio.timeout(_TIMEOUT_SECONDS),
            client.stream("POST", webhook.url, content=body, headers=headers) as reply,
        ):
            return None if reply.is_success else f"The receiver answered HTTP {reply.status_code}."
    except TimeoutError:
        return f"No answer within {_TIMEOUT_SECONDS} s."
    except httpx2.ConnectError as error:
        return f"Cannot connect: {error}."
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        return f"No answer ({type(error).__name__})."
