"""Pairs a file's records with the stored results that they are, in a scratch database.

A file and its earlier version can each hold a million results, which is too many for dictionaries.
"""

import sqlite3
from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple

# shared: another import brought it.
# changed: the same, but one of the two files was cut short in the middle of this result.
# own: it comes back in an export to the server that first stored it.
Kind = Literal["shared", "changed", "own"]

_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE offers (key, result_id, kind, PRIMARY KEY (key, result_id)) WITHOUT ROWID;
    CREATE TABLE matches (position INTEGER PRIMARY KEY, result_id UNIQUE, kind);
    CREATE TABLE seen (key INTEGER PRIMARY KEY);
"""
_FIRST_OFFER = "SELECT result_id, kind FROM offers WHERE key = ? ORDER BY result_id LIMIT 1"


class Match(NamedTuple):
    result_id: int | None  # None for a line that repeats an earlier line of the same export.
    kind: Kind


class Matches:
    """Each stored result goes to one record at most, and the oldest result goes first."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # A temporary file, once it outgrows its cache.
        self._database.executescript(_TABLES)
        self._run = self._database.execute
        self.count = 0

    def close(self) -> None:
        self._database.close()

    def offer(self, offers: Iterable[tuple[Hashable, int, Kind]]) -> int:
        """Returns their number. A stored result may be offered under several keys."""
        rows = ((hash(key), result_id, kind) for key, result_id, kind in offers)
        insert = "INSERT OR IGNORE INTO offers VALUES (?, ?, ?)"
        return self._database.executemany(insert, rows).rowcount

    def take(self, position: int, key: Hashable) -> bool:
        """Match the record at this position, which has no match yet, with a result on offer."""
        while offer := self._run(_FIRST_OFFER, (hash(key),)).fetchone():
            self._run("DELETE FROM offers WHERE key = ? AND result_id = ?", (hash(key), offer[0]))
            if self.add(position, Match(*offer)):
                return True
        return False

    def add(self, position: int, match: Match) -> bool:
        added = self._run("INSERT OR IGNORE INTO matches VALUES (?, ?, ?)", (position, *match))
        self.count += added.rowcount
        return added.rowcount > 0

    def is_taken(self, result_id: int) -> bool:
        return bool(self._run("SELECT 1 FROM matches WHERE result_id = ?", (result_id,)).fetchone())

    def has_shared(self) -> bool:
        return bool(self._run("SELECT 1 FROM matches WHERE kind != 'own' LIMIT 1").fetchone())

    def is_first(self, key: Hashable) -> bool:
        """False if this was called with the same key before."""
        return self._run("INSERT OR IGNORE INTO seen VALUES (?)", (hash(key),)).rowcount > 0

    def has_seen(self, key: Hashable) -> bool:
        """Whether `is_first` was called with this key."""
        return bool(self._run("SELECT 1 FROM seen WHERE key = ?", (hash(key),)).fetchone())

    def between(self, start: int, end: int) -> dict[int, Match]:
        query = "SELECT * FROM matches WHERE position >= ? AND position < ?"
        return {position: Match(*rest) for position, *rest in self._run(query, (start, end))}
