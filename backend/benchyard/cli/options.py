"""Declares options and arguments, including those that several commands share."""

from typing import Any

import typer
from typer.core import TyperGroup

from benchyard.core.errors import BadInput

EXIT_FAILED = 1
EXIT_BAD_INPUT = 2
EXIT_INCONCLUSIVE = 3

Repeated = list[str] | None  # The type of an option that may be given several times.


def option(text: str, *names: str, default: object = None, **settings: Any) -> Any:
    return typer.Option(default, *names, help=text, **settings)


def flag(name: str, text: str, **settings: Any) -> Any:
    return option(text, name, default=False, **settings)


def argument(text: str, metavar: str | None = None, default: object = ..., **settings: Any) -> Any:
    return typer.Argument(default, help=text, metavar=metavar, **settings)


def key_values(text: str, *names: str) -> Any:
    return option(f"{text} This option can be repeated.", *names, metavar="KEY=VALUE")


def list_limit(default: int) -> Any:
    return option(
        "List at most this many rows, the latest first.",
        default=default,
        min=1,
        max=1000,
        metavar="N",
    )


JSON = flag("--json", "Print JSON for scripts. Values are in base units, such as seconds.")
CSV = flag("--csv", "Print the results as CSV. Values are in base units, such as seconds.")
UNITS = option("Show bytes in decimal (MB, GB) or binary (MiB, GiB) units.", default="MB")
WAIT = flag("--wait", "Wait until the run has finished, and print its results.")


class _ListingGroup(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, other_args = super().resolve_command(ctx, args)
        if ctx.params.get("as_json"):
            raise BadInput.at("--json", f"must come after the subcommand `{name}`")
        self.callback = None  # A subcommand runs in place of the listing.
        return name, command, other_args


def listing_group(parent: typer.Typer, name: str) -> typer.Typer:
    """A group such as `runs`, whose callback prints a list when no subcommand is given."""
    group = typer.Typer(cls=_ListingGroup, invoke_without_command=True)
    parent.add_typer(group, name=name)
    return group
