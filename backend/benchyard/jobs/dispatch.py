"""Chooses a node's next job, so that no project starves another, and no run starves another.

A node takes one job from each project that has work for it, in turn. Within a project it serves
the runs round-robin, and a run that was submitted during a round waits for the next round.
The runs of one range of commits count as one run, so that a check need not wait for them all.
"""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Job, Run
from benchyard.jobs.routing import first_runnable, queued_jobs_for


def next_job(session: Session, node: Node) -> Job | None:
    """Returns the job, locked, and counts it as its project's and its run's turn."""
    suitable = sa.select(Job).where(queued_jobs_for(node))
    in_order = suitable.order_by(Job.project_id, Job.run_id, Job.id)
    first = in_order.limit(1).with_for_update(skip_locked=True)
    job = first_runnable(session, node, first.where(Job.project_id > (node.last_project_id or 0)))
    if not (job := job or first_runnable(session, node, first)):
        return None
    project_id, rounds = job.project_id, node.rounds or {}
    last_run_id, round_end_id = rounds.get(str(project_id), (0, 0))
    in_round = (Job.project_id == project_id, Job.run_id > last_run_id, Job.run_id <= round_end_id)
    if later := first_runnable(session, node, first.where(*in_round)):
        job = later
    else:
        round_end_id = session.scalar(sa.select(sa.func.max(Run.id)))
    node.last_project_id = project_id
    served_run_id = (job.is_repo and job.repo.last_run_id) or job.run_id
    node.rounds = rounds | {str(project_id): [served_run_id, round_end_id]}
    return job
