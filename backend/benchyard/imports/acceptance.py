"""Stores the terms, the nodes' inventories and the failures that a node file or an export has."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.acceptance_records import NodeInRun
from benchyard.core.results import RunLabel
from benchyard.db.scope import in_project
from benchyard.db.tables.acceptance import RunNode, RunTerms
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Job, Run
from benchyard.imports.incoming import IncomingFile
from benchyard.imports.runs import exported_run


def restore_terms(session: Session, entry: Import, file: IncomingFile) -> None:
    run_ids = set()
    for label in file.parsed.runs_with_terms:
        if not label.acceptance or _ran_here(session, label):
            continue
        run = exported_run(session, label, file.overrides, entry.token_id)
        run_ids.add(run.id)
        if not session.get(RunTerms, run.id):
            terms = label.acceptance.terms.model_dump(mode="json")
            session.add(RunTerms(run_id=run.id, terms=terms, import_id=entry.id))
        rows = {r.node_id: r for r in session.scalars(sa.select(RunNode).filter_by(run_id=run.id))}
        for node_id, node in label.acceptance.nodes.items():
            if row := rows.get(node_id):
                node = NodeInRun.model_validate(row.facts).merged_with(node)
            else:
                session.add(row := RunNode(run_id=run.id, node_id=node_id))
            row.facts = node.model_dump(mode="json")
    if len(run_ids) == 1:
        entry.run_id = run_ids.pop()


def _ran_here(session: Session, label: RunLabel) -> bool:
    own = sa.select(Run.id).where(Run.created_at == label.created_at, in_project(session, Run))
    return bool(session.scalar(own.where(sa.exists().where(Job.run_id == Run.id)).limit(1)))
