"""The commands that bring results in and take them out."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from benchyard.cli.options import EXIT_BAD_INPUT, Json, Units, group, is_alone
from benchyard.core.errors import BadInput

Tags = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A tag of the run.")]
ImportId = Annotated[int, typer.Argument(metavar="ID", min=1)]
imports = group("List and undo imports, and fetch their files.")


def import_files(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH...", help="Files and folders; - is standard input."),
    ] = None,
    hardware: Annotated[str | None, typer.Option(help="Where the file names none.")] = None,
    date: Annotated[
        str | None, typer.Option(help="Where the file gives none, such as 2024-05-31.")
    ] = None,
    backend: Annotated[
        str | None, typer.Option(help="Sets a build or a variant apart, as series of its own.")
    ] = None,
    tag: Tags = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be stored. Needs no server.")
    ] = False,
    as_json: Json = False,
    units: Units = "MB",
) -> None:
    """Import other tools' result files.

    Reads BabelStream, STREAM, Google Benchmark, Criterion, pytest-benchmark and Benchyard's own
    JSON Lines. Each file stands alone: one that is refused does not stop the others.
    """
    from benchyard.cli.commands.import_files import run_import

    if not paths and sys.stdin.isatty():
        raise BadInput.at("PATH", "name a file or a folder, or send a file to standard input")
    stated = {"hardware": hardware, "date": date, "backend": backend}
    if not run_import(paths or [Path("-")], stated, tag or [], dry_run, as_json, units):
        raise typer.Exit(EXIT_BAD_INPUT)


@imports.callback()
def list_imports(
    context: typer.Context,
    posted: Annotated[bool, typer.Option("--posted", help="Posted batches, not files.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 100,
    as_json: Json = False,
) -> None:
    if not is_alone(context):
        return None
    from benchyard.cli import output, remote

    page = remote.connect().call("GET", "/imports", posted=posted, limit=limit)
    if as_json:
        return output.print_json(page)
    fields = ("id", "name", "format", "result_count", "skipped_count")
    rows = [
        [*(str(each[name]) for name in fields), each["created_at"][:19].replace("T", " ")]
        for each in page["items"]
    ]
    columns = ("Id", "Name", "Format", "Results", "Skipped", "Imported (UTC)")
    return output.print_table(columns, rows, numeric=("Id", "Results", "Skipped"))


@imports.command()
def show(import_id: ImportId, as_json: Json = False) -> None:
    """Show an import's files, notes and skipped rows."""
    from benchyard.cli import output, remote
    from benchyard.cli.commands.import_files import remarks

    detail = remote.connect().call("GET", f"/imports/{import_id}")
    if as_json:
        return output.print_json(detail)
    print(f"Import {import_id}: {detail['name']} ({detail['format']})")
    files = (f"File {position}: {name}" for position, name in enumerate(detail["files"]))
    shared = detail["shared_count"]
    earlier = f", and {shared} that earlier imports brought" if shared else ""
    return print(f"Results: {detail['result_count']}{earlier}", *files, *remarks(detail), sep="\n")


@imports.command()
def original(
    import_id: ImportId,
    file: Annotated[int, typer.Option(min=0, help="Which of a folder's files.")] = 0,
) -> None:
    """Print the file as it was imported."""
    from benchyard.cli import remote

    sys.stdout.buffer.writelines(remote.connect().download(f"/imports/{import_id}/files/{file}"))


@imports.command()
def undo(import_ids: Annotated[list[int], typer.Argument(metavar="ID...", min=1)]) -> None:
    """Remove imports and their files, and the results that no other import's file holds."""
    from benchyard.cli import output, remote

    api = remote.connect()
    for import_id in import_ids:
        api.delete(f"/imports/{import_id}")
        output.note(f"Import {import_id} is undone.")


def export(
    file_format: Annotated[
        Literal["csv", "jsonl", "babelstream", "babelstream-csv"] | None,
        typer.Option("--format", help="jsonl imports back. [default: csv, or as the file ends]"),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A file, in place of standard output.")
    ] = None,
    series: Annotated[list[int] | None, typer.Option(metavar="ID")] = None,
    run: Annotated[list[int] | None, typer.Option(metavar="ID")] = None,
    import_id: Annotated[int | None, typer.Option("--import", metavar="ID")] = None,
    workload: str | None = None,
    name: Annotated[str | None, typer.Option(help="A result's name, such as triad.")] = None,
    backend: str | None = None,
    source: Annotated[str | None, typer.Option(help="'benchyard', or another tool.")] = None,
    hardware: Annotated[str | None, typer.Option(help="A class's name.")] = None,
    node: Annotated[str | None, typer.Option(help="An id or a host name.")] = None,
    tag: Tags = None,
    since: Annotated[str | None, typer.Option(metavar="DATE")] = None,
    before: Annotated[str | None, typer.Option(metavar="DATE")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
    units: Units = "MB",
) -> None:
    """Export results: all of them, or those that fit every option given."""
    from benchyard.cli import remote

    if as_json and file_format not in (None, "jsonl"):
        raise BadInput.at("--json", f"cannot be combined with --format {file_format}")
    is_json = as_json or (output and output.suffix in (".jsonl", ".json"))
    query: dict[str, Any] = {
        **{"format": file_format or ("jsonl" if is_json else "csv"), "units": units},
        **{"series_id": series, "run_id": run, "import_id": import_id, "tag": tag},
        **{"workload": workload, "name": name, "backend": backend, "source": source},
        **{"hardware": hardware, "node": node, "since": since, "before": before},
    }
    given = {key: value for key, value in query.items() if value is not None}
    pieces = remote.connect().download("/exports", **given)
    if output is None:
        sys.stdout.buffer.writelines(pieces)
    else:
        _save(pieces, output)


def _save(pieces: Iterable[bytes], output: Path) -> None:
    """An export that fails must neither pass for whole nor replace an earlier one."""
    is_replaceable = output.is_file() or not output.exists()
    target = output.resolve() if is_replaceable else output
    unfinished = target.with_name(f"{target.name}.unfinished") if is_replaceable else target
    try:
        with unfinished.open("wb") as file:
            file.writelines(pieces)
        if is_replaceable:
            unfinished.replace(target)
    except OSError as error:
        raise BadInput.at(str(output), f"cannot be written: {error.strerror}") from None
    finally:
        if is_replaceable:
            unfinished.unlink(missing_ok=True)


def register(app: typer.Typer) -> None:
    app.command("import")(import_files)
    app.add_typer(imports, name="imports")
    app.command()(export)
