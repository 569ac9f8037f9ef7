"""The commands that look at runs and jobs, and change them."""

from typing import Annotated, Any, Literal

import typer

from benchyard.cli.options import Csv, Json, Units, Wait, group, is_alone
from benchyard.cli.reporting import Format

runs = group("List, show, cancel, rerun, tag and exclude runs.")
jobs = group("List, show, cancel, rerun and exclude jobs.")
Id = Annotated[int, typer.Argument(metavar="ID")]
Limit = Annotated[int, typer.Option(min=1, max=1000, help="How many of the latest.")]
Undo = Annotated[bool, typer.Option("--undo", help="Let the results count again.")]


def register(app: typer.Typer) -> None:
    app.add_typer(runs, name="runs")
    app.add_typer(jobs, name="jobs")


def _tags_text(tags: dict[str, str]) -> str:
    return " ".join(f"{key}={value}" for key, value in tags.items())


def _jobs_text(run: Any) -> str:
    counts = [f"{count} {state}" for state, count in run["counts"].items() if count]
    return ", ".join(counts) or "none: imported or posted"


@runs.callback()
def list_runs(
    context: typer.Context,
    tag: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE")] = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    if not is_alone(context):
        return
    from benchyard.cli import output, remote

    page = remote.connect().call("GET", "/runs", limit=limit, tag=tag or [])
    columns: output.Columns = {
        "Id": "id",
        "Name": "name",
        "State": lambda run: run["state"] + " (excluded)" * run["is_excluded"],
        "Jobs": _jobs_text,
        "Tags": lambda run: _tags_text(run["tags"]),
        "Submitted": lambda run: output.moment(run["created_at"]),
    }
    output.print_list(page, columns, as_json, "No run matches.")


@runs.command("show")
def show_run(
    run_id: Id, wait: Wait = False, as_json: Json = False, as_csv: Csv = False, units: Units = "MB"
) -> None:
    """Print a run's results and failures, and why its other jobs wait."""
    from benchyard.cli import remote

    shown, api = Format(as_json, as_csv, units=units).checked(None), remote.connect()
    run = api.call("GET", f"/runs/{run_id}")
    if run["jobs"]:
        run = remote.wait_for(api, run) if wait else run
        shown.finish(run, run["jobs"])
    else:
        shown.show_imported(api, run)


@runs.command("cancel")
def cancel_run(run_id: Id, as_json: Json = False) -> None:
    """Cancel the jobs that have not finished."""
    from benchyard.cli import output, remote

    run = remote.connect().call("POST", f"/runs/{run_id}/cancel")
    output.confirm(f"Run {run_id} has {run['counts']['cancelled']} cancelled jobs.", run, as_json)


@runs.command("rerun")
def rerun(
    run_id: Id,
    failed: Annotated[bool, typer.Option("--failed", help="Only the jobs that failed.")] = False,
    wait: Wait = False,
    as_json: Json = False,
) -> None:
    """Submit the same cases to the same targets, as a new run."""
    from benchyard.cli import remote

    api = remote.connect()
    run = api.call("POST", f"/runs/{run_id}/rerun", {"only_failed": failed})
    Format(as_json).follow(api, run, wait)


@runs.command("edit")
def edit_run(
    run_id: Id,
    name: Annotated[str | None, typer.Option(help="A new name.")] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Set a tag.")] = None,
    untag: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Remove a tag.")] = None,
    as_json: Json = False,
) -> None:
    """Rename a run, or change its tags."""
    from benchyard.cli import output, remote
    from benchyard.core.text import parse_pairs

    tags: dict[str, Any] = dict.fromkeys(untag or []) | parse_pairs(tag or [], "--tag")
    run = remote.connect().call("PATCH", f"/runs/{run_id}", {"name": name, "tags": tags})
    output.confirm(f"Run {run_id}: {run['name']} {_tags_text(run['tags'])}", run, as_json)


@runs.command("exclude")
def exclude_run(run_id: Id, undo: Undo = False, as_json: Json = False) -> None:
    """Leave a run's results out of charts and verdicts. Nothing is deleted."""
    from benchyard.cli import output, remote

    run = remote.connect().call("PATCH", f"/runs/{run_id}", {"is_excluded": not undo})
    output.confirm(f"Run {run_id} {'counts again' if undo else 'is excluded'}.", run, as_json)


@jobs.callback()
def list_jobs(
    context: typer.Context,
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    if not is_alone(context):
        return
    from benchyard.cli import output, remote

    page = remote.connect().call("GET", "/jobs", limit=limit, **({"state": state} if state else {}))
    columns: output.Columns = {
        "Id": "id",
        "Run": "run_id",
        "Workload": "workload",
        "State": "state",
        "Where": lambda job: job["hostname"] or job["target"],
        "Why": lambda job: job["waiting"] or job["error"],
    }
    output.print_list(page, columns, as_json, "No job matches.")


@jobs.command("show")
def show_job(job_id: Id, as_json: Json = False, units: Units = "MB") -> None:
    """Print a job's results; if it failed, its log; if it waits, why."""
    from benchyard.cli import remote

    job = remote.connect().call("GET", f"/jobs/{job_id}")
    Format(as_json, units=units).finish(job, [job])


@jobs.command("cancel")
def cancel_job(job_id: Id, as_json: Json = False) -> None:
    """Cancel a job, unless it has finished."""
    from benchyard.cli import output, remote

    job = remote.connect().call("POST", f"/jobs/{job_id}/cancel")
    output.confirm(f"Job {job_id}: {job['state']}.", job, as_json)


@jobs.command("rerun")
def rerun_job(job_id: Id, wait: Wait = False, as_json: Json = False) -> None:
    """Submit the same case to the same target, as a new run."""
    from benchyard.cli import remote

    api = remote.connect()
    Format(as_json).follow(api, api.call("POST", f"/jobs/{job_id}/rerun"), wait)


@jobs.command("exclude")
def exclude_job(
    job_id: Id,
    result: Annotated[str | None, typer.Option(help="Only this one, such as triad.")] = None,
    undo: Undo = False,
    as_json: Json = False,
) -> None:
    """Leave a job's results out of charts and verdicts. Nothing is deleted."""
    from benchyard.cli import output, remote
    from benchyard.core.errors import BadInput

    api, path = remote.connect(), f"/jobs/{job_id}"
    if result:
        ids = {each["name"]: each["id"] for each in api.call("GET", path)["results"]}
        if result not in ids:
            raise BadInput.at("--result", f"job {job_id} has {', '.join(ids) or 'no results'}")
    api.call("PATCH", f"/results/{ids[result]}" if result else path, {"is_excluded": not undo})
    job = api.call("GET", path)
    excluded = ", ".join(each["name"] for each in job["results"] if each["is_excluded"])
    output.confirm(f"Excluded of job {job_id}: {excluded or 'nothing'}.", job, as_json)
