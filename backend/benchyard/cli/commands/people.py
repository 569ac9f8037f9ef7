"""The commands `members` (of one project) and `people` (of the whole server)."""

from typing import Any, Literal

import typer

from benchyard.cli.options import JSON, argument, flag, listing_group, option
from benchyard.cli.output import Columns, confirm, format_time, note, print_json_or_text, print_list
from benchyard.cli.remote import connect, given
from benchyard.core.projects import DEFAULT_PROJECT, INVITATION_DAYS

app = typer.Typer()
members, people = listing_group(app, "members"), listing_group(app, "people")

Role = Literal["viewer", "submitter", "admin"]
ROLE_HELP = (
    "A viewer reads, a submitter also submits runs and results, and an admin also manages members, "
    "tokens, notifications and settings."
)
PERSON_ID = argument("The person's id, as `benchyard members` or `people` lists it.", "ID")


@members.callback()
def list_members(as_json: bool = JSON) -> None:
    columns: Columns = {"Id": "id", "Name": "name", "E-mail": "email", "Role": "role"}
    hint = "There is no member yet. See `benchyard members invite`."
    print_list(list(connect().items("/members")), columns, as_json, hint)


@members.command()
def invite(
    name: str = argument("The name that is shown beside what the person does."),
    email: str | None = option("With their address, they can also sign in by OpenID Connect."),
    role: Role = option(ROLE_HELP, default="viewer"),
    is_admin: bool = flag("--server-admin", "Make them an admin of the whole server."),
    days: int = option("How long the link works.", default=INVITATION_DAYS),
    as_json: bool = JSON,
) -> None:
    """Print a link with which one person becomes a member. Send it to them yourself."""
    body = {"name": name, "email": email, "role": role, "is_admin": is_admin, "days": days}
    _print_link("/invitations", body | ({"role": "admin"} if is_admin else {}), as_json)


@members.command()
@people.command()
def link(person_id: int = PERSON_ID, as_json: bool = JSON) -> None:
    """Print a sign-in link for someone who has lost their session."""
    _print_link(f"/people/{person_id}/signin-links", None, as_json)


def _print_link(path: str, body: dict[str, Any] | None, as_json: bool) -> None:
    made = connect().call("POST", path, body)
    role = "server admin" if made["is_admin"] else f"{made['role']}{_in_project(made)}"
    gives = f" It gives the role {role}." if made["role"] else ""
    until = format_time(made["expires_at"])
    note(f"Send this to {made['name']}.{gives} It works once, until {until}.")
    print_json_or_text(made, made["url"], as_json)


def _in_project(reply: dict[str, Any]) -> str:
    """Names the project unless there is only `default`, so that a forgotten --project shows."""
    name = reply["project"]
    is_alone = name == DEFAULT_PROJECT and len(connect().call("GET", "/projects")["items"]) < 2
    return "" if is_alone else f" in the project {name}"


@members.command()
def invitations(as_json: bool = JSON) -> None:
    """List the open invitations and sign-in links."""
    columns: Columns = {
        "Id": "id",
        "Name": "name",
        "E-mail": "email",
        "Role": lambda each: "server admin" if each["is_admin"] else each["role"] or "sign-in link",
        "Invited by": "invited_by",
        "Expires": lambda each: format_time(each["expires_at"]),
    }
    print_list(connect().call("GET", "/invitations"), columns, as_json, "No invitation is open.")


@members.command()
def uninvite(
    invitation_id: int = argument("The invitation's id, from `members invitations`.", "ID"),
    as_json: bool = JSON,
) -> None:
    """Revoke an invitation or a sign-in link."""
    revoked = connect().call("DELETE", f"/invitations/{invitation_id}")
    confirm(f"The link for {revoked['name']} no longer works.", revoked, as_json)


@members.command("set")
def set_role(
    person_id: int = PERSON_ID, role: Role = argument(ROLE_HELP), as_json: bool = JSON
) -> None:
    """Change a member's role. A server admin can also add a person of another project."""
    member = connect().call("PUT", f"/members/{person_id}", {"role": role})
    confirm(f"{member['name']} now has the role {role}{_in_project(member)}.", member, as_json)


@members.command("remove")
def remove_member(person_id: int = PERSON_ID, as_json: bool = JSON) -> None:
    """Remove a member. If this was their last project, their sessions and tokens end."""
    member = connect().call("DELETE", f"/members/{person_id}")
    # No further call is made, since the caller may have removed themselves.
    where = "" if member["project"] == DEFAULT_PROJECT else f" of the project {member['project']}"
    confirm(f"{member['name']} is no longer a member{where}.", member, as_json)


@people.callback()
def list_people(as_json: bool = JSON) -> None:
    columns: Columns = {"Id": "id", "Name": "name", "E-mail": "email", "Roles": _roles}
    columns["Verified"] = lambda each: "yes" if each["is_verified"] else "no"
    hint = "Nobody has joined yet. See `benchyard members invite`."
    print_list(list(connect().items("/people")), columns, as_json, hint)


def _roles(person: dict[str, Any]) -> str:
    in_projects = [f"{role} in {project}" for project, role in person["roles"].items()]
    return ", ".join(["server admin"] * person["is_admin"] + in_projects)


@people.command()
def edit(
    person_id: int = PERSON_ID,
    name: str | None = option("A new name."),
    email: str | None = option("A new e-mail address. '' removes it."),
    is_admin: bool | None = option(
        "Whether they are an admin of the whole server.", "--server-admin/--no-server-admin"
    ),
    as_json: bool = JSON,
) -> None:
    """Change a person's name, address or server admin rights."""
    body = given({"name": name, "is_admin": is_admin})
    if email is not None:
        body["email"] = email or None
    person = connect().call("PATCH", f"/people/{person_id}", body)
    confirm(f"{person['name']} is saved: {_roles(person) or 'no role'}.", person, as_json)


@people.command("remove")
def remove_person(person_id: int = PERSON_ID, as_json: bool = JSON) -> None:
    """Remove a person from the whole server. Their name stays on what they did."""
    person = connect().call("DELETE", f"/people/{person_id}")
    ended = "Their sessions, tokens and invitations have ended."
    confirm(f"{person['name']} is removed. {ended}", person, as_json)
