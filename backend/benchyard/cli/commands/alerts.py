"""The commands that find changes, and read and triage alerts."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from benchyard.cli.commands.webhooks import webhooks
from benchyard.cli.options import Json, Units, group, is_alone
from benchyard.core import wording
from benchyard.core.differences import Difference

alerts = group("List alerts; show, acknowledge, close, reopen and annotate them.")
AlertId = Annotated[int, typer.Argument(metavar="ID")]
AlertIds = Annotated[list[int], typer.Argument(metavar="ID...")]
NoteText = Annotated[str, typer.Option("--note", "-m", help="Say why.")]
State = Literal[
    "open", "all", "suspected", "confirmed", "acknowledged", "expected", "noise", "recovered"
]


def register(app: typer.Typer) -> None:
    app.command()(detect)
    app.add_typer(alerts, name="alerts")
    app.add_typer(webhooks, name="webhooks")


def detect(
    file: Annotated[Path, typer.Argument(help="Plain or .gz; - is standard input.")],
    as_json: Annotated[bool, typer.Option("--json", help="It prints JSON in any case.")] = False,
) -> None:
    """Find the changes in histories, with no server.

    Reads JSON Lines of {"id", "values"}, with positive values in order of time, and prints
    {id: [first index after each change]}.
    """
    from benchyard.cli import output
    from benchyard.cli.commands import detect as detecting

    output.print_json(detecting.changes_in(file))


def _differences(change: Any) -> str:
    differences = [*change["environment"], *change["tags"]]
    return "; ".join(str(Difference(**each)) for each in differences)


@alerts.callback()
def list_alerts(
    context: typer.Context,
    state: Annotated[
        State, typer.Option(help="'open' is suspected, confirmed or acknowledged.")
    ] = "open",
    improvements: Annotated[bool, typer.Option("--improvements", help="List those.")] = False,
    series: Annotated[int | None, typer.Option(metavar="ID", help="Of this series.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 100,
    as_json: Json = False,
) -> None:
    if not is_alone(context):
        return
    from benchyard.cli import output, remote

    kind = "improvement" if improvements else "regression"
    query = {"state": state, "kind": kind, "limit": limit} | (
        {"series_id": series} if series else {}
    )
    page = remote.connect().call("GET", "/alerts", **query)
    columns: output.Columns = {
        "Id": "id",
        "State": "state",
        "Change": "title",
        "What differs": lambda alert: _differences(alert["largest"]),
        "Since": lambda alert: output.moment(alert["largest"]["first_measured_at"]),
    }
    output.print_list(page, columns, as_json, f"No {kind} matches the state {state!r}.")
    if page["next"]:
        output.note(f"There are more than these {limit}; see --limit.")


@alerts.command()
def show(alert_id: AlertId, units: Units = "MB", as_json: Json = False) -> None:
    """Show an alert: its series, what differs across the step, and its notes."""
    from benchyard.cli import output, remote
    from benchyard.core.units import format_metric

    alert = remote.connect().call("GET", f"/alerts/{alert_id}")
    if as_json:
        output.print_json(alert)
        return

    def levels(change: Any) -> str:
        values = (change["step"]["before"], change["step"]["after"])
        figures = " → ".join(format_metric(change["metric"], value, units) for value in values)
        return f"{figures} ({change['statistic']})"

    largest = alert["largest"]
    run = f", run {largest['run_id']}" if largest["run_id"] else ""
    print(f"Alert {alert_id}, {alert['state']} {alert['kind']}: {alert['title']}")
    print(f"Since: {output.moment(largest['first_measured_at'])}{run}")
    print(f"What differs: {_differences(largest) or 'nothing that is recorded'}")
    if alert["outlook"]:
        print(alert["outlook"])
    for node in alert["nodes"]:
        print(f"On {node['hostname']}: {node['moved']} of {node['measured']} series moved")
    print()
    columns: output.Columns = {
        "Id": "series_id",
        "Series": lambda change: f"{change['series']} {change['description']}",
        "Where": "where",
        "Verdict": "verdict",
        "Levels": levels,
        "Change": lambda change: wording.format_percent(change["step"]["change"], signed=True),
        "95% interval": lambda c: wording.format_interval(c["step"]["low"], c["step"]["high"]),
        "Its class": lambda change: wording.describe_siblings(**change["siblings"]),
    }
    output.print_list({"items": alert["changes"]}, columns, False)
    if (total := sum(alert["counts"].values())) > len(alert["changes"]):
        output.note(f"These are the {len(alert['changes'])} largest of {total}.")
    for note in alert["notes"]:
        said = ": ".join(filter(None, (note["state"], note["text"])))
        print(f"\n{output.moment(note['written_at'])}, {note['author']}: {said}")


def _triage(alert_ids: list[int], state: str | None, note: str, as_json: bool) -> None:
    from benchyard.cli import output, remote

    api, changed = remote.connect(), []
    for alert_id in alert_ids:  # All are found before any is changed.
        api.call("GET", f"/alerts/{alert_id}")
    for alert_id in dict.fromkeys(alert_ids):
        changed.append(api.call("PATCH", f"/alerts/{alert_id}", {"state": state, "note": note}))
        output.note(f"Alert {alert_id} is {changed[-1]['state']}.")
    if as_json:
        output.print_json({"items": changed})


@alerts.command()
def acknowledge(alert_ids: AlertIds, note: NoteText = "", as_json: Json = False) -> None:
    """Say that someone is on it. It stays open until it recovers or is closed."""
    _triage(alert_ids, "acknowledged", note, as_json)


@alerts.command()
def close(
    alert_ids: AlertIds,
    state: Annotated[Literal["expected", "noise"], typer.Option("--as")] = "expected",
    note: NoteText = "",
    as_json: Json = False,
) -> None:
    """Close an alert, for all its series."""
    _triage(alert_ids, state, note, as_json)


@alerts.command()
def reopen(alert_ids: AlertIds, note: NoteText = "", as_json: Json = False) -> None:
    """Withdraw a decision."""
    _triage(alert_ids, "open", note, as_json)


@alerts.command()
def note(alert_id: AlertId, text: str, as_json: Json = False) -> None:
    """Add a note."""
    _triage([alert_id], None, text, as_json)
