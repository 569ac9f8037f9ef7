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


@token.command()
def create(
    name: str = argument("A name that says who or what will use the token."),
    role: Literal["viewer", "submitter", "node", "admin"] = option(
        "What the token may do. A viewer reads, a submitter also submits runs and results, and an "
        "admin also manages. A server admin's `--role admin` is for the whole server, unless a "
        "project is named. 'node' makes a token with which workers join the fleet.",
        default="viewer",
    ),
    days: int | None = option("Let it expire after this many days.", min=1, max=MAX_TOKEN_DAYS),
    is_personal: bool | None = option(
        "A personal token acts in your name, and ends when you are removed. A shared one, as for "
        "CI, needs an admin. The default is personal if your own token is.",
        "--personal/--shared",
    ),
    all_projects: bool = flag("--all-projects", "Let a personal token work in all your projects."),
    as_json: bool = JSON,
) -> None:
    """Create a token and print it. It is shown only this once."""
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
    """List the tokens, without their secrets."""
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
