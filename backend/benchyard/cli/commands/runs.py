"""The commands `runs` and `jobs`."""

from typing import Any, Literal

import typer

from benchyard.cli import options
from benchyard.cli.options import CSV, JSON, UNITS, WAIT, Repeated, argument, flag, option
from benchyard.cli.output import Columns, confirm, format_time, print_list
from benchyard.cli.remote import connect, given
from benchyard.cli.reporting import Reporter
from benchyard.cli.result_tables import name_devices
from benchyard.core.cases import describe_each_case
from benchyard.core.errors import BadInput, quote
from benchyard.core.git import BRANCH_TAG, COMMIT_TAG, short_commit
from benchyard.core.runtimes import with_runtime
from benchyard.core.text import parse_pairs
from benchyard.core.unit_formatting import ByteUnits
from benchyard.core.wording import plural

app = typer.Typer()
runs = options.listing_group(app, "runs")
jobs = options.listing_group(app, "jobs")
RUN_ID = argument("The run's id, as `benchyard runs` lists it.", "ID")
JOB_ID = argument("The job's id, as `benchyard jobs` lists it.", "ID")
LIMIT = options.list_limit(20)
UNDO = flag("--undo", "Undo an earlier exclusion, so that the results count again.")


def _format_tags(run: Any) -> str:
    return " ".join(f"{key}={value}" for key, value in run["tags"].items())


def _format_other_tags(run: Any) -> str:
    """The branch and the commit have columns of their own."""
    others = {k: v for k, v in run["tags"].items() if k not in (BRANCH_TAG, COMMIT_TAG)}
    return _format_tags({"tags": others})


def _provenance_columns(page: Any) -> Columns:
    columns: Columns = {"Author": "author"}
    if any(each["branch"] or each["commit"] for each in page["items"]):
        columns |= {"Branch": "branch", "Commit": lambda each: short_commit(each["commit"] or "")}
    return columns


def _format_job_counts(run: Any) -> str:
    counts = [f"{count} {state}" for state, count in run["counts"].items() if count]
    return ", ".join(counts) or "none: imported or posted"


def _format_workload(job: Any) -> str:
    if job["pair"]:
        return f"pair of {job['pair']['workload']}"
    subject = with_runtime(job["workload"], job["runtime"])
    return f"{subject} ({job['repo_kind']})" if job["repo"] else subject


def _differing_settings(listed: list[Any]) -> dict[int, str]:
    """By job id, the backend and parameters that are not the same in all jobs of its workload."""
    plain = [job for job in listed if not (job["pair"] or job["repo"])]
    described = describe_each_case([(job["workload"], job["params"]) for job in plain])
    by_workload: dict[str, dict[int, list[str]]] = {}
    for job, text in zip(plain, described, strict=True):
        words = [f"backend={job['backend']}", *text.split()]
        by_workload.setdefault(job["workload"], {})[job["id"]] = words
    settings: dict[int, str] = {}
    for group in by_workload.values():
        shared = set.intersection(*map(set, group.values()))
        settings |= {key: " ".join(w for w in own if w not in shared) for key, own in group.items()}
    return settings


@runs.callback()
def list_runs(
    tag: Repeated = options.key_values("List only the runs that have this tag."),
    branch: str | None = option("List only the runs on this branch."),
    repo: str | None = option("List only the runs of this repository.", metavar="NAME"),
    limit: int = LIMIT,
    as_json: bool = JSON,
) -> None:
    """A run is all the jobs that were submitted together, or the results of one import.

    Examples:
        # List the latest runs, with their ids.
        benchyard runs
        # Print the results of run 57.
        benchyard runs show 57
    """
    query = {"limit": limit, "tag": tag, "branch": branch, "repo": repo}
    page = connect().call("GET", "/runs", **given(query))
    columns: Columns = {
        "Id": "id",
        "Name": "name",
        "State": lambda run: run["state"] + " (excluded)" * run["is_excluded"],
        "Jobs": _format_job_counts,
        **_provenance_columns(page),
        "Tags": _format_other_tags,
        "Submitted": lambda run: format_time(run["created_at"]),
    }
    print_list(page, columns, as_json, "No run matches.")


@runs.command("show")
def show_run(
    run_id: int = RUN_ID,
    wait: bool = WAIT,
    as_json: bool = JSON,
    as_csv: bool = CSV,
    units: ByteUnits = UNITS,
) -> None:
    """Print a run's results, failures and waiting jobs.

    Examples:
        # Wait until run 57 has finished, and save its results as CSV.
        benchyard runs show 57 --wait --csv > results.csv
    """
    reporter, api = Reporter(as_json, as_csv, units), connect()
    run = api.call("GET", f"/runs/{run_id}")
    reporter.report_provenance("Run", run)
    if run["jobs"]:
        reporter.report_run(api, run, wait)
    else:
        reporter.report_imported_run(api, run)


@runs.command("cancel")
def cancel_run(run_id: int = RUN_ID, as_json: bool = JSON) -> None:
    """Cancel the jobs of a run that have not finished.

    Examples:
        benchyard runs cancel 57
    """
    run = connect().call("POST", f"/runs/{run_id}/cancel")
    text = f"Run {run_id} has {plural(run['counts']['cancelled'], 'cancelled job')}."
    if run["repo_kind"] == "list":
        text = f"Cancelled the unfinished jobs of all commits that run {run_id} has queued."
    confirm(text, run, as_json)


@runs.command("rerun")
def rerun(
    run_id: int = RUN_ID,
    failed: bool = flag("--failed", "Rerun only the jobs that failed."),
    wait: bool = WAIT,
    as_json: bool = JSON,
) -> None:
    """Submit a run's jobs again, as a new run.

    The new run has the same cases, and the same choice of nodes (--on).

    Examples:
        # Repeat only the jobs that failed.
        benchyard runs rerun 57 --failed --wait
    """
    api = connect()
    run = api.call("POST", f"/runs/{run_id}/rerun", {"only_failed": failed})
    Reporter(as_json).report_new_run(api, run, wait)


@runs.command("edit")
def edit_run(
    run_id: int = RUN_ID,
    name: str | None = option("Give the run this new name."),
    tag: Repeated = options.key_values("Add a tag, or change its value."),
    untag: Repeated = option("Remove the tag that has this key.", metavar="KEY"),
    as_json: bool = JSON,
) -> None:
    """Rename a run, or change its tags.

    Examples:
        benchyard runs edit 57 --name "After the BIOS update" --tag bios=2.1
    """
    tags: dict[str, Any] = dict.fromkeys(untag or []) | parse_pairs(tag or [], "--tag")
    run = connect().call("PATCH", f"/runs/{run_id}", {"name": name, "tags": tags})
    confirm(f"Run {run_id}: {run['name']} {_format_tags(run)}", run, as_json)


@runs.command("exclude")
def exclude_run(run_id: int = RUN_ID, undo: bool = UNDO, as_json: bool = JSON) -> None:
    """Leave a run's results out of charts and verdicts.

    Nothing is deleted, and --undo includes the results again.

    Examples:
        benchyard runs exclude 57
    """
    run = connect().call("PATCH", f"/runs/{run_id}", {"is_excluded": not undo})
    confirm(f"Run {run_id} {'counts again' if undo else 'is excluded'}.", run, as_json)


@jobs.callback()
def list_jobs(
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None = option(
        "List only the jobs in this state."
    ),
    tag: Repeated = options.key_values("List only the jobs whose run has this tag."),
    branch: str | None = option("List only the jobs whose run is on this branch."),
    limit: int = LIMIT,
    as_json: bool = JSON,
) -> None:
    """A job measures one case on one node.

    Examples:
        # List the jobs that failed, with the reasons.
        benchyard jobs --state failed
        # Print the results or the log of job 120.
        benchyard jobs show 120
    """
    query = {"limit": limit, "state": state, "tag": tag, "branch": branch}
    page = connect().call("GET", "/jobs", **given(query))
    listed = page["items"]
    settings = _differing_settings(listed)
    devices = dict(zip((job["id"] for job in listed), name_devices(listed), strict=True))
    columns: Columns = {
        "Id": "id",
        "Run": "run_id",
        "Workload": _format_workload,
        **({"Differs in": lambda job: settings.get(job["id"])} if any(settings.values()) else {}),
        "State": "state",
        "Where": lambda job: devices[job["id"]] or job["target"],
        **_provenance_columns(page),
        "Reason": lambda job: job["waiting"] or job["error"],
    }
    print_list(page, columns, as_json, "No job matches.")


@jobs.command("show")
def show_job(job_id: int = JOB_ID, as_json: bool = JSON, units: ByteUnits = UNITS) -> None:
    """Print a job's results, its log if it failed, or why it waits.

    Examples:
        benchyard jobs show 120
    """
    reporter, api = Reporter(as_json, units=units), connect()
    job = api.call("GET", f"/jobs/{job_id}")
    reporter.report_provenance("Job", job)
    reporter.report_job(api, job)


@jobs.command("cancel")
def cancel_job(job_id: int = JOB_ID, as_json: bool = JSON) -> None:
    """Cancel a job that has not finished.

    Examples:
        benchyard jobs cancel 120
    """
    job = connect().call("POST", f"/jobs/{job_id}/cancel")
    confirm(f"Job {job_id}: {job['state']}.", job, as_json)


@jobs.command("rerun")
def rerun_job(job_id: int = JOB_ID, wait: bool = WAIT, as_json: bool = JSON) -> None:
    """Submit a job again, as a new run.

    The new job has the same case, and the same choice of nodes (--on).

    Examples:
        benchyard jobs rerun 120 --wait
    """
    api = connect()
    Reporter(as_json).report_new_run(api, api.call("POST", f"/jobs/{job_id}/rerun"), wait)


@jobs.command("exclude")
def exclude_job(
    job_id: int = JOB_ID,
    result: str | None = option("Exclude only the result with this name, such as triad."),
    undo: bool = UNDO,
    as_json: bool = JSON,
) -> None:
    """Leave a job's results out of charts and verdicts.

    Nothing is deleted, and --undo includes the results again.

    Examples:
        # Exclude only the job's result for triad.
        benchyard jobs exclude 120 --result triad
    """
    api, path = connect(), f"/jobs/{job_id}"
    if result:
        ids = {each["name"]: each["id"] for each in api.call("GET", path)["results"]}
        if result not in ids:
            raise BadInput.at(
                "--result",
                f"job {job_id} has no result {quote(result)}; it has {', '.join(ids) or 'none'}",
            )
    api.call("PATCH", f"/results/{ids[result]}" if result else path, {"is_excluded": not undo})
    job = api.call("GET", path)
    excluded = ", ".join(each["name"] for each in job["results"] if each["is_excluded"])
    confirm(f"Excluded results of job {job_id}: {excluded or 'none'}.", job, as_json)
