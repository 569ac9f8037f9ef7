"""Matches the lines of an export with the stored results that they name.

Each line carries the name that its result has on the server that first stored it. Hardware, series
and runs play no part, so renaming, splitting or merging a class changes nothing.
"""

import re
from collections.abc import Hashable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db import bulk
from benchyard.db.tables.results import Series, StoredResult
from benchyard.imports.incoming import Incoming
from benchyard.imports.matches import Match
from benchyard.results.loading import origin_of

_ORIGIN = re.compile(r"[0-9a-f]{1,16}-([0-9]{1,18})")
_RESULTS = sa.select(
    *(StoredResult.id, StoredResult.salt, StoredResult.foreign_origin),
    *(StoredResult.name, Series.backend, StoredResult.measured_at, StoredResult.value),
).join(Series)
_BY_ID = bulk.ForEach(StoredResult.id, _RESULTS.where)
_BY_ORIGIN = bulk.ForEach(
    StoredResult.foreign_origin,
    _RESULTS.where(StoredResult.foreign_origin.is_not(None)).where,  # As its index has it.
)


def _measurement(result: Any) -> Hashable:
    """A line that was edited, or that gets another backend, is another result."""
    return result.name, result.backend, result.measured_at, result.value


def match_origins(session: Session, incoming: Incoming) -> None:
    matches = incoming.matches
    for batch in incoming.batches():
        named = [(position, record) for position, record, _ in batch if record.origin]
        origins = [str(record.origin) for _, record in named]
        ids = [int(found[1]) for found in map(_ORIGIN.fullmatch, origins) if found]
        matches.offer(
            ((origin_of(row), _measurement(row)), row.id, "shared" if row.foreign_origin else "own")
            for row in (*_BY_ID.run(session, ids), *_BY_ORIGIN.run(session, origins))
        )
        for position, record in named:
            if matches.is_first(key := (record.origin, _measurement(record))):
                matches.take(position, key)
            else:
                matches.add(position, Match(None, "own"))
