"""The command `token`."""

from typing import Literal

import typer

from benchyard.cli.options import JSON, argument, option
from benchyard.cli.output import Columns, confirm, format_time, note, print_json_or_text, print_list
from benchyard.cli.remote import connect

app, token = typer.Typer(), typer.Typer(no_args_is_help=True)
app.add_typer(token, name="token")


@token.command()
def create(
    name: str = argument("A name that says who or what will use the token."),
    role: Literal["viewer", "submitter", "node", "admin"] = option(
        "What the token may do. A viewer reads, a submitter also submits runs and results, and an "
        "admin may do everything. 'node' makes a token with which workers join the fleet.",
        default="viewer",
    ),
    as_json: bool = JSON,
) -> None:
    """Create a token and print it. It is shown only this once."""
    api = connect()
    created = api.call("POST", "/tokens", {"name": name, "role": role})
    note(f"Token {created['id']} has the role {role}. It will not be shown again.")
    if role == "node":
        note(f"On each node: BENCHYARD_URL={api.url} BENCHYARD_TOKEN=TOKEN benchyard worker")
    print_json_or_text(created, created["token"], as_json)


@token.command("list")
def list_tokens(as_json: bool = JSON) -> None:
    """List the tokens, without their secrets."""
    columns: Columns = {
        "Id": "id",
        "Name": "name",
        "Role": "role",
        "Node": "node_id",
        "Created": lambda each: format_time(each["created_at"]),
        "Revoked": lambda each: format_time(each["revoked_at"]),
    }
    print_list(list(connect().items("/tokens")), columns, as_json)


@token.command()
def revoke(
    token_id: int = argument("The token's id, from `token list`.", "ID"), as_json: bool = JSON
) -> None:
    """Revoke a token, and sign out the browsers that used it."""
    revoked = connect().call("DELETE", f"/tokens/{token_id}")
    confirm(f"Token {token_id} ({revoked['name']}) is revoked.", revoked, as_json)


@token.command()
def link(as_json: bool = JSON) -> None:
    """Print a link that signs a browser in. It works once, within an hour."""
    api = connect()
    url = api.url + api.call("POST", "/signin-links")["path"]
    print_json_or_text({"url": url}, url, as_json)
