"""The command `import`, which sends files to the server, or parses them here in a dry run."""

import sys
from itertools import chain, islice
from pathlib import Path
from typing import Any

import typer
from pydantic import ValidationError
from pydantic_core import to_json, to_jsonable_python

from benchyard.cli import options
from benchyard.cli.commands.imports import notes_and_skipped_rows
from benchyard.cli.git.option import GIT, GitCommand, read_git
from benchyard.cli.options import JSON, UNITS, Repeated, argument, flag, key_values, option
from benchyard.cli.output import note
from benchyard.cli.remote import connect
from benchyard.cli.result_tables import print_import_preview
from benchyard.cli.uploads import gather_uploads
from benchyard.core.errors import BadInput, as_bad_input
from benchyard.core.text import parse_pairs
from benchyard.core.unit_formatting import ByteUnits
from benchyard.formats.overrides import ImportOverrides
from benchyard.formats.parsed_file import Upload
from benchyard.formats.recognition import read_uploads
from benchyard.formats.reports import file_report

app = typer.Typer()
_TABLE_ROWS = 40
_NO_LIMIT = 2**62


@app.command("import", cls=GitCommand)
def import_files(
    paths: list[Path] | None = argument(
        "The files and folders to import. Use - for standard input.", "PATH", default=None
    ),
    hardware: str | None = option("Name the hardware that was measured, if the files do not say."),
    date: str | None = option(
        "Give the date of the measurement, such as 2024-05-31, if the files do not say."
    ),
    backend: str | None = option(
        "Name the build or variant that was measured, such as gcc-14, so that its results get a "
        "separate history."
    ),
    tag: Repeated = key_values("Tag the imported run, as in bios=2.1."),
    counter: Repeated = option(
        "Also keep a history of this counter of Google Benchmark, Go, JMH or fio, such as B/op. "
        "For a counter of your own, say whether higher or lower is better: cache_misses:lower. "
        "This option can be repeated.",
        metavar="NAME[:higher|lower]",
    ),
    git: Path | None = GIT,
    dry_run: bool = flag("--dry-run", "Only show what would be stored. This needs no server."),
    as_json: bool = JSON,
    units: ByteUnits = UNITS,
) -> None:
    """The format is detected automatically. Benchyard reads BabelStream, STREAM, HPL, nccl-tests,
    OSU, fio, NVBench, Google Benchmark, Criterion, go test -bench, JMH, hyperfine,
    pytest-benchmark, pyperf and asv. It also reads a table with the columns name, value and unit,
    and its own JSON Lines. If one file is refused, the others are still imported.

    Examples:
        # See what a file contains, without storing anything.
        benchyard import stream.log --dry-run
        # Import a CI job's results, with the commit that they belong to.
        benchyard import results.json --hardware "CI runner" --git
    """
    if not paths and sys.stdin.isatty():
        raise BadInput.at("PATH", "name a file or a folder, or send a file to standard input")
    stated = {"hardware": hardware, "date": date, "backend": backend, "counter": counter or []}
    tags = tag or []
    pairs = parse_pairs(tags, "--tag")
    commit = read_git(git, pairs)
    try:
        overrides = ImportOverrides.model_validate(stated | {"tags": pairs, "git": commit})
    except ValidationError as error:
        raise BadInput.at(*as_bad_input(error.errors()).problems[0]) from None
    api, limit = None if dry_run else connect(), _NO_LIMIT if as_json else _TABLE_ROWS
    query = {key: value for key, value in stated.items() if value} | {"tag": tags, "limit": limit}
    form = {"git": to_json(commit).decode()} if commit else {}  # It is too long for a query.
    outcome: dict[str, list[Any]] = {"imports": [], "results": [], "refused": []}

    def refuse(error: BadInput) -> None:
        outcome["refused"].append(str(error))
        note(f"Error: {error}")

    for uploads in gather_uploads(paths or [Path("-")], refuse):
        try:
            if api:
                reply = api.import_files([(name, data[:]) for name, data in uploads], form, **query)
            else:
                reply = _parse_here(uploads, overrides, limit)
        except BadInput as error:
            refuse(error)
            continue
        outcome["imports"] += reply["imports"]
        outcome["results"] += reply["results"]
        for report in reply["imports"]:
            summary = _summary(report, api.url if api else None)
            note("\n  ".join([summary, *notes_and_skipped_rows(report)]))
    if as_json and outcome["imports"]:
        sys.stdout.buffer.write(to_json(outcome, indent=2, ensure_ascii=True) + b"\n")
    elif outcome["imports"]:
        shown = to_jsonable_python(outcome["results"][:_TABLE_ROWS])
        print_import_preview(shown, units)
        if more := sum(report["result_count"] for report in outcome["imports"]) - len(shown):
            print(f"… and {more} more; --json lists them all.")
    if outcome["refused"]:
        raise typer.Exit(options.EXIT_BAD_INPUT)


def _parse_here(uploads: list[Upload], overrides: ImportOverrides, limit: int) -> dict[str, Any]:
    """Returns what the server would reply."""
    [parsed] = read_uploads(uploads, overrides.followed_counters)
    overrides.add_notes(parsed)
    if overrides.lacks_hardware_for(parsed):
        parsed.note("The file does not name its hardware, so importing it needs --hardware.")
    results = islice(chain.from_iterable(overrides.applied_to(parsed)), limit)
    return {"imports": [to_jsonable_python(file_report(parsed))], "results": list(results)}


def _summary(report: dict[str, Any], server_url: str | None) -> str:
    count, added, import_id = report["result_count"], report["added"], report["id"]
    text = f"{report['name']}: {report['format']}, {count} result{'s' * (count > 1)}"
    if server_url is None:
        return f"{text}; nothing was stored, because this is a dry run"
    if added < count:
        text += f", {added} of them new" if added else ", all of them imported before"
    return f"{text}; import {import_id}: {server_url}/imports/{import_id}" if import_id else text
