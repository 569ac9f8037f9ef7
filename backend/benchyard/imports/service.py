"""Turns uploaded files into stored results: all of them, or on any error none."""

from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from itertools import chain

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput
from benchyard.core.moments import now
from benchyard.core.results import Result
from benchyard.db.rows import update_where
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.imports import Import
from benchyard.db.transactions import (
    commit_with_retries,
    release_connection,
)
from benchyard.formats import overrides
from benchyard.formats.overrides import ImportOverrides
from benchyard.formats.parsed_file import EXPORT, ParsedFile, Upload
from benchyard.formats.reports import FileReport, file_report
from benchyard.formats.spool import Spool
from benchyard.imports import originals
from benchyard.imports.incoming import Incoming
from benchyard.imports.old_exports import match_old_exports
from benchyard.imports.origins import match_origins
from benchyard.imports.repeats import match_versions
from benchyard.imports.steps import Steps, exclusive_steps
from benchyard.imports.undoing import remove_unfinished
from benchyard.imports.versions import stated
from benchyard.imports.writing import BatchWriter


@dataclass
class Outcome:
    """A report on each file, and the first `limit` results of all of them."""

    limit: int
    imports: list[FileReport] = field(default_factory=list)
    results: Spool[Result] = field(default_factory=Spool)
    needs_hardware: bool = False

    @property
    def room(self) -> int:
        return self.limit - len(self.results)

    def show(self, records: list[Result]) -> None:
        for record in records[: self.room]:
            self.results.append(record, record.size)


def preview(uploads: list[Upload], statement: ImportOverrides, limit: int) -> Outcome:
    readings = _read(uploads, statement)
    outcome = Outcome(limit, list(map(file_report, readings)))
    outcome.needs_hardware = not statement.hardware and any(map(overrides.needs_hardware, readings))
    for batch in chain.from_iterable(
        overrides.batches_with_overrides(r, statement) for r in readings
    ):
        if not outcome.room:
            break
        for record in batch:
            record.series_id = None  # An export's are those of another server.
        outcome.show(batch)
    return outcome


def import_files(
    session: Session, uploads: list[Upload], statement: ImportOverrides, token: Token, limit: int
) -> Outcome:
    token_id = token.id
    release_connection(session)  # Reading takes long, and needs no connection.
    readings = _read(uploads, statement)
    for reading in readings:
        overrides.require_hardware(reading, statement)

    def store_all() -> Outcome:
        remove_unfinished(steps)
        outcome = Outcome(limit)
        for number, reading in enumerate(readings):
            if number:
                steps.commit()
            with closing(Incoming(reading, statement)) as incoming:
                _store(steps, incoming, token_id, outcome)
        update_where(session, Import, Import.is_unfinished, is_unfinished=False)
        return outcome

    with exclusive_steps(session) as steps:
        try:
            return commit_with_retries(session, store_all)
        except Exception:
            with suppress(sa.exc.SQLAlchemyError):  # Housekeeping tries again.
                session.rollback()
                remove_unfinished(steps)
            raise


def _read(uploads: list[Upload], statement: ImportOverrides) -> list[ParsedFile]:
    # The parsers compile many patterns, which the server's start need not wait for.
    from benchyard.formats.recognition import read_uploads

    if not uploads:
        raise BadInput.at("files", "choose at least one file")
    readings = read_uploads(uploads)
    for reading in readings:
        overrides.add_notes(reading, statement)
    return readings


def _store(steps: Steps, incoming: Incoming, token_id: int, outcome: Outcome) -> None:
    session, reading = steps.session, incoming.reading
    if reading.format == EXPORT:
        match_origins(session, incoming)
        match_old_exports(session, incoming)
    versions, is_read_alike, continued_run_id = match_versions(session, incoming)
    relation = versions.relation if versions else None

    row = None
    if versions and relation == "same":
        row = session.get_one(Import, versions.import_ids[0])
    elif not incoming.is_all_matched or incoming.matches.has_shared():
        row = _new_import(steps, incoming, token_id, continued_run_id)
    writer = BatchWriter(
        session,
        row,
        incoming.statement,
        # The same file can only add what was lost. Rows that 0.1.0 read otherwise would double.
        may_add=relation != "same" or is_read_alike,
        may_share=relation != "same",
        may_update=relation == "shorter",
    )
    is_plain_repeat = relation == "same" and incoming.is_all_matched and reading.format != EXPORT
    for number, batch in enumerate(incoming.batches()):
        if is_plain_repeat and not outcome.room:
            break
        if number:
            steps.commit()
        writer.write([(record, match) for _, record, match in batch], outcome.room)
        outcome.show([record for _, record, _ in batch])

    report = file_report(reading)
    if row:
        if relation != "same":
            row.statement = stated(session, incoming)  # Its hardware has a class by now.
            row.run_id = row.run_id or writer.shared_run_id()
        report.id, report.run_id, report.created_at = row.id, row.run_id, row.created_at
    report.added = writer.added
    outcome.imports.append(report)


def _new_import(steps: Steps, incoming: Incoming, token_id: int, run_id: int | None) -> Import:
    reading = incoming.reading
    row = Import(
        name=reading.name,
        format=reading.format,
        is_posted=False,
        is_unfinished=True,
        token_id=token_id,
        run_id=run_id,
        created_at=now(),
        result_count=0,
        skipped_count=reading.skipped_count,
        skipped=list(map(asdict, reading.skipped)),
        notes=reading.notes,
    )
    steps.session.add(row)
    steps.session.flush()
    originals.keep(steps, row.id, reading.uploads, incoming.fingerprints)
    return row
