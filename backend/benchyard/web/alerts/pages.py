from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.alerts import queries, triage, webhooks
from benchyard.core.errors import BadInput, Conflict
from benchyard.db.paging import Window
from benchyard.web.alerts.api import Filtering
from benchyard.web.auth import MAY_ADMINISTER, MAY_READ, Submitter
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import BlankForm, PageForm, PostedForm, redirect, validated
from benchyard.web.node_styles import node_styles
from benchyard.web.templates import Units, render

router = APIRouter()
_WEBHOOK_FIELDS = ("url", "name", "format")


@router.get("/alerts", dependencies=[MAY_READ])
def alerts_page(request: Request, session: Database, wanted: Filtering, window: Paging) -> Response:
    if not request.query_params.keys() & {"state", "kind", "series_id"}:
        wanted = queries.AlertFilter("open")
    page = queries.list_alerts(session, wanted, window)
    return render(request, "alerts.html", page=page, wanted=wanted)


@router.get("/alerts/{alert_id}", dependencies=[MAY_READ])
def alert_page(form: BlankForm, alert_id: Id, session: Database, units: Units = "MB") -> Response:
    alert = queries.alert_detail(session, alert_id)
    return form.render("alert.html", alert=alert, node_styles=node_styles(session), units=units)


@router.post("/alerts/{alert_id}")
def triage_alert(form: PostedForm, alert_id: Id, token: Submitter, session: Database) -> Response:
    try:
        given = {"state": form.entries.get("state"), "note": form.entries.get("note", "")}
        triage.triage(session, alert_id, validated(triage.TriageRequest, **given), token)
    except BadInput as error:
        return alert_page(form.refused(error, "note"), alert_id, session)
    return redirect(f"/alerts/{alert_id}")


def _render_webhooks(
    form: PageForm, session: Session, window: Window, created: webhooks.NewWebhook | None = None
) -> Response:
    listed, sent = webhooks.list_webhooks(session).items, webhooks.list_deliveries(session, window)
    return form.render("webhooks.html", webhooks=listed, deliveries=sent, created=created)


@router.get("/webhooks", dependencies=[MAY_ADMINISTER])
def webhooks_page(form: BlankForm, session: Database, window: Paging) -> Response:
    return _render_webhooks(form, session, window)


@router.post("/webhooks", dependencies=[MAY_ADMINISTER])
def create_webhook(form: PostedForm, session: Database) -> Response:
    try:
        given = {name: form.entries[name] for name in _WEBHOOK_FIELDS if form.entries.get(name)}
        asked = validated(webhooks.WebhookRequest, **{"url": ""} | given)
        created = webhooks.create(session, asked, str(form.request.base_url))
    except (BadInput, Conflict) as error:
        return _render_webhooks(form.refused(error, *_WEBHOOK_FIELDS), session, Window())
    return _render_webhooks(PageForm(form.request), session, Window(), created)


@router.post("/webhooks/{webhook_id}/delete", dependencies=[MAY_ADMINISTER])
def delete_webhook(webhook_id: Id, session: Database) -> Response:
    webhooks.delete(session, webhook_id)
    return redirect("/webhooks")


@router.post("/webhooks/{webhook_id}/test", dependencies=[MAY_ADMINISTER])
def send_test(webhook_id: Id, session: Database) -> Response:
    webhooks.send_test(session, webhook_id)
    return redirect("/webhooks")


@router.post("/webhooks/{webhook_id}/deliveries/{delivery_id}/retry", dependencies=[MAY_ADMINISTER])
def retry_delivery(webhook_id: Id, delivery_id: Id, session: Database) -> Response:
    webhooks.retry(session, webhook_id, delivery_id)
    return redirect("/webhooks")
