"""Writes an alert's `outlook`: what will decide whether a suspected slowdown is real."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts.schemas import ChangeView
from benchyard.db.tables.jobs import UNFINISHED, Job
from benchyard.db.tables.results import Series
from benchyard.fleet.nodes import all_nodes
from benchyard.jobs.routing import DevicePool


def outlook(session: Session, suspect: ChangeView) -> str:
    node = session.get_one(Series, suspect.series_id).node
    if node and node.duty == "retired":
        return f"Its node, {node.hostname}, is retired, so no result will decide it. Close it."
    unfinished = sa.select(Job).where(Job.run_id == suspect.rerun_id, Job.state.in_(UNFINISHED))
    rerun = session.scalar(unfinished.order_by(Job.id).limit(1))
    if rerun is None:
        ended = "Its reruns ended without deciding it. " if suspect.rerun_id else ""
        return f"{ended}The next results will decide."
    if rerun.state == "running":
        return "Reruns will decide. One is running."
    reason = DevicePool(all_nodes(session)).why_waiting(rerun)
    return f"Reruns will decide. The next one waits: {reason}"
