"""The command `webhooks`."""

from typing import Literal

import typer

from benchyard.cli.options import JSON, argument, listing_group, option
from benchyard.cli.output import Columns, confirm, format_time, note, print_json_or_text, print_list
from benchyard.cli.remote import connect

app = typer.Typer()
webhooks = listing_group(app, "webhooks")
WEBHOOK_ID = argument("The webhook's id, as `benchyard webhooks` lists it.", "ID")


@webhooks.callback()
def list_webhooks(as_json: bool = JSON) -> None:
    columns: Columns = {"Id": "id", "Name": "name", "Receiver": "origin", "Format": "format"}
    page = connect().call("GET", "/webhooks")
    print_list(page, columns, as_json, "There is no webhook. See `benchyard webhooks add`.")


@webhooks.command()
def add(
    url: str = argument("The address to which alerts are posted."),
    name: str | None = option("Give the webhook a name. The default is the address's host."),
    format_: Literal["json", "slack"] = option(
        "Post the whole alert as JSON, or a text message for Slack.", "--format", default="json"
    ),
    as_json: bool = JSON,
) -> None:
    """Add a webhook, and print the secret that signs its deliveries."""
    added = connect().call("POST", "/webhooks", {"url": url, "name": name, "format": format_})
    note(f"Webhook {added['id']} is added. Its secret is shown only once.")
    print_json_or_text(added, added["secret"], as_json)


@webhooks.command()
def delete(webhook_id: int = WEBHOOK_ID, as_json: bool = JSON) -> None:
    """Delete a webhook and its unsent deliveries."""
    deleted = connect().call("DELETE", f"/webhooks/{webhook_id}")
    confirm(f"Webhook {webhook_id} ({deleted['name']}) is deleted.", deleted, as_json)


@webhooks.command("test")
def send_test(webhook_id: int = WEBHOOK_ID, as_json: bool = JSON) -> None:
    """Send a test message to a webhook."""
    queued = connect().call("POST", f"/webhooks/{webhook_id}/test")
    confirm(f"Queued. See: benchyard webhooks deliveries {webhook_id}", queued, as_json)


@webhooks.command()
def deliveries(webhook_id: int = WEBHOOK_ID, as_json: bool = JSON) -> None:
    """List a webhook's latest deliveries."""
    columns: Columns = {
        "Id": "id",
        "About": lambda each: f"alert {each['alert_id']}" if each["alert_id"] else "test",
        "State": "state",
        "Attempts": "attempts",
        "Next": lambda each: format_time(each["due_at"]),
        "Error": "error",
    }
    page = connect().call("GET", f"/webhooks/{webhook_id}/deliveries")
    print_list(page, columns, as_json, "Nothing has been sent to this webhook.")


@webhooks.command()
def retry(
    webhook_id: int = WEBHOOK_ID,
    delivery_id: int = argument("The delivery's id, from `webhooks deliveries`.", "DELIVERY"),
    as_json: bool = JSON,
) -> None:
    """Send a delivery again now, with the same delivery id."""
    queued = connect().call("POST", f"/webhooks/{webhook_id}/deliveries/{delivery_id}/retry")
    confirm(f"Delivery {delivery_id} is queued.", queued, as_json)
