from fastapi import APIRouter, Request

from benchyard.alerts.notifications import webhooks
from benchyard.db.paging import Page
from benchyard.web.auth import MAY_ADMINISTER
from benchyard.web.context import Database, Id, Paging

router = APIRouter(tags=["notifications"])


@router.get("/webhooks", dependencies=[MAY_ADMINISTER])
def list_webhooks(session: Database) -> Page[webhooks.WebhookView]:
    return webhooks.list_webhooks(session)


@router.post("/webhooks", status_code=201, dependencies=[MAY_ADMINISTER])
def create_webhook(
    request: Request, webhook: webhooks.WebhookRequest, session: Database
) -> webhooks.NewWebhook:
    """Add a webhook. It is notified of the regressions that are confirmed from now on."""
    return webhooks.create(session, webhook, str(request.base_url))


@router.delete("/webhooks/{webhook_id}", dependencies=[MAY_ADMINISTER])
def delete_webhook(webhook_id: Id, session: Database) -> webhooks.WebhookView:
    return webhooks.delete(session, webhook_id)


@router.post("/webhooks/{webhook_id}/test", status_code=202, dependencies=[MAY_ADMINISTER])
def send_test(webhook_id: Id, session: Database) -> webhooks.DeliveryView:
    return webhooks.send_test(session, webhook_id)


@router.get("/webhooks/{webhook_id}/deliveries", dependencies=[MAY_ADMINISTER])
def list_deliveries(
    webhook_id: Id, session: Database, window: Paging
) -> Page[webhooks.DeliveryView]:
    return webhooks.list_deliveries(session, window, webhook_id)


@router.post(
    "/webhooks/{webhook_id}/deliveries/{delivery_id}/retry",
    status_code=202,
    dependencies=[MAY_ADMINISTER],
)
def retry_delivery(webhook_id: Id, delivery_id: Id, session: Database) -> webhooks.DeliveryView:
    return webhooks.retry(session, webhook_id, delivery_id)
