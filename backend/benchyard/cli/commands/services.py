"""The commands that run the server or a worker, and those that work on the database directly."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from benchyard.cli.options import Repeated, argument, flag, option
from benchyard.cli.output import note
from benchyard.core.errors import UserError
from benchyard.core.settings import (
    REPO_OPTIONS,
    Settings,
    load_settings,
    prepare_folder,
    require_local_disk,
)

if TYPE_CHECKING:
    from sqlalchemy import Engine

app = typer.Typer()
PORT = option("The port to listen on. 0 picks any free port.", default=8000, min=0, max=65535)
ALLOW_REPO = option(
    "Let jobs build and run this repository's code on this machine, in a sandbox. This option can "
    "be repeated.",
    metavar="URL",
)
ALLOW_FORKS = flag(
    "--allow-fork-pull-requests",
    "Also run pull requests from forks of the allowed repositories. Anyone can write their code.",
)
NO_SANDBOX = flag(
    "--no-sandbox",
    "Run repositories without the sandbox. Their code can then read the node's token and all "
    "files of this user.",
)
SHARE_FOLDER = option(
    "Let code in the sandbox read this folder, such as that of a compiler. The folder's `bin` is "
    "added to PATH. This option can be repeated.",
    metavar="PATH",
)
SHARE_VARIABLE = option(
    "Pass this environment variable, such as CC, to the repositories' builds and benchmarks. This "
    "option can be repeated.",
    metavar="NAME",
)


def _start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    for package in ("benchyard", "benchyard_worker"):
        logging.getLogger(package).setLevel(logging.INFO)


def _repo_options(context: typer.Context) -> dict[str, Any]:
    return {name: context.params[name] for name in REPO_OPTIONS}


def _server_settings(**options: Any) -> Settings:
    """The settings for a command that opens the database."""
    os.umask(0o077)  # SQLite's files hold secrets, and a data folder may be open to others.
    settings = load_settings(**options)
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
    context: typer.Context,
    port: int = PORT,
    suite: str | None = option("Run this suite, such as quick, as soon as Benchyard has started."),
    allow_repo: Repeated = ALLOW_REPO,
    allow_fork_pull_requests: bool = ALLOW_FORKS,
    no_sandbox: bool = NO_SANDBOX,
    share_folder: Repeated = SHARE_FOLDER,
    share_variable: Repeated = SHARE_VARIABLE,
) -> None:
    """This starts a server and a worker, which keep running until you press Ctrl-C. Open the link
    in a browser, or use the other commands in a second terminal. The results are kept for the next
    start, in the folder that BENCHYARD_DATA names, or else in your user's data folder.

    Examples:
        # Start Benchyard, and measure this machine once.
        benchyard up --suite quick
        # Use another port, if 8000 is taken.
        benchyard up --port 8001
    """
    from benchyard import embedded

    _start_logging()
    embedded.up(_server_settings(**_repo_options(context)), port, suite)


@app.command()
def serve(
    host: str = option(
        "The address to listen on. Use 0.0.0.0 to let other machines connect.", default="127.0.0.1"
    ),
    port: int = PORT,
) -> None:
    """First set BENCHYARD_DATABASE_URL (Postgres) and BENCHYARD_BROKER_URL (Redis). For a single
    machine, `benchyard up` is simpler.

    Examples:
        # Prepare the database, and then start the server.
        benchyard migrate
        benchyard serve --port 8000
    """
    from benchyard import server

    _start_logging()
    server.serve(_server_settings(), host, port)


@app.command()
def worker(
    context: typer.Context,
    label: Repeated = option(
        "Give the node this label when it first joins. This option can be repeated."
    ),
    until_idle: bool = flag(
        "--until-idle",
        "Run the jobs that are waiting for this node, and then exit. This suits a batch system "
        "such as Slurm, and needs no connection to Redis.",
    ),
    allow_repo: Repeated = ALLOW_REPO,
    allow_fork_pull_requests: bool = ALLOW_FORKS,
    no_sandbox: bool = NO_SANDBOX,
    share_folder: Repeated = SHARE_FOLDER,
    share_variable: Repeated = SHARE_VARIABLE,
) -> None:
    """Set BENCHYARD_URL to the server's address. For the first start, also set BENCHYARD_TOKEN
    to a token from `benchyard token create NAME --role node`.

    Examples:
        # Join the fleet with the label "new", and keep taking jobs.
        benchyard worker --label new
        # Also measure the benchmarks of one repository.
        benchyard worker --allow-repo https://github.com/acme/sort.git
    """
    from benchyard_worker.agent.worker import run_worker

    _start_logging()
    run_worker(load_settings(**_repo_options(context)), label or [], until_idle)


@app.command()
def migrate() -> None:
    """Run this before a fleet's server first starts, and after each upgrade of Benchyard, with the
    server's BENCHYARD_DATABASE_URL. `benchyard up` migrates its database automatically.

    Examples:
        benchyard migrate
    """
    from benchyard.db import schema

    schema.migrate(_open_servers_database())
    note("The database is up to date.")


@app.command()
def backup(file: Path = argument("The file to write. It must not exist yet.")) -> None:
    """Run this on the server's machine. The server can keep running during the backup.

    Examples:
        benchyard backup benchyard-2027-01.sqlite
    """
    from benchyard.db.backup import back_up

    note(f"Wrote {_describe_rows(back_up(_open_servers_database(), file))} to {file}.")


@app.command()
def restore(
    file: Path = argument(
        "A file from `benchyard backup`, or the file benchyard.sqlite from the data folder of "
        "`benchyard up`."
    ),
) -> None:
    """The data goes into the database that BENCHYARD_DATABASE_URL names, or else into the data
    folder of `benchyard up`. Restore before a server has run on that database.

    Examples:
        benchyard restore benchyard-2027-01.sqlite
    """
    from benchyard.db import backup, engine

    settings = _server_settings()
    prepare_folder(settings.data)
    counts = backup.restore(file, engine.open_database(settings), settings.data)
    note(f"Restored {_describe_rows(counts)}.")


def _describe_rows(counts: dict[str, int]) -> str:
    named = ", ".join(f"{table}: {counts[table]:,}" for table in ("nodes", "runs", "results"))
    return f"{sum(counts.values()):,} rows ({named})"
