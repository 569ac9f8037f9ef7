"""The commands that look after nodes and tokens."""

from typing import Annotated, Literal

import typer

from benchyard.cli.options import Json

token = typer.Typer(help="Manage tokens, and sign a browser in.", no_args_is_help=True)


def nodes(as_json: Json = False) -> None:
    """List the fleet's nodes."""
    from benchyard.cli import output, remote
    from benchyard.core.units import format_bytes

    items = list(remote.connect().items("/nodes"))
    if as_json:
        output.print_json({"items": items})
        return
    rows = [
        (
            node["id"],
            node["hostname"],
            node["state"],
            node["hardware_name"],
            str(node["capacity"]["threads"]),
            format_bytes(node["capacity"]["memory_bytes"], "MiB"),
        )
        for node in items
    ]
    columns = ("Id", "Host", "State", "Hardware", "Threads", "Memory")
    output.print_table(columns, rows, numeric=("Id", "Threads", "Memory"))
    if not items:
        output.note("No node has joined yet: run `benchyard worker` on one.")


@token.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what it is for.")],
    role: Annotated[
        Literal["viewer", "submitter", "node", "admin"],
        typer.Option(help="'node' makes a join token for workers."),
    ] = "viewer",
    as_json: Json = False,
) -> None:
    """Create a token and print it. It is shown only this once."""
    from benchyard.cli import output, remote

    created = remote.connect().call("POST", "/tokens", {"name": name, "role": role})
    output.note(f"Token {created['id']} has the role {role}. It will not be shown again.")
    if as_json:
        output.print_json(created)
    else:
        print(created["token"])


@token.command("list")
def list_tokens(as_json: Json = False) -> None:
    """List the tokens, without their secrets."""
    from benchyard.cli import output, remote

    items = list(remote.connect().items("/tokens"))
    if as_json:
        output.print_json({"items": items})
        return
    rows = [
        (
            str(each["id"]),
            each["name"],
            each["role"],
            each["node_id"] or "",
            each["created_at"][:10],
            (each["revoked_at"] or "")[:10],
        )
        for each in items
    ]
    output.print_table(("Id", "Name", "Role", "Node", "Created", "Revoked"), rows, numeric=["Id"])


@token.command()
def revoke(token_id: Annotated[int, typer.Argument(metavar="ID")], as_json: Json = False) -> None:
    """Revoke a token, and sign out the browsers that used it."""
    from benchyard.cli import output, remote

    revoked = remote.connect().call("DELETE", f"/tokens/{token_id}")
    output.note(f"Token {token_id} ({revoked['name']}) is revoked.")
    if as_json:
        output.print_json(revoked)


@token.command()
def link(as_json: Json = False) -> None:
    """Print a sign-in link. It works once, within an hour."""
    from benchyard.cli import output, remote

    api = remote.connect()
    url = api.url + api.call("POST", "/signin-links")["path"]
    if as_json:
        output.print_json({"url": url})
    else:
        print(url)
