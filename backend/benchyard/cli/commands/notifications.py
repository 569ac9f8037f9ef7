"""The command `notifications`, which is also called `webhooks`."""

import sys
from typing import Any, Literal

import typer

from benchyard.cli.options import JSON, argument, listing_group, option
from benchyard.cli.output import Columns, confirm, format_time, note, print_json_or_text, print_list
from benchyard.cli.remote import connect
from benchyard.core.errors import BadInput
from benchyard.core.notifications import DEFAULT_EVENTS, EVENT_TITLES, MAIL_EXAMPLE
from benchyard.core.text import split_values

app = typer.Typer()
notifications = listing_group(app, "notifications")
app.add_typer(notifications, name="webhooks")
DESTINATION_ID = argument("The destination's id, as `benchyard notifications` lists it.", "ID")
_EVENTS_HELP = f"The events to send, with commas between them: {', '.join(EVENT_TITLES)}, or all"


def _parse_events(text: str) -> list[str]:
    shorthands: dict[str, list[str]] = {"all": [*EVENT_TITLES], "none": []}
    return shorthands.get(text, split_values(text.replace("-", "_")))


def _events_of(destination: Any) -> str:
    return ", ".join(destination["events"]) or "none"


def _subject_of(delivery: Any) -> str:
    subjects = {
        "regression": f"alert {delivery['alert_id']}",
        "node_slow": f"node alert {delivery['alert_id']}",
        "failed_job": f"failed jobs of run {delivery['run_id']}",
        "node_offline": "offline nodes",
    }
    return subjects.get(delivery["event"], "test")


@notifications.callback()
def list_destinations(as_json: bool = JSON) -> None:
    """A destination is a mail address, a chat room or a webhook. Benchyard can tell it about
    regressions, slow or offline nodes, and failed jobs.

    Examples:
        # List the destinations, with their ids.
        benchyard notifications
        # Send a test message to destination 1.
        benchyard notifications test 1
    """
    columns: Columns = {
        **{"Id": "id", "Name": "name", "Receiver": "origin", "Format": "format"},
        "Events": _events_of,
    }
    page = connect().call("GET", "/notifications")
    print_list(page, columns, as_json, "Nobody is notified. See `benchyard notifications add`.")


@notifications.command()
def add(
    url: str = argument(
        f"An Apprise URL for mail or chat, such as '{MAIL_EXAMPLE}', or a webhook's address. "
        "Give - to read the URL from standard input, which keeps it out of your shell's history."
    ),
    events: str = option(f"{_EVENTS_HELP}.", default=",".join(DEFAULT_EVENTS)),
    name: str | None = option("Name the destination. The default is the URL's host or recipient."),
    format_: Literal["json", "slack", "apprise"] | None = option(
        "What to send to an http(s) address. 'json', the default, is signed JSON. 'slack' is "
        "signed text for Slack. 'apprise' is a message for Discord, Teams or Google Chat.",
        "--format",
    ),
    as_json: bool = JSON,
) -> None:
    """Add a mail address, a chat room or a webhook.

    For a webhook, the secret that signs its messages is printed once.

    Examples:
        # Send mail about every kind of event.
        benchyard notifications add 'mailtos://USER:PASSWORD@example.org' --events all
        # Post to a Slack channel through its incoming webhook.
        benchyard notifications add https://chat.example/hooks/1 --format slack
    """
    request = {
        "url": sys.stdin.readline() if url == "-" else url,
        "events": _parse_events(events),
        "name": name,
        "format": format_,
    }
    added = connect().call("POST", "/notifications", request)
    if added["secret"]:
        note(f"Webhook {added['id']} is added. Its secret is shown only once.")
        print_json_or_text(added, added["secret"], as_json)
    else:
        text = f"Destination {added['id']} is added. Its events: {_events_of(added)}."
        confirm(f"{text} Try it: benchyard notifications test {added['id']}", added, as_json)


@notifications.command()
def edit(
    destination_id: int = DESTINATION_ID,
    events: str | None = option(f"{_EVENTS_HELP} or none. They replace the current events."),
    name: str | None = option("Rename the destination."),
    as_json: bool = JSON,
) -> None:
    """Change a destination's events or its name.

    Examples:
        benchyard notifications edit 1 --events regression,failed_job
    """
    if events is None and name is None:
        raise BadInput.at("--events", "nothing to change; give --events or --name")
    change = {"name": name, "events": None if events is None else _parse_events(events)}
    edited = connect().call("PATCH", f"/notifications/{destination_id}", change)
    text = f"Destination {destination_id} ({edited['name']}) has the events: {_events_of(edited)}."
    confirm(text, edited, as_json)


@notifications.command()
def delete(destination_id: int = DESTINATION_ID, as_json: bool = JSON) -> None:
    """Delete a destination and its unsent messages.

    Examples:
        benchyard notifications delete 1
    """
    deleted = connect().call("DELETE", f"/notifications/{destination_id}")
    confirm(f"Destination {destination_id} ({deleted['name']}) is deleted.", deleted, as_json)


@notifications.command("test")
def send_test(destination_id: int = DESTINATION_ID, as_json: bool = JSON) -> None:
    """Send a test message to a destination.

    Examples:
        benchyard notifications test 1
    """
    queued = connect().call("POST", f"/notifications/{destination_id}/test")
    command = f"benchyard notifications deliveries {destination_id}"
    confirm(f"The test message is queued. To see whether it arrived: {command}", queued, as_json)


@notifications.command()
def deliveries(destination_id: int = DESTINATION_ID, as_json: bool = JSON) -> None:
    """Show whether a destination's latest messages arrived.

    Examples:
        benchyard notifications deliveries 1
    """
    columns: Columns = {
        "Id": "id",
        "About": _subject_of,
        "State": "state",
        "Attempts": "attempts",
        "Next attempt": lambda each: format_time(each["due_at"]),
        "Error": "error",
    }
    page = connect().call("GET", f"/notifications/{destination_id}/deliveries")
    print_list(page, columns, as_json, "Nothing has been sent to this destination.")


@notifications.command()
def retry(
    destination_id: int = DESTINATION_ID,
    delivery_id: int = argument(
        "The delivery's id, as `benchyard notifications deliveries` lists it.", "DELIVERY"
    ),
    as_json: bool = JSON,
) -> None:
    """Send a message again now, with the same delivery id.

    Examples:
        # Send delivery 12 to destination 1 again.
        benchyard notifications retry 1 12
    """
    path = f"/notifications/{destination_id}/deliveries/{delivery_id}/retry"
    confirm(f"Delivery {delivery_id} is queued.", connect().call("POST", path), as_json)
