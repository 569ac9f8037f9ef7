"""Takes an import's results out again, with whatever was made only for them.

A result that another import's file holds too stays, and passes to that import.
"""

from collections import defaultdict
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import Busy, Forbidden
from benchyard.db import bulk
from benchyard.db.periodic_tasks import PeriodicTask
from benchyard.db.rows import fetch, update_where
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.fleet import HardwareClass
from benchyard.db.tables.imports import Import, SharedResult
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.results import Samples, Series, StoredResult
from benchyard.db.transactions import (
    commit_with_retries,
    transaction,
)
from benchyard.imports.steps import Steps, exclusive_steps
from benchyard.results.revisions import revise_series
from benchyard.results.unfinished import UNFINISHED_IMPORTS

_AT_ONCE = 5000
_UNFINISHED = UNFINISHED_IMPORTS.order_by(Import.id.desc())
_HEIRS = bulk.ForEach(
    SharedResult.result_id,
    sa.select(SharedResult.result_id, sa.func.min(SharedResult.import_id))
    .group_by(SharedResult.result_id)
    .where,
)
_DELETE_SAMPLES = bulk.ForEach(Samples.result_id, sa.delete(Samples).where)
_DELETE_RESULTS = bulk.ForEach(StoredResult.id, sa.delete(StoredResult).where)
_DELETE_SERIES = bulk.ForEach(Series.id, sa.delete(Series).where)
_HARDWARE = bulk.ForEach(Series.id, sa.select(Series.hardware_id).distinct().where)


def _first(column: Any, value: Any) -> sa.ScalarSelect[Any]:
    """Unlike EXISTS, this is one look into the index whatever the planner thinks of the tables."""
    return sa.select(column).where(column == value).limit(1).scalar_subquery()


_IN_USE = bulk.ForEach(
    Series.id,
    sa.select(Series.id).where(_first(StoredResult.series_id, Series.id).is_not(None)).where,
)
_IS_EMPTY_RUN = [_first(table.run_id, Run.id).is_(None) for table in (StoredResult, Job)]
_DELETE_EMPTY_RUNS = bulk.ForEach(Run.id, sa.delete(Run).where(*_IS_EMPTY_RUN).where)


def may_undo(session: Session, import_id: int, token: Token | None) -> bool:
    owner = fetch(session, Import, import_id).token_id
    return token is not None and (token.role == "admin" or token.id == owner)


def undo(session: Session, import_id: int, token: Token) -> None:
    if not may_undo(session, import_id, token):
        raise Forbidden("Only the token that made an import, or an admin, can undo it.")
    with exclusive_steps(session) as steps:
        with transaction(session):
            update_where(session, Import, Import.id == import_id, is_unfinished=True)
        remove_unfinished(steps)


def remove_unfinished(steps: Steps) -> None:
    """The newest goes first, so that no result passes to an import that is about to go."""
    for import_id in steps.session.scalars(_UNFINISHED).all():
        _remove(steps, import_id)


def _remove_leftovers(session: Session) -> None:
    if session.scalar(_UNFINISHED.limit(1)):
        with suppress(Busy), exclusive_steps(session, wait_seconds=0) as steps:
            remove_unfinished(steps)


REMOVE_UNFINISHED = PeriodicTask("remove interrupted imports", _remove_leftovers)


def _remove(steps: Steps, import_id: int) -> None:
    session = steps.session
    hardware_ids: set[int] = set()
    while commit_with_retries(session, lambda: _remove_some(session, import_id, hardware_ids)):
        steps.commit()
    commit_with_retries(session, lambda: _delete_unused_hardware(session, hardware_ids))
    its = SharedResult.import_id == import_id
    some = sa.select(SharedResult.result_id).where(its).limit(10 * _AT_ONCE)
    unshare = sa.delete(SharedResult).where(its, SharedResult.result_id.in_(some))
    while session.connection().execute(unshare).rowcount:
        steps.commit()
    session.execute(sa.delete(Import).filter_by(id=import_id))
    steps.commit()


def _remove_some(session: Session, import_id: int, hardware_ids: set[int]) -> bool:
    """Whether any results were left. Adds the classes that lose series to `hardware_ids`."""
    its = sa.select(StoredResult.id, StoredResult.series_id, StoredResult.run_id)
    rows = session.execute(its.filter_by(import_id=import_id).limit(_AT_ONCE)).all()
    if not rows:
        return False
    bulk.plan_for_rows(session, len(rows))
    heirs = dict(_HEIRS.run(session, (row.id for row in rows)).all())
    inherited = defaultdict(list)
    for result_id, heir_id in heirs.items():
        inherited[heir_id].append(result_id)
    for heir_id, result_ids in inherited.items():
        _hand_over(session, result_ids, import_id, heir_id)
    gone = [row.id for row in rows if row.id not in heirs]
    _DELETE_SAMPLES.run(session, gone)
    _DELETE_RESULTS.run(session, gone)

    series_ids = {row.series_id for row in rows}
    in_use = set(_IN_USE.run(session, series_ids).scalars())
    hardware_ids.update(_HARDWARE.run(session, series_ids - in_use).scalars())
    _DELETE_SERIES.run(session, series_ids - in_use)
    revise_series(session, in_use)
    _DELETE_EMPTY_RUNS.run(session, {row.run_id for row in rows if row.run_id})
    return True


def _hand_over(session: Session, result_ids: list[int], import_id: int, heir_id: int) -> None:
    """They join the heir's run, unless it has other tags or only one of the runs is excluded."""
    heir = session.get_one(Import, heir_id)
    heir.result_count += len(result_ids)
    runs = sa.select(Run).join(Import, Import.run_id == Run.id)
    old, new = (session.scalar(runs.where(Import.id == each)) for each in (import_id, heir_id))
    values: dict[str, Any] = {"import_id": heir_id}
    if old and new and (old.tags, old.is_excluded) == (new.tags, new.is_excluded):
        values["run_id"] = sa.case(
            (StoredResult.run_id == old.id, new.id), else_=StoredResult.run_id
        )
    moving = sa.update(StoredResult).values(values)
    bulk.ForEach(StoredResult.id, moving.where).run(session, result_ids)
    unsharing = sa.delete(SharedResult).filter_by(import_id=heir_id)
    bulk.ForEach(SharedResult.result_id, unsharing.where).run(session, result_ids)


def _delete_unused_hardware(session: Session, ids: set[int]) -> None:
    """A misspelt name must not stay on. A class that was probed or priced stays."""
    only_named = (sa.cast(HardwareClass.facts, sa.Text) == "{}", HardwareClass.price.is_(None))
    unused = [
        ~sa.exists().where(key.parent == HardwareClass.id)
        for table in HardwareClass.metadata.tables.values()
        for key in table.foreign_keys
        if key.column.table is HardwareClass.__table__ and table is not HardwareClass.__table__
    ]
    statement = sa.delete(HardwareClass).where(*only_named, *unused)
    bulk.ForEach(HardwareClass.id, statement.where).run(session, ids)
