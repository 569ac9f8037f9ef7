"""Finds or makes the runs of an imported file's results."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput
from benchyard.core.moments import now
from benchyard.core.results import MAX_FACTS, Result, RunLabel
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Job, Run
from benchyard.formats.overrides import ImportOverrides
from benchyard.formats.parsed_file import EXPORT, clean_text

_HAS_JOBS = sa.exists().where(Job.run_id == Run.id)


def new_run(session: Session, name: str, tags: dict[str, str], token_id: int) -> RunLabel:
    """A run without jobs, by which imported or posted results can be compared and checked."""
    run = Run(name=name, tags=tags, origin="import", token_id=token_id)
    session.add(run)
    session.flush()
    return RunLabel(run.id, name, tags)


def assign_runs(
    session: Session, row: Import, statement: ImportOverrides, records: list[Result]
) -> None:
    """A file is one run. An export brings its own runs, which its other pieces then join."""
    is_one_run = statement.tags or row.format != EXPORT
    whole, found = None, {}
    for record in records:
        if exported := record.run:
            if (key := (exported.id, exported.name, exported.created_at)) not in found:
                found[key] = _as_label(_exported_run(session, exported, statement, row.token_id))
            record.run = found[key]
        elif is_one_run:
            record.run = whole = whole or _run_of_file(session, row, statement)


def _run_of_file(session: Session, row: Import, statement: ImportOverrides) -> RunLabel:
    if row.run_id:
        return _as_label(session.get_one(Run, row.run_id))
    name = clean_text(row.name.rpartition("/")[2]) or row.format
    run = new_run(session, name, statement.tags, row.token_id)
    row.run_id = run.id
    return run


def _exported_run(
    session: Session, exported: RunLabel, statement: ImportOverrides, token_id: int
) -> Run:
    tags = exported.tags | statement.tags
    if len(tags) > MAX_FACTS:
        raise BadInput.at("tag", f"run {exported.id} would have more than {MAX_FACTS} tags")
    if exported.created_at and not statement.backend:
        identity: dict[str, object] = {"created_at": exported.created_at}
    else:
        key = digest([exported.id, exported.name, tags, statement.backend])
        identity = {"token_id": token_id, "idempotency_key": f"export {key}"}
    if run := session.scalar(sa.select(Run).filter_by(**identity).where(~_HAS_JOBS).limit(1)):
        return run
    run = Run(
        name=exported.name,
        tags=tags,
        origin="confirmation" if exported.is_confirmation else "import",
        is_excluded=exported.is_excluded,
        **{"token_id": token_id, "created_at": now()} | identity,
    )
    session.add(run)
    session.flush()
    return run


def _as_label(run: Run) -> RunLabel:
    is_confirmation = run.origin == "confirmation"
    return RunLabel(run.id, run.name, run.tags, run.created_at, is_confirmation, run.is_excluded)
