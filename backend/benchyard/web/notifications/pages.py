from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from benchyard.alerts.notifications import webhooks
from benchyard.core.errors import BadInput, Conflict
from benchyard.db.paging import Window
from benchyard.web.auth import MAY_ADMINISTER
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import BlankForm, PageForm, PostedForm, redirect, validated

router = APIRouter()
_WEBHOOK_FIELDS = ("url", "name", "format")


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
