"""Reads what pairs have found, for the views of their runs and jobs."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.pairing import PairProgress
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.pairs import Pair
from benchyard.fleet.hardware import all_classes
from benchyard.fleet.nodes import all_nodes
from benchyard.jobs.targets import describe_address
from benchyard.stats.verdicts.pair_findings import PairFindings, Stage, pair_findings
from benchyard.stats.verdicts.pair_report import judge


def findings_of_runs(session: Session, run_ids: Collection[int]) -> dict[int, PairFindings]:
    """By run id. A run that is no pair, or is a pair of many jobs from 0.1.0, is left out."""
    query = sa.select(Pair, Run.is_excluded, Job).join(Run, Run.id == Pair.run_id)
    query = query.outerjoin(Job, Job.run_id == Run.id).where(Pair.run_id.in_(run_ids))
    rows = session.execute(query).all() if run_ids else []
    targets = _describe_targets(session, [job for *_, job in rows if job])
    found = {}
    for pair, is_excluded, job in rows:
        stage: Stage = job.state if job else "succeeded"  # Only such pairs are exported.
        # The rounds of a lost attempt no longer count.
        progress = PairProgress() if stage == "queued" else pair.progress
        found[pair.run_id] = pair_findings(
            pair.asked,
            judge(pair.resolved, progress),
            "excluded" if is_excluded and stage == "succeeded" else stage,
            targets.get(pair.run_id) or pair.where or "",
            job.error if job else None,
        )
    return found


def _describe_targets(session: Session, jobs: Collection[Job]) -> dict[int, str]:
    """For the jobs that no node holds, where they may run. By run id."""
    if not (waiting := [job for job in jobs if job.state == "queued" or not job.node_id]):
        return {}
    hostnames = {node.id: node.hostname for node in all_nodes(session)}
    titles = {each.id: each.title for each in all_classes(session)}
    return {j.run_id: describe_address(j.target, j.is_for_gpu, hostnames, titles) for j in waiting}
