"""The `benchyard` command."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from benchyard.cli.examples import move_examples_to_end
from benchyard.cli.options import EXIT_BAD_INPUT, flag, option
from benchyard.cli.remote import use_project
from benchyard.cli.terminal import filtered_streams
from benchyard.core.errors import UserError, is_disk_full

# Each command's module in `commands`, and its summary. The command's docstring continues the help.
COMMANDS = {
    "up": ("services", "Run a server and a worker here, and print a sign-in link."),
    "bench": ("measuring", "Measure a workload, a suite or a repository here, without a server."),
    "init": ("init", "Write a first benchyard.toml, which lists a repository's benchmarks."),
    "submit": (
        "measuring",
        "Submit a workload, a suite or a repository to the server as a new run.",
    ),
    "runs": ("runs", "List runs, or show, cancel, rerun, edit or exclude one."),
    "jobs": ("runs", "List jobs, or show, cancel, rerun or exclude one."),
    "suites": ("suites", "List suites (named lists of cases), or manage them."),
    "repos": ("repos", "List the repositories whose benchmarks nodes may run, or manage them."),
    "schedules": ("schedules", "List schedules for recurring runs, or manage them."),
    "series": ("series", "List series, show a history, join renamed ones, or archive them."),
    "compare": ("comparisons", "Compare runs, hardware classes, nodes, backends or runtimes."),
    "precisions": ("comparisons", "Show how much faster each precision is than float32."),
    "check": ("check", "Check whether a run or a pull request got slower, as in CI."),
    "pair": ("pair", "Decide whether side B is faster or slower than side A."),
    "bisect": ("bisect", "Find the commit that made a repository's benchmark slower."),
    "rank": ("comparisons", "Find the slow nodes among those with the same hardware."),
    "accept": ("accept", "Check whether new nodes reach the figures that were promised."),
    "alerts": ("alerts", "List alerts about changes in speed, or act on them."),
    "notifications": ("notifications", "List or manage notifications by mail, chat and webhook."),
    "webhooks": ("notifications", "Another name for `notifications`."),
    "detect": ("detect", "Find the change points in a file of histories."),
    "import": ("import_files", "Import the result files of other benchmark tools."),
    "imports": ("imports", "List earlier imports, or show or undo one."),
    "export": ("export", "Export results as CSV, JSON Lines or BabelStream's output."),
    "nodes": ("nodes", "List the nodes (machines) of the fleet, or manage them."),
    "hardware": ("nodes", "List hardware classes (groups of like nodes), or manage them."),
    "runtimes": ("runtimes", "List this machine's runtimes (Python environments), or manage them."),
    "settings": ("projects", "Show or change the default branch, the repository and who may read."),
    "projects": ("projects", "List projects, which keep teams' work apart, or manage them."),
    "members": ("people", "List the members, or invite or manage them."),
    "people": ("people", "List the people of the whole server, or manage them."),
    "token": ("tokens", "Manage access tokens, or print a sign-in link."),
    "serve": ("services", "Run the server of a fleet."),
    "worker": ("services", "Run a worker, which makes this machine a node of a fleet."),
    "prune": ("prune", "Remove old raw samples, job logs and imported originals."),
    "migrate": ("services", "Create or upgrade the database's tables."),
    "backup": ("services", "Copy the whole database into one file."),
    "restore": ("services", "Fill an empty database, Postgres or SQLite, from a backup."),
}
_WITHOUT_SERVER = {
    "up",
    "bench",
    "init",
    "detect",
    "serve",
    "worker",
    "migrate",
    "backup",
    "restore",
    "runtimes",
}
_PROJECT_HELP = (
    "Work in this project. The default is BENCHYARD_PROJECT, the token's project, or `default`."
)


def load_command(name: str) -> Any:
    module, summary = COMMANDS[name]
    parent = typer.Typer(rich_markup_mode=None)  # Its settings apply to the command.
    parent.add_typer(import_module(f"benchyard.cli.commands.{module}").app)
    command = typer.main.get_group(parent).commands[name]
    for each in _with_subcommands(command):
        move_examples_to_end(each)
        if name not in _WITHOUT_SERVER:
            each.params.append(_project_option())
    command.help = f"{summary}\n\n{command.help}".strip()
    return command


def _with_subcommands(command: Any) -> Iterator[Any]:
    yield command
    for subcommand in getattr(command, "commands", {}).values():
        yield from _with_subcommands(subcommand)


@cache
def _project_option() -> Any:
    def use_if_given(name: str | None) -> None:
        if name is not None:
            use_project(name)

    def declare(
        project: str | None = option(_PROJECT_HELP, metavar="NAME", callback=use_if_given),
    ) -> None:
        """Typer makes options only from the parameters of a function."""

    holder = typer.Typer(add_completion=False)
    holder.command()(declare)
    [made] = typer.main.get_command(holder).params
    made.expose_value = False  # The commands' functions do not take it.
    return made


class _LazyGroup(TyperGroup):
    """Lists empty stand-ins for the commands, and loads only the command that is called."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, short_help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, other_args = super().resolve_command(ctx, args)
        return name, name and load_command(name), other_args


app = typer.Typer(
    cls=_LazyGroup,
    help="Benchyard runs validated numeric benchmarks on a fleet of machines, and stores and "
    "charts every result. Start with `benchyard up` or `benchyard bench stream`.\n\n"
    "A case is a workload with its parameters and a backend. A job measures one case on one node, "
    "and a run is the jobs of one submission. A series is one result of a case over time.",
    epilog="To use a server on another machine, set BENCHYARD_URL and BENCHYARD_TOKEN.\n\n"
    "The exit status is 0 for success, 1 for a failed job or a regression, 2 for bad input or "
    "set-up, and 3 for an inconclusive result.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich's help takes longer to import than all the rest.
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"benchyard {version('benchyard')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: bool = flag("--version", "Print Benchyard's version.", callback=_print_version),
    project: str | None = option(_PROJECT_HELP, metavar="NAME"),
) -> None:
    use_project(project)
    context.with_resource(filtered_streams())  # Also for a program that calls `app` itself.


def _restart_in_utf8_mode() -> None:
    """In an ASCII locale, Python garbles the non-ASCII letters of arguments and file names."""
    os.environ.setdefault("PYTHONIOENCODING", "ascii")  # The terminal may show only ASCII.
    os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def main() -> None:
    # Imports make many objects and no garbage: collections would slow the start and the exit.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    if sys.getfilesystemencoding() == "ascii":
        _restart_in_utf8_mode()
    with filtered_streams():
        try:
            try:
                app(prog_name="benchyard")
            finally:
                with suppress(BrokenPipeError):
                    sys.stdout.flush()  # If left until the exit, an error prints a traceback.
        except UserError as error:
            _fail(str(error))
        except OSError as error:
            if not is_disk_full(error):
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Discards the buffer.
            _fail(f"Cannot write {error.filename or 'to the disk'}: {error.strerror}.")


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(EXIT_BAD_INPUT)
