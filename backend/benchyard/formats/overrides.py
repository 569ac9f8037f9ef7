"""What the user states about a file, for where the file is silent."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field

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


class Statement(BaseModel):
    model_config = ConfigDict(defer_build=True)

    hardware: Label | None = Field(None, description="For results whose file names none.")
    date: _PastDate | None = Field(None, description="For results whose file gives none.")
    backend: Label | None = Field(None, description="Sets a build or a variant apart as a series.")
    tags: dict[Label, Label] = Field({}, max_length=32)


def needs_hardware(reading: ParsedFile) -> bool:
    return None in reading.contents.hardware


def needs_date(reading: ParsedFile) -> bool:
    return reading.contents.dated_count < len(reading.records)


def add_notes(reading: ParsedFile, statement: Statement) -> None:
    """Say where the statement is not used, or does not suffice."""
    contents = reading.contents
    others = sorted(name for name in contents.hardware if name and name != statement.hardware)
    if statement.hardware and others:
        reading.note(f"The file names its hardware, {others[0]}, so that name is used.")
    if statement.date and contents.dated_count:
        reading.note("The file gives its own date, so that date is used.")
    if not statement.date and needs_date(reading):
        reading.note("No date is given, so the time of the import stands in for it.")
    if invalid := contents.invalid_count:
        reading.note(f"Marked invalid and left out of charts and rankings: {invalid} of these.")


def completed_batches(reading: ParsedFile, statement: Statement) -> Iterator[list[Result]]:
    """The records with what is stated. The file's own hardware and date stand."""
    hardware, date, backend = statement.hardware, statement.date, statement.backend
    for batch in reading.records.batches():
        for record in batch:
            record.hardware = record.hardware or hardware
            record.measured_at = record.measured_at or date
            record.backend = backend or record.backend
        yield batch


def require_hardware(reading: ParsedFile, statement: Statement) -> None:
    if needs_hardware(reading) and not statement.hardware:
        problem = f"{reading.name} does not say what it ran on; give the hardware's name"
        raise BadInput.at("hardware", problem)
