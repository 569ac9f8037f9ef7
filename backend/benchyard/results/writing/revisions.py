"""Keeps each series' revision and its latest results up to date."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.db import bulk
from benchyard.db.tables.results import HISTORY_ORDER, Series, StoredResult
from benchyard.results.comparing.latest import store_latest_rows

# For each of these columns of a series, the flags that disqualify a valid result.
_DISQUALIFYING_FLAGS = {
    "latest_result_id": ("is_excluded",),
    "latest_non_repeat_id": ("is_excluded", "is_repeat"),
    "latest_clean_id": ("is_excluded", "is_repeat", "is_contended"),
}


def _update(is_addition: bool) -> sa.Update:
    results = sa.select(StoredResult.id).where(StoredResult.series_id == Series.id)
    results = results.where(StoredResult.is_mainline)
    results = results.order_by(*(column.desc() for column in HISTORY_ORDER)).limit(1)
    values: dict[str, Any] = {"revision": Series.revision + 1}
    if is_addition:
        results = results.where(StoredResult.ordered_at >= sa.bindparam("since"))
        is_measured_again = sa.exists().where(
            StoredResult.series_id == Series.id, StoredResult.measured_at > Series.archived_at
        )
        is_restored = Series.archived_at.is_not(None) & is_measured_again
        values["archived_at"] = sa.case((is_restored, None), else_=Series.archived_at)
    for column, flags in _DISQUALIFYING_FLAGS.items():
        qualifies = (StoredResult.valid, *(~getattr(StoredResult, flag) for flag in flags))
        latest = results.where(*qualifies).scalar_subquery()
        previous = getattr(Series, column)
        values[column] = sa.func.coalesce(latest, previous) if is_addition else latest
    return sa.update(Series).values(values).returning(Series.id, Series.node_id)


# Series are always locked in the order of their ids, so that two writers cannot deadlock.
_LOCK = bulk.ForEach(
    Series.id, sa.select(Series.id).order_by(Series.id).with_for_update(key_share=True)
)
_AFTER_ANY_CHANGE = bulk.ForEach(Series.id, _update(is_addition=False))
_AFTER_ADDITION = bulk.ForEach(Series.id, _update(is_addition=True))


def revise_series(
    session: Session,
    series_ids: Collection[int] | sa.Select[Any],
    added: Mapping[str, Sequence[Any]] | None = None,
) -> None:
    """Call this after changing these series' results, in the same transaction.

    If results were only added, `added` holds their columns. Older results are then not read, so a
    long history of contended or invalid results costs nothing. An archived series that was
    measured again is restored.
    """
    session.flush()
    if isinstance(series_ids, sa.Select):
        series_ids = set(session.scalars(series_ids)) - {None}
    if not series_ids:
        return
    if bulk.is_postgres(session):
        # A statement sees only what was committed before it began. An update that itself waited
        # for the lock would therefore miss the results of the writer that it waited for.
        _LOCK.run(session, series_ids)
    if added:
        since = datetime.fromisoformat(min(added["ordered_at"])).replace(tzinfo=UTC)
        revised = _AFTER_ADDITION.run(session, series_ids, since=since)
    else:
        revised = _AFTER_ANY_CHANGE.run(session, series_ids)
    if of_nodes := [series_id for series_id, node_id in revised.all() if node_id]:
        store_latest_rows(session, of_nodes)


def first_revision(
    series_ids: Sequence[int], results: Mapping[str, Sequence[Any]]
) -> dict[str, list[Any]]:
    """The columns that `revise_series` would give new series, from their results' columns.

    A file can start 100,000 series, and updating each after its insert would be slow on Postgres.
    """
    ids, series_of = results["id"], results["series_id"]
    # Sorts are stable, so these two give the order of history: by place, time and id.
    rows = sorted(range(len(ids)), key=results["measured_at"].__getitem__)
    rows.sort(key=results["ordered_at"].__getitem__)
    rows = [row for row in rows if results["valid"][row] and results["is_mainline"][row]]
    columns: dict[str, list[Any]] = {"revision": [1] * len(series_ids)}
    for column, flags in _DISQUALIFYING_FLAGS.items():
        qualified = rows
        for is_set in filter(any, map(results.__getitem__, flags)):
            qualified = [row for row in qualified if not is_set[row]]
        latest = {series_of[row]: ids[row] for row in qualified}
        columns[column] = list(map(latest.get, series_ids))
    return columns
