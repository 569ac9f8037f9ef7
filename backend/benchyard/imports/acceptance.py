"""Stores the terms, the nodes' inventories and the failures that a node file or an export has."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.acceptance_records import NodeInRun
from benchyard.core.git import BRANCH_TAG, COMMIT_TAG
from benchyard.core.results import MAX_FACTS, RunLabel
from benchyard.db.scope import in_project
from benchyard.db.tables.acceptance import RunNode, RunTerms
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Job, Run
from benchyard.formats.parsed_file import EXPORT
from benchyard.imports.incoming import IncomingFile
from benchyard.imports.runs import exported_run
from benchyard.jobs.curation import RunChange, change_run

_SHARED_RUNS = "shared_run_ids"  # A key in `Import.overrides`.


def restore_terms(session: Session, entry: Import, file: IncomingFile) -> None:
    """Call it once the import has its `overrides`."""
    runs: dict[int, Run] = {}
    known_ids = set()  # The runs that another import brought first.
    for label in file.parsed.runs_with_terms:
        if not label.acceptance or _ran_here(session, label):
            continue
        run = exported_run(session, label, file.overrides, entry.token_id)
        runs[run.id] = run
        if stored := session.get(RunTerms, run.id):
            if stored.import_id != entry.id:
                known_ids.add(run.id)
        else:
            terms = label.acceptance.terms.model_dump(mode="json")
            session.add(RunTerms(run_id=run.id, terms=terms, import_id=entry.id))
        rows = {r.node_id: r for r in session.scalars(sa.select(RunNode).filter_by(run_id=run.id))}
        for node_id, node in label.acceptance.nodes.items():
            if row := rows.get(node_id):
                node = NodeInRun.model_validate(row.facts).merged_with(node)
            else:
                session.add(row := RunNode(run_id=run.id, node_id=node_id))
            row.facts = node.model_dump(mode="json")
    if len(runs) == 1:
        [entry.run_id] = runs
    if known_ids:
        entry.overrides = {**(entry.overrides or {}), _SHARED_RUNS: sorted(known_ids)}
        _tag_known_runs(session, entry, file, [runs[each] for each in sorted(known_ids)])


def _tag_known_runs(session: Session, entry: Import, file: IncomingFile, runs: list[Run]) -> None:
    """`accept --tag` must not miss a node unnoticed, because its file was imported before.

    The tags of a file that has grown may describe only what is new, so they are not added.
    """
    given = file.overrides.tags
    addable = {key: value for key, value in given.items() if key not in (BRANCH_TAG, COMMIT_TAG)}
    for run in runs:
        if not entry.result_count and len(tags := addable | run.tags) <= MAX_FACTS:
            change_run(session, run.id, RunChange(tags=tags), entry.token)
        if lacking := [f"{key}={value}" for key, value in given.items() - run.tags.items()]:
            file.parsed.note(
                f"Run {run.id} was imported before, and does not get the tag {min(lacking)}. "
                f"`benchyard runs edit {run.id} --tag` sets it."
            )
    entry.notes = list(file.parsed.notes)


def release_runs(session: Session, import_id: int) -> list[int]:
    """For an import that is being undone, returns the runs that no other import's file has.

    The others pass to such an import, so that a run without results keeps its failures.
    """
    owned = {
        t.run_id: t for t in session.scalars(sa.select(RunTerms).filter_by(import_id=import_id))
    }
    others = sa.select(Import.id, Import.overrides).filter_by(format=EXPORT, is_unfinished=False)
    later = others.where(Import.id > import_id, in_project(session, Import)).order_by(Import.id)
    for other_id, overrides in session.execute(later).all() if owned else ():
        for run_id in owned.keys() & (overrides or {}).get(_SHARED_RUNS, ()):
            owned.pop(run_id).import_id = other_id
    return list(owned)


def _ran_here(session: Session, label: RunLabel) -> bool:
    own = sa.select(Run.id).where(Run.created_at == label.created_at, in_project(session, Run))
    return bool(session.scalar(own.where(sa.exists().where(Job.run_id == Run.id)).limit(1)))
