"""Import overrides: what the user states about a file, such as its hardware, date and tags."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, BeforeValidator, Field

from benchyard.core.errors import BadInput, quote
from benchyard.core.git import COMMIT_TAG, GitInfo
from benchyard.core.moments import Moment
from benchyard.core.results import Result
from benchyard.core.text import Label
from benchyard.formats.dates import read_date
from benchyard.formats.gbench_counters import MAX_COUNTERS, FollowedCounter, parse_counter
from benchyard.formats.parsed_file import EXPORT, ParsedFile


def _read_date(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        if not value.strip()[:4].isdigit():
            raise ValueError("must start with the year")
        return read_date(value.strip())
    except ValueError as error:
        raise ValueError(f"{quote(value)} {error}; write 2024-05-31 or 2024-05-31T14:30Z") from None


def _check_counters(texts: list[str]) -> list[str]:
    names = [parse_counter(each).name for each in texts]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"{quote(repeated)} is given twice")
    return texts


Date = Annotated[AwareDatetime, BeforeValidator(_read_date)]
_Counters = Annotated[list[str], Field(max_length=MAX_COUNTERS), AfterValidator(_check_counters)]
_PastDate = Annotated[Moment, BeforeValidator(_read_date)]


class ImportOverrides(BaseModel, defer_build=True):
    git: GitInfo | None = Field(
        None, description="The commit that was measured. Its hash and branch also appear in `tags`."
    )
    hardware: Label | None = Field(
        None, description="The hardware's name, for files that do not give one."
    )
    date: _PastDate | None = Field(
        None, description="The date of the measurement, for files that do not give one."
    )
    backend: Label | None = Field(
        None,
        description="A name for the build or variant, which gives its results separate series.",
    )
    tags: dict[Label, Label] = Field({}, max_length=32)
    counter: _Counters = Field(
        [], description="The tool's counters to store as series too, such as B/op."
    )

    @property
    def followed_counters(self) -> list[FollowedCounter]:
        return list(map(parse_counter, self.counter))

    def lacks_hardware_for(self, parsed: ParsedFile) -> bool:
        return parsed.needs_hardware and not self.hardware

    def require_hardware(self, parsed: ParsedFile) -> None:
        if self.lacks_hardware_for(parsed):
            problem = f"{parsed.name} does not say what it ran on; give the hardware's name"
            raise BadInput.at("hardware", problem)

    def add_notes(self, parsed: ParsedFile) -> None:
        """Adds notes on overrides that are not used, on a missing date and on invalid results."""
        others = sorted(name for name in parsed.hardware_names if name and name != self.hardware)
        if self.hardware and others:
            parsed.note(f"The file names its hardware, {others[0]}, so that name is used.")
        if self.date and parsed.dated_count:
            parsed.note("The file gives its own date, so that date is used.")
        if not self.date and parsed.needs_date:
            parsed.note("No date is given, so the time of the import is used.")
        if COMMIT_TAG in self.tags and parsed.names_commits and parsed.format != EXPORT:
            parsed.note("The file names its own commit, so that commit is used.")
        for counter in parsed.counters:
            if counter.name not in parsed.found_counters:
                parsed.note(f"No benchmark of this file has the counter {quote(counter.name)}.")
        if invalid := parsed.invalid_count:
            parsed.note(f"Results marked invalid, and left out of charts and rankings: {invalid}.")

    def applied_to(self, parsed: ParsedFile) -> Iterator[list[Result]]:
        """Yields the file's results in batches. Its own hardware and date take priority."""
        for batch in parsed.results.batches():
            for result in batch:
                result.hardware = result.hardware or self.hardware
                result.measured_at = result.measured_at or self.date
                result.backend = self.backend or result.backend
            yield batch
