"""Matches the lines of an export with the results that the server has already."""

from collections.abc import Hashable, Iterable, Iterator
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.moments import is_plausible
from benchyard.core.results import describe
from benchyard.db.tables.fleet import Node
from benchyard.fleet.hardware import all_classes
from benchyard.formats.parsed_file import EXPORT
from benchyard.imports.incoming import Candidate, IncomingFile, Match, MatchKind
from benchyard.results.import_queries import old_export_candidates, results_by_origin
from benchyard.results.loading import origin_of


def match_by_origin(session: Session, file: IncomingFile) -> None:
    """A line's `origin` identifies its result on the server that first stored it.

    Hardware, series and runs play no part, so renaming or splitting a class changes nothing.
    """
    matches = file.matches
    for batch in file.batches():
        rows = results_by_origin(session, [each.origin for _, each, _ in batch if each.origin])
        matches.add_candidates(
            (
                _origin_key(origin_of(row.id, row.salt, row.foreign_origin), row),
                row.id,
                "shared" if row.foreign_origin else "own",
            )
            for row in rows
        )
        for position, result, _ in batch:
            if not result.origin:
                continue
            if matches.mark_seen(key := _origin_key(result.origin, result)):
                matches.match(position, key)
            else:
                matches.add(position, Match(None, "own"))


def _origin_key(origin: str, result: Any) -> Hashable:
    """A line that was edited, or that is imported under another backend, is another result."""
    return origin, result.name, result.backend, result.measured_at, result.value


def match_old_exports(session: Session, file: IncomingFile) -> None:
    """Exports of 0.1.0 name no origin, so the series, the time and the value stand in for it."""
    if not file.matches.add_candidates(_old_candidates(session, _rows_to_try(session, file))):
        return
    for position, result in file.unmatched():
        if moment := result.measured_at:
            run_id = result.run and result.run.id
            moment = moment if is_plausible(moment) else None
            by_names, by_ids = _old_keys(result, result.hardware or "", run_id, moment)
            if not file.matches.match(position, by_names) and not result.origin:
                file.matches.match(position, by_ids)


def _rows_to_try(session: Session, file: IncomingFile) -> Iterable[Any]:
    local_nodes = set(session.scalars(sa.select(Node.id).where(Node.kind != "imported")))
    span: list[datetime] = []
    nodes, has_old_lines = set(), False
    for _, result in file.unmatched():
        if moment := result.measured_at:
            span = [min([moment, *span]), max([moment, *span])]
            nodes |= local_nodes & {result.node_id}
            has_old_lines |= not result.origin
    if not span:
        return ()
    # A line with an origin can only match a result that came here, or left here, in an old export.
    dates = span if all(map(is_plausible, span)) else None
    return old_export_candidates(session, dates, None if has_old_lines else nodes)


def _old_candidates(session: Session, rows: Iterable[Any]) -> Iterator[Candidate]:
    titles = {each.id: each.title for each in all_classes(session)}
    for row in rows:
        kind: MatchKind = "shared" if row.format == EXPORT else "own"
        # A result with an implausible date was stored with its time of arrival instead.
        for moment in (row.measured_at, *[None] * (row.measured_at == row.arrived_at)):
            for key in _old_keys(row, titles.get(row.hardware_id, ""), row.run_id, moment):
                yield key, row.id, kind


def _old_keys(result: Any, hardware: str, run_id: object, moment: object) -> tuple[Hashable, ...]:
    """One key of names, and one of ids, which hold on the exporting server even after a rename."""
    measurement = (result.name, result.backend, moment, result.value)
    place = (result.node_id or hardware.casefold(), result.device)
    by_names = (result.source, describe(result.params), place, measurement)
    return by_names, (result.series_id, run_id, measurement)
