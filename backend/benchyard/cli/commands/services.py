"""The commands that run Benchyard's parts."""

import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchyard.cli.options import Port
from benchyard.core.errors import UserError

if TYPE_CHECKING:
    from benchyard.core.settings import Settings

DEFAULT_PORT = 8000


def _start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    for package in ("benchyard", "benchyard_worker"):
        logging.getLogger(package).setLevel(logging.INFO)


def _server_settings() -> "Settings":
    """For each command that opens the database."""
    from benchyard.core.settings import load_settings, require_local_disk

    os.umask(0o077)  # SQLite's files hold secrets, and a data folder may be open to others.
    settings = load_settings()
    if settings.database_url is None:
        require_local_disk(settings.data)
    return settings


def _refuse_forgotten_database(settings: "Settings") -> None:
    """Or a shell without the server's variables would work on an empty or outdated SQLite file."""
    last_started = settings.read_local_access()
    if last_started and last_started.has_database_url and settings.database_url is None:
        raise UserError(
            f"The server of the data folder {settings.data} was started with "
            "BENCHYARD_DATABASE_URL; set it here too."
        )


def up(
    port: Port = DEFAULT_PORT,
    suite: Annotated[
        str | None, typer.Option(help="Submit this suite at once, such as quick.")
    ] = None,
) -> None:
    """Run everything on this machine, and print a sign-in link."""
    from benchyard import embedded

    _start_logging()
    embedded.up(_server_settings(), port, suite)


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = DEFAULT_PORT,
) -> None:
    """Run a fleet's server."""
    from benchyard import server

    _start_logging()
    server.serve(_server_settings(), host, port)


def worker(
    label: Annotated[list[str] | None, typer.Option(help="Label the node, if it is new.")] = None,
) -> None:
    """Make this machine a node of a fleet.

    Set BENCHYARD_URL, and for the first start BENCHYARD_TOKEN to a join token.
    """
    from benchyard.core.settings import load_settings
    from benchyard_worker.agent.worker import run_worker

    _start_logging()
    run_worker(load_settings(), label or [])


def migrate() -> None:
    """Create or upgrade the database's tables."""
    from benchyard.db import schema
    from benchyard.db.engine import open_database

    settings = _server_settings()
    _refuse_forgotten_database(settings)
    schema.migrate(open_database(settings))
    print("The database is up to date.", file=sys.stderr)


def backup(file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Copy the whole database into one file. The server may go on running."""
    from benchyard.db.backup import back_up
    from benchyard.db.engine import open_database

    settings = _server_settings()
    _refuse_forgotten_database(settings)
    counts = back_up(open_database(settings), file)
    print(f"Wrote {_contents(counts)} to {file}.", file=sys.stderr)


def restore(
    file: Annotated[Path, typer.Argument(help="A backup, or an embedded benchyard.sqlite.")],
) -> None:
    """Fill an empty database, Postgres or SQLite, from a file."""
    from benchyard.core.settings import prepare_folder
    from benchyard.db import backup
    from benchyard.db.engine import open_database

    settings = _server_settings()
    prepare_folder(settings.data)
    counts = backup.restore(file, open_database(settings), settings.data)
    print(f"Restored {_contents(counts)}.", file=sys.stderr)


def _contents(counts: dict[str, int]) -> str:
    named = ", ".join(f"{table}: {counts[table]:,}" for table in ("nodes", "runs", "results"))
    return f"{sum(counts.values()):,} rows ({named})"
