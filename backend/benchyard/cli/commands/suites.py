"""The command `suites`."""

from pathlib import Path

import typer

from benchyard.cli.options import JSON, argument, listing_group
from benchyard.cli.output import Columns, confirm, note, print_json_or_text, print_list
from benchyard.cli.remote import connect, path_part
from benchyard.cli.requests import read_suite
from benchyard.core.suite_toml import suite_toml
from benchyard.core.suites import Suite

app = typer.Typer()
suites = listing_group(app, "suites")
NAME = argument("The suite's name.")


@suites.callback()
def list_suites(as_json: bool = JSON) -> None:
    columns: Columns = {
        "Name": "name",
        "Jobs": "jobs",
        "Kind": lambda suite: "built in" if suite["is_built_in"] else "saved",
        "Description": "description",
    }
    print_list(connect().call("GET", "/suites"), columns, as_json)


@suites.command()
def show(name: str = NAME, as_json: bool = JSON) -> None:
    """Print a suite as TOML, which you can edit and save again."""
    suite = connect().call("GET", f"/suites/{path_part(name)}")
    toml = suite_toml(Suite(**{key: suite[key] for key in Suite.model_fields if key in suite}))
    print_json_or_text(suite, toml, as_json)


@suites.command()
def save(
    name: str = NAME, file: Path = argument("A TOML file of cases."), as_json: bool = JSON
) -> None:
    """Save a TOML file as a suite. It replaces a suite of the same name."""
    saved = connect().call("PUT", f"/suites/{path_part(name)}", read_suite(file))
    confirm(f"Saved {name}, which makes {saved['jobs']} jobs on a node.", saved, as_json)


@suites.command()
def delete(name: str = NAME) -> None:
    """Delete a saved suite. Its runs are kept."""
    connect().call("DELETE", f"/suites/{path_part(name)}")
    note(f"Deleted {name}.")
