"""Matches results that have passed through an export of 0.1.0, whose lines name no origin.

The series and the exact time and figure must stand in for it there.
"""

from collections.abc import Hashable, Iterator
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.moments import is_plausible
from benchyard.core.results import describe
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.results import Series, StoredResult
from benchyard.fleet.hardware import all_classes
from benchyard.formats.parsed_file import EXPORT
from benchyard.imports.incoming import Incoming
from benchyard.imports.matches import Kind

_EXPORTS = sa.select(Import.id).filter_by(is_posted=False, format=EXPORT).correlate(None)
_IS_FROM_OLD_EXPORT = StoredResult.import_id.in_(_EXPORTS) & StoredResult.foreign_origin.is_(None)
_RESULTS = (
    sa.select(
        *(StoredResult.id, StoredResult.series_id, StoredResult.run_id, StoredResult.name),
        *(StoredResult.measured_at, StoredResult.value, Import.format),
        *(Series.source, Series.backend, Series.params, Series.device, Series.hardware_id),
        sa.func.coalesce(Series.node_id, Series.foreign_node_id).label("node_id"),
        sa.func.coalesce(Import.created_at, Job.finished_at).label("arrived_at"),
    )
    .join_from(StoredResult, Series)
    .outerjoin(Import, Import.id == StoredResult.import_id)
    .outerjoin(Job, Job.id == StoredResult.job_id)
)


def match_old_exports(session: Session, incoming: Incoming) -> None:
    query = _candidates(session, incoming)
    if query is None or not incoming.matches.offer(_offers(session, query)):
        return
    for position, record in incoming.unmatched():
        if moment := record.measured_at:
            run_id = record.run and record.run.id
            moment = moment if is_plausible(moment) else None
            by_name, by_ids = _keys(record, record.hardware or "", run_id, moment)
            if not incoming.matches.take(position, by_name) and not record.origin:
                incoming.matches.take(position, by_ids)


def _candidates(session: Session, incoming: Incoming) -> sa.Select[Any] | None:
    local_nodes = set(session.scalars(sa.select(Node.id)))
    span: list[datetime] = []
    nodes, has_old_lines = set(), False
    for _, record in incoming.unmatched():
        if moment := record.measured_at:
            span = [min([moment, *span]), max([moment, *span])]
            nodes |= local_nodes & {record.node_id}
            has_old_lines |= not record.origin
    if not span:
        return None
    query: sa.Select[Any] = _RESULTS
    if all(map(is_plausible, span)):
        query = query.where(StoredResult.measured_at.between(span[0], span[1]))
    if has_old_lines:
        return query
    # A new line can be of a result that came here, or once left here, in an old export.
    return query.where(sa.or_(_IS_FROM_OLD_EXPORT, *[Series.node_id.in_(nodes)] * bool(nodes)))


def _offers(session: Session, query: sa.Select[Any]) -> Iterator[tuple[Hashable, int, Kind]]:
    titles = {each.id: each.title for each in all_classes(session)}
    for row in session.connection().execute(query.execution_options(yield_per=2000)):
        kind: Kind = "shared" if row.format == EXPORT else "own"
        # An impossible date has been replaced with the time of arrival.
        for moment in (row.measured_at, *[None] * (row.measured_at == row.arrived_at)):
            for key in _keys(row, titles.get(row.hardware_id, ""), row.run_id, moment):
                yield key, row.id, kind


def _keys(result: Any, hardware: str, run_id: object, moment: object) -> tuple[Hashable, Hashable]:
    """By names, and by the ids that hold on the exporting server even after a rename."""
    measurement = (result.name, result.backend, moment, result.value)
    place = (result.node_id or hardware.casefold(), result.device)
    by_name = (result.source, describe(result.params), place, measurement)
    return by_name, (result.series_id, run_id, measurement)
