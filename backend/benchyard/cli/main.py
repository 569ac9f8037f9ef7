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

from benchyard.cli.help_layout import lay_out_help
from benchyard.cli.options import EXIT_BAD_INPUT, flag, option
from benchyard.cli.remote import use_project
from benchyard.cli.terminal import filtered_streams
from benchyard.cli.usage_errors import plain_usage_errors
from benchyard.core.errors import UserError, is_disk_full

# Under each heading of the help: each command's module in `commands`, and its summary.
# The command's docstring continues its help, and ends with its examples.
_COMMANDS_BY_TASK = {
    "Measure": {
        "up": ("services", "Start Benchyard on this machine, and print a sign-in link."),
        "bench": ("measuring", "Run benchmarks on this machine, without a server."),
        "submit": ("measuring", "Run benchmarks through the server, and store the results."),
        "runs": ("runs", "List runs, or show, cancel, rerun, edit or exclude one."),
        "jobs": ("runs", "List jobs, or show, cancel, rerun or exclude one."),
        "suites": ("suites", "List or manage suites, which are named lists of cases."),
        "schedules": ("schedules", "List or manage runs that repeat on a schedule."),
    },
    "Compare": {
        "compare": ("comparisons", "Compare stored results by hardware, software or run."),
        "pair": ("pair", "Measure two variants in turn, and say which is faster."),
        "precisions": ("comparisons", "Show how much faster each precision is than float32."),
        "runtimes": ("runtimes", "List or manage this machine's Python environments."),
    },
    "Benchmark your own code": {
        "init": ("init", "Write a benchyard.toml that lists a repository's benchmarks."),
        "check": ("check", "Check whether a pull request or a run got slower."),
        "bisect": ("bisect", "Find the commit that made a benchmark slower."),
        "repos": ("repos", "List or manage the git repositories that nodes may measure."),
    },
    "Follow results over time": {
        "series": ("series", "List series, show a history, or join or archive series."),
        "dashboards": ("dashboards", "List or manage dashboards, which are saved sets of charts."),
        "alerts": ("alerts", "List alerts about changes in speed, or act on them."),
        "notifications": (
            "notifications",
            "List or manage notifications by mail, chat or webhook.",
        ),
        "webhooks": ("notifications", "This is another name for `notifications`."),
        "detect": ("detect", "Find where the values in a file of histories changed."),
    },
    "Import and export": {
        "import": ("import_files", "Import the result files of other benchmark tools."),
        "imports": ("imports", "List earlier imports, or show or undo one."),
        "export": ("export", "Export results as CSV, JSON Lines or BabelStream's output."),
    },
    "Run a fleet of machines": {
        "serve": ("services", "Start the server of a fleet."),
        "worker": ("services", "Join this machine to a fleet as a node, and run its jobs."),
        "nodes": ("nodes", "List or manage the nodes (machines) of the fleet."),
        "hardware": ("nodes", "List or manage hardware classes (groups of identical nodes)."),
        "accept": ("accept", "Check whether new nodes reach the promised figures."),
        "rank": ("comparisons", "Find the slow nodes among those with the same hardware."),
    },
    "Manage projects and access": {
        "projects": ("projects", "List or manage projects, which keep teams' results apart."),
        "settings": ("projects", "Show or change the current project's settings."),
        "members": ("people", "List, invite or manage the current project's members."),
        "people": ("people", "List or manage the people of all projects."),
        "token": ("tokens", "Manage access tokens, or print a sign-in link."),
    },
    "Maintain the database": {
        "migrate": ("services", "Create or upgrade the database's tables."),
        "backup": ("services", "Copy the whole database into one file."),
        "restore": ("services", "Fill an empty database, Postgres or SQLite, from a backup."),
        "prune": ("prune", "Free disk space by deleting old samples, logs and files."),
    },
}
COMMANDS = {name: row for rows in _COMMANDS_BY_TASK.values() for name, row in rows.items()}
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
    "Work in this project. The default is BENCHYARD_PROJECT if it is set, then your token's "
    "project, and then the project `default`."
)


def load_command(name: str) -> Any:
    module, summary = COMMANDS[name]
    parent = typer.Typer(rich_markup_mode=None)  # Its settings apply to the command.
    parent.add_typer(import_module(f"benchyard.cli.commands.{module}").app)
    command = typer.main.get_group(parent).commands[name]
    for each in _with_subcommands(command):
        lay_out_help(each)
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
        for name in COMMANDS:
            self.add_command(TyperCommand(name))

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for task, rows in _COMMANDS_BY_TASK.items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), row[1]) for name, row in rows.items()])

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_help = args[:1] == ["help"]  # As in `benchyard help runs`.
        return super().parse_args(ctx, [*args[1:], "--help"] if is_help else args)

    def invoke(self, ctx: Any) -> Any:
        with plain_usage_errors():
            return super().invoke(ctx)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, other_args = super().resolve_command(ctx, args)
        return name, name and load_command(name), other_args


app = typer.Typer(
    cls=_LazyGroup,
    epilog="Terms: a workload is a built-in benchmark, such as stream, and a backend is the code "
    "that runs it, such as numpy. A case is a workload with its parameters and a backend. A node "
    "is a machine. A job measures one case on one node, and a run is all the jobs that were "
    "submitted together. A series is the history of one result of a case.\n\n"
    "To use a server on another machine, set BENCHYARD_URL and BENCHYARD_TOKEN.\n\n"
    "The exit status is 0 for success, 1 for a failed job or a regression, 2 for bad input or "
    "set-up, and 3 for an inconclusive result.",
    no_args_is_help=True,
    context_settings={"help_option_names": ["--help", "-h"]},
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
    """Benchyard measures how fast your machines and your code are, keeps the results, and tells
    you when something gets slower.

    \b
    Start with one of these:
      benchyard bench stream    Measure this machine's memory bandwidth now.
      benchyard up              Start Benchyard here, and use it in a browser.
      benchyard COMMAND --help  Read about a command, with examples.
    """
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
