"""The command `series`."""

from typing import TYPE_CHECKING, Any

import typer

from benchyard.cli import output
from benchyard.cli.options import JSON, UNITS, argument, flag, list_limit, listing_group, option
from benchyard.cli.remote import connect, given
from benchyard.core.errors import BadInput, quote
from benchyard.core.git import short_commit
from benchyard.core.runtimes import with_runtime
from benchyard.core.unit_formatting import ByteUnits, format_metric

if TYPE_CHECKING:
    from benchyard.cli.client import Client

app = typer.Typer()
series = listing_group(app, "series")
_ID_OR_NAME = "Give the id of one series, or a benchmark's name to mean all of its series."
SEVERAL = argument(f"The series to change. {_ID_OR_NAME}", "SERIES")
OLD = argument(f"The former name. {_ID_OR_NAME}", "OLD")
# Two series are the same benchmark under two names if they agree in these fields.
_SAME_BENCHMARK = ("source", "workload", "metric")
_SAME_PLACE = ("hardware_id", "node_id", "hostname", "device")
_SAME_CASE = (*_SAME_BENCHMARK, *_SAME_PLACE, "backend", "runtime", "params")


def _all_pages(api: "Client", path: str, **query: Any) -> list[Any]:
    page = api.call("GET", path, limit=1000, **query)
    items = page["items"]
    while page["next"]:
        page = api.call("GET", path, limit=1000, cursor=page["next"], **query)
        items += page["items"]
    return list(items)


def _is_id(word: str) -> bool:
    return word.isascii() and word.isdigit()


def _find(api: "Client", word: str, field: str) -> list[Any]:
    if _is_id(word):
        return [api.call("GET", f"/series/{word}")]
    if word and (found := _all_pages(api, "/series", name=word, state="all")):
        return found
    raise BadInput.at(field, f"no series has the name {quote(word)}; see `benchyard series`")


def _describe_case(view: Any) -> str:
    backend = with_runtime(view["backend"], view["runtime"])
    # An imported workload is often only the name of the tool or of the file's format.
    workload = "imported: " * (view["workload"] == view["source"]) + view["workload"]
    return f"{workload} {backend} {view['description']}"


def _where_measured(latest: Any) -> str:
    if latest["branch"] or not latest["is_repeat"]:
        return f"only on {latest['branch'] or 'other commits'}"
    return "only in pairs"


def _remarks(view: Any) -> str:
    if view["joined_to_id"]:
        return f"joined to {view['joined_to_id']}"
    only_on = view["is_branch_only"] and _where_measured(view["latest"])
    return ", ".join(filter(None, (view["is_archived"] and "archived", only_on)))


@series.callback()
def list_series(
    search: str | None = option(
        "List only the series with all these words in their name, parameters, node or hardware.",
        metavar="WORDS",
    ),
    hardware: str | None = option("List only the series of this hardware class.", metavar="NAME"),
    name: str | None = option("List only the series with exactly this name."),
    runtime: str | None = option("List only the series of this runtime."),
    branch: str | None = option("List only the series that have a result on this branch."),
    tag: str | None = option(
        "List only the series that were measured in a run with this tag.", metavar="KEY=VALUE"
    ),
    archived: bool = flag("--archived", "List the archived and the renamed series instead."),
    limit: int = list_limit(100),
    units: ByteUnits = UNITS,
    as_json: bool = JSON,
) -> None:
    """A series is the history of one benchmark, with one set of parameters, on one machine.

    Examples:
        # List the newest series with their ids.
        benchyard series
        # Find the triad results that were measured with four threads.
        benchyard series --search "triad threads=4"
    """
    query = {"name": name, "branch": branch, "tag": tag, "state": "archived" if archived else None}
    query |= {"runtime": runtime, "search": search, "hardware": hardware}
    page = connect().call("GET", "/series", limit=limit, **given(query))
    columns: output.Columns = {
        "Id": "id",
        "Name": "name",
        "Case": _describe_case,
        "Where": lambda view: view["hostname"] or view["hardware_name"],
        "Latest": lambda v: format_metric(v["metric"], v["latest"] and v["latest"]["value"], units),
        "Measured": lambda v: output.format_time(v["latest"] and v["latest"]["measured_at"]),
        "Remarks": _remarks,
    }
    output.print_list(page, columns, as_json, "No series matches.")
    if page["next"]:
        output.note(f"Only the newest {limit} series are shown. Use --search or raise --limit.")


@series.command()
def history(
    series_id: int = argument("The series' id, as `benchyard series` lists it.", "ID"),
    branch: str | None = option("Show this branch in place of the default branch."),
    units: ByteUnits = UNITS,
    as_json: bool = JSON,
) -> None:
    """Print a series' results, oldest first.

    Examples:
        benchyard series history 1
        # Print the results that were measured on a pull request's branch.
        benchyard series history 1 --branch pr-7
    """
    api = connect()
    view = api.call("GET", f"/series/{series_id}")
    points = _all_pages(api, f"/series/{series_id}/history", **given({"branch": branch}))
    columns: output.Columns = {
        "Commit": lambda point: short_commit(point.get("commit") or ""),
        "Measured": lambda point: output.format_time(point["measured_at"]),
        f"Value ({view['better']} is better)": lambda point: format_metric(
            view["metric"], point["value"], units
        ),
        "Run": "run_id",
        "Flags": lambda point: " ".join(point["flags"]),
    }
    if_empty = "This series has no results on this branch, apart from excluded or invalid ones."
    if view["is_branch_only"]:
        if_empty += f" It was measured {_where_measured(view['latest'])}; choose one with --branch."
    output.print_list(points, columns, as_json, if_empty)


def _one_for_each_benchmark(pairs: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """The server finds the benchmark's other series from any one of them."""
    return list(
        {tuple(old[name] for name in _SAME_BENCHMARK): (old, new) for old, new in pairs}.values()
    )


def _until_done(api: "Client", *call: Any, **query: Any) -> Any:
    outcome = api.call(*call, **query)
    if outcome["remaining"]:
        rest = _until_done(api, *call, **query)
        return rest | {"joins": outcome["joins"] + rest["joins"]}
    return outcome


@series.command()
def join(
    old: str = OLD, new: str = argument(f"The new name. {_ID_OR_NAME}", "NEW"), as_json: bool = JSON
) -> None:
    """Join a renamed benchmark's history to its new name.

    A benchmark that gets a new name starts a new series. Joining moves the old results and alerts
    into that series, so that regressions are found across the rename.

    Examples:
        # The benchmark `sort` is now called `sort_v2`, on all hardware.
        benchyard series join sort sort_v2
        # Join only series 4 to series 9.
        benchyard series join 4 9
    """
    api = connect()
    olds, news = _find(api, old, "OLD"), _find(api, new, "NEW")
    if _is_id(old) and _is_id(new):
        pairs = [(olds[0], news[0])]
    else:
        by_case = {repr([view[name] for name in _SAME_CASE]): view for view in news}
        found = ((view, by_case.get(repr([view[name] for name in _SAME_CASE]))) for view in olds)
        pairs = _one_for_each_benchmark([(view, other) for view, other in found if other])
    if not pairs:
        problem = f"no series of {quote(new)} has the hardware, unit and parameters of {quote(old)}"
        raise BadInput.at("NEW", f"{problem}; if the parameters changed too, give two ids")
    joins, unmatched_ids = [], []
    for former, renamed in pairs:
        request = {"to_id": renamed["id"], "everywhere": not (_is_id(old) or _is_id(new))}
        outcome = _until_done(api, "POST", f"/series/{former['id']}/join", request)
        joins += outcome["joins"]
        unmatched_ids += outcome["unmatched_ids"]
    lines = [f"Joined series {each['former_id']} to series {each['to_id']}." for each in joins]
    lines = lines or ["These series are joined already."]
    if unmatched_ids:
        listed = ", ".join(map(str, unmatched_ids))
        lines.append(
            f"Series {listed}: not measured under the new name yet, so not joined. "
            "Run this command again once the new name has results there."
        )
    output.confirm("\n".join(lines), {"joins": joins, "unmatched_ids": unmatched_ids}, as_json)


@series.command()
def unjoin(old: str = OLD, as_json: bool = JSON) -> None:
    """Undo a join, so that the former name has its own history again.

    Examples:
        benchyard series unjoin sort
    """
    api, joins = connect(), []
    for view in _find(api, old, "OLD"):
        if view["joined_to_id"]:
            path = f"/series/{view['id']}/join"
            joins += _until_done(api, "DELETE", path, everywhere=not _is_id(old))["joins"]
    lines = [f"Series {each['former_id']} has its own history again." for each in joins]
    output.confirm("\n".join(lines) or "There is no join to undo.", {"joins": joins}, as_json)


def _set_archived(words: list[str], is_archived: bool, as_json: bool) -> None:
    api, changed = connect(), []
    # An unknown name fails here, before any series is changed.
    found = [(view, _is_id(word)) for word in words for view in _find(api, word, "SERIES")]
    for series_id in {v["id"]: v for v, is_id in found if is_id or not v["joined_to_id"]}:
        changed.append(api.call("PATCH", f"/series/{series_id}", {"is_archived": is_archived}))
    done = "archived" if is_archived else "restored"
    lines = "\n".join(f"Series {view['id']} is {done}." for view in changed)
    if_none = "These series are joined to others. Run `benchyard series unjoin` first."
    output.confirm(lines or if_none, {"items": changed}, as_json)


@series.command()
def archive(words: list[str] = SEVERAL, as_json: bool = JSON) -> None:
    """Hide series that are no longer measured from lists and comparisons.

    Their results are kept. An archived series comes back when it gets a new result.

    Examples:
        # Archive all series of the benchmark `sort`, and series 12.
        benchyard series archive sort 12
    """
    _set_archived(words, True, as_json)


@series.command()
def restore(words: list[str] = SEVERAL, as_json: bool = JSON) -> None:
    """Bring archived series back into lists and comparisons.

    Examples:
        benchyard series restore sort
    """
    _set_archived(words, False, as_json)
