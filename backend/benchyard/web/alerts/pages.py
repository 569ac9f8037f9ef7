"""The pages of alerts and of webhooks."""

from typing import Any

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.alerts import queries, triage, webhooks
from benchyard.core.errors import BadInput, Conflict, UserError
from benchyard.db.paging import Window
from benchyard.web.alerts.api import Filtering
from benchyard.web.auth import MAY_ADMINISTER, MAY_READ, Submitter
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import Posted, field_errors, redirect, validated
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


def _alert_page(
    request: Request, session: Session, alert_id: int, error: UserError | None = None, **rest: Any
) -> Response:
    errors, alert = field_errors(error, ["note"]), queries.alert_detail(session, alert_id)
    context = {"alert": alert, "node_styles": node_styles(session), "errors": errors}
    return render(request, "alert.html", 422 if error else 200, **context, **rest)


@router.get("/alerts/{alert_id}", dependencies=[MAY_READ])
def alert_page(request: Request, alert_id: Id, session: Database, units: Units = "MB") -> Response:
    return _alert_page(request, session, alert_id, entries={}, units=units)


@router.post("/alerts/{alert_id}")
def triage_alert(
    request: Request, alert_id: Id, token: Submitter, session: Database, entries: Posted
) -> Response:
    try:
        given = {"state": entries.get("state"), "note": entries.get("note", "")}
        triage.triage(session, alert_id, validated(triage.TriageRequest, **given), token)
    except BadInput as error:
        return _alert_page(request, session, alert_id, error, entries=entries, units="MB")
    return redirect(f"/alerts/{alert_id}")


def _webhooks_page(
    request: Request, session: Session, window: Window, error: UserError | None = None, **rest: Any
) -> Response:
    context = {
        "webhooks": webhooks.list_webhooks(session).items,
        "deliveries": webhooks.list_deliveries(session, window),
        "errors": field_errors(error, _WEBHOOK_FIELDS),
        "entries": {},
        "created": None,
    }
    return render(request, "webhooks.html", 422 if error else 200, **context | rest)


@router.get("/webhooks", dependencies=[MAY_ADMINISTER])
def webhooks_page(request: Request, session: Database, window: Paging) -> Response:
    return _webhooks_page(request, session, window)


@router.post("/webhooks", dependencies=[MAY_ADMINISTER])
def create_webhook(request: Request, session: Database, entries: Posted) -> Response:
    try:
        given = {name: entries[name] for name in _WEBHOOK_FIELDS if entries.get(name)}
        asked = validated(webhooks.WebhookRequest, **{"url": ""} | given)
        created = webhooks.create(session, asked, str(request.base_url))
    except (BadInput, Conflict) as error:
        return _webhooks_page(request, session, Window(), error, entries=entries)
    return _webhooks_page(request, session, Window(), created=created)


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
