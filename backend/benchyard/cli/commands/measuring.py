"""The commands that measure: here and now, or through the server."""

from typing import Annotated

import typer

from benchyard.cli import options
from benchyard.cli.options import Backend, Csv, Json, Layout, Params, Units
from benchyard.cli.reporting import Format
from benchyard.cli.requests import run_request
from benchyard.core.errors import BadInput


def bench(
    workload: str,
    param: Params = None,
    backend: Backend = "auto",
    device: Annotated[str | None, typer.Option(help="cpu, or a GPU such as gpu0.")] = None,
    as_json: Json = False,
    as_csv: Csv = False,
    layout: Layout = None,
    units: Units = "MB",
) -> None:
    """Measure on this machine, with no server. Nothing is stored."""
    from benchyard.cli.local import measure_here
    from benchyard.core.cases import Case
    from benchyard.core.text import parse_pairs

    shown = Format(as_json, as_csv, layout, units).checked(workload)
    job = measure_here(Case.parse(workload, parse_pairs(param or [], "--param"), backend), device)
    shown.finish(job, [job])


def submit(
    workload: Annotated[str | None, typer.Argument()] = None,
    param: Params = None,
    suite: options.SuiteOption = None,
    backend: Backend = "auto",
    on: options.On = "any",
    tag: options.Tags = None,
    name: options.RunName = None,
    time_limit: options.TimeLimit = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count the jobs and estimate their time.")
    ] = False,
    wait: options.Wait = False,
    as_json: Json = False,
    as_csv: Csv = False,
    layout: Layout = None,
    units: Units = "MB",
) -> None:
    """Submit a run. Values with commas, as in -p threads=1,2,4, make a sweep."""
    from benchyard.cli import output, remote

    shown = Format(as_json, as_csv, layout, units).checked(workload)
    if (as_csv or layout) and not wait:
        raise BadInput.at("--csv" if as_csv else "--layout", "prints results, so it needs --wait")
    request = run_request(workload, param, suite, backend, on, tag, name, time_limit)
    api = remote.connect()
    estimate = api.call("POST", "/runs/estimate", request)
    if not dry_run:
        output.note(f"{estimate['summary']}.")
        shown.follow(api, api.call("POST", "/runs", request), wait)
    elif as_json:
        output.print_json(estimate)
    else:
        print(f"{estimate['summary']}.")
