"""A file that has been read and is about to be stored."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from benchyard.core.results import Result
from benchyard.formats.fingerprints import Fingerprint, fingerprint
from benchyard.formats.overrides import ImportOverrides, batches_with_overrides
from benchyard.formats.parsed_file import ParsedFile
from benchyard.imports.matches import Match, Matches


@dataclass
class Incoming:
    reading: ParsedFile
    statement: ImportOverrides
    matches: Matches = field(default_factory=Matches)

    @cached_property
    def fingerprints(self) -> list[Fingerprint]:
        return [fingerprint(upload.content) for upload in self.reading.uploads]

    @property
    def is_all_matched(self) -> bool:
        return self.matches.count == len(self.reading.results)

    def batches(self) -> Iterator[list[tuple[int, Result, Match | None]]]:
        """Each record with its position in the file, and with its match so far."""
        start = 0
        for batch in batches_with_overrides(self.reading, self.statement):
            matched = self.matches.between(start, start + len(batch))
            yield [(at, record, matched.get(at)) for at, record in enumerate(batch, start)]
            start += len(batch)

    def unmatched(self) -> Iterator[tuple[int, Result]]:
        for batch in () if self.is_all_matched else self.batches():
            yield from ((position, record) for position, record, match in batch if not match)

    def forget_matches(self) -> None:
        self.matches.close()
        self.matches = Matches()

    def close(self) -> None:
        self.matches.close()
