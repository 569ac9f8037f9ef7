"""Matches a file's results with those that an earlier version of the same file brought."""

from collections.abc import Hashable, Iterator
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from benchyard.core.results import Result
from benchyard.db.tables.imports import Import
from benchyard.imports.incoming import IncomingFile
from benchyard.imports.versions import EarlierVersion, find_versions
from benchyard.results.import_queries import results_by_id, results_in_file


def match_earlier_version(session: Session, file: IncomingFile) -> EarlierVersion:
    """Returns the version that the file's results were matched with."""
    for earlier in find_versions(session, file):
        _match_results(session, file, earlier)
        if earlier.relation != "shorter" or file.is_export:
            return earlier
        last_run_id = session.get_one(Import, earlier.import_ids[0]).run_id
        repeats_last_run, has_several_runs = _inspect_new_part(session, file, last_run_id)
        if earlier.has_same_overrides:
            earlier.continued_run_id = None if repeats_last_run else last_run_id
            return earlier
        # Only a log of several runs may come with a new date or new tags. Any other file may be
        # that of another commit, with equal figures and one more benchmark.
        if has_several_runs:
            return earlier
        file.forget_matches()
    return EarlierVersion("none", [])


def _match_results(session: Session, file: IncomingFile, earlier: EarlierVersion) -> None:
    """The files start alike, so the first result of a name is the first stored one of that name.

    Figures are compared too, since 0.1.0 parsed some rows differently, and dropped some.
    """
    matches = file.matches

    def unmatched_rows() -> Iterator[Any]:
        for import_id in earlier.import_ids:
            rows = results_in_file(session, import_id)
            yield from (row for row in rows if not (matches.count and matches.is_matched(row.id)))

    matches.add_candidates((tuple(row[1:]), row.id, "shared") for row in unmatched_rows())
    for position, result in file.unmatched():
        matches.match(position, (result.source, result.name, result.value, result.valid))
    if file.is_all_matched or earlier.relation == "overlapping":
        return
    if matches.add_candidates(((r.source, r.name), r.id, "changed") for r in unmatched_rows()):
        earlier.has_changed_results = True
        for position, result in file.unmatched():
            matches.match(position, (result.source, result.name))


def _inspect_new_part(
    session: Session, file: IncomingFile, last_run_id: int | None
) -> tuple[bool, bool]:
    """Whether a grown log repeats a benchmark of its last run, and whether it has several runs."""
    has_several_runs = False
    latest: datetime | None = None
    for batch in file.batches():
        known = {match.result_id: result for _, result, match in batch if match}
        for row in results_by_id(session, known):
            result = known[row.id]
            if row.run_id == last_run_id:
                file.matches.mark_seen(_benchmark(result))
            else:
                has_several_runs = True
            if result.measured_at:
                latest = max(result.measured_at, latest or result.measured_at)
    for _, result in file.unmatched():
        if file.matches.has_seen(_benchmark(result)):
            return True, True
        has_several_runs |= bool(latest and result.measured_at and result.measured_at > latest)
    return False, has_several_runs


def _benchmark(result: Result) -> Hashable:
    return result.source, result.name, repr(result.params), result.backend, result.device
