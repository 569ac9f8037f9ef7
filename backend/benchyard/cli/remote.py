"""Connects commands to the server's API."""

from contextvars import ContextVar
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from benchyard.core.errors import BadInput

if TYPE_CHECKING:
    from benchyard.cli.client import Client


_project_option: ContextVar[str | None] = ContextVar("project_option", default=None)


def use_project(name: str | None) -> None:
    """Records the value of `--project`, which takes precedence over BENCHYARD_PROJECT."""
    if name is not None and not name.strip():  # As from an unset variable in a script.
        raise BadInput.at("--project", "needs the name of a project")
    _project_option.set(name)


def connect(ignore_project_variable: bool = False) -> "Client":
    from benchyard.cli.client import Client
    from benchyard.core.settings import load_settings

    settings = load_settings()
    usual_project = None if ignore_project_variable else settings.project
    return Client(*settings.server_access(), _project_option.get() or usual_project)


def given(query: dict[str, Any]) -> dict[str, Any]:
    """The query without the options that the user left out."""
    return {name: value for name, value in query.items() if value is not None}


def path_part(name: str) -> str:
    """A name that the user typed, escaped for use in a URL's path."""
    if not name.strip(". ") or "/" in name:
        raise BadInput.at(
            "name", f"must not be empty, be only dots, or contain a slash; got {name!r}"
        )
    return quote(name, errors="replace")
