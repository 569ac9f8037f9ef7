"""The command `token`."""

from datetime import timedelta
from typing import Any, Literal

import typer

from benchyard.cli.options import JSON, argument, flag, option
from benchyard.cli.output import Columns, confirm, format_time, note, print_json_or_text, print_list
from benchyard.cli.remote import connect, given
from benchyard.core.moments import now
from benchyard.core.projects import DEFAULT_PROJECT, MAX_TOKEN_DAYS

app, token = typer.Typer(), typer.Typer(no_args_is_help=True)
app.add_typer(token, name="token")


@token.callback()
def _describe_group() -> None:
    """A token is a secret that lets a script, a CI job or a worker use the server.

    Examples:
        # Create a token that lets a CI job submit runs.
        benchyard token create ci --role submitter
        # Print a link that signs your browser in.
        benchyard token link
    """


@token.command()
def create(
    name: str = argument("A name that says who or what will use the token."),
    role: Literal["viewer", "submitter", "node", "admin"] = option(
        "What the token may do. A viewer can read, a submitter can also submit runs and results, "
        "and an admin can also manage the project. If a server admin names no project, an admin "
        "token manages the whole server. A node token lets workers join the fleet.",
        default="viewer",
    ),
    days: int | None = option(
        "Let the token expire after this many days.", min=1, max=MAX_TOKEN_DAYS
    ),
    is_personal: bool | None = option(
        "A personal token acts in your name, and stops working if you are removed. A shared token, "
        "such as for CI, belongs to nobody, and only an admin can create one. The default is "
        "personal if the token that you are using is personal.",
        "--personal/--shared",
    ),
    all_projects: bool = flag("--all-projects", "Let a personal token work in all your projects."),
    as_json: bool = JSON,
) -> None:
    """Create a token and print it.

    The token is shown only once. To use it, set BENCHYARD_TOKEN.

    Examples:
        # Let a CI job submit runs for 90 days.
        benchyard token create ci --role submitter --days 90
        # Let new machines join the fleet.
        benchyard token create nodes --role node
    """
    api = connect(ignore_project_variable=all_projects or role == "node")
    expires_at = (now() + timedelta(days=days)).isoformat() if days else None
    body = {"name": name, "role": role, "is_personal": is_personal, "expires_at": expires_at}
    created = api.call("POST", "/tokens", given(body | {"all_projects": all_projects or None}))
    until = f", until {format_time(created['expires_at'])}" if created["expires_at"] else ""
    note(f"Token {created['id']} has the role {_role(created)}{until}. It will not be shown again.")
    if role == "node":
        note(f"On each node: BENCHYARD_URL={api.url} BENCHYARD_TOKEN=TOKEN benchyard worker")
    print_json_or_text(created, created["token"], as_json)


def _role(token: dict[str, Any]) -> str:
    """The role, and where it applies if that is not plain."""
    if project := token["project"]:
        return f"{token['role']}{'' if project == DEFAULT_PROJECT else f' in {project}'}"
    if token["owner"]:
        return f"{token['role']} in all the owner's projects"
    return "admin of the server" if token["role"] == "admin" else str(token["role"])


@token.command("list")
def list_tokens(as_json: bool = JSON) -> None:
    """List the tokens, without their secrets.

    Examples:
        benchyard token list
    """
    columns: Columns = {
        "Id": "id",
        "Name": "name",
        "Role": _role,
        "Owner": "owner",
        "Node": "node_id",
        "Created": lambda each: format_time(each["created_at"]),
        "Expires": lambda each: format_time(each["expires_at"]),
        "Revoked": lambda each: format_time(each["revoked_at"]),
    }
    print_list(list(connect().items("/tokens")), columns, as_json)


@token.command()
def revoke(
    token_id: int = argument("The token's id, as `benchyard token list` shows it.", "ID"),
    as_json: bool = JSON,
) -> None:
    """Revoke a token, and sign out the browsers that used it.

    Examples:
        benchyard token revoke 4
    """
    revoked = connect().call("DELETE", f"/tokens/{token_id}")
    confirm(f"Token {token_id} ({revoked['name']}) is revoked.", revoked, as_json)


@token.command()
def link(as_json: bool = JSON) -> None:
    """Print a link that signs a browser in.

    The link works once, and expires after an hour.

    Examples:
        benchyard token link
    """
    api = connect()
    url = api.url + api.call("POST", "/signin-links")["path"]
    print_json_or_text({"url": url}, url, as_json)
