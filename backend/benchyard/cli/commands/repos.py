"""The command `repos`."""

from typing import Any

import typer

from benchyard.cli.options import JSON, argument, listing_group
from benchyard.cli.output import Columns, confirm, note, print_list
from benchyard.cli.remote import connect, path_part

app = typer.Typer()
repos = listing_group(app, "repos")
NAME = argument("The repository's name, as --repo takes it.")
URL = argument("What nodes fetch: an https or ssh URL, or an absolute path on the node.")


@repos.callback()
def list_repositories(as_json: bool = JSON) -> None:
    columns: Columns = {
        "Name": "name",
        "URL": "url",
        "Nodes": lambda each: ", ".join(each["nodes"]) or each["problem"],
    }
    if_empty = "There are none. An admin registers one with `benchyard repos add NAME URL`."
    print_list(connect().call("GET", "/repos"), columns, as_json, if_empty)


@repos.command()
def add(name: str = NAME, url: str = URL, as_json: bool = JSON) -> None:
    """Register a repository. A node runs it once its worker has --allow-repo URL."""
    _confirm("Added", connect().call("POST", "/repos", {"name": name, "url": url}), as_json)


@repos.command("set-url")
def set_url(name: str = NAME, url: str = URL, as_json: bool = JSON) -> None:
    """Give a repository that has moved its new URL. Its history goes on."""
    _confirm("Changed", connect().call("PATCH", f"/repos/{path_part(name)}", {"url": url}), as_json)


@repos.command()
def remove(name: str = NAME) -> None:
    """Remove a repository, and cancel its unfinished jobs. Its results are kept."""
    connect().call("DELETE", f"/repos/{path_part(name)}")
    note(f"Removed {name}.")


def _confirm(verb: str, saved: Any, as_json: bool) -> None:
    nodes = saved["problem"] or f"It can run on {', '.join(saved['nodes'])}."
    confirm(f"{verb} {saved['name']}. {nodes}", saved, as_json)
    if others := saved["shared_with"]:
        note(f"These projects have the URL too, and can run its code: {', '.join(others)}.")
