"""A parsed file that is about to be stored, and which of its results the server has already."""

import sqlite3
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from benchyard.core.results import Result, RunLabel
from benchyard.formats.fingerprints import Fingerprint, fingerprint
from benchyard.formats.overrides import ImportOverrides
from benchyard.formats.parsed_file import EXPORT, ParsedFile
from benchyard.results.writing.exported_series import ExportedSeries

# shared: another import brought the stored result.
# changed: likewise, but the values differ, as when one of the two files was cut short.
# own: the result has come back in an export to the server that first stored it.
MatchKind = Literal["shared", "changed", "own"]
Candidate = tuple[Hashable, int, MatchKind]  # A key, and the id of a stored result that has it.

_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE candidates (key, result_id, kind, PRIMARY KEY (key, result_id)) WITHOUT ROWID;
    CREATE TABLE matches (position INTEGER PRIMARY KEY, result_id UNIQUE, kind);
    CREATE TABLE seen (key INTEGER PRIMARY KEY);
"""
_OLDEST = "SELECT result_id, kind FROM candidates WHERE key = ? ORDER BY result_id LIMIT 1"
_DISCARD = "DELETE FROM candidates WHERE key = ? AND result_id = ?"


class Match(NamedTuple):
    result_id: int | None  # None for a line that repeats an earlier line of the same export.
    kind: MatchKind


class Matches:
    """Pairs positions in a file with stored results. Each stored result matches at most one.

    A million results are too many for dictionaries, so this uses a temporary SQLite database.
    """

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # It moves to a file once it outgrows its cache.
        self._database.executescript(_TABLES)
        self._run, self.close = self._database.execute, self._database.close
        self.count = 0

    def add_candidates(self, candidates: Iterable[Candidate]) -> int:
        """Returns their number. A stored result may be a candidate under several keys."""
        rows = ((hash(key), result_id, kind) for key, result_id, kind in candidates)
        insert = "INSERT OR IGNORE INTO candidates VALUES (?, ?, ?)"
        return self._database.executemany(insert, rows).rowcount

    def match(self, position: int, key: Hashable) -> bool:
        """Gives an unmatched position the oldest free candidate with this key, if there is one."""
        while candidate := self._run(_OLDEST, (hash(key),)).fetchone():
            self._run(_DISCARD, (hash(key), candidate[0]))
            if self.add(position, Match(*candidate)):
                return True
        return False

    def add(self, position: int, match: Match) -> bool:
        added = self._run("INSERT OR IGNORE INTO matches VALUES (?, ?, ?)", (position, *match))
        self.count += added.rowcount
        return added.rowcount > 0

    def clear(self) -> None:
        for table in ("candidates", "matches", "seen"):
            self._run(f"DELETE FROM {table}")
        self.count = 0

    def is_matched(self, result_id: int) -> bool:
        return bool(self._run("SELECT 1 FROM matches WHERE result_id = ?", (result_id,)).fetchone())

    def has_shared(self) -> bool:
        return bool(self._run("SELECT 1 FROM matches WHERE kind != 'own' LIMIT 1").fetchone())

    def mark_seen(self, key: Hashable) -> bool:
        """Returns False if the key was marked before."""
        return self._run("INSERT OR IGNORE INTO seen VALUES (?)", (hash(key),)).rowcount > 0

    def has_seen(self, key: Hashable) -> bool:
        return bool(self._run("SELECT 1 FROM seen WHERE key = ?", (hash(key),)).fetchone())

    def between(self, start: int, end: int) -> dict[int, Match]:
        query = "SELECT * FROM matches WHERE position >= ? AND position < ?"
        return {position: Match(*rest) for position, *rest in self._run(query, (start, end))}


Row = tuple[int, Result, Match | None]  # A position in the file, its result, and its match so far.


@dataclass
class IncomingFile:
    parsed: ParsedFile
    overrides: ImportOverrides
    matches: Matches
    exported_series: ExportedSeries = field(default_factory=ExportedSeries)
    # Its runs so far, by the tags that the file itself gives them.
    runs: dict[tuple[tuple[str, str], ...], RunLabel] = field(default_factory=dict)

    @cached_property
    def fingerprints(self) -> list[Fingerprint]:
        return [fingerprint(upload.content) for upload in self.parsed.uploads]

    @property
    def is_export(self) -> bool:
        return self.parsed.format == EXPORT

    @property
    def is_all_matched(self) -> bool:
        return self.matches.count == len(self.parsed.results)

    def batches(self) -> Iterator[list[Row]]:
        start = 0
        for batch in self.overrides.applied_to(self.parsed):
            matched = self.matches.between(start, start + len(batch))
            yield [(at, result, matched.get(at)) for at, result in enumerate(batch, start)]
            start += len(batch)

    def unmatched(self) -> Iterator[tuple[int, Result]]:
        for batch in () if self.is_all_matched else self.batches():
            yield from ((position, result) for position, result, match in batch if not match)
