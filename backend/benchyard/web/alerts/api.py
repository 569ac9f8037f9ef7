from typing import Annotated

from fastapi import APIRouter, Depends, Request

from benchyard.alerts import changes, queries, triage, webhooks
from benchyard.alerts.queries import AlertFilter
from benchyard.alerts.schemas import AlertDetail, AlertView, AnalysisView, ChangeView
from benchyard.db.paging import Page
from benchyard.web.auth import MAY_ADMINISTER, MAY_READ, Submitter
from benchyard.web.context import Database, Id, Paging

Filtering = Annotated[AlertFilter, Depends()]
router = APIRouter(tags=["alerts"])


@router.get("/alerts", dependencies=[MAY_READ])
def list_alerts(session: Database, wanted: Filtering, window: Paging) -> Page[AlertView]:
    """List alerts, newest first. The state `open` means suspected, confirmed or acknowledged."""
    return queries.list_alerts(session, wanted, window)


@router.get("/alerts/{alert_id}", dependencies=[MAY_READ])
def read_alert(alert_id: Id, session: Database) -> AlertDetail:
    return queries.alert_detail(session, alert_id)


@router.get("/alerts/{alert_id}/changes", dependencies=[MAY_READ])
def list_changes(alert_id: Id, session: Database, window: Paging) -> Page[ChangeView]:
    return queries.list_changes(session, alert_id, window)


@router.patch("/alerts/{alert_id}")
def triage_alert(
    alert_id: Id, request: triage.TriageRequest, token: Submitter, session: Database
) -> AlertDetail:
    """Acknowledge, close or reopen an alert, or add a note."""
    triage.triage(session, alert_id, request, token)
    return queries.alert_detail(session, alert_id)


@router.get("/series/{series_id}/analysis", dependencies=[MAY_READ])
def read_analysis(series_id: Id, session: Database) -> AnalysisView:
    """A series' levels, the changes between them, and when its environment changed."""
    return changes.analysis_view(session, series_id)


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
