"""The command `schedules`."""

import typer

from benchyard.cli import repo_options, requests
from benchyard.cli.options import JSON, Repeated, argument, listing_group, option
from benchyard.cli.output import Columns, format_time, note, print_list
from benchyard.cli.remote import connect

app = typer.Typer()
schedules = listing_group(app, "schedules")
SCHEDULE_ID = argument("The schedule's id, as `benchyard schedules` lists it.", "ID")
_CRON_HELP = (
    "When to run, as a cron expression. For example, '30 2 * * *' is every day at 02:30. The "
    "fields are minute, hour, day, month and weekday."
)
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
    """Examples:
    # List the schedules, and when each one runs next.
    benchyard schedules
    # Run the suite "quick" on every node, each night at 02:30 UTC.
    benchyard schedules add '30 2 * * *' --suite quick --on all
    """
    print_list(
        list(connect().items("/schedules")),
        _COLUMNS,
        as_json,
        "Nothing is scheduled. See `benchyard schedules add --help`.",
    )


@schedules.command(cls=requests.WorkloadCommand)
def add(
    cron: str = argument(_CRON_HELP),
    workload: str | None = requests.WORKLOAD_OR_SUITE,
    time_zone: str = option(_ZONE_HELP, default="UTC"),
    param: Repeated = requests.PARAMS,
    suite: str | None = requests.SUITE,
    repo: str | None = option(_REPO_HELP, metavar="NAME"),
    branch: str | None = option(
        "With --repo, follow this branch instead of the repository's default branch."
    ),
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

    Describe the run with the same options as for `benchyard submit`.

    Examples:
        # Run the suite "quick" on every node, each night at 02:30 UTC.
        benchyard schedules add '30 2 * * *' --suite quick --on all
        # Every 15 minutes, measure the new commits of a repository.
        benchyard schedules add '*/15 * * * *' --repo sort --branch main
    """
    if not repo:
        requests.require_one_source(workload, suite)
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
    """Change when a schedule runs.

    Examples:
        # Run schedule 1 on Mondays at 06:00, Berlin time.
        benchyard schedules edit 1 --cron '0 6 * * mon' --time-zone Europe/Berlin
    """
    _change(schedule_id, as_json, cron=cron, time_zone=time_zone)


@schedules.command()
def pause(schedule_id: int = SCHEDULE_ID, as_json: bool = JSON) -> None:
    """Stop a schedule until it is resumed.

    Examples:
        benchyard schedules pause 1
    """
    _change(schedule_id, as_json, is_paused=True)


@schedules.command()
def resume(schedule_id: int = SCHEDULE_ID, as_json: bool = JSON) -> None:
    """Resume a paused schedule.

    Missed runs are not made up. If the schedule's author has left, you become its author.

    Examples:
        benchyard schedules resume 1
    """
    _change(schedule_id, as_json, is_paused=False)


@schedules.command()
def delete(schedule_id: int = SCHEDULE_ID) -> None:
    """Delete a schedule.

    The runs that it submitted are kept.

    Examples:
        benchyard schedules delete 1
    """
    connect().call("DELETE", f"/schedules/{schedule_id}")
    note(f"Deleted schedule {schedule_id}.")
