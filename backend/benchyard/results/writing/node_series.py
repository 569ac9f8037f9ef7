"""Moves the series of nodes from one hardware class to another."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.db.tables.alerts import Analysis, Change
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.writing.revisions import revise_series


def move_series(session: Session, node_ids: Collection[str], old_id: int, new_id: int) -> None:
    """Moves the nodes' series to another class. The caller has locked the nodes and their jobs.

    If both classes have a series for the same case and device, the older one gets all results.
    """
    of_nodes = Series.node_id.in_(node_ids)
    lock = sa.select(Series.id).where(of_nodes).order_by(Series.id).with_for_update(key_share=True)
    session.execute(lock)
    other = aliased(Series)
    identity = ("project_id", "key", "node_id", "device")
    same = [getattr(other, name) == getattr(Series, name) for name in identity]
    in_old_class = (of_nodes, Series.hardware_id == old_id)
    pairs = sa.select(Series.id, other.id).join(other, sa.and_(other.hardware_id == new_id, *same))
    for pair in session.execute(pairs.where(*in_old_class)).all():
        _join_series(session, min(pair), max(pair))
    session.connection().execute(sa.update(Series).where(*in_old_class).values(hardware_id=new_id))


def _join_series(session: Session, kept_id: int, other_id: int) -> None:
    """Detected changes keep their alerts and decisions. The joined series is analysed again."""
    execute = session.connection().execute
    # This waits for any analysis that is storing its changes at this moment.
    execute(sa.delete(Analysis).where(Analysis.series_id == other_id))
    for table in (StoredResult, Change):
        execute(sa.update(table).where(table.series_id == other_id).values(series_id=kept_id))
    execute(sa.delete(Series).where(Series.id == other_id))
    revise_series(session, [kept_id])
