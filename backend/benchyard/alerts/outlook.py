"""Says what an open alert is waiting for, and what may still change its kind."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts.schemas import ChangeView
from benchyard.db.tables.alerts import Analysis, Change
from benchyard.db.tables.jobs import UNFINISHED, Job
from benchyard.fleet.nodes import all_nodes
from benchyard.jobs.routing import DevicePool
from benchyard.results.monitoring import series_info
from benchyard.results.neighbours import benchmarks_on_machine
from benchyard.stats.changes.machine import majority

_NODE_RULE = "The alert is dropped if the node reaches its former speed within an hour. "


def what_will_decide(session: Session, suspect: ChangeView) -> str:
    node = series_info(session, suspect.series_id).node
    if node and node.duty == "retired":
        return (
            f"Its node, {node.hostname}, is retired, so no new result will confirm or clear it. "
            "You can close the alert."
        )
    control = suspect.control
    if control and (progress := _progress(session, control.pair_id, "That run")):
        return f"A paired run will confirm or clear it. {progress}"
    if (
        control
        and not control.pair
        and (progress := _progress(session, control.bisection_id, "The bisection"))
    ):
        return f"A bisection will confirm or clear it. {progress}"
    if session.get_one(Change, suspect.id).awaits_bisection:
        return (
            "A bisection will confirm or clear it. The bisection is queued after the range of "
            "commits has been measured and the node's earlier bisections have ended."
        )
    rule = _NODE_RULE if suspect.kind == "node" else ""
    if progress := _progress(session, suspect.rerun_id, "The next rerun"):
        return f"{rule}Reruns will confirm or clear it. {progress}"
    ended = "The reruns gave no clear answer. " if suspect.rerun_id else ""
    return f"{rule}{ended}The next results will confirm or clear it."


def _progress(session: Session, run_id: int | None, subject: str) -> str | None:
    """What the run's next job is doing, unless the run has finished."""
    unfinished = sa.select(Job).where(Job.run_id == run_id, Job.state.in_(UNFINISHED))
    if not (run_id and (job := session.scalar(unfinished.order_by(Job.id).limit(1)))):
        return None
    if job.state == "running":
        return f"{subject} is running."
    return f"{subject} is queued. {DevicePool(all_nodes(session)).why_waiting(job) or ''}".strip()


def broad_slowdown(session: Session, change: ChangeView) -> str | None:
    """Warns if most of the machine is slow. Only a recovery shows that it was the machine."""
    since = Analysis.last_measured_at > change.previous_measured_at
    measured = sa.select(Analysis.series_id).where(since)
    benchmarks = benchmarks_on_machine(session, change.series_id, measured)
    its_series = sa.select(Change.series_id).filter_by(alert_id=change.alert_id)
    slowed = set(session.scalars(its_series.where(Change.verdict != "noise")))
    if not (counts := majority((name, key in slowed) for key, name in benchmarks.items())):
        return None
    return (
        f"{counts[0]} of this machine's {counts[1]} benchmarks slowed down at once. That happens "
        "when a machine gets slower, and also when shared code does. If they recover, this becomes "
        "a node alert."
    )
