"""A transactional outbox: it delivers each confirmed alert to each webhook at least once."""

import asyncio
import logging
import time
import uuid
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts.notifications import messages
from benchyard.core.errors import NotFound
from benchyard.core.moments import now
from benchyard.db.periodic_tasks import run_after_commit
from benchyard.db.rows import update_where
from benchyard.db.tables.alerts import Alert
from benchyard.db.tables.notifications import Delivery, Webhook
from benchyard.db.transactions import transaction

log = logging.getLogger(__name__)

SEND_WEBHOOKS = "send webhooks"  # The name of the periodic task.
MAX_ATTEMPTS = 12
_GROUPING_DELAY = timedelta(seconds=5)  # The job's or batch's other series can join meanwhile.
_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 3, 6 * 3600
_TIMEOUT_SECONDS = 10
_TIME_SLICE_SECONDS = 2  # How long one webhook may take in one tick.
_LEASE = timedelta(minutes=1)  # If a server dies during an attempt, it is repeated after this.


def queue_delivery(session: Session, webhook_id: int, alert_id: int | None) -> Delivery:
    due_at = now() + _GROUPING_DELAY if alert_id else now()
    delivery = Delivery(
        uid=str(uuid.uuid4()), webhook_id=webhook_id, alert_id=alert_id, due_at=due_at
    )
    session.add(delivery)
    session.flush()
    run_after_commit(session, SEND_WEBHOOKS)
    return delivery


def announce(session: Session, alert_id: int) -> None:
    """Queues a delivery to every webhook, unless the alert is closed or was announced before."""
    is_open = Alert.decision.is_(None) | (Alert.decision == "acknowledged")
    unannounced = (Alert.id == alert_id, Alert.announced_at.is_(None), is_open)
    if update_where(session, Alert, *unannounced, announced_at=now()):
        log.info("alert %d: confirmed", alert_id)
        # Shared locks keep a concurrent deletion of a webhook from failing the analysis.
        for webhook_id in session.scalars(sa.select(Webhook.id).with_for_update(read=True)).all():
            queue_delivery(session, webhook_id, alert_id)


def send_due(session: Session) -> None:
    """A receiver that is slow or hangs delays the others by one attempt in each tick."""
    is_due = Delivery.due_at <= now()
    webhook_ids = session.scalars(sa.select(Delivery.webhook_id).where(is_due).distinct()).all()
    for webhook_id in webhook_ids:
        due = sa.select(Delivery).where(is_due, Delivery.webhook_id == webhook_id)
        deadline = time.monotonic() + _TIME_SLICE_SECONDS
        for delivery in session.scalars(due.order_by(Delivery.due_at).limit(100)).all():
            if not _attempt(session, delivery) or time.monotonic() > deadline:
                break


def _attempt(session: Session, delivery: Delivery) -> bool:
    """Tries one delivery. Returns whether to go on with its webhook's next one."""
    webhook = session.get(Webhook, delivery.webhook_id)
    if webhook is None:
        return False

    def update(*conditions: Any, **values: Any) -> int:
        with transaction(session):
            return update_where(
                session, Delivery, Delivery.id == delivery.id, *conditions, **values
            )

    try:
        body = delivery.body or messages.compose(session, delivery)
    except NotFound:
        update(state="failed", due_at=None, error="The alert no longer exists.")
        return True
    attempts = delivery.attempts + 1
    unclaimed = (Delivery.attempts == delivery.attempts, Delivery.due_at == delivery.due_at)
    if not update(*unclaimed, attempts=attempts, due_at=now() + _LEASE, body=body):
        return True  # Another server has claimed it.

    error = asyncio.run(_post(webhook, delivery.uid, body))
    state, due_at = "delivered", None
    if error:
        log.warning("webhook %d: attempt %d failed: %s", webhook.id, attempts, error)
        pause = timedelta(seconds=min(_FIRST_PAUSE_SECONDS**attempts, _MAX_PAUSE_SECONDS))
        state, due_at = ("pending", now() + pause) if attempts < MAX_ATTEMPTS else ("failed", None)
    update(state=state, due_at=due_at, error=error)
    return error is None


async def _post(webhook: Webhook, uid: str, body: str) -> str | None:
    """Returns the error, if any. It follows no redirect, and does not read the reply's body.

    It is asynchronous to get one overall deadline: the client's timeouts restart with each byte.
    """
    import httpx2

    headers = messages.signed_headers(webhook.secret, uid, int(time.time()), body)
    direct = {"all://127.0.0.1": None, "all://localhost": None}  # A proxy cannot reach these.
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
