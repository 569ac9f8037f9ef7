"""The command `export`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import typer

from benchyard.cli.options import UNITS, Repeated, flag, key_values, option
from benchyard.cli.remote import connect, given
from benchyard.core.errors import BadInput
from benchyard.core.unit_formatting import ByteUnits

app = typer.Typer()


@app.command()
def export(
    file_format: Literal["csv", "jsonl", "babelstream", "babelstream-csv"] | None = option(
        "The format to write. Only jsonl can be imported again without loss. The default is jsonl "
        "if the output file's name ends in .jsonl or .json, and otherwise csv.",
        "--format",
    ),
    output: Path | None = option(
        "Write to this file instead of standard output.", "--output", "-o", metavar="FILE"
    ),
    series: list[int] | None = option(
        "Export only this series. Repeat the option for several.", metavar="ID"
    ),
    run: list[int] | None = option(
        "Export only this run. Repeat the option for several.", metavar="ID"
    ),
    import_id: int | None = option("Export only this import's results.", "--import", metavar="ID"),
    workload: str | None = option("Export only the results of this workload."),
    name: str | None = option("Export only the results with this name, such as triad."),
    backend: str | None = option("Export only the results of this backend."),
    runtime: str | None = option("Export only the results of this runtime."),
    source: str | None = option("Export only what this tool measured, such as benchyard."),
    hardware: str | None = option(
        "Export only the results of this hardware class (an id or a name)."
    ),
    node: str | None = option("Export only the results of this node (an id or a host name)."),
    tag: Repeated = key_values("Export only the runs that have this tag."),
    branch: str | None = option("Export only the results of this branch."),
    since: str | None = option("Export only results from this date or later.", metavar="DATE"),
    before: str | None = option("Export only results from before this date.", metavar="DATE"),
    as_json: bool = flag("--json", "Write JSON Lines, as --format jsonl does."),
    units: ByteUnits = UNITS,
) -> None:
    """A result is exported if it matches every filter that you give. Write dates as 2024-05-31.

    Examples:
        # Export the STREAM results since a date, for a spreadsheet.
        benchyard export --workload stream --since 2027-01-01 --output stream.csv
        # Export everything, in a form that another server can import.
        benchyard export --output everything.jsonl
    """
    if as_json and file_format not in (None, "jsonl"):
        raise BadInput.at("--json", f"cannot be combined with --format {file_format}")
    is_json = as_json or (output and output.suffix in (".jsonl", ".json"))
    query = {
        **{"format": file_format or ("jsonl" if is_json else "csv"), "units": units},
        **{"series_id": series, "run_id": run, "import_id": import_id, "tag": tag},
        **{"workload": workload, "name": name, "backend": backend, "source": source},
        **{"hardware": hardware, "node": node, "branch": branch, "runtime": runtime},
        **{"since": since, "before": before},
    }
    chunks = connect().download("/exports", **given(query))
    if output is None:
        sys.stdout.buffer.writelines(chunks)
    else:
        _save(chunks, output)


def _save(chunks: Iterable[bytes], output: Path) -> None:
    """Writes to a temporary name first, so that a failed export leaves the old file as it was."""
    is_replaceable = output.is_file() or not output.exists()
    target = output.resolve() if is_replaceable else output
    unfinished = target.with_name(f"{target.name}.unfinished") if is_replaceable else target
    try:
        with unfinished.open("wb") as file:
            file.writelines(chunks)
        if is_replaceable:
            unfinished.replace(target)
    except OSError as error:
        raise BadInput.at(str(output), f"cannot be written: {error.strerror}") from None
    finally:
        if is_replaceable:
            unfinished.unlink(missing_ok=True)
