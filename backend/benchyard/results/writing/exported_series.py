"""Restores the joins and the archiving that an export carries with its results."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import pairwise

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.results import Result
from benchyard.db.tables.results import StoredResult
from benchyard.results.joins import successor_ids
from benchyard.results.writing.archiving import set_archived
from benchyard.results.writing.imported_series import SeriesResolver
from benchyard.results.writing.joining import join


class ExportedSeries:
    """Collects one result of each joined or archived series, while an export is stored."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Result] = {}

    def __len__(self) -> int:
        return len(self._results)

    def note(self, result: Result) -> None:
        if result.joined_to or result.is_archived:
            place = (result.hardware, result.node_id, result.device, result.runtime)
            case = (result.source, result.workload, result.name, repr(result.params))
            self._results[place, case, result.backend, result.metric] = replace(result, samples=())

    def restore(self, session: Session) -> None:
        """Call this once the results are stored. A join that was made here is never undone."""
        for result in self._results.values():
            chain = [result, *(replace(result, **vars(label)) for label in result.joined_to)]
            resolver = SeriesResolver(session, chain)
            if not result.series_id:  # Its hardware was renamed since the result arrived.
                continue
            if result.joined_to and not successor_ids(session, result.series_id):
                # A successor's own results may be in a later piece of the export.
                if new_ids := resolver.reserve_new_series():
                    resolver.insert_new_series({"revision": [0] * len(new_ids)})
                _join_in_order(session, [each.series_id for each in chain if each.series_id])
            holder_id = [result.series_id, *successor_ids(session, result.series_id)][-1]
            if result.is_archived and not _is_measured_here(session, holder_id):
                set_archived(session, [holder_id], True)


def _join_in_order(session: Session, ids: list[int]) -> None:
    for former_id, series_id in pairwise(ids):
        leads_back = former_id in (series_id, *successor_ids(session, series_id))
        if not (leads_back or successor_ids(session, former_id)):
            join(session, former_id, series_id)


def _is_measured_here(session: Session, series_id: int) -> bool:
    own = sa.select(StoredResult.id).filter_by(series_id=series_id, foreign_origin=None)
    return session.scalar(own.limit(1)) is not None
