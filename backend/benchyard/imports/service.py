"""Imports uploaded files: parse, match against what is stored, ingest what is new, and report.

All files of a request are stored, or on any error none.
"""

from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from itertools import chain, islice

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput
from benchyard.core.moments import is_plausible
from benchyard.core.results import Result
from benchyard.db import bulk
from benchyard.db.rows import update_where
from benchyard.db.scope import project_id_of
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.imports import Import, SharedResult
from benchyard.db.transactions import commit_with_retries, release_connection
from benchyard.formats.gbench_counters import is_counter
from benchyard.formats.overrides import ImportOverrides
from benchyard.formats.parsed_file import ParsedFile, Upload
from benchyard.formats.reports import FileReport, file_report
from benchyard.formats.result_spool import ResultSpool
from benchyard.imports import originals
from benchyard.imports.acceptance import restore_terms
from benchyard.imports.export_matching import match_by_origin, match_old_exports
from benchyard.imports.incoming import IncomingFile, Matches, Row
from benchyard.imports.runs import assign_runs, complete_commit
from benchyard.imports.steps import Steps, exclusive_steps
from benchyard.imports.triage import restore_triage
from benchyard.imports.undoing import remove_unfinished
from benchyard.imports.versions import (
    EarlierVersion,
    import_with_same_text,
    match_earlier_version,
    overrides_json,
)
from benchyard.results.import_queries import results_by_id, run_of_last_shared_result
from benchyard.results.writing.ingest import FromImport, ingest, replace_values


@dataclass
class ImportOutcome:
    """A report on each file, and the first `limit` results of all of them."""

    limit: int
    imports: list[FileReport] = field(default_factory=list)
    results: ResultSpool = field(default_factory=ResultSpool)
    needs_hardware: bool = False
    stored_count: int = 0  # In a preview, the results that the server has already.

    @property
    def room(self) -> int:
        """How many more results the reply may list."""
        return self.limit - len(self.results)


def preview(
    session: Session, uploads: list[Upload], overrides: ImportOverrides, limit: int
) -> ImportOutcome:
    files = _parse(session, uploads, overrides)
    outcome = ImportOutcome(limit, list(map(file_report, files)))
    outcome.needs_hardware = any(map(overrides.lacks_hardware_for, files))
    for parsed, report in zip(files, outcome.imports, strict=True):
        with closing(Matches()) as matches:
            file = IncomingFile(parsed, overrides, matches)
            note = _note_on_earlier_import(session, file, _match_with_stored(session, file))
            outcome.stored_count += matches.count
        report.notes = [note, *report.notes] if note else report.notes
    batches = (batch for file in files for batch in overrides.applied_to(file))
    for result in islice(chain.from_iterable(batches), limit):
        result.series_id = None  # In an export, it is the id on another server.
        outcome.results.append(result, result.size)
    return outcome


def import_files(
    session: Session, uploads: list[Upload], overrides: ImportOverrides, token: Token, limit: int
) -> ImportOutcome:
    token_id = token.id
    files = _parse(session, uploads, overrides)
    for parsed in files:
        overrides.require_hardware(parsed)

    def import_all() -> ImportOutcome:
        remove_unfinished(steps)
        outcome = ImportOutcome(limit)
        for number, parsed in enumerate(files):
            if number:
                steps.commit()
            with closing(Matches()) as matches:
                _import_file(steps, IncomingFile(parsed, overrides, matches), token_id, outcome)
        update_where(session, Import, Import.is_unfinished, is_unfinished=False)
        return outcome

    with exclusive_steps(session) as steps:
        try:
            return commit_with_retries(session, import_all)
        except Exception:
            with suppress(sa.exc.SQLAlchemyError):  # A periodic task tries again.
                remove_unfinished(steps)
            raise


def _parse(session: Session, uploads: list[Upload], overrides: ImportOverrides) -> list[ParsedFile]:
    # The parsers compile many patterns, which the server's start need not wait for.
    from benchyard.formats.recognition import read_uploads

    if not uploads:
        raise BadInput.at("files", "choose at least one file")
    release_connection(session)  # Parsing takes long, and needs no connection.
    files = read_uploads(uploads, overrides.followed_counters)
    for parsed in files:
        overrides.add_notes(parsed)
    return files


def _match_with_stored(session: Session, file: IncomingFile) -> EarlierVersion:
    if file.is_export:
        match_by_origin(session, file)
        match_old_exports(session, file)
    return match_earlier_version(session, file)


def _note_on_earlier_import(session: Session, file: IncomingFile, earlier: EarlierVersion) -> str:
    stored, total = file.matches.count, len(file.parsed.results)
    if not stored:
        if not (import_id := import_with_same_text(session, file)):
            return ""
        return (
            f"This file was imported before, as import {import_id}, but with other hardware, "
            "another date or backend, or other tags. Its results would be added a second time."
        )
    added = f"Importing it adds only the other {total - stored:,}."
    if stored == total:
        added = "Importing it adds nothing."
    if earlier.relation == "same":
        return f"This file was already imported, as import {earlier.import_ids[0]}. {added}"
    source = f", from import {earlier.import_ids[0]}" if earlier.import_ids else ""
    return f"The server already has {stored:,} of this file's results{source}. {added}"


def _import_file(steps: Steps, file: IncomingFile, token_id: int, outcome: ImportOutcome) -> None:
    session, report = steps.session, file_report(file.parsed)
    earlier = _match_with_stored(session, file)
    is_same_file = earlier.relation == "same"

    entry = None  # An export that holds only this server's own results gets none.
    if is_same_file:
        entry = session.get_one(Import, earlier.import_ids[0])
        complete_commit(session, entry, file.overrides)
    elif not (file.is_all_matched and file.parsed.results) or file.matches.has_shared():
        entry = _new_import(steps, file, token_id, earlier.continued_run_id)

    has_nothing_to_store = is_same_file and file.is_all_matched and not file.is_export
    for number, batch in enumerate(file.batches()):
        if has_nothing_to_store and not outcome.room:
            break
        if number:
            steps.commit()
        report.added += _store_batch(session, file, batch, entry, earlier)
        _add_to_outcome(session, batch[: outcome.room], outcome)

    if file.exported_series:
        steps.commit()  # A join locks its project first, so no series may be locked yet.
        file.exported_series.restore(session)
    if entry:
        if not is_same_file:
            entry.overrides = overrides_json(session, file)  # Its hardware has a class by now.
            restore_terms(session, entry, file)
            if not entry.run_id and not file.is_export:
                entry.run_id = run_of_last_shared_result(session, entry.id)
        report.id, report.run_id, report.created_at = entry.id, entry.run_id, entry.created_at
        report.author = entry.author
    outcome.imports.append(report)


def _new_import(steps: Steps, file: IncomingFile, token_id: int, run_id: int | None) -> Import:
    parsed = file.parsed
    entry = Import(
        project_id=project_id_of(steps.session),
        name=parsed.name,
        format=parsed.format,
        is_posted=False,
        is_unfinished=True,
        has_origins=parsed.has_origins,
        token_id=token_id,
        run_id=run_id,
        result_count=0,
        skipped_count=parsed.skipped_count,
        skipped=list(map(asdict, parsed.skipped)),
        notes=parsed.notes,
    )
    steps.session.add(entry)
    steps.session.flush()
    originals.store(steps, entry.id, parsed.uploads, file.fingerprints)
    return entry


def _store_batch(
    session: Session,
    file: IncomingFile,
    batch: list[Row],
    entry: Import | None,
    earlier: EarlierVersion,
) -> int:
    """Returns the number of results that were added."""
    new, shared_ids = [], []
    stored: dict[int, Result] = {}
    completed: dict[int, Result] = {}
    for _, result, match in batch:
        result.series_id = None  # In an export, it is the id on another server.
        if match is None:
            new.append(result)
            file.exported_series.note(result)
        elif match.result_id:
            stored[match.result_id] = result
            if match.kind != "own" and earlier.relation != "same":
                shared_ids.append(match.result_id)
                file.exported_series.note(result)
            if match.kind == "changed" and earlier.relation == "shorter":
                completed[match.result_id] = result
    if earlier.relation == "same" and earlier.has_changed_results:
        # 0.1.0 may have parsed this file differently, so only counters are certainly no duplicates.
        new = [] if file.is_export else list(filter(is_counter, new))

    named = set() if file.is_export else {result.hardware for _, result, _ in batch}
    detected_hardware = named - {file.overrides.hardware}
    if entry and shared_ids:
        bulk.plan_for_rows(session, len(shared_ids))
        columns = {"import_id": [entry.id] * len(shared_ids), "result_id": shared_ids}
        bulk.insert_columns(session, SharedResult, columns)
    if entry and new:
        for result in new:  # The dates of other formats were checked by their parsers.
            if not result.measured_at or (file.is_export and not is_plausible(result.measured_at)):
                result.measured_at = entry.created_at
        assign_runs(session, entry, file, new)
        entry.result_count += len(new)
        ids = ingest(session, [FromImport(entry.id, new)], detected_hardware)
        stored |= zip(ids, new, strict=True)
    # This locks series, which must not happen before a new run has locked its project.
    replace_values(session, completed, detected_hardware)
    for result_id, result in stored.items():
        if result.triage:
            restore_triage(session, result_id, result)
    return len(new)


def _add_to_outcome(session: Session, rows: list[Row], outcome: ImportOutcome) -> None:
    """A result that the server had already is shown with its stored series and date."""
    known = {match.result_id: result for _, result, match in rows if match and match.result_id}
    for row in results_by_id(session, known):
        result = known[row.id]
        result.series_id, result.measured_at = row.series_id, row.measured_at
        result.problem_key = row.problem_key
    for _, result, _ in rows:
        outcome.results.append(result, result.size)
