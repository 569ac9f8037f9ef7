"""The command `suites`."""

from pathlib import Path

import typer

from benchyard.cli import deliveries
from benchyard.cli.options import JSON, Repeated, argument, listing_group, option
from benchyard.cli.output import Columns, confirm, note, print_json_or_text, print_list
from benchyard.cli.remote import connect, path_part
from benchyard.cli.requests import read_suite_text
from benchyard.core.errors import BadInput
from benchyard.core.suite_toml import parse_suite
from benchyard.core.wording import plural
from benchyard.stats.acceptance.drafting import DEFAULT_MARGIN, MAX_MARGIN, draft_expectations

app = typer.Typer()
suites = listing_group(app, "suites")
NAME = argument("The suite's name.")


@suites.callback()
def list_suites(as_json: bool = JSON) -> None:
    """Examples:
    # List the built-in and the saved suites.
    benchyard suites
    # Run one of them.
    benchyard submit --suite quick --wait
    """
    columns: Columns = {
        "Name": "name",
        "Jobs": "jobs",
        "Kind": lambda suite: "built in" if suite["is_built_in"] else "saved",
        "Description": "description",
    }
    print_list(connect().call("GET", "/suites"), columns, as_json)


@suites.command()
def show(name: str = NAME, as_json: bool = JSON) -> None:
    """Print a suite as TOML, which you can edit and save.

    Examples:
        benchyard suites show quick > nightly.toml
    """
    suite = connect().call("GET", f"/suites/{path_part(name)}")
    print_json_or_text(suite, suite["toml"], as_json)


@suites.command()
def save(
    name: str = NAME,
    file: Path = argument(
        "A TOML file that lists the cases. `benchyard suites show quick` prints an example."
    ),
    as_json: bool = JSON,
) -> None:
    """Save a TOML file as a suite of the project.

    The file's comments are kept. If a saved suite already has that name, it is replaced.

    Examples:
        benchyard suites save nightly nightly.toml
    """
    toml = read_suite_text(file)
    request = parse_suite(toml, str(file)).model_dump(mode="json") | {"toml": toml}
    saved = connect().call("PUT", f"/suites/{path_part(name)}", request)
    text = f"Saved {name}, which makes {plural(saved['jobs'], 'job')} on a node."
    confirm(text + " It replaced the suite of that name." * saved["has_replaced"], saved, as_json)


@suites.command()
def expect(
    sources: Repeated = deliveries.SOURCES,
    tag: Repeated = deliveries.TAGS,
    name: str | None = deliveries.NAME,
    suite: str | None = option(
        "Add the expected figures to this suite. The default is the suite that was measured."
    ),
    margin: float = option(
        "Allow other nodes to be this much slower than the trusted node.",
        default=DEFAULT_MARGIN,
        metavar="PERCENT",
    ),
) -> None:
    """Draft a suite for `accept` from a trusted node's results.

    The printed suite expects other nodes to have the same hardware as that node, and to reach its
    figures within a margin.

    Examples:
        # Measure a node that you trust, and allow others to be 5% slower.
        benchyard bench --suite standard --output good.jsonl
        benchyard suites expect good.jsonl --margin 5 > delivery.toml
    """
    if not 0 <= margin <= MAX_MARGIN:
        raise BadInput.at("--margin", f"must be from 0 to {MAX_MARGIN}")
    delivery = deliveries.Delivery(sources or [], tag, name, suite)
    if delivery.is_local:
        print(draft_expectations(*delivery.read(), margin), end="")
    else:
        request = delivery.request() | {"margin": margin}
        print(connect().call("POST", "/acceptance/draft", request)["toml"], end="")


@suites.command()
def delete(name: str = NAME) -> None:
    """Delete a saved suite.

    The suite's runs and their results are kept.

    Examples:
        benchyard suites delete nightly
    """
    connect().call("DELETE", f"/suites/{path_part(name)}")
    note(f"Deleted {name}.")
