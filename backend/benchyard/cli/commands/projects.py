"""The commands `projects` and `settings`."""

from typing import Any

import typer

from benchyard.cli.options import JSON, argument, listing_group, option
from benchyard.cli.output import Columns, confirm, print_json_or_text, print_list
from benchyard.cli.remote import connect, given, path_part
from benchyard.core.projects import DEFAULT_PROJECT

app = typer.Typer()
projects = listing_group(app, "projects")

PUBLIC = option("Let anyone read it without signing in, or only members.", "--public/--private")
BRANCH = option(
    "The branch that history, baselines and alerts follow. With '', Benchyard chooses it.",
    "--default-branch",
    metavar="BRANCH",
)
REPOSITORY = option(
    "The repository's address, which makes commits into links. '' removes it.",
    "--repository",
    metavar="URL",
)


@projects.callback()
def list_projects(as_json: bool = JSON) -> None:
    columns: Columns = {
        "Name": "name",
        "Your role": "role",
        "Readers": _readers,
        "Default branch": "default_branch",
        "Repository": "repository_url",
    }
    page = connect().call("GET", "/projects")
    print_list(page, columns, as_json, "You are not a member of any project.")


@projects.command()
def create(
    name: str = argument("Up to 64 letters, digits and . _ = -."),
    is_public: bool | None = PUBLIC,
    as_json: bool = JSON,
) -> None:
    """Create a project. It is private unless you say otherwise. This needs a server admin."""
    created = connect().call("POST", "/projects", given({"name": name, "is_public": is_public}))
    hint = f"To add someone: benchyard members invite NAME --project {name}"
    confirm(f"The project {name} is created. {hint}", created, as_json)


@projects.command()
def edit(
    name: str = argument("The project's present name."),
    rename: str | None = option(
        "A new name, which needs a server admin. The present one stops working.", metavar="NAME"
    ),
    is_public: bool | None = PUBLIC,
    branch: str | None = BRANCH,
    repository: str | None = REPOSITORY,
    as_json: bool = JSON,
) -> None:
    """Change a project's settings, and print them."""
    changes = _changes(is_public, branch, repository) | given({"name": rename})
    _apply(f"/projects/{path_part(name)}", changes, as_json)


@projects.command()
def delete(name: str = argument("The project's name."), as_json: bool = JSON) -> None:
    """Delete a project that has no data and no members. This needs a server admin."""
    deleted = connect().call("DELETE", f"/projects/{path_part(name)}")
    confirm(f"The project {name} is deleted, with its tokens and invitations.", deleted, as_json)


@app.command("settings")
def show_or_change_settings(
    is_public: bool | None = PUBLIC,
    branch: str | None = BRANCH,
    repository: str | None = REPOSITORY,
    as_json: bool = JSON,
) -> None:
    """Without an option, it only prints them."""
    _apply("/settings", _changes(is_public, branch, repository), as_json)


def _changes(is_public: bool | None, branch: str | None, repository: str | None) -> dict[str, Any]:
    texts = given({"default_branch": branch, "repository_url": repository})
    return given({"is_public": is_public}) | {name: text or None for name, text in texts.items()}


def _apply(path: str, changes: dict[str, Any], as_json: bool) -> None:
    project = connect().call("PATCH", path, changes) if changes else connect().call("GET", path)
    how = "" if project["is_default_branch_chosen"] else " (chosen automatically)"
    lines = [f"Project: {project['name']}"] if project["name"] != DEFAULT_PROJECT else []
    lines += [
        f"Default branch: {project['default_branch'] or 'none yet'}{how}",
        f"Repository: {project['repository_url'] or 'not set'}",
        f"Readers: {_readers(project)}",
    ]
    print_json_or_text(project, "\n".join(lines), as_json)


def _readers(project: dict[str, Any]) -> str:
    return "anyone" if project["is_public"] else "members"
