"""Writes and signs the messages that webhooks receive."""

import base64
import hmac
import html
import json
import secrets
from typing import Any

from sqlalchemy.orm import Session

from benchyard.alerts.queries import alert_as_confirmed
from benchyard.alerts.schemas import AlertDetail
from benchyard.db.tables.notifications import Delivery

_SECRET_PREFIX = "whsec_"
_MAX_CHANGES = 20
_MAX_DIFFERENCES = 8


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signed_headers(secret: str, uid: str, timestamp: int, body: str) -> dict[str, str]:
    """The headers of the Standard Webhooks specification."""
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{uid}.{timestamp}.{body}".encode(), "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": uid,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def compose(session: Session, delivery: Delivery) -> str:
    """The body of a delivery. One without an alert is a test message."""
    alert = alert_as_confirmed(session, delivery.alert_id) if delivery.alert_id else None
    webhook = delivery.webhook
    link = f"{webhook.site}/alerts" + (f"/{alert.id}" if alert else "")
    if webhook.format == "slack":
        return json.dumps({"text": _slack_text(alert, link), "unfurl_links": False})
    message: dict[str, Any] = {
        "id": delivery.uid,
        "type": "alert.confirmed" if alert else "test",
        "timestamp": delivery.created_at.isoformat(),
        "url": link,
    }
    if alert:
        message["alert"] = alert.model_dump(mode="json", exclude={"notes"})
        del message["alert"]["changes"][_MAX_CHANGES:]
    return json.dumps(message)


def _slack_text(alert: AlertDetail | None, link: str) -> str:
    if alert is None:
        return f"A test from <{link}|Benchyard>: confirmed regressions will be posted here."
    largest = alert.largest
    differences = [*largest.environment, *largest.tags][:_MAX_DIFFERENCES]
    lines = [
        alert.title,
        f"95% interval: {largest.step.interval}",
        f"What differs: {'; '.join(map(str, differences)) or 'nothing that is recorded'}",
        f"Nodes of its class: {largest.siblings}",
    ]
    if alert.state == "recovered":
        lines.append("It has recovered since.")
    # Slack reads <…> as a link or a mention, so users' text is escaped.
    return "\n".join(
        [f"<{link}|Regression confirmed>", *(html.escape(line, quote=False) for line in lines)]
    )
