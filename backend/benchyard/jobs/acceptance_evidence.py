"""Gathers what the server knows of some runs' nodes, for `accept` and for exports."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, joinedload

from benchyard.core.acceptance_records import FailedCase, NodeInRun, Terms
from benchyard.core.bodies import LARGEST_ID
from benchyard.core.errors import BadInput, quote
from benchyard.core.machine import NodeRecord
from benchyard.db import bulk
from benchyard.db.scope import in_project
from benchyard.db.tables.acceptance import RunNode, RunTerms
from benchyard.db.tables.fleet import CPU, Node
from benchyard.db.tables.jobs import REPEATING, UNFINISHED, Job, Run
from benchyard.results.figures import excluded_jobs, figures_of_runs
from benchyard.stats.acceptance.evidence import Evidence, Failure, NodeEvidence

RUNS = sa.select(Run.id, Run.name, Run.created_at, Run.is_excluded)
_NODE_ID = sa.func.coalesce(Job.node_id, Job.target_node_id)
_IS_CASE = Job.repo_url_key.is_(None) & Job.pair_software.is_(None)
_TERMS = bulk.ForEach(RunTerms.run_id, sa.select(RunTerms.run_id, sa.cast(RunTerms.terms, sa.Text)))
_NODES = bulk.ForEach(
    RunNode.run_id, sa.select(RunNode.run_id, RunNode.node_id, sa.cast(RunNode.facts, sa.Text))
)
_JOB_COUNTS = bulk.ForEach(
    Job.run_id,
    sa.select(_NODE_ID, sa.func.count().filter(Job.state.in_(UNFINISHED)))
    .where(_IS_CASE)
    .group_by(_NODE_ID),
)
_FAILED_JOBS = bulk.ForEach(
    Job.run_id,
    sa.select(Job.id, Job.run_id, _NODE_ID.label("node_id"), Job.device, Job.finished_at, Job.error)
    .add_columns(Job.workload, Job.params, Job.backend, Job.runtime, Job.gpu_memory_needed)
    .where(Job.state == "failed", _IS_CASE, _NODE_ID.is_not(None))
    .order_by(Job.id),
)
_UNDESCRIBED = NodeRecord(hostname="unknown")


def evidence_of_runs(session: Session, runs: Sequence[Any], with_figures: bool = True) -> Evidence:
    """`runs` are rows of `RUNS`, which the caller has found in its project."""
    created = {run.id: run.created_at for run in runs}
    evidence = Evidence(run_names=dict.fromkeys(run.name for run in runs))

    def node(node_id: str) -> NodeEvidence:
        if node_id not in evidence.nodes:
            evidence.nodes[node_id] = NodeEvidence(node_id, _UNDESCRIBED)
        return evidence.nodes[node_id]

    parse_terms = cache(Terms.model_validate_json)  # A delivery's node files all have the same.
    for run_id, text in _TERMS.run(session, created):
        evidence.terms[created[run_id]] = parse_terms(text)
    # Jobs are counted first, so that one that ends meanwhile never looks finished but missing.
    for node_id, unfinished in _JOB_COUNTS.run(session, created):
        if node_id:
            node(node_id).unfinished_jobs = unfinished
        else:
            evidence.unassigned_jobs = unfinished
    recorded = sorted(_NODES.run(session, created), key=lambda row: created[row.run_id])
    for run_id, node_id, text in recorded:
        facts = NodeInRun.model_validate_json(text)
        node(node_id).record = facts.record
        node(node_id).failures += [Failure(each, created[run_id]) for each in facts.failures]
    failed = _FAILED_JOBS.run(session, created).all()
    excluded = excluded_jobs(session, [job.id for job in failed]) if failed else set()
    for job in (job for job in failed if job.id not in excluded):
        node(job.node_id).failures.append(Failure(_failed_case(job), created[job.run_id], job.id))
    for node_id, figure in figures_of_runs(session, created) if with_figures else ():
        node(node_id).figures.append(figure)
    _describe_other_nodes(session, evidence)
    return evidence


def _failed_case(job: Any) -> FailedCase:
    return FailedCase(
        workload=job.workload,
        params=job.params,
        backend=job.backend,
        runtime=job.runtime,
        device=job.device or ("gpu" if job.gpu_memory_needed else CPU),
        failed_at=job.finished_at,
        error=job.error or "",
    )


def _describe_other_nodes(session: Session, evidence: Evidence) -> None:
    """A node that no run has recorded is taken as it is now."""
    node_ids = [key for key, node in evidence.nodes.items() if node.record is _UNDESCRIBED]
    for some in bulk.chunks(node_ids, bulk.ROWS_IN_STATEMENT):
        query = sa.select(Node).where(Node.id.in_(some)).options(joinedload(Node.gpus))
        for node in session.scalars(query).unique():
            evidence.nodes[node.id].record = node.record


def reference_run(session: Session, id_or_name: str) -> Evidence:
    """The run with this id, or else the latest that has this name and is not excluded."""
    runs = RUNS.where(in_project(session, Run), ~Run.is_excluded, Run.origin.not_in(REPEATING))
    is_id = id_or_name.isdecimal() and int(id_or_name) <= LARGEST_ID
    run = session.execute(runs.where(Run.id == int(id_or_name))).first() if is_id else None
    named = runs.where(Run.name == id_or_name).order_by(Run.created_at.desc()).limit(1)
    if not (run := run or session.execute(named).first()):
        advice = "give a good node's run that name, or choose one with --reference"
        raise BadInput.at("reference", f"no run is called {quote(id_or_name)}; {advice}")
    evidence = evidence_of_runs(session, [run])
    if evidence.unfinished_jobs:
        raise BadInput.at("reference", f"run {run.id} ({run.name}) has not finished yet")
    return evidence
