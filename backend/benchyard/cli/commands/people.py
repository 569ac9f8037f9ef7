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
    "The person's role in the project. A viewer can read, a submitter can also submit runs and "
    "results, and an admin can also manage members, tokens, notifications and settings."
)
PERSON_ID = argument("The person's id, as `benchyard members` or `people` lists it.", "ID")


@members.callback()
def list_members(as_json: bool = JSON) -> None:
    """Examples:
    # List the members, with their ids and roles.
    benchyard members
    # Print a link that lets Ann join.
    benchyard members invite "Ann Lee" --role submitter
    """
    columns: Columns = {"Id": "id", "Name": "name", "E-mail": "email", "Role": "role"}
    hint = "There is no member yet. See `benchyard members invite`."
    print_list(list(connect().items("/members")), columns, as_json, hint)


@members.command()
def invite(
    name: str = argument("The person's name. It is shown as the author of their runs and notes."),
    email: str | None = option(
        "The person's e-mail address, which lets them use single sign-on (OpenID Connect)."
    ),
    role: Role = option(ROLE_HELP, default="viewer"),
    is_admin: bool = flag("--server-admin", "Make the person an admin of the whole server."),
    days: int = option("Let the link expire after this many days.", default=INVITATION_DAYS),
    as_json: bool = JSON,
) -> None:
    """Print a link that lets one person join the project.

    Benchyard does not send the link, so send it to the person yourself.

    Examples:
        benchyard members invite "Ann Lee" --email ann@example.org --role submitter
    """
    body = {"name": name, "email": email, "role": role, "is_admin": is_admin, "days": days}
    _print_link("/invitations", body | ({"role": "admin"} if is_admin else {}), as_json)


@members.command()
@people.command()
def link(person_id: int = PERSON_ID, as_json: bool = JSON) -> None:
    """Print a new sign-in link for someone who is signed out.

    Examples:
        # Both commands do the same.
        benchyard members link 2
        benchyard people link 2
    """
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
    """List the invitations and sign-in links that still work.

    Examples:
        benchyard members invitations
    """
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
    invitation_id: int = argument(
        "The invitation's id, as `benchyard members invitations` lists it.", "ID"
    ),
    as_json: bool = JSON,
) -> None:
    """Revoke an invitation or a sign-in link.

    Examples:
        benchyard members uninvite 5
    """
    revoked = connect().call("DELETE", f"/invitations/{invitation_id}")
    confirm(f"The link for {revoked['name']} no longer works.", revoked, as_json)


@members.command("set")
def set_role(
    person_id: int = PERSON_ID, role: Role = argument(ROLE_HELP), as_json: bool = JSON
) -> None:
    """Change a member's role.

    A server admin can also use this to add a person from another project.

    Examples:
        benchyard members set 2 admin
    """
    member = connect().call("PUT", f"/members/{person_id}", {"role": role})
    confirm(f"{member['name']} now has the role {role}{_in_project(member)}.", member, as_json)


@members.command("remove")
def remove_member(person_id: int = PERSON_ID, as_json: bool = JSON) -> None:
    """Remove a member from the project.

    If this was the person's last project, they are signed out and their tokens stop working.

    Examples:
        benchyard members remove 2
    """
    member = connect().call("DELETE", f"/members/{person_id}")
    # No further call is made, since the caller may have removed themselves.
    where = "" if member["project"] == DEFAULT_PROJECT else f" of the project {member['project']}"
    confirm(f"{member['name']} is no longer a member{where}.", member, as_json)


@people.callback()
def list_people(as_json: bool = JSON) -> None:
    """Examples:
    # List everyone on the server, with their role in each project.
    benchyard people
    # Make person 2 an admin of the whole server.
    benchyard people edit 2 --server-admin
    """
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
    name: str | None = option("Change the person's name."),
    email: str | None = option("Change the person's e-mail address. Give '' to remove it."),
    is_admin: bool | None = option(
        "Make the person an admin of the whole server, or take that right away.",
        "--server-admin/--no-server-admin",
    ),
    as_json: bool = JSON,
) -> None:
    """Change a person's name, address or server admin rights.

    Examples:
        benchyard people edit 2 --email ann@example.org
    """
    body = given({"name": name, "is_admin": is_admin})
    if email is not None:
        body["email"] = email or None
    person = connect().call("PATCH", f"/people/{person_id}", body)
    confirm(f"Saved {person['name']} ({_roles(person) or 'no role'}).", person, as_json)


@people.command("remove")
def remove_person(person_id: int = PERSON_ID, as_json: bool = JSON) -> None:
    """Remove a person from the whole server.

    Their name remains on their runs and notes.

    Examples:
        benchyard people remove 2
    """
    person = connect().call("DELETE", f"/people/{person_id}")
    ended = "Their sessions, tokens and invitations have ended."
    confirm(f"{person['name']} is removed. {ended}", person, as_json)
