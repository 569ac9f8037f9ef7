"""Declares `--git [PATH]`. Typer has no options whose value is optional, so this adds one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from benchyard.cli.options import option

GIT = option(
    "Record which commit and branch were measured. They are read from the checkout at PATH (by "
    "default the current folder), or from the GitHub or GitLab pipeline. If the command has other "
    "paths too, write --git=PATH.",
    "--git",
    metavar="[PATH]",
)


def read_git(path: Path | None, tags: Mapping[str, str]) -> dict[str, Any] | None:
    """A request's `git`. The user's tag `branch` replaces the branch that was found."""
    if path is None:
        return None
    from benchyard.cli.git.reading import describe_commit

    return describe_commit(path, tags)


class GitCommand(TyperCommand):
    """A command that has the option `GIT`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = list(args)
        for index, word in enumerate(args[: args.index("--") if "--" in args else None]):
            if word == "--git" and self._lacks_path(ctx, words[:index], args[index + 1 :]):
                words[index] = "--git=."
        return super().parse_args(ctx, words)

    def is_argument(self, word: str) -> bool:
        """Whether this word after `--git` can be the command's first positional argument."""
        return True

    def _lacks_path(self, ctx: Any, before: list[str], after: list[str]) -> bool:
        """In `import --git results/`, the folder is what to import, unless it is a checkout."""
        try:
            values, _, _ = self.make_parser(ctx).parse_args(list(before))
        except typer.TyperException:
            return False  # This `--git` is another option's value, or the parser reports an error.
        if not after or after[0].startswith("-") or Path(after[0]).is_file():
            return True
        if Path(after[0], ".git").exists():
            return False
        arguments = [each for each in self.params if each.param_type_name == "argument"]
        has_arguments = any(values.get(each.name or "") for each in arguments)
        return not has_arguments and self.is_argument(after[0])
