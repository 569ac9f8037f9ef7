"""The commands `projects` and `settings`."""

from typing import Any

import typer

from benchyard.cli.options import JSON, argument, listing_group, option
from benchyard.cli.output import Columns, confirm, print_json_or_text, print_list
from benchyard.cli.remote import connect, given, path_part
from benchyard.core.projects import DEFAULT_PROJECT

app = typer.Typer()
projects = listing_group(app, "projects")

PUBLIC = option(
    "Anyone can read a public project without signing in. Only members can read a private one.",
    "--public/--private",
)
BRANCH = option(
    "Set the branch that histories, baselines and alerts follow. Give '' to let Benchyard choose.",
    "--default-branch",
    metavar="BRANCH",
)
REPOSITORY = option(
    "Set the web address of the git repository, so that pages can link to commits. Give '' to "
    "remove it.",
    "--repository",
    metavar="URL",
)


@projects.callback()
def list_projects(as_json: bool = JSON) -> None:
    """If you work alone, you need only the project `default`, which always exists.

    Examples:
        # List the projects that you can read.
        benchyard projects
        # Create a project, and then submit a run in it.
        benchyard projects create vision
        benchyard submit stream --project vision
    """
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
    name: str = argument(
        "The new project's name. Use up to 64 letters, digits and the signs . _ = and -."
    ),
    is_public: bool | None = PUBLIC,
    as_json: bool = JSON,
) -> None:
    """Create a project.

    The project is private unless you give --public. Only a server admin can create one.

    Examples:
        benchyard projects create vision
    """
    created = connect().call("POST", "/projects", given({"name": name, "is_public": is_public}))
    hint = f"To add someone: benchyard members invite NAME --project {name}"
    confirm(f"The project {name} is created. {hint}", created, as_json)


@projects.command()
def edit(
    name: str = argument("The project's current name."),
    rename: str | None = option(
        "Rename the project. The old name stops working. Only a server admin can do this.",
        metavar="NAME",
    ),
    is_public: bool | None = PUBLIC,
    branch: str | None = BRANCH,
    repository: str | None = REPOSITORY,
    as_json: bool = JSON,
) -> None:
    """Change a project's settings, and print them.

    Examples:
        benchyard projects edit vision --default-branch develop
    """
    changes = _changes(is_public, branch, repository) | given({"name": rename})
    _apply(f"/projects/{path_part(name)}", changes, as_json)


@projects.command()
def delete(name: str = argument("The project's name."), as_json: bool = JSON) -> None:
    """Delete a project that has no data and no members.

    Only a server admin can delete a project.

    Examples:
        benchyard projects delete vision
    """
    deleted = connect().call("DELETE", f"/projects/{path_part(name)}")
    confirm(f"The project {name} is deleted, with its tokens and invitations.", deleted, as_json)


@app.command("settings")
def show_or_change_settings(
    is_public: bool | None = PUBLIC,
    branch: str | None = BRANCH,
    repository: str | None = REPOSITORY,
    as_json: bool = JSON,
) -> None:
    """The settings are the default branch, the repository's address, and who may read the project.

    Examples:
        # Print the settings.
        benchyard settings
        # Let histories and alerts follow the branch develop.
        benchyard settings --default-branch develop
    """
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
