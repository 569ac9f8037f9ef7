"""Moves nodes' devices and their histories to another hardware class, while the nodes work.

A job takes its class from its node when it is claimed, and its results take their series from the
job. So the rows are locked in that order here too: nodes, then jobs, then series. A claim or a
report that is under way then either ends first and is moved, or waits and sees the new class.
"""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db.tables.fleet import Node, NodeGpu
from benchyard.db.tables.jobs import Job
from benchyard.results.series import nodes_in_class
from benchyard.results.writing import node_series

_NODE_ID_COLUMNS = ((Node, Node.id), (NodeGpu, NodeGpu.node_id), (Job, Job.node_id))


def nodes_with_history_in(session: Session, class_id: int) -> list[str]:
    """The nodes that are in this class, or were in it before their hardware changed."""
    queries = (
        sa.select(node_id).where(table.hardware_id == class_id, node_id.is_not(None))
        for table, node_id in _NODE_ID_COLUMNS
    )
    return list(session.scalars(sa.union(*queries, nodes_in_class(class_id))))


def move_devices(session: Session, node_ids: Collection[str], old_id: int, new_id: int) -> None:
    """Move those of the nodes' devices that are in the old class. Their other devices stay."""
    session.flush()
    nodes = sa.select(Node.id).where(Node.id.in_(node_ids)).order_by(Node.id)
    session.execute(nodes.with_for_update(key_share=True))
    for table, node_id in _NODE_ID_COLUMNS:
        moving = sa.update(table).where(node_id.in_(node_ids), table.hardware_id == old_id)
        session.connection().execute(moving.values(hardware_id=new_id))
    node_series.move_series(session, node_ids, old_id, new_id)
    session.expire_all()
