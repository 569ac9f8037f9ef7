"""The command `schedules`."""

import typer

from benchyard.cli import repo_options, requests
from benchyard.cli.options import JSON, Repeated, argument, listing_group, option
from benchyard.cli.output import Columns, format_time, note, print_list
from benchyard.cli.remote import connect

app = typer.Typer()
schedules = listing_group(app, "schedules")
SCHEDULE_ID = argument("The schedule's id, as `benchyard schedules` lists it.", "ID")
_CRON_HELP = "When to run, as cron's minute, hour, day, month and weekday, such as '30 2 * * *'."
_ZONE_HELP = "The time zone of the schedule, such as Europe/Berlin."
_REPO_HELP = "Follow a branch of this registered repository, and measure its new commits."
_COLUMNS: Columns = {
    "Id": "id",
    "Name": "name",
    "When": lambda each: f"{each['in_words']}, {each['time_zone']}",
    "On": lambda each: each["run"]["on"],
    "Author": "author",
    "Next": lambda each: "paused" if each["is_paused"] else format_time(each["next_at"]),
    "Last run": "last_run_id",
    "Note": "note",
}


@schedules.callback()
def list_schedules(as_json: bool = JSON) -> None:
    print_list(list(connect().items("/schedules")), _COLUMNS, as_json, "Nothing is scheduled.")


@schedules.command(cls=requests.WorkloadCommand)
def add(
    cron: str = argument(_CRON_HELP),
    workload: str | None = requests.WORKLOAD_OR_SUITE,
    time_zone: str = option(_ZONE_HELP, default="UTC"),
    param: Repeated = requests.PARAMS,
    suite: str | None = requests.SUITE,
    repo: str | None = option(_REPO_HELP, metavar="NAME"),
    branch: str | None = option("With --repo, the branch to follow. The default is its HEAD."),
    benchmark: Repeated = repo_options.BENCHMARKS,
    backend: str = requests.BACKEND,
    runtime: Repeated = requests.RUNTIMES,
    on: str = requests.ON,
    tag: Repeated = requests.TAGS,
    name: str | None = requests.NAME,
    time_limit: float | None = requests.TIME_LIMIT,
    as_json: bool = JSON,
) -> None:
    """Submit a run regularly, or measure a branch's new commits.

    Describe the run as for `submit`.
    """
    run = requests.run_request(workload, param, suite, backend, on, tag, name, time_limit, runtime)
    following = {"repo": repo, "branch": branch, "benchmarks": benchmark}
    run |= {field: value for field, value in following.items() if value}
    request = {"cron": cron, "time_zone": time_zone, "run": run}
    print_list([connect().call("POST", "/schedules", request)], _COLUMNS, as_json)


def _change(schedule_id: int, as_json: bool, **change: object) -> None:
    print_list([connect().call("PATCH", f"/schedules/{schedule_id}", change)], _COLUMNS, as_json)


@schedules.command()
def edit(
    schedule_id: int = SCHEDULE_ID,
    cron: str | None = option(_CRON_HELP),
    time_zone: str | None = option(_ZONE_HELP),
    as_json: bool = JSON,
) -> None:
    """Change when a schedule is due."""
    _change(schedule_id, as_json, cron=cron, time_zone=time_zone)


@schedules.command()
def pause(schedule_id: int = SCHEDULE_ID, as_json: bool = JSON) -> None:
    """Stop a schedule until it is resumed."""
    _change(schedule_id, as_json, is_paused=True)


@schedules.command()
def resume(schedule_id: int = SCHEDULE_ID, as_json: bool = JSON) -> None:
    """Resume a paused schedule, from its next due time. If its author has left, you take over."""
    _change(schedule_id, as_json, is_paused=False)


@schedules.command()
def delete(schedule_id: int = SCHEDULE_ID) -> None:
    """Delete a schedule. Its runs are kept."""
    connect().call("DELETE", f"/schedules/{schedule_id}")
    note(f"Deleted schedule {schedule_id}.")
