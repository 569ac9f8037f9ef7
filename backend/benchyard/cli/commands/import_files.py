"""Gathers files from paths, and reads them here or sends them to the server."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError
from pydantic_core import to_json, to_jsonable_python

from benchyard.cli import output
from benchyard.core.errors import BadInput, as_bad_input
from benchyard.core.figures import figure_heading, statistic_of
from benchyard.core.results import MAX_NAME, Times, describe
from benchyard.core.text import parse_pairs
from benchyard.core.units import UNKNOWN, ByteUnits, format_metric
from benchyard.formats.criterion_json import FOLDER_FILES
from benchyard.formats.overrides import (
    ImportOverrides,
    add_notes,
    batches_with_overrides,
    needs_hardware,
)
from benchyard.formats.parsed_file import MAX_FILE_BYTES, Upload, clean_text, refuse_oversized
from benchyard.formats.recognition import criterion_folders, is_known, read_uploads
from benchyard.formats.reports import file_report

if TYPE_CHECKING:
    from benchyard_worker.agent.api_client import ApiClient

_SHOWN = 40
_ALL = 2**62


@dataclass
class _Outcome:
    imports: list[Any] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)

    def refuse(self, error: Exception) -> None:
        self.refused.append(str(error))
        output.note(f"Error: {error}")


def run_import(
    paths: list[Path],
    stated: dict[str, str | None],
    tags: list[str],
    is_dry_run: bool,
    as_json: bool,
    units: ByteUnits,
) -> bool:
    """Whether every file was taken."""
    try:
        overrides = ImportOverrides.model_validate(stated | {"tags": parse_pairs(tags, "--tag")})
    except ValidationError as error:
        raise BadInput.at(*as_bad_input(error.errors()).problems[0]) from None
    api = None if is_dry_run else _connect()
    query = {key: value for key, value in stated.items() if value} | {"tag": tags}
    outcome, limit = _Outcome(), _ALL if as_json else _SHOWN
    for uploads in _gather(paths, outcome):
        try:
            if api:
                reports, results = _send(api, uploads, query, limit)
            else:
                reports, results = _read_here(uploads, overrides, limit)
        except BadInput as error:
            outcome.refuse(error)
            continue
        outcome.imports += reports
        outcome.results += results
        for report in reports:
            output.note("\n  ".join([_summary(report, api), *remarks(report)]))
    if as_json and outcome.imports:
        sys.stdout.buffer.write(to_json(outcome, indent=2, ensure_ascii=True) + b"\n")
    elif outcome.imports:
        _print_results(outcome, units)
    return not outcome.refused


def _connect() -> "ApiClient":
    from benchyard.cli import remote

    return remote.connect()


def _read_here(
    uploads: list[Upload], overrides: ImportOverrides, limit: int
) -> tuple[list[Any], list[Any]]:
    [parsed] = read_uploads(uploads)
    add_notes(parsed, overrides)
    if needs_hardware(parsed) and not overrides.hardware:
        parsed.note("The file does not name its hardware, so importing it needs --hardware.")
    results = chain.from_iterable(batches_with_overrides(parsed, overrides))
    return [to_jsonable_python(file_report(parsed))], list(islice(results, limit))


def _send(
    api: "ApiClient", uploads: list[Upload], query: dict[str, Any], limit: int
) -> tuple[list[Any], list[Any]]:
    from benchyard_worker.agent.api_client import Refused

    try:
        report = api.upload(
            "/imports", [(name, data[:]) for name, data in uploads], **query, limit=limit
        )
    except Refused as error:
        if error.status not in (400, 413, 422):  # The others would refuse every file alike.
            raise
        where, _, problem = str(error).partition(": ")
        where = {"hardware": "--hardware"}.get(where, where)
        raise BadInput.at(*((where, problem) if problem else (uploads[0].name, where))) from None
    return report["imports"], report["results"]


def _gather(paths: list[Path], outcome: _Outcome) -> Iterator[list[Upload]]:
    """The files of each import. In a folder, files of no known format are passed over."""
    named = [path for path in paths if not path.is_dir()]
    folders = [path for path in paths if path.is_dir()]
    inside = [file for folder in folders for file in _files_in(folder)]
    # One of Criterion's files stands for the three.
    beside = [
        sibling
        for path in named
        for name in FOLDER_FILES
        if path.name in FOLDER_FILES and (sibling := path.with_name(name)).is_file()
    ]
    criterion = criterion_folders(path.as_posix() for path in (*inside, *beside))
    members = dict.fromkeys(Path(name) for files in criterion.values() for name in files.values())
    is_found = bool(members)
    if members:
        try:
            yield list(map(_load, members))
        except BadInput as error:
            outcome.refuse(error)
    passed_over = []
    for path, is_named in (*((path, True) for path in named), *((path, False) for path in inside)):
        if path in members or (not is_named and path.name in FOLDER_FILES and members):
            continue
        try:
            upload = _load(path)
            if not (is_named or is_known(upload)):
                passed_over.append(upload.name)
                continue
        except BadInput as error:
            outcome.refuse(error)
        else:
            yield [upload]
        is_found = True
    if passed_over:
        first = ", ".join(passed_over[:3]) + ", …" * (len(passed_over) > 3)
        output.note(f"Passed over, as of no known format: {len(passed_over)} ({first})")
    if not is_found:
        outcome.refuse(BadInput.at(str(folders[0]), "has no file of a known format"))


def _files_in(folder: Path) -> list[Path]:
    """Hidden folders count, since pytest-benchmark saves to one, but not those of git."""
    return sorted(path for path in folder.rglob("*") if ".git" not in path.parts and path.is_file())


def _load(path: Path) -> Upload:
    is_input = str(path) == "-"
    # Everyone who reads the server sees the name, and need not learn the user's.
    shown = "~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path
    name = "standard input" if is_input else clean_text(shown.as_posix(), MAX_NAME)
    try:
        refuse_oversized(name, 0 if is_input else path.stat().st_size)
        with sys.stdin.buffer if is_input else path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)  # A pipe does not tell its size.
    except OSError as error:
        raise BadInput.at(name, f"cannot be read: {error.strerror}") from None
    refuse_oversized(name, len(content))
    return Upload(name, content)


def _summary(report: dict[str, Any], api: "ApiClient | None") -> str:
    count, added = report["result_count"], report["added"]
    text = f"{report['name']}: {report['format']}, {count} result{'s' * (count > 1)}"
    if api is None:
        return f"{text}; a dry run stores nothing"
    if added < count:
        text += f", {added} of them new" if added else ", all there already"
    return (
        f"{text}; import {report['id']}: {api.url}/imports/{report['id']}" if report["id"] else text
    )


def remarks(report: dict[str, Any]) -> list[str]:
    skipped, count = report["skipped"], report["skipped_count"]
    lines = [*report["notes"], *([f"Skipped: {count}"] if count else [])]
    lines += [f"{skip['file']}, line {skip['line']}: {skip['reason']}" for skip in skipped]
    return lines + [f"… and {count - len(skipped)} more"] * (count > len(skipped))


def _statistic(result: dict[str, Any]) -> str:
    metric, seconds = result["metric"], Times(**result["seconds"])
    statistic = statistic_of(result["source"], result["params"], metric, seconds)
    return figure_heading(statistic, metric).lower()


def _print_results(outcome: _Outcome, units: ByteUnits) -> None:
    rows = [
        [
            result["name"],
            format_metric(result["metric"], result["value"], units),
            _statistic(result),
            f"{result['backend']} {describe(result['params'])}".strip(),
            result["hardware"] or UNKNOWN,
            (result["measured_at"] or UNKNOWN)[:10],
            " ".join(
                result["flags"]
                + ["INVALID"] * (not result["valid"])
                + ["excluded"] * result["is_excluded"]
            ),
        ]
        for result in map(to_jsonable_python, islice(outcome.results, _SHOWN))
    ]
    columns = ("Result", "Figure", "Statistic", "Case", "Hardware", "Date", "Flags")
    output.print_table(columns, rows, ("Figure",))
    if more := sum(report["result_count"] for report in outcome.imports) - len(rows):
        print(f"… and {more} more; --json lists them all.")
