"""The commands that manage webhooks."""

from typing import Annotated, Literal

import typer

from benchyard.cli.options import Json, group, is_alone

webhooks = group("List webhooks; add, test and delete them, and see their deliveries.")
WebhookId = Annotated[int, typer.Argument(metavar="ID")]


@webhooks.callback()
def list_webhooks(context: typer.Context, as_json: Json = False) -> None:
    if not is_alone(context):
        return
    from benchyard.cli import output, remote

    columns: output.Columns = {"Id": "id", "Name": "name", "Receiver": "origin", "Format": "format"}
    page = remote.connect().call("GET", "/webhooks")
    output.print_list(page, columns, as_json, "There is none: see `benchyard webhooks add`.")


@webhooks.command()
def add(
    url: str,
    name: Annotated[str | None, typer.Option(help="The default is the host.")] = None,
    format_: Annotated[Literal["json", "slack"], typer.Option("--format")] = "json",
    as_json: Json = False,
) -> None:
    """Add a webhook, and print the secret that signs its deliveries."""
    from benchyard.cli import output, remote

    added = remote.connect().call(
        "POST", "/webhooks", {"url": url, "name": name, "format": format_}
    )
    output.confirm(
        f"Webhook {added['id']} is added. Its secret is shown only once.", added, as_json
    )
    if not as_json:
        print(added["secret"])


@webhooks.command()
def delete(webhook_id: WebhookId, as_json: Json = False) -> None:
    """Delete a webhook, with whatever still waits for it."""
    from benchyard.cli import output, remote

    deleted = remote.connect().call("DELETE", f"/webhooks/{webhook_id}")
    output.confirm(f"Webhook {webhook_id} ({deleted['name']}) is deleted.", deleted, as_json)


@webhooks.command("test")
def send_test(webhook_id: WebhookId, as_json: Json = False) -> None:
    """Queue a test message."""
    from benchyard.cli import output, remote

    queued = remote.connect().call("POST", f"/webhooks/{webhook_id}/test")
    output.confirm(f"Queued. See: benchyard webhooks deliveries {webhook_id}", queued, as_json)


@webhooks.command()
def deliveries(webhook_id: WebhookId, as_json: Json = False) -> None:
    """List a webhook's latest deliveries."""
    from benchyard.cli import output, remote

    columns: output.Columns = {
        "Id": "id",
        "About": lambda each: f"alert {each['alert_id']}" if each["alert_id"] else "test",
        "State": "state",
        "Attempts": "attempts",
        "Next": lambda each: output.moment(each["due_at"]),
        "Error": "error",
    }
    page = remote.connect().call("GET", f"/webhooks/{webhook_id}/deliveries")
    output.print_list(page, columns, as_json, "Nothing has been sent to it.")


@webhooks.command()
def retry(
    webhook_id: WebhookId,
    delivery_id: Annotated[int, typer.Argument(metavar="DELIVERY")],
    as_json: Json = False,
) -> None:
    """Try a delivery again now, under the same id."""
    from benchyard.cli import output, remote

    path = f"/webhooks/{webhook_id}/deliveries/{delivery_id}/retry"
    output.confirm(
        f"Delivery {delivery_id} is queued.", remote.connect().call("POST", path), as_json
    )
