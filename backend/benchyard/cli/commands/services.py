"""The commands that run the server or a worker, and those that work on the database directly."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from benchyard.cli.options import Repeated, argument, option
from benchyard.cli.output import note
from benchyard.core.errors import UserError
from benchyard.core.settings import Settings, load_settings, prepare_folder, require_local_disk

if TYPE_CHECKING:
    from sqlalchemy import Engine

app = typer.Typer()
PORT = option("The port to listen on. 0 picks any free port.", default=8000, min=0, max=65535)


def _start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    for package in ("benchyard", "benchyard_worker"):
        logging.getLogger(package).setLevel(logging.INFO)


def _server_settings() -> Settings:
    """The settings for a command that opens the database."""
    os.umask(0o077)  # SQLite's files hold secrets, and a data folder may be open to others.
    settings = load_settings()
    if settings.database_url is None:
        require_local_disk(settings.data)
    return settings


def _open_servers_database() -> "Engine":
    from benchyard.db.engine import open_database

    settings = _server_settings()
    last_start = settings.read_local_access()
    # A shell without the server's variables would work on an empty or outdated SQLite file.
    if last_start and last_start.has_database_url and settings.database_url is None:
        raise UserError(
            f"The server of the data folder {settings.data} was started with "
            "BENCHYARD_DATABASE_URL; set it here too."
        )
    return open_database(settings)


@app.command()
def up(
    port: int = PORT, suite: str | None = option("Submit this suite at the start, such as quick.")
) -> None:
    from benchyard import embedded

    _start_logging()
    embedded.up(_server_settings(), port, suite)


@app.command()
def serve(
    host: str = option("The address to listen on.", default="127.0.0.1"), port: int = PORT
) -> None:
    """Set BENCHYARD_DATABASE_URL and BENCHYARD_BROKER_URL, and run `benchyard migrate` first."""
    from benchyard import server

    _start_logging()
    server.serve(_server_settings(), host, port)


@app.command()
def worker(label: Repeated = option("Give the node this label when it first joins.")) -> None:
    """Set BENCHYARD_URL to the server's address. For the first start, also set BENCHYARD_TOKEN
    to a token from `benchyard token create NAME --role node`.
    """
    from benchyard_worker.agent.worker import run_worker

    _start_logging()
    run_worker(load_settings(), label or [])


@app.command()
def migrate() -> None:
    from benchyard.db import schema

    schema.migrate(_open_servers_database())
    note("The database is up to date.")


@app.command()
def backup(file: Path = argument("The file to write. It must not exist yet.")) -> None:
    """The server may keep running meanwhile."""
    from benchyard.db.backup import back_up

    note(f"Wrote {_describe_rows(back_up(_open_servers_database(), file))} to {file}.")


@app.command()
def restore(
    file: Path = argument("A backup, or the file benchyard.sqlite of `benchyard up`."),
) -> None:
    from benchyard.db import backup, engine

    settings = _server_settings()
    prepare_folder(settings.data)
    counts = backup.restore(file, engine.open_database(settings), settings.data)
    note(f"Restored {_describe_rows(counts)}.")


def _describe_rows(counts: dict[str, int]) -> str:
    named = ", ".join(f"{table}: {counts[table]:,}" for table in ("nodes", "runs", "results"))
    return f"{sum(counts.values()):,} rows ({named})"
