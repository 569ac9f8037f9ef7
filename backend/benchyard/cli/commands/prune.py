"""The command `prune`."""

import re
from typing import Any

import typer

from benchyard.cli import output
from benchyard.cli.options import JSON, Repeated, flag, option
from benchyard.cli.remote import connect, given
from benchyard.core.errors import BadInput, quote
from benchyard.core.unit_formatting import format_bytes

app = typer.Typer()
_DAYS_IN = {"": 1, "d": 1, "w": 7, "y": 365}
# What each kind's count is a count of.
_OWNERS = {"samples": "results", "logs": "jobs", "originals": "imports"}


def _days(age: str) -> float:
    if found := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)([dwy]?)", age):
        return float(found[1]) * _DAYS_IN[found[2]]
    problem = f"must be days, weeks or years, such as 90d, 12w or 1y; got {quote(age)}"
    raise BadInput.at("--older-than", problem)


@app.command()
def prune(
    age: str = option(
        "Delete only data that is older than this, such as 90d, 12w or 1y.",
        "--older-than",
        default=...,
        metavar="AGE",
    ),
    only: Repeated = option(
        "Delete only this kind of data: samples (raw timings), logs (of jobs) or originals "
        "(imported files). This option can be repeated.",
        metavar="KIND",
    ),
    dry_run: bool = flag("--dry-run", "Count what would be removed, and remove nothing."),
    all_projects: bool = flag(
        "--all-projects", "Prune all projects. Only a server admin can do this."
    ),
    as_json: bool = JSON,
) -> None:
    """Pruning cannot be undone. Every result keeps its summary, so histories, alerts and checks do
    not change. If the command is interrupted, run it again.

    Examples:
        # See how much space the data older than a year takes.
        benchyard prune --older-than 1y --dry-run
        # Delete the job logs that are older than 90 days.
        benchyard prune --older-than 90d --only logs
    """
    if unknown := [kind for kind in only or () if kind not in _OWNERS]:
        raise BadInput.at("--only", f"must be one of {', '.join(_OWNERS)}; got {quote(unknown[0])}")
    kinds = [kind for kind in _OWNERS if kind in (only or _OWNERS)]
    request = {"older_than_days": _days(age), "kinds": kinds, "dry_run": dry_run}
    totals = _prune_in_steps("/prune/all-projects" if all_projects else "/prune", request)
    if as_json:
        output.print_json({"pruned": totals, "dry_run": dry_run})
        return
    rows = [
        (kind, f"{total['count']:,}", _OWNERS[kind], format_bytes(total["bytes"]))
        for kind, total in totals.items()
    ]
    size = "Would remove" if dry_run else "Removed"
    output.print_rows(("Kind", "Count", "Of", size), rows, numeric=("Count", size))
    if dry_run:
        output.note("This was a dry run, so nothing was removed.")


def _prune_in_steps(path: str, request: dict[str, Any]) -> dict[str, dict[str, int]]:
    totals = {kind: {"count": 0, "bytes": 0} for kind in request["kinds"]}
    api, cursor = connect(), None
    with output.progress_bar() as show:
        while True:
            step = api.call("POST", path, given(request | {"cursor": cursor}))
            for kind, amount in step["pruned"].items():
                totals[kind] = {name: totals[kind][name] + amount[name] for name in amount}
            if not (cursor := step["next"]):
                return totals
            kind = cursor.partition(":")[0]
            show(f"Going through the {kind}", request["kinds"].index(kind) / len(totals))
