"""The command `alerts`."""

from typing import Any, Literal

import typer

from benchyard.cli import output
from benchyard.cli.options import JSON, UNITS, argument, flag, list_limit, listing_group, option
from benchyard.cli.remote import connect, given
from benchyard.core import change_wording, wording
from benchyard.core.differences import Difference
from benchyard.core.errors import BadInput
from benchyard.core.git import COMMIT_TAG, describe_range
from benchyard.core.triage import KIND_NAMES, Step, describe_kind
from benchyard.core.unit_formatting import ByteUnits

app = typer.Typer()
alerts = listing_group(app, "alerts")
ALERT_ID = argument("The alert's id, as `benchyard alerts` lists it.", "ID")
ALERT_IDS = argument("The ids of one or more alerts.", "ID")
NOTE = option("Add a note that gives your reason.", "--note", "-m", default="")
State = Literal[
    "open", "all", "suspected", "confirmed", "acknowledged", "expected", "noise", "recovered"
]


def _differences(change: Any) -> str:
    commits = change["commits"]
    found = [f"commits {describe_range(commits['after'], commits['through'])}"] if commits else []
    tags = [each for each in change["tags"] if not (commits and each["name"] == COMMIT_TAG)]
    return "; ".join(found + [str(Difference(**each)) for each in change["environment"] + tags])


def _other_findings(alert: Any) -> list[str]:
    """What bisections found for the alert's other series, if that is something else."""
    pairs = ((change["control"] or {}).get("pair") or {} for change in alert["changes"])
    sentences = (pair["bisection"]["sentence"] for pair in pairs if pair.get("bisection"))
    return [each for each in dict.fromkeys(sentences) if each not in alert["control"]["text"]]


@alerts.callback()
def list_alerts(
    state: State = option(
        "List the alerts in this state. 'open' means suspected, confirmed or acknowledged.",
        default="open",
    ),
    kind: Literal["regression", "node"] | None = option(
        "List only regressions, or only node alerts, which say that the machine got slower."
    ),
    improvements: bool = flag("--improvements", "List improvements in place of slowdowns."),
    series: int | None = option("List only the alerts of this series.", metavar="ID"),
    limit: int = list_limit(100),
    as_json: bool = JSON,
) -> None:
    """Benchyard raises an alert when a series gets slower. One alert covers all series that the
    same event affected.

    Examples:
        # List the open alerts.
        benchyard alerts
        # List the alerts of series 12, also the closed ones.
        benchyard alerts --series 12 --state all
    """
    if kind and improvements:
        raise BadInput.at("--kind", "cannot be combined with --improvements")
    wanted = "improvement" if improvements else kind
    query = {"state": state, "kind": wanted, "limit": limit, "series_id": series or None}
    page = connect().call("GET", "/alerts", **given(query))
    columns: output.Columns = {
        "Id": "id",
        "State": "state",
        "Kind": lambda alert: describe_kind(alert["kind"], (alert["control"] or {}).get("cause")),
        "Change": "title",
        "What differs": lambda alert: _differences(alert["largest"]),
        "Since": lambda alert: output.format_time(alert["largest"]["first_measured_at"]),
    }
    output.print_list(
        page,
        columns,
        as_json,
        f"No {KIND_NAMES[wanted] if wanted else 'alert'} matches --state {state}.",
    )
    if page["next"]:
        output.note(f"Only the newest {limit} alerts are listed. Raise --limit to see more.")


@alerts.command()
def show(alert_id: int = ALERT_ID, units: ByteUnits = UNITS, as_json: bool = JSON) -> None:
    """Show an alert's series, its possible causes and its notes.

    Examples:
        benchyard alerts show 7
    """
    alert = connect().call("GET", f"/alerts/{alert_id}")
    if as_json:
        output.print_json(alert)
        return

    def before_and_after(change: Any) -> str:
        values = (change["step"]["before"], change["step"]["after"])
        text = change_wording.format_values(change["metric"], *values, units)
        return f"{text} ({change['statistic']})"

    def in_words(change: Any) -> str:
        step = Step(**change["step"])
        return "" if step.needs_values(change["metric"]) else step.describe(change["metric"])

    largest = alert["largest"]
    run = f", run {largest['run_id']}" if largest["run_id"] else ""
    if alert["id"] != alert_id:
        output.note(f"Alert {alert_id} was merged into alert {alert['id']}, which is shown here.")
    kind, state = KIND_NAMES[alert["kind"]], alert["state"]
    status = f"{kind} closed as {state}" if state in ("expected", "noise") else f"{state} {kind}"
    print(f"Alert {alert['id']}, {status}: {alert['title']}")
    print(f"Since: {output.format_time(largest['first_measured_at'])}{run}")
    print(f"What differs: {_differences(largest) or 'nothing that is recorded'}")
    if alert["commits"] and alert["commits"]["url"]:
        print(f"Commits: {alert['commits']['url']}")
    if control := alert["control"]:
        print(f"Cause: {control['text']}")
        if control["pair_id"]:
            print(f"Paired run: {control['pair_id']}")
        if control["commit_url"]:
            print(f"First slow commit: {control['commit_url']}")
        if control["bisection_id"]:
            print(f"Bisection: run {control['bisection_id']}")
    for sentence in _other_findings(alert):
        print(f"Also: {sentence}")
    for text in filter(None, (alert["caution"], alert["outlook"])):
        print(text)
    for node in alert["nodes"]:
        print(f"On {node['hostname']}: {node['moved']} of {node['measured']} series changed")
    print()
    columns: output.Columns = {
        "Id": "series_id",
        "Series": lambda change: f"{change['series']} {change['description']}",
        "Where": "where",
        "Verdict": "verdict",
        "Before → after": before_and_after,
        "Change": in_words,
        "95% interval": lambda change: Step(**change["step"]).describe_interval(change["metric"]),
        "Same hardware": lambda change: wording.describe_siblings(**change["siblings"]),
    }
    output.print_table(columns, alert["changes"])
    if (total := sum(alert["counts"].values())) > len(alert["changes"]):
        output.note(f"These are the {len(alert['changes'])} largest of {total} changes.")
    for note in alert["notes"]:
        text = ": ".join(filter(None, (note["state"], note["text"])))
        print(f"\n{output.format_time(note['written_at'])}, {note['author']}: {text}")


def _triage(alert_ids: list[int], state: str | None, note: str, as_json: bool) -> None:
    api, changed = connect(), []
    for alert_id in alert_ids:  # An unknown id fails here, before any alert is changed.
        api.call("GET", f"/alerts/{alert_id}")
    for alert_id in dict.fromkeys(alert_ids):
        changed.append(api.call("PATCH", f"/alerts/{alert_id}", {"state": state, "note": note}))
        output.note(f"Alert {changed[-1]['id']} is {changed[-1]['state']}.")
    if as_json:
        output.print_json({"items": changed})


@alerts.command()
def acknowledge(alert_ids: list[int] = ALERT_IDS, note: str = NOTE, as_json: bool = JSON) -> None:
    """Mark alerts as being worked on. They stay open until they recover or are closed.

    Examples:
        benchyard alerts acknowledge 7 -m "Ann is looking at it."
    """
    _triage(alert_ids, "acknowledged", note, as_json)


@alerts.command()
def close(
    alert_ids: list[int] = ALERT_IDS,
    state: Literal["expected", "noise"] = option(
        "Use 'expected' to accept the new value as the baseline, or 'noise' for a false alarm.",
        "--as",
        default="expected",
    ),
    note: str = NOTE,
    as_json: bool = JSON,
) -> None:
    """Close alerts, for all of their series.

    Examples:
        # Accept a slowdown that was intended.
        benchyard alerts close 7 -m "The new checks cost 5%."
        # Close two false alarms.
        benchyard alerts close 8 9 --as noise
    """
    _triage(alert_ids, state, note, as_json)


@alerts.command()
def reopen(alert_ids: list[int] = ALERT_IDS, note: str = NOTE, as_json: bool = JSON) -> None:
    """Reopen alerts that were acknowledged or closed.

    Examples:
        benchyard alerts reopen 7
    """
    _triage(alert_ids, "open", note, as_json)


@alerts.command()
def note(
    alert_id: int = ALERT_ID, text: str = argument("The text of the note."), as_json: bool = JSON
) -> None:
    """Add a note to an alert.

    Examples:
        benchyard alerts note 7 "This began with the BIOS update."
    """
    _triage([alert_id], None, text, as_json)
