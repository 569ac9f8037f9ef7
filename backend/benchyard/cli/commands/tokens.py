"""The commands that manage tokens."""

from typing import Annotated, Literal

import typer

from benchyard.cli.options import Json

token = typer.Typer(help="Manage tokens, and sign a browser in.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(token, name="token")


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

    api = remote.connect()
    created = api.call("POST", "/tokens", {"name": name, "role": role})
    output.note(f"Token {created['id']} has the role {role}. It will not be shown again.")
    if role == "node":
        output.note(f"On each node: BENCHYARD_URL={api.url} BENCHYARD_TOKEN=TOKEN benchyard worker")
    if as_json:
        output.print_json(created)
    else:
        print(created["token"])


@token.command("list")
def list_tokens(as_json: Json = False) -> None:
    """List the tokens, without their secrets."""
    from benchyard.cli import output, remote

    columns: output.Columns = {
        "Id": "id",
        "Name": "name",
        "Role": "role",
        "Node": "node_id",
        "Created": lambda each: output.moment(each["created_at"]),
        "Revoked": lambda each: output.moment(each["revoked_at"]),
    }
    output.print_list({"items": list(remote.connect().items("/tokens"))}, columns, as_json)


@token.command()
def revoke(token_id: Annotated[int, typer.Argument(metavar="ID")], as_json: Json = False) -> None:
    """Revoke a token, and sign out the browsers that used it."""
    from benchyard.cli import output, remote

    revoked = remote.connect().call("DELETE", f"/tokens/{token_id}")
    output.confirm(f"Token {token_id} ({revoked['name']}) is revoked.", revoked, as_json)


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
