"""Matches a file's records with the results that an earlier version of that file brought."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.tables.imports import SharedResult
from benchyard.db.tables.results import Series, StoredResult
from benchyard.formats.parsed_file import EXPORT
from benchyard.imports.growth import growth_since
from benchyard.imports.incoming import Incoming
from benchyard.imports.versions import Versions, find_versions

_RESULTS = sa.select(
    StoredResult.id, Series.source, StoredResult.name, StoredResult.value, StoredResult.valid
).join(Series)


class Repeat(NamedTuple):
    """What the file has to do with earlier imports."""

    versions: Versions | None = None
    is_read_alike: bool = True
    continued_run_id: int | None = None  # The run that an earlier version left unfinished.


def match_versions(session: Session, incoming: Incoming) -> Repeat:
    for versions in find_versions(session, incoming):
        is_read_alike = _match(session, incoming, versions)
        if versions.relation != "shorter" or incoming.reading.format == EXPORT:
            return Repeat(versions, is_read_alike)
        growth = growth_since(session, incoming, versions.import_ids[0])
        if versions.is_stated_alike:
            return Repeat(versions, is_read_alike, growth.continued_run_id)
        if growth.is_log_of_runs:
            return Repeat(versions, is_read_alike)
        incoming.forget_matches()
    return Repeat()


def _match(session: Session, incoming: Incoming, versions: Versions) -> bool:
    """Returns whether every result of the earlier imports was found unchanged.

    The files start alike, so the first record of a name is the first stored result of that name.
    Figures are compared too, since 0.1.0 read some rows differently, and dropped some.
    """
    matches = incoming.matches

    def unmatched_results() -> Iterator[Any]:
        for import_id in versions.import_ids:
            shared = _RESULTS.join(SharedResult).where(SharedResult.import_id == import_id)
            for query in (_RESULTS.where(StoredResult.import_id == import_id), shared):
                rows = session.connection().execute(query.execution_options(yield_per=2000))
                yield from (row for row in rows if not (matches.count and matches.is_taken(row.id)))

    matches.offer((tuple(row[1:]), row.id, "shared") for row in unmatched_results())
    for position, record in incoming.unmatched():
        matches.take(position, (record.source, record.name, record.value, record.valid))
    if incoming.is_all_matched or versions.relation == "overlapping":
        return True

    if not matches.offer(
        ((row.source, row.name), row.id, "changed") for row in unmatched_results()
    ):
        return True
    for position, record in incoming.unmatched():
        matches.take(position, (record.source, record.name))
    return False
