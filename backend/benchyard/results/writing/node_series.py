"""Moves the series of nodes from one hardware class to another."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.db.scope import scoped_to
from benchyard.db.tables.alerts import Analysis, Change
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.joins import successor_ids
from benchyard.results.writing.joined_results import follow_joins, move_changes
from benchyard.results.writing.joining import unjoin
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
    pairs = sa.select(Series.id, other.id, Series.project_id)
    pairs = pairs.join(other, sa.and_(other.hardware_id == new_id, *same))
    for *pair, project_id in session.execute(pairs.where(*in_old_class)).all():
        with scoped_to(session, project_id):
            _merge_series(session, min(pair), max(pair))
    session.connection().execute(sa.update(Series).where(*in_old_class).values(hardware_id=new_id))


def _merge_series(session: Session, kept_id: int, other_id: int) -> None:
    """Detected changes keep their alerts and decisions. The merged series is analysed again.

    If either series was joined to a successor after a rename, the merged one is too.
    """
    execute = session.connection().execute
    if successors := successor_ids(session, other_id):
        unjoin(session, other_id)
    if other_id in (own_successors := successor_ids(session, kept_id)):
        unjoin(session, kept_id)
    elif kept_id in successors or own_successors:
        successors = []
    # This waits for any analysis that is storing its changes at this moment.
    execute(sa.delete(Analysis).where(Analysis.series_id == other_id))
    for table in (StoredResult, Change):
        execute(sa.update(table).where(table.series_id == other_id).values(series_id=kept_id))
    execute(sa.update(Series).where(Series.joined_to_id == other_id).values(joined_to_id=kept_id))
    execute(sa.delete(Series).where(Series.id == other_id))
    if successors:
        execute(sa.update(Series).where(Series.id == kept_id).values(joined_to_id=successors[0]))
    [holder_id] = follow_joins(session, [kept_id])
    if holder_id != kept_id:
        move_changes(session, kept_id, holder_id)
    revise_series(session, {kept_id, holder_id})
