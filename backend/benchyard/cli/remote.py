"""Connects commands to the server's API."""

from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from benchyard.core.errors import BadInput

if TYPE_CHECKING:
    from benchyard.cli.client import Client


def connect() -> "Client":
    from benchyard.cli.client import Client
    from benchyard.core.settings import load_settings

    return Client(*load_settings().server_access())


def given(query: dict[str, Any]) -> dict[str, Any]:
    """The query without the options that the user left out."""
    return {name: value for name, value in query.items() if value is not None}


def path_part(name: str) -> str:
    """A name that the user typed, escaped for use in a URL's path."""
    if not name.strip(". ") or "/" in name:
        raise BadInput.at("name", f"nothing is called {name!r}")
    return quote(name, errors="replace")
