"""The `benchyard` command."""

import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from benchyard.cli.commands import (
    alerts,
    comparisons,
    imports,
    measuring,
    nodes,
    runs,
    services,
    suites,
    tokens,
)
from benchyard.cli.options import EXIT_BAD_INPUT, WithParameters
from benchyard.cli.terminal import filtered_streams
from benchyard.core.errors import UserError, is_disk_full

app = typer.Typer(
    help="Validated numeric benchmarks on a fleet of nodes, with every result kept and charted.",
    epilog="Exit status: 0 success, 1 a failed job or a regression, 2 bad input or set-up, "
    "3 inconclusive.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich's help takes longer to import than all the rest.
    pretty_exceptions_enable=False,
)
app.command()(services.up)
app.command(cls=WithParameters)(measuring.bench)
app.command(cls=WithParameters)(measuring.submit)
for feature in (runs, suites, comparisons, alerts, imports, nodes, tokens):
    feature.register(app)
app.command()(services.serve)
app.command()(services.worker)
app.command()(services.migrate)
app.command()(services.backup)
app.command()(services.restore)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"benchyard {version('benchyard')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    context.with_resource(filtered_streams())  # Also for a program that calls `app` itself.


def _restart_in_utf8_mode() -> None:
    """In an ASCII locale, Python garbles every other letter in arguments and file names."""
    os.environ.setdefault("PYTHONIOENCODING", "ascii")  # The terminal may still know nothing else.
    os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":
        _restart_in_utf8_mode()
    with filtered_streams():
        try:
            try:
                app(prog_name="benchyard")
            finally:
                with suppress(BrokenPipeError):
                    sys.stdout.flush()  # At the exit, an error would be printed as a traceback.
        except UserError as error:
            _fail(str(error))
        except OSError as error:
            if not is_disk_full(error):
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Drops what is left.
            _fail(f"Cannot write {error.filename or 'to the disk'}: {error.strerror}.")


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(EXIT_BAD_INPUT)
