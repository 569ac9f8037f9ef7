"""Drains, retires and resumes nodes, and sets their labels."""

import logging

from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body
from benchyard.core.protocol import MAX_LABELS
from benchyard.core.text import Word
from benchyard.db.tables.fleet import Duty
from benchyard.db.tables.jobs import Job
from benchyard.fleet.nodes import find_node, visible_nodes
from benchyard.jobs import lifecycle
from benchyard.jobs.queries import node_detail
from benchyard.jobs.schemas import NodeDetail
from benchyard.jobs.wakeups import wake_nodes_after_commit

log = logging.getLogger(__name__)


class NodeChange(Body):
    duty: Duty | None = Field(
        None,
        description="A drained node finishes its current job and takes no new one. "
        "Retiring a node also cancels the jobs that were submitted to it.",
    )
    labels: list[Word] | None = Field(None, max_length=MAX_LABELS)


def change_node(session: Session, name: str, change: NodeChange) -> NodeDetail:
    node = find_node(name, visible_nodes(session))
    if change.labels is not None:
        node.labels = sorted(set(change.labels))
    if change.duty:
        node.duty = change.duty
        log.info("node %s (%s) is now %s", node.id, node.hostname, node.duty)
    if change.duty == "retired":
        lifecycle.cancel(session, Job.target_node_id == node.id, reason="Its node was retired.")
    wake_nodes_after_commit(session)
    return node_detail(session, node.id)
