"""Creates, lists and deletes webhooks, and lists and retries their deliveries."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field, HttpUrl
from sqlalchemy.orm import Session

from benchyard.alerts.notifications import messages, outbox
from benchyard.core.bodies import Body
from benchyard.core.errors import Conflict, NotFound
from benchyard.core.moments import now
from benchyard.core.text import Label
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch, update_where, view_of
from benchyard.db.scope import project_id_of
from benchyard.db.tables.notifications import Delivery, DeliveryState, Format, Webhook

MAX_WEBHOOKS = 50


class WebhookRequest(Body):
    url: HttpUrl
    name: Label | None = Field(None, description="The default is the URL's host.")
    format: Format = "json"


class WebhookView(BaseModel):
    id: int
    name: str
    origin: str = Field(description="The URL without its path, which may be a secret.")
    format: Format
    created_at: datetime


class NewWebhook(WebhookView):
    secret: str = Field(description="Signs the deliveries. Shown only this once.")


class DeliveryView(BaseModel, from_attributes=True):
    id: int
    uid: str = Field(description="The `webhook-id` header, the same on every attempt.")
    webhook_id: int
    alert_id: int | None = Field(description="Null for a test.")
    created_at: datetime
    state: DeliveryState
    attempts: int
    due_at: datetime | None
    error: str | None


def _view(webhook: Webhook) -> WebhookView:
    url = HttpUrl(webhook.url)
    return view_of(WebhookView, webhook, origin=f"{url.scheme}://{url.host}:{url.port}")


def create(session: Session, request: WebhookRequest, site: str) -> NewWebhook:
    if len(list_webhooks(session).items) >= MAX_WEBHOOKS:
        raise Conflict(f"The limit of {MAX_WEBHOOKS} webhooks is reached; delete one first.")
    webhook = Webhook(
        project_id=project_id_of(session),
        name=request.name or request.url.host,
        url=str(request.url),
        format=request.format,
        secret=messages.new_secret(),
        site=site.rstrip("/"),
    )
    session.add(webhook)
    session.flush()
    return NewWebhook(**dict(_view(webhook)), secret=webhook.secret)


def list_webhooks(session: Session) -> Page[WebhookView]:
    webhooks = session.scalars(sa.select(Webhook).order_by(Webhook.id))
    return Page(items=[_view(webhook) for webhook in webhooks])


def delete(session: Session, webhook_id: int) -> WebhookView:
    """Also deletes its deliveries, including the pending ones."""
    view = _view(fetch(session, Webhook, webhook_id))
    session.execute(sa.delete(Webhook).filter_by(id=webhook_id))
    return view


def send_test(session: Session, webhook_id: int) -> DeliveryView:
    delivery = outbox.queue_delivery(session, fetch(session, Webhook, webhook_id).id, None)
    return DeliveryView.model_validate(delivery)


def list_deliveries(
    session: Session, window: Window, webhook_id: int | None = None
) -> Page[DeliveryView]:
    query = sa.select(Delivery)
    if webhook_id:
        query = query.filter_by(webhook_id=fetch(session, Webhook, webhook_id).id)
    return window.newest_first(
        session, query, Delivery.id, lambda rows: [DeliveryView.model_validate(row) for row in rows]
    )


def retry(session: Session, webhook_id: int, delivery_id: int) -> DeliveryView:
    """Makes one more attempt now, with the same `webhook-id`."""
    delivery = fetch(session, Delivery, delivery_id)
    if delivery.webhook_id != webhook_id:
        raise NotFound(f"Webhook {webhook_id} has no delivery {delivery_id}.")
    undelivered = (Delivery.id == delivery_id, Delivery.state != "delivered")
    if not update_where(session, Delivery, *undelivered, state="pending", due_at=now()):
        raise Conflict(f"Delivery {delivery_id} has arrived already.")
    return DeliveryView.model_validate(delivery)
