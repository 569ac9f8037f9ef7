"""Stores one batch of an imported file's records."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.moments import is_plausible
from benchyard.core.results import Result
from benchyard.db import bulk
from benchyard.db.tables.imports import Import, SharedResult
from benchyard.db.tables.results import StoredResult
from benchyard.formats.overrides import ImportOverrides
from benchyard.formats.parsed_file import EXPORT
from benchyard.imports.matches import Match
from benchyard.imports.runs import assign_runs
from benchyard.imports.triage import restore_triage
from benchyard.results.imported_series import SeriesResolver
from benchyard.results.ingest import FromImport, ingest, replace_figures

_STORED = bulk.ForEach(
    StoredResult.id,
    sa.select(
        StoredResult.id, StoredResult.series_id, StoredResult.measured_at, StoredResult.problem_key
    ).where,
)


@dataclass
class BatchWriter:
    session: Session
    row: Import | None  # None for an export that holds only this server's own results.
    statement: ImportOverrides
    may_add: bool
    may_share: bool
    may_update: bool
    added: int = 0

    def write(self, batch: list[tuple[Result, Match | None]], shown: int) -> None:
        """The first `shown` records get their series' ids for the reply, even if they are known."""
        known: dict[int, Result] = {}
        fresh, shared, changed = [], [], []
        for record, match in batch:
            record.series_id = None  # An export's is that of another server.
            if match is None:
                fresh += [record] * self.may_add
            elif match.result_id:
                known[match.result_id] = record
                shared += [match.result_id] * (match.kind != "own")
                changed += [match.result_id] * (match.kind == "changed" and self.may_update)
        if self.row:
            self._update({result_id: known[result_id] for result_id in changed})
            if shared and self.may_share:
                columns = {"import_id": [self.row.id] * len(shared), "result_id": shared}
                bulk.plan_for_rows(self.session, len(shared))
                bulk.insert_columns(self.session, SharedResult, columns)
        stored = self._add(fresh, self.row) if self.row and fresh else {}
        for result_id, record in (known | stored).items():
            if record.triage:
                restore_triage(self.session, result_id, record)
        wanted = [match.result_id for _, match in batch[:shown] if match and match.result_id]
        for result_id, *facts in _STORED.run(self.session, wanted) if wanted else ():
            record = known[result_id]
            record.series_id, record.measured_at, record.problem_key = facts

    def shared_run_id(self) -> int | None:
        """For a file that added nothing: the run in which its last result is."""
        if self.row is None or self.row.format == EXPORT:
            return None
        its = sa.select(StoredResult.run_id).join(SharedResult)
        its = its.where(SharedResult.import_id == self.row.id)
        return self.session.scalar(its.order_by(SharedResult.result_id.desc()).limit(1))

    def _detected(self, records: list[Result]) -> set[str | None]:
        is_export = self.row is None or self.row.format == EXPORT
        named = {record.hardware for record in records} - {self.statement.hardware}
        return set() if is_export else named

    def _add(self, records: list[Result], row: Import) -> dict[int, Result]:
        is_export = row.format == EXPORT  # Other formats' dates are checked as they are read.
        for record in records:
            if not record.measured_at or (is_export and not is_plausible(record.measured_at)):
                record.measured_at = row.created_at
        assign_runs(self.session, row, self.statement, records)
        row.result_count += len(records)
        ids = ingest(self.session, [FromImport(row.id, records)], self._detected(records))
        self.added += len(records)
        return dict(zip(ids, records, strict=True))

    def _update(self, records: dict[int, Result]) -> None:
        if records:
            changed = list(records.values())
            SeriesResolver(self.session, changed, self._detected(changed))
        for result_id, record in records.items():
            replace_figures(self.session, result_id, record)
