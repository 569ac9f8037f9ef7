"""The command `imports`."""

import sys
from typing import Any

import typer

from benchyard.cli.options import JSON, argument, flag, list_limit, listing_group, option
from benchyard.cli.output import Columns, note, print_json_or_text, print_list
from benchyard.cli.remote import connect

app = typer.Typer()
imports = listing_group(app, "imports")
IMPORT_ID = argument("The import's id, as `benchyard imports` lists it.", "ID", min=1)


@imports.callback()
def list_imports(
    posted: bool = flag(
        "--posted", "List the batches of results that were posted to the API, instead of files."
    ),
    limit: int = list_limit(100),
    as_json: bool = JSON,
) -> None:
    """Examples:
    # List the latest imports, with their ids.
    benchyard imports
    # Delete import 3 and its results.
    benchyard imports undo 3
    """
    columns: Columns = {
        "Id": "id",
        "Name": "name",
        "Format": "format",
        "Results": "result_count",
        "Skipped": "skipped_count",
        "Author": "author",
        "Imported (UTC)": lambda each: each["created_at"][:19].replace("T", " "),
    }
    page = connect().call("GET", "/imports", posted=posted, limit=limit)
    print_list(
        page, columns, as_json, "Nothing has been imported yet. See `benchyard import --help`."
    )


@imports.command()
def show(import_id: int = IMPORT_ID, as_json: bool = JSON) -> None:
    """Show an import's files, notes and skipped rows.

    Examples:
        benchyard imports show 3
    """
    detail = connect().call("GET", f"/imports/{import_id}")
    shared = detail["shared_count"]
    earlier = f", and {shared} that were already stored by earlier imports" if shared else ""
    lines = [
        f"Import {import_id}: {detail['name']} ({detail['format']})",
        f"Author: {detail['author']}",
        f"Results: {detail['result_count']}{earlier}",
        *(f"File {position}: {name}" for position, name in enumerate(detail["files"])),
        *["The original files were deleted by `benchyard prune`."] * detail["is_pruned"],
        *notes_and_skipped_rows(detail),
    ]
    print_json_or_text(detail, "\n".join(lines), as_json)


def notes_and_skipped_rows(report: dict[str, Any]) -> list[str]:
    skipped, count = report["skipped"], report["skipped_count"]
    lines = [*report["notes"], *([f"Skipped: {count}"] if count else [])]
    lines += [f"{skip['file']}, line {skip['line']}: {skip['reason']}" for skip in skipped]
    return lines + [f"… and {count - len(skipped)} more"] * (count > len(skipped))


@imports.command()
def original(
    import_id: int = IMPORT_ID,
    file: int = option(
        "Print the file with this number, as `benchyard imports show` lists it.",
        default=0,
        min=0,
        metavar="N",
    ),
) -> None:
    """Print an imported file exactly as it was uploaded.

    Examples:
        benchyard imports original 3 > copy.log
    """
    sys.stdout.buffer.writelines(connect().download(f"/imports/{import_id}/files/{file}"))


@imports.command()
def undo(
    import_ids: list[int] = argument(
        "The ids of the imports, as `benchyard imports` lists them.", "ID", min=1
    ),
) -> None:
    """Delete imports, with their files and results.

    A result is kept if the file of another import contains it too.

    Examples:
        benchyard imports undo 3 4
    """
    api = connect()
    for import_id in import_ids:
        api.delete(f"/imports/{import_id}")
        note(f"Import {import_id} is undone.")
