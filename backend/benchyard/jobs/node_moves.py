"""Moves nodes' devices to another hardware class, with their histories, while they work.

A job takes its class from its node when it is claimed, and its results take their series from the
job. So the rows are locked in that order here too: nodes, then jobs, then series. A claim or a
report that is under way then either ends first and is moved, or waits and sees the new class.
"""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.db.tables.alerts import Analysis, Change
from benchyard.db.tables.fleet import Node, NodeGpu
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.storage import revise_series

_OF_NODE = ((Node, Node.id), (NodeGpu, NodeGpu.node_id), (Job, Job.node_id))


def nodes_with_history_in(session: Session, class_id: int) -> list[str]:
    """Also those that have had other hardware since."""
    queries = (
        sa.select(node_id).where(table.hardware_id == class_id, node_id.is_not(None))
        for table, node_id in (*_OF_NODE, (Series, Series.node_id))
    )
    return list(session.scalars(sa.union(*queries)))


def move_devices(session: Session, node_ids: Collection[str], old_id: int, new_id: int) -> None:
    """Within the caller's transaction. Only the devices of the old class move."""
    session.flush()
    nodes = sa.select(Node.id).where(Node.id.in_(node_ids)).order_by(Node.id)
    session.execute(nodes.with_for_update(key_share=True))
    run = session.connection().execute
    for table, node_id in _OF_NODE:
        moving = (node_id.in_(node_ids), table.hardware_id == old_id)
        run(sa.update(table).where(*moving).values(hardware_id=new_id))
    theirs = sa.select(Series.id).where(Series.node_id.in_(node_ids)).order_by(Series.id)
    session.execute(theirs.with_for_update(key_share=True))
    for first_id, second_id in _series_in_both(session, node_ids, old_id, new_id):
        _join_series(session, min(first_id, second_id), max(first_id, second_id))
    moving = (Series.node_id.in_(node_ids), Series.hardware_id == old_id)
    run(sa.update(Series).where(*moving).values(hardware_id=new_id))
    session.expire_all()


def _series_in_both(
    session: Session, node_ids: Collection[str], old_id: int, new_id: int
) -> list[tuple[int, int]]:
    """Pairs of series for one case on one device, of which each class has one."""
    other = aliased(Series)
    same = [getattr(other, name) == getattr(Series, name) for name in ("key", "node_id", "device")]
    query = sa.select(Series.id, other.id).join(other, sa.and_(*same))
    in_both = (Series.hardware_id == old_id, other.hardware_id == new_id)
    return [(a, b) for a, b in session.execute(query.where(Series.node_id.in_(node_ids), *in_both))]


def _join_series(session: Session, kept_id: int, other_id: int) -> None:
    """The changes keep their alerts and decisions, and the whole is then analysed again."""
    run = session.connection().execute
    # This waits for an analysis that is storing changes just now.
    run(sa.delete(Analysis).where(Analysis.series_id == other_id))
    for table in (StoredResult, Change):
        run(sa.update(table).where(table.series_id == other_id).values(series_id=kept_id))
    run(sa.delete(Series).where(Series.id == other_id))
    revise_series(session, [kept_id])
