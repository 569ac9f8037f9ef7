"""Import overrides: the hardware, date, backend and tags that the user gives for a file."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, BeforeValidator, Field

from benchyard.core.errors import BadInput, quote
from benchyard.core.moments import Moment
from benchyard.core.results import Result
from benchyard.core.text import Label
from benchyard.formats.dates import read_date
from benchyard.formats.parsed_file import ParsedFile


def _read_date(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        if not value.strip()[:4].isdigit():
            raise ValueError("must start with the year")
        return read_date(value.strip())
    except ValueError as error:
        raise ValueError(f"{quote(value)} {error}; write 2024-05-31 or 2024-05-31T14:30Z") from None


Date = Annotated[AwareDatetime, BeforeValidator(_read_date)]
_PastDate = Annotated[Moment, BeforeValidator(_read_date)]


class ImportOverrides(BaseModel, defer_build=True):
    hardware: Label | None = Field(None, description="For results whose file names none.")
    date: _PastDate | None = Field(None, description="For results whose file gives none.")
    backend: Label | None = Field(None, description="Sets a build or a variant apart as a series.")
    tags: dict[Label, Label] = Field({}, max_length=32)


def needs_hardware(parsed: ParsedFile) -> bool:
    return None in parsed.contents.hardware


def needs_date(parsed: ParsedFile) -> bool:
    return parsed.contents.dated_count < len(parsed.results)


def add_notes(parsed: ParsedFile, overrides: ImportOverrides) -> None:
    """Adds notes on overrides that are not used, on a missing date and on invalid results."""
    contents = parsed.contents
    others = sorted(name for name in contents.hardware if name and name != overrides.hardware)
    if overrides.hardware and others:
        parsed.note(f"The file names its hardware, {others[0]}, so that name is used.")
    if overrides.date and contents.dated_count:
        parsed.note("The file gives its own date, so that date is used.")
    if not overrides.date and needs_date(parsed):
        parsed.note("No date is given, so the time of the import stands in for it.")
    if invalid := contents.invalid_count:
        parsed.note(f"Marked invalid and left out of charts and rankings: {invalid} of these.")


def batches_with_overrides(
    parsed: ParsedFile, overrides: ImportOverrides
) -> Iterator[list[Result]]:
    """The results with the overrides applied. The file's own hardware and date take priority."""
    hardware, date, backend = overrides.hardware, overrides.date, overrides.backend
    for batch in parsed.results.batches():
        for result in batch:
            result.hardware = result.hardware or hardware
            result.measured_at = result.measured_at or date
            result.backend = backend or result.backend
        yield batch


def require_hardware(parsed: ParsedFile, overrides: ImportOverrides) -> None:
    if needs_hardware(parsed) and not overrides.hardware:
        problem = f"{parsed.name} does not say what it ran on; give the hardware's name"
        raise BadInput.at("hardware", problem)
