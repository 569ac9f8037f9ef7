"""Says what a suspect is waiting for."""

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
    left = sa.select(Job).where(Job.run_id == suspect.rerun_id, Job.state.in_(UNFINISHED))
    rerun = session.scalar(left.order_by(Job.id).limit(1))
    if rerun is None:
        ended = "Its reruns ended without deciding it. " if suspect.rerun_id else ""
        return f"{ended}The next results will decide."
    if rerun.state == "running":
        return "Reruns will decide. One is running."
    return f"Reruns will decide. The next one waits: {DevicePool(all_nodes(session)).why_waiting(rerun)}"
