"""The command `repos`."""

from typing import Any

import typer

from benchyard.cli.options import JSON, argument, listing_group
from benchyard.cli.output import Columns, confirm, note, print_list
from benchyard.cli.remote import connect, path_part

app = typer.Typer()
repos = listing_group(app, "repos")
NAME = argument("The repository's name on the server, which you then use with --repo.")
URL = argument(
    "Where nodes fetch the repository from: an https or ssh URL, or an absolute path on the node."
)


@repos.callback()
def list_repositories(as_json: bool = JSON) -> None:
    """Examples:
    # List the repositories, and the nodes that can measure each one.
    benchyard repos
    # Add a repository, and then measure its default branch.
    benchyard repos add sort https://github.com/acme/sort.git
    benchyard submit --repo sort --wait
    """
    columns: Columns = {
        "Name": "name",
        "URL": "url",
        "Nodes": lambda each: ", ".join(each["nodes"]) or each["problem"],
    }
    if_empty = "There are no repositories. An admin can add one: `benchyard repos add NAME URL`."
    print_list(connect().call("GET", "/repos"), columns, as_json, if_empty)


@repos.command()
def add(name: str = NAME, url: str = URL, as_json: bool = JSON) -> None:
    """Register a git repository with the server.

    A node measures the repository only if its worker was started with --allow-repo URL.

    Examples:
        benchyard repos add sort https://github.com/acme/sort.git
    """
    _confirm("Added", connect().call("POST", "/repos", {"name": name, "url": url}), as_json)


@repos.command("set-url")
def set_url(name: str = NAME, url: str = URL, as_json: bool = JSON) -> None:
    """Change the URL of a repository that has moved.

    The repository keeps its history of results.

    Examples:
        benchyard repos set-url sort https://github.com/acme/sorting.git
    """
    _confirm("Changed", connect().call("PATCH", f"/repos/{path_part(name)}", {"url": url}), as_json)


@repos.command()
def remove(name: str = NAME) -> None:
    """Remove a repository, and cancel its unfinished jobs.

    The repository's results are kept.

    Examples:
        benchyard repos remove sort
    """
    connect().call("DELETE", f"/repos/{path_part(name)}")
    note(f"Removed {name}.")


def _confirm(verb: str, saved: Any, as_json: bool) -> None:
    nodes = saved["problem"] or f"It can run on {', '.join(saved['nodes'])}."
    confirm(f"{verb} {saved['name']}. {nodes}", saved, as_json)
    if others := saved["shared_with"]:
        note(f"These projects also have this URL, and can run its code: {', '.join(others)}.")
