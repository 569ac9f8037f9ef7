"""The commands for suites and schedules."""

from pathlib import Path
from typing import Annotated, Any

import typer

from benchyard.cli import options
from benchyard.cli.options import Json, WithParameters, group, is_alone
from benchyard.cli.requests import path_part, read_suite, run_request

suites = group("List, show, save and delete suites.")
schedules = group("List, add, change and delete schedules.")
ScheduleId = Annotated[int, typer.Argument(metavar="ID")]
CRON_HELP = "Minute, hour, day, month and weekday, such as '30 2 * * *'."
ZONE_HELP = "Such as Europe/Berlin."


def register(app: typer.Typer) -> None:
    app.add_typer(suites, name="suites")
    app.add_typer(schedules, name="schedules")


def _suite_path(name: str) -> str:
    return f"/suites/{path_part(name)}"


@suites.callback()
def list_suites(context: typer.Context, as_json: Json = False) -> None:
    if not is_alone(context):
        return
    from benchyard.cli import output, remote

    columns: output.Columns = {
        "Name": "name",
        "Jobs": "jobs",
        "Kind": lambda suite: "built in" if suite["is_built_in"] else "saved",
        "Description": "description",
    }
    output.print_list(remote.connect().call("GET", "/suites"), columns, as_json)


@suites.command()
def show(name: str, as_json: Json = False) -> None:
    """Print a suite as TOML, to edit and save again."""
    from benchyard.cli import output, remote
    from benchyard.core.suites import Suite

    suite = remote.connect().call("GET", _suite_path(name))
    if as_json:
        output.print_json(suite)
    else:
        print(Suite(description=suite["description"], cases=suite["cases"]).as_toml(), end="")


@suites.command()
def save(name: str, file: Path, as_json: Json = False) -> None:
    """Save a TOML file as a suite. It replaces one of the same name."""
    from benchyard.cli import output, remote

    saved = remote.connect().call("PUT", _suite_path(name), read_suite(file))
    output.confirm(f"Saved {name}, which makes {saved['jobs']} jobs on a node.", saved, as_json)


@suites.command("delete")
def delete_suite(name: str) -> None:
    """Delete a saved suite. Its runs stay."""
    from benchyard.cli import output, remote

    remote.connect().call("DELETE", _suite_path(name))
    output.note(f"Deleted {name}.")


def _print_schedules(items: list[Any], as_json: bool) -> None:
    from benchyard.cli import output

    columns: output.Columns = {
        "Id": "id",
        "Name": "name",
        "When": lambda each: f"{each['in_words']}, {each['time_zone']}",
        "On": lambda each: each["run"]["on"],
        "Next": lambda each: "paused" if each["is_paused"] else output.moment(each["next_at"]),
        "Last run": "last_run_id",
        "Note": "note",
    }
    output.print_list({"items": items}, columns, as_json, "Nothing is scheduled.")


@schedules.callback()
def list_schedules(context: typer.Context, as_json: Json = False) -> None:
    if is_alone(context):
        from benchyard.cli import remote

        _print_schedules(list(remote.connect().items("/schedules")), as_json)


@schedules.command(cls=WithParameters)
def add(
    cron: Annotated[str, typer.Argument(help=CRON_HELP)],
    workload: Annotated[str | None, typer.Argument()] = None,
    time_zone: Annotated[str, typer.Option(help=ZONE_HELP)] = "UTC",
    param: options.Params = None,
    suite: options.SuiteOption = None,
    backend: options.Backend = "auto",
    on: options.On = "any",
    tag: options.Tags = None,
    name: options.RunName = None,
    time_limit: options.TimeLimit = None,
    as_json: Json = False,
) -> None:
    """Submit a run whenever CRON is due. The other options are those of `submit`."""
    from benchyard.cli import remote

    run = run_request(workload, param, suite, backend, on, tag, name, time_limit)
    request = {"cron": cron, "time_zone": time_zone, "run": run}
    _print_schedules([remote.connect().call("POST", "/schedules", request)], as_json)


def _change(schedule_id: int, change: dict[str, Any], as_json: bool) -> None:
    from benchyard.cli import remote

    _print_schedules([remote.connect().call("PATCH", f"/schedules/{schedule_id}", change)], as_json)


@schedules.command()
def edit(
    schedule_id: ScheduleId,
    cron: Annotated[str | None, typer.Option(help=CRON_HELP)] = None,
    time_zone: Annotated[str | None, typer.Option(help=ZONE_HELP)] = None,
    as_json: Json = False,
) -> None:
    """Change when a schedule is due."""
    _change(schedule_id, {"cron": cron, "time_zone": time_zone}, as_json)


@schedules.command()
def pause(schedule_id: ScheduleId, as_json: Json = False) -> None:
    """Stop a schedule until it is resumed."""
    _change(schedule_id, {"is_paused": True}, as_json)


@schedules.command()
def resume(schedule_id: ScheduleId, as_json: Json = False) -> None:
    """Go on from the next due time."""
    _change(schedule_id, {"is_paused": False}, as_json)


@schedules.command("delete")
def delete_schedule(schedule_id: ScheduleId) -> None:
    """Delete a schedule. Its runs stay."""
    from benchyard.cli import output, remote

    remote.connect().call("DELETE", f"/schedules/{schedule_id}")
    output.note(f"Deleted schedule {schedule_id}.")
