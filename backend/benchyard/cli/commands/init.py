"""The command `init`, which writes a repository's first benchyard.toml."""

from pathlib import Path

import typer

from benchyard.cli.options import argument, flag
from benchyard.cli.output import note
from benchyard.cli.repo_draft import draft_config
from benchyard.core.errors import BadInput
from benchyard.core.git_command import GitError
from benchyard.core.repo_config import CONFIG_FILE

app = typer.Typer()


@app.command()
def init(
    folder: Path = argument(
        "The folder of the git checkout. The default is the current folder.",
        "PATH",
        default=Path(),
        show_default=False,
    ),
    dry_run: bool = flag("--dry-run", "Print the file without writing it."),
) -> None:
    """Benchyard looks for benchmarks that use asv, pytest-benchmark, Criterion, Google Benchmark,
    Go or Make. It runs none of them, so read the file before you use it.

    Examples:
        # Write the file for the current folder, and then run its benchmarks.
        benchyard init
        benchyard bench --repo .
    """
    try:
        text, found = draft_config(folder)
    except GitError as error:
        raise BadInput.at(str(folder), f"is not a git checkout ({error})") from None
    path = folder / CONFIG_FILE
    try:
        if not dry_run:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
    except FileExistsError:
        advice = "edit it, or see a new draft with --dry-run"
        raise BadInput.at(str(path), f"already exists; {advice}") from None
    except OSError as error:
        raise BadInput.at(str(path), f"cannot be written: {error.strerror}") from None
    print(text, end="")
    summary = (
        f"Found {', '.join(found)}."
        if found
        else "Found no benchmarks, so add yours to the file by hand."
    )
    note(
        summary if dry_run else f"\n{summary} Wrote {path}. Try it: benchyard bench --repo {folder}"
    )
