"""The command `dashboards`."""

from typing import Any

import typer

from benchyard.cli.options import JSON, argument, listing_group, option
from benchyard.cli.output import Columns, confirm, format_time, note, print_json, print_list
from benchyard.cli.remote import connect
from benchyard.core.errors import NotFound, UserError, quote
from benchyard.core.wording import plural

app = typer.Typer()
dashboards = listing_group(app, "dashboards")
NAME = argument("The dashboard's name or id.", "DASHBOARD")
POSITION = argument("The chart's position, as `benchyard dashboards show` lists it.", "CHART")


def _find(name: str) -> Any:
    """A name takes precedence over an id, since a name may be a number."""
    api = connect()
    listed = api.call("GET", "/dashboards")["items"]
    by_id = {str(each["id"]): each for each in listed}
    by_name = {each["name"].casefold(): each for each in listed}
    if found := (by_id | by_name).get(name.strip().casefold()):
        return api.call("GET", _path(found))
    raise NotFound(f"There is no dashboard {quote(name)}. `benchyard dashboards` lists them.")


def _path(dashboard: Any) -> str:
    return f"/dashboards/{dashboard['id']}"


def _chart_path(name: str, position: int) -> str:
    dashboard = _find(name)
    charts = dashboard["charts"]
    if not 1 <= position <= len(charts):
        count = plural(len(charts), "chart")
        raise NotFound(f"There is no chart {position}: {dashboard['name']} has {count}.")
    return f"{_path(dashboard)}/charts/{charts[position - 1]['id']}"


@dashboards.callback()
def list_dashboards(as_json: bool = JSON) -> None:
    """A dashboard is a page that shows several saved charts, always with the current results.

    Examples:
        # List the dashboards of the project.
        benchyard dashboards
        # Make a dashboard, and add the history of series 12 to it.
        benchyard dashboards create Nightly
        benchyard dashboards add Nightly /series/12
    """
    columns: Columns = {
        "Id": "id",
        "Name": "name",
        "Charts": "chart_count",
        "Last changed": lambda each: format_time(each["changed_at"]),
        "By": "changed_by",
    }
    if_empty = "There is no dashboard yet. Make one with `benchyard dashboards create NAME`."
    print_list(connect().call("GET", "/dashboards"), columns, as_json, if_empty)


@dashboards.command()
def show(name: str = NAME, as_json: bool = JSON) -> None:
    """List a dashboard's charts, and print the address of its page.

    Examples:
        benchyard dashboards show Nightly
    """
    dashboard = _find(name)
    if as_json:
        print_json(dashboard)
        return
    print(f"{dashboard['name']}: {connect().url}{_path(dashboard)}\n")
    columns: Columns = {"Chart": "position", "Title": "title", "Address": "current_address"}
    print_list(dashboard["charts"], columns, as_json, "This dashboard has no charts yet.")
    for chart in dashboard["charts"]:
        for text in chart["notes"]:
            note(f"Chart {chart['position']}: {text}")


@dashboards.command()
def create(name: str = argument("The new dashboard's name."), as_json: bool = JSON) -> None:
    """Create an empty dashboard. A name that is already in use is refused.

    Examples:
        benchyard dashboards create "Nightly builds"
    """
    made = connect().call("POST", "/dashboards", {"name": name})
    confirm(f"Created the dashboard {made['name']}.", made, as_json)


@dashboards.command()
def add(
    name: str = NAME,
    address: str = argument("The address of the chart's page. You can copy it from the browser."),
    title: str | None = option("The chart's title. The default is the name of its series or page."),
    figure: str | None = option(
        "For a page with several charts, the label of the one to show. The default is the first.",
        metavar="LABEL",
    ),
    as_json: bool = JSON,
) -> None:
    """Add a chart at the end of a dashboard. The chart keeps the filters of its address.

    Examples:
        benchyard dashboards add Nightly "/series/12?days=30"
        benchyard dashboards add Nightly "/compare?by=backend" --title "Backends"
    """
    chart = {"address": address, "title": title, "figure": figure}
    changed = connect().call("POST", f"{_path(_find(name))}/charts", chart)
    confirm(
        f"{changed['name']} now has {plural(changed['chart_count'], 'chart')}.", changed, as_json
    )


@dashboards.command()
def edit(
    name: str = NAME,
    chart: int = POSITION,
    title: str | None = option("Give the chart this title."),
    position: int | None = option("Move the chart to this position. The first is 1.", min=1),
    as_json: bool = JSON,
) -> None:
    """Move a chart within its dashboard, or change its title.

    Examples:
        # Move the third chart to the top.
        benchyard dashboards edit Nightly 3 --position 1
        benchyard dashboards edit Nightly 1 --title "Memory bandwidth"
    """
    if title is None and position is None:
        raise UserError("Say what to change, with --title or --position.")
    update = {"title": title, "position": position}
    changed = connect().call("PATCH", _chart_path(name, chart), update)
    confirm(f"Changed the chart on {changed['name']}.", changed, as_json)


@dashboards.command()
def remove(name: str = NAME, chart: int = POSITION) -> None:
    """Remove a chart from a dashboard.

    Examples:
        # Remove the second chart.
        benchyard dashboards remove Nightly 2
    """
    connect().call("DELETE", _chart_path(name, chart))
    note(f"Removed chart {chart}.")


@dashboards.command()
def rename(
    name: str = NAME, new_name: str = argument("The dashboard's new name."), as_json: bool = JSON
) -> None:
    """Rename a dashboard. The address of its page stays the same.

    Examples:
        benchyard dashboards rename Nightly "Nightly builds"
    """
    changed = connect().call("PATCH", _path(_find(name)), {"name": new_name})
    confirm(f"Renamed the dashboard to {changed['name']}.", changed, as_json)


@dashboards.command()
def delete(name: str = NAME) -> None:
    """Delete a dashboard. The results that its charts showed are kept.

    Examples:
        benchyard dashboards delete Nightly
    """
    dashboard = _find(name)
    connect().call("DELETE", _path(dashboard))
    note(f"Deleted the dashboard {dashboard['name']}.")
