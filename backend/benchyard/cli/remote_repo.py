"""Has the server carry out a repository's task, and prints the runs of repositories."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import typer

from benchyard.cli import repo_output
from benchyard.cli.output import note, print_json, print_json_or_text
from benchyard.cli.remote import connect
from benchyard.cli.result_tables import print_repo_results
from benchyard.core.repo_tasks import RepoOutcome
from benchyard.core.unit_formatting import ByteUnits

if TYPE_CHECKING:
    from benchyard.cli.client import Client

_RUNS_IN_QUERY = 50


def print_estimate(request: dict[str, Any], as_json: bool) -> None:
    estimate = connect().call("POST", "/repos/runs/estimate", request)
    print_json_or_text(estimate, f"{estimate['summary']}.", as_json)


def run_on_server(request: dict[str, Any]) -> RepoOutcome:
    """Submits a pair, a check or a bisection, and waits for it."""
    api = connect()
    run = api.call("POST", "/repos/runs", request)
    note(f"Run {run['id']}: {api.url}/runs/{run['id']}")
    api.wait_for(run)
    return outcome_of(api, run["id"])


def outcome_of(api: "Client", run_id: int) -> RepoOutcome:
    """The run must have finished."""
    return RepoOutcome.model_validate(api.call("GET", f"/runs/{run_id}/repo")["outcome"])


def print_run(
    api: "Client", run: Any, wait: bool, as_json: bool, as_csv: bool, units: ByteUnits
) -> list[Any]:
    """Prints what the run has found. Returns its jobs, with those of a range's runs."""
    runs = [run]
    if run["repo_kind"] == "measure":
        api.add_further_results(run)
    else:
        run["found"] = api.call("GET", f"/runs/{run['id']}/repo")
    if run["repo_kind"] == "list":
        runs = run["runs"] = _runs_of_range(api, run, wait)
    if as_json:
        print_json(run)
    elif as_csv:
        _print_csv(api, [each["id"] for each in runs if each["results"]])
    elif run["repo_kind"] in ("measure", "list"):
        for each in runs:
            print_repo_results(each, units)
    else:
        print_found(run["found"], units)
    return [job for each in {r["id"]: r for r in (run, *runs)}.values() for job in each["jobs"]]


def _runs_of_range(api: "Client", listing: Any, wait: bool) -> list[Any]:
    runs, run_ids = [], listing["found"]["run_ids"]
    if listing["state"] == "succeeded":
        listed = len(listing["found"]["outcome"]["listed"])
        note(f"Commits in the range: {listed:,}. Without results, and so queued: {len(run_ids):,}.")
    for run_id in run_ids:
        run = api.call("GET", f"/runs/{run_id}")
        if wait:
            note(f"Run {run_id}: {run['name']}")
            run = api.wait_for(run, cancel_id=listing["id"])
        api.add_further_results(run)
        runs.append(run)
    return runs


def _print_csv(api: "Client", run_ids: list[int]) -> None:
    for start in range(0, len(run_ids), _RUNS_IN_QUERY):
        some = run_ids[start : start + _RUNS_IN_QUERY]
        table = b"".join(api.download("/exports", run_id=some, format="csv"))
        sys.stdout.buffer.write(table.partition(b"\n")[2] if start else table)


def print_found(found: Any, units: ByteUnits) -> None:
    """Prints a job's results or verdict, as far as it has any. `found` is the API's reply."""
    outcome = RepoOutcome.model_validate(found["outcome"] or {})
    if found["results"]:
        print_repo_results({"name": found["repository"], "results": found["results"]}, units)
    # Showing a verdict succeeds, whatever it says.
    with suppress(typer.Exit):
        if outcome.bisection:
            repo_output.print_bisection(outcome, False, None)
        elif outcome.paired:
            repo_output.print_paired(outcome, False, units, None)
