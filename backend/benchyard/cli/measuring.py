"""The commands that measure: here and now, or through the server."""

from typing import Annotated, Any

import typer

from benchyard.cli.options import EXIT_FAILED, Backend, Csv, Json, Params, Units
from benchyard.core.errors import BadInput


def bench(
    workload: str,
    param: Params = None,
    backend: Backend = "auto",
    as_json: Json = False,
    as_csv: Csv = False,
    units: Units = "MB",
) -> None:
    """Measure on this machine, with no server. Nothing is stored."""
    from benchyard.cli.local import measure_here
    from benchyard.core.cases import Case
    from benchyard.core.text import parse_pairs

    _check_one_format(as_json, as_csv)
    job = measure_here(Case.parse(workload, parse_pairs(param or [], "--param"), backend))
    _finish(job, [job], as_json, as_csv, units)


def submit(
    workload: Annotated[str | None, typer.Argument()] = None,
    param: Params = None,
    suite: Annotated[str | None, typer.Option(help="A suite, in place of a workload.")] = None,
    backend: Backend = "auto",
    on: Annotated[str, typer.Option(help="'any', 'all', or a node's id or host name.")] = "any",
    tag: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Tag the run.")] = None,
    name: Annotated[str | None, typer.Option(help="Name the run.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, and print the results.")] = False,
    as_json: Json = False,
    as_csv: Csv = False,
    units: Units = "MB",
) -> None:
    """Submit a run. Values with commas, as in -p threads=1,2,4, make a sweep."""
    from benchyard.cli import output, remote
    from benchyard.core.text import parse_pairs, split_values, sweep_values

    _check_one_format(as_json, as_csv)
    if as_csv and not wait:
        raise BadInput.at("--csv", "prints results, so it needs --wait")
    params = parse_pairs(param or [], "--param")
    request = {
        "workload": workload,
        "suite": suite,
        "params": {key: sweep_values(values, key) for key, values in params.items()},
        "backend": split_values(backend),
        "on": on,
        "tags": parse_pairs(tag or [], "--tag"),
        "name": name,
    }
    api = remote.connect()
    run = api.call("POST", "/runs", request)
    count = len(run["jobs"])
    output.note(f"Run {run['id']}, {count} job{'s' * (count > 1)}: {api.url}/runs/{run['id']}")
    if wait:
        run = remote.wait_for(api, run)
        _finish(run, run["jobs"], as_json, as_csv, units)
    elif as_json:
        output.print_json(run)


def _check_one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise BadInput.at("--csv", "cannot be combined with --json")


def _finish(whole: Any, jobs: list[Any], as_json: bool, as_csv: bool, units: Units) -> None:
    from benchyard.cli import output
    from benchyard.core.spreadsheet import results_csv

    if as_json:
        output.print_json(whole)
    elif as_csv:
        print(results_csv(jobs), end="")
    else:
        output.print_results(jobs, units)
    unsuccessful = [job for job in jobs if job["state"] != "succeeded"]
    for job in unsuccessful:
        subject = f"Job {job['id']}" if "id" in job else "The job"
        output.note(
            f"{subject} failed: {job['error']}" if job["error"] else f"{subject} was cancelled."
        )
        if job.get("log"):
            output.note(job["log"])
    if unsuccessful:
        raise typer.Exit(EXIT_FAILED)
