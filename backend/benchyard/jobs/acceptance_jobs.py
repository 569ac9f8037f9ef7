"""Adds jobs to a run whose suite expects something: for its burn-in, and after a near miss."""

import json
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.acceptance_records import NodeInRun, Terms
from benchyard.core.burn_in import repeat_of, seconds_covered
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput
from benchyard.db.tables.acceptance import RunNode, RunTerms
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Job
from benchyard.jobs.planning import PlannedJob
from benchyard.jobs.targets import Target
from benchyard.results.figures import figures_of_jobs
from benchyard.stats.acceptance.decisions import should_measure_again
from benchyard.stats.acceptance.evidence import Setting
from benchyard.stats.acceptance.requirements import Requirements


def continue_acceptance(session: Session, job: Job, measured_at: datetime) -> None:
    """Call it once a job's results are stored. The node finds the next job when it next claims."""
    stored = sa.select(sa.cast(RunTerms.terms, sa.Text)).filter_by(run_id=job.run_id)
    if not (terms_json := session.scalar(stored)):
        return
    node = session.get_one(Node, job.node_id)
    progress = _record_node(session, job.run_id, node)
    if job.state != "succeeded" or node.duty == "retired":
        return
    moments = filter(None, (progress.last_measured_at, measured_at))
    progress.burn_in_seconds += seconds_covered(moments)
    progress.last_measured_at = measured_at
    if not (requirements := _requirements(terms_json)):
        return
    if progress.burn_in_seconds < requirements.burn_in_seconds:
        _queue(session, job, repeat_of(job.case, requirements.burn_in_seconds))
    elif _has_near_miss(session, job, requirements):
        _queue(session, job, job.case)


@lru_cache(maxsize=16)
def _requirements(terms_json: str) -> Requirements | None:
    try:
        return Requirements(Terms.model_validate_json(terms_json))
    except BadInput:  # A workload's package was removed. That must not cost a job its results.
        return None


def record_nodes(session: Session, run_id: int, nodes: Iterable[Node]) -> None:
    """For nodes that get no job. `accept` must still see that they have no results."""
    for node in nodes:
        _record_node(session, run_id, node)


def _record_node(session: Session, run_id: int, node: Node) -> RunNode:
    """A node runs one job at a time, so no other report can race for its row."""
    facts = NodeInRun(record=node.record).model_dump(mode="json")
    row = session.get(RunNode, (run_id, node.id))
    if row is None:
        session.add(row := RunNode(run_id=run_id, node_id=node.id, burn_in_seconds=0))
    row.facts = facts
    return row


def _has_near_miss(session: Session, job: Job, requirements: Requirements) -> bool:
    same = {"node_id": job.node_id, "project_id": job.project_id, "run_id": job.run_id}
    job_ids = session.scalars(sa.select(Job.id).filter_by(**same, workload=job.workload)).all()
    ran = (job.resolved_backend or "", job.runtime, json.dumps(job.resolved_params))
    setting = Setting(job.workload, *ran, json.dumps(job.params))
    figures = figures_of_jobs(session, job_ids)
    return should_measure_again(requirements, figures, setting, job.device or "")


def _queue(session: Session, job: Job, case: Case) -> None:
    target = Target(f"node:{job.node_id}:{job.device}", node_id=job.node_id)
    kept = {name: getattr(job, name) for name in ("run_id", "project_id", "time_limit_seconds")}
    session.add(Job(**PlannedJob(case, target).columns(), **kept, iteration=job.iteration + 1))
