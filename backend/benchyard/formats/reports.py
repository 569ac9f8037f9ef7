"""The reply to an import, from the server or from a dry run."""

from dataclasses import dataclass
from datetime import datetime

from benchyard.core.results import Result
from benchyard.formats.parsed_file import ParsedFile, Skip


@dataclass(kw_only=True)
class ImportView:
    """`id` is null where nothing is stored. `skipped` explains the first 100 of its count."""

    id: int | None = None
    name: str
    format: str
    run_id: int | None = None
    created_at: datetime | None = None
    author: str | None = None
    result_count: int
    skipped_count: int
    skipped: list[Skip]
    notes: list[str]


@dataclass(kw_only=True)
class FileReport(ImportView):
    """What was read from a file. `added` leaves out the results that the server already had."""

    added: int = 0


@dataclass
class Report:
    """The shape of the API's reply, whose results are sent as they are read from a spool."""

    imports: list[FileReport]
    results: list[Result]


def file_report(parsed: ParsedFile) -> FileReport:
    return FileReport(
        name=parsed.name,
        format=parsed.format,
        result_count=len(parsed.results),
        skipped_count=parsed.skipped_count,
        skipped=parsed.skipped,
        notes=parsed.notes,
    )
