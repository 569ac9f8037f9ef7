"""Removes an import's results, with the series, runs, nodes and hardware that only they had.

A result that another import's file holds too stays, and passes to that import.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.db import bulk
from benchyard.db.scope import in_project
from benchyard.db.tables.fleet import HardwareClass
from benchyard.db.tables.imports import Import, SharedResult
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.results import Samples, Series, StoredResult
from benchyard.fleet.imported_nodes import forget_nodes
from benchyard.results.joins import former_series_ids
from benchyard.results.writing.branches import forget_runs
from benchyard.results.writing.revisions import revise_series


@dataclass
class Leftovers:
    """What must be tidied up once all of an import's results are removed."""

    hardware_ids: set[int] = field(default_factory=set)  # The classes that lost a series.
    node_ids: set[str] = field(default_factory=set)  # Likewise.
    has_commits: bool = False  # Whether a run with a commit or a branch was removed.

    def remove(self, session: Session) -> None:
        if self.has_commits:
            forget_runs(session)
        for node_ids in bulk.chunks(self.node_ids, bulk.ROWS_IN_STATEMENT):
            ours = Series.node_id.in_(node_ids), in_project(session, Series)
            kept = session.scalars(sa.select(Series.node_id).where(*ours).distinct())
            self.hardware_ids |= forget_nodes(session, set(node_ids).difference(kept))
        _remove_unused_hardware(session, self.hardware_ids)


def _has_no(column: Any, value: Any) -> sa.ColumnElement[bool]:
    """Unlike NOT EXISTS, this is always one index lookup, whatever the planner's statistics."""
    return sa.select(column).where(column == value).limit(1).scalar_subquery().is_(None)


def _delete(session: Session, key: Any, values: Iterable[object], *conditions: Any) -> None:
    """Deletes the rows whose column `key` has one of these values, if they meet the conditions."""
    bulk.ForEach(key, sa.delete(key.class_).where(*conditions)).run(session, values)


def remove_results(session: Session, import_id: int, limit: int, leftovers: Leftovers) -> bool:
    """Removes about `limit` results, and returns whether there were any."""
    execute = session.connection().execute
    some = sa.select(StoredResult.id).filter_by(import_id=import_id).limit(limit).subquery()
    first, last = execute(sa.select(sa.func.min(some.c.id), sa.func.max(some.c.id))).one()
    if first is None:
        return False
    # A range of ids is much quicker to send and to look up than a list.
    is_chosen = (StoredResult.import_id == import_id) & StoredResult.id.between(first, last)
    columns = (StoredResult.series_id, StoredResult.joined_from_id, StoredResult.run_id)
    rows = execute(sa.select(*columns).where(is_chosen)).all()
    bulk.plan_for_rows(session, len(rows))

    def refers_to_chosen(result_id: Any) -> Any:
        chosen = sa.select(StoredResult.id).where(is_chosen)
        return result_id.between(first, last) & result_id.in_(chosen)

    shared_id, by_owner = SharedResult.result_id, defaultdict(list)
    owners = sa.select(shared_id, sa.func.min(SharedResult.import_id)).group_by(shared_id)
    for result_id, owner_id in execute(owners.where(refers_to_chosen(shared_id))):
        by_owner[owner_id].append(result_id)
    for owner_id, result_ids in by_owner.items():
        _hand_over(session, result_ids, import_id, owner_id)  # They are then no longer chosen.
    execute(sa.delete(Samples).where(refers_to_chosen(Samples.result_id)))
    execute(sa.delete(StoredResult).where(is_chosen))

    series_ids = {row.series_id for row in rows if row.series_id}
    unused = sa.delete(Series).where(_has_no(StoredResult.series_id, Series.id))
    delete = unused.returning(Series.id, Series.hardware_id, Series.node_id)
    empty = {row.id: row for row in bulk.ForEach(Series.id, delete).run(session, series_ids)}
    leftovers.hardware_ids.update(row.hardware_id for row in empty.values())
    leftovers.node_ids.update(row.node_id for row in empty.values() if row.node_id)
    if former_ids := former_series_ids(session, empty):
        _delete(session, Series.id, former_ids)
    for former_id, holder_id in {(row.joined_from_id, row.series_id) for row in rows}:
        if former_id and holder_id not in empty:
            _remove_former_if_empty(session, former_id, holder_id)
    revise_series(session, series_ids - empty.keys())
    remove_empty_runs(session, {row.run_id for row in rows}, leftovers)
    return True


def remove_empty_runs(session: Session, run_ids: Iterable[int], leftovers: Leftovers) -> None:
    is_empty = (_has_no(StoredResult.run_id, Run.id), _has_no(Job.run_id, Run.id))
    empty_runs = sa.delete(Run).where(*is_empty).returning(Run.commit_id, Run.branch)
    removed = bulk.ForEach(Run.id, empty_runs).run(session, run_ids)
    leftovers.has_commits |= any(map(any, removed.all()))


def remove_import(session: Session, import_id: int) -> None:
    """It stays for a later try if it has gained results, from a server that lost the import lock.

    Whoever adds results to an import updates its row, so the row's lock waits for them.
    """
    session.execute(sa.select(Import.id).filter_by(id=import_id).with_for_update())
    _delete(session, Import.id, [import_id], _has_no(StoredResult.import_id, Import.id))


def _remove_former_if_empty(session: Session, former_id: int, holder_id: int) -> None:
    """A joined series goes with its last result, unless it links another to the holder."""
    # The lock waits for any result that is arriving under the former name.
    lock = sa.select(Series.joined_to_id).filter_by(id=former_id).with_for_update()
    successor_id = session.scalar(lock)
    has_results = sa.exists().where(
        StoredResult.series_id == holder_id, StoredResult.joined_from_id == former_id
    )
    is_link = sa.exists().where(aliased(Series).joined_to_id == former_id)
    if successor_id and not session.scalar(sa.select(has_results | is_link)):
        _delete(session, Series.id, [former_id])
        _remove_former_if_empty(session, successor_id, holder_id)


def _hand_over(session: Session, result_ids: list[int], import_id: int, owner_id: int) -> None:
    """The results join their new owner's run, unless the two runs differ in tags or exclusion."""
    session.get_one(Import, owner_id).result_count += len(result_ids)
    runs = sa.select(Run).join(Import, Import.run_id == Run.id)
    old, new = (session.scalar(runs.where(Import.id == each)) for each in (import_id, owner_id))
    values: dict[str, Any] = {"import_id": owner_id}
    if old and new and (old.tags, old.is_excluded) == (new.tags, new.is_excluded):
        run_id = StoredResult.run_id
        values["run_id"] = sa.case((run_id == old.id, new.id), else_=run_id)
    bulk.ForEach(StoredResult.id, sa.update(StoredResult).values(values)).run(session, result_ids)
    _delete(session, SharedResult.result_id, result_ids, SharedResult.import_id == owner_id)


def _remove_unused_hardware(session: Session, ids: set[int]) -> None:
    """Removes unused classes, such as one with a misspelt name, unless probed or priced."""
    only_named = (sa.cast(HardwareClass.facts, sa.Text) == "{}", HardwareClass.price.is_(None))
    unused = [
        ~sa.exists().where(key.parent == HardwareClass.id)
        for table in HardwareClass.metadata.tables.values()
        for key in table.foreign_keys
        if key.column.table is HardwareClass.__table__ and table is not HardwareClass.__table__
    ]
    _delete(session, HardwareClass.id, ids, *only_named, *unused)
