"""Reads values for the sparklines of many series at once: the latest, or those around a step."""

from collections.abc import Collection
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.db import bulk
from benchyard.db.tables.results import COUNTS, HISTORY_ORDER, Series, StoredResult
from benchyard.results.points import LATEST_FIRST

MAX_VALUES = 30

_LATEST = (
    sa.select(StoredResult.id)
    .where(StoredResult.series_id == Series.id, StoredResult.is_mainline)
    .where(COUNTS, ~StoredResult.is_repeat)
    .order_by(*LATEST_FIRST)
    .limit(MAX_VALUES)
    .correlate(Series)
)


def _statement(results: sa.FromClause, condition: sa.ColumnElement[bool]) -> bulk.ForEach:
    query = sa.select(Series.id, results.c.id, results.c.value, results.c.is_contended)
    order = (results.c[column.key] for column in HISTORY_ORDER)
    return bulk.ForEach(Series.id, query.join(results, condition).order_by(Series.id, *order))


# Each database has its own way to read only the end of every series' history from the index.
_COLUMNS = (*HISTORY_ORDER, StoredResult.value, StoredResult.is_contended)
_ON_POSTGRES = _statement(_LATEST.with_only_columns(*_COLUMNS).lateral(), sa.true())
_found = StoredResult.__table__.alias()
_ON_SQLITE = _statement(_found, _found.c.id.in_(_LATEST))


def _beside_step(is_before: bool) -> tuple[bulk.ForEach, bulk.ForEach]:
    """For Postgres and for SQLite: the values on one side of each of the given first results."""
    first = aliased(StoredResult)
    place, step = (
        sa.tuple_(*HISTORY_ORDER),
        sa.tuple_(first.ordered_at, first.measured_at, first.id),
    )
    nearest = (
        sa.select(StoredResult.id)
        .where(StoredResult.series_id == first.series_id, StoredResult.is_mainline)
        .where(COUNTS, ~StoredResult.is_repeat, ~StoredResult.is_contended)
        .where(place < step if is_before else place >= step)
        .order_by(*(LATEST_FIRST if is_before else HISTORY_ORDER))
        .limit(MAX_VALUES // 2)
        .correlate(first)
    )

    def statement(results: sa.FromClause, condition: sa.ColumnElement[bool]) -> bulk.ForEach:
        query = sa.select(first.id, results.c.value).select_from(first).join(results, condition)
        order = (results.c[column.key] for column in HISTORY_ORDER)
        return bulk.ForEach(first.id, query.order_by(*order))

    on_postgres = statement(nearest.with_only_columns(*_COLUMNS).lateral(), sa.true())
    return on_postgres, statement(_found, _found.c.id.in_(nearest))


_SIDES_OF_STEP = _beside_step(is_before=True), _beside_step(is_before=False)


class RecentValues(NamedTuple):
    """The end of one series' history, oldest first. Both lists have an entry for each result."""

    result_ids: list[int]
    values: list[float]

    def index_of(self, result_id: int | None) -> int | None:
        """The position of a result in `values`, or None if it is not among them."""
        return self.result_ids.index(result_id) if result_id in self.result_ids else None


def recent_values(session: Session, series_ids: Collection[int]) -> dict[int, RecentValues]:
    """For each series id, its last `MAX_VALUES` results on the default branch, if it has any.

    As in the line of a history chart, reruns and excluded or invalid results are left out.
    Contended results are then dropped too, unless all are. The caller has checked the ids.
    """
    recent = {series_id: RecentValues([], []) for series_id in series_ids}
    statement = _ON_POSTGRES if bulk.is_postgres(session) else _ON_SQLITE
    rows = statement.run(session, recent).all() if recent else []
    for series_id, group in groupby(rows, itemgetter(0)):
        own = list(group)
        shown = [row for row in own if not row[3]] or own
        recent[series_id] = RecentValues([row[1] for row in shown], [row[2] for row in shown])
    return recent


def values_around(
    session: Session, result_ids: Collection[int]
) -> dict[int, tuple[list[float], list[float]]]:
    """For each result id, the values before it in its series' history, and those from it on.

    Each side has up to half of `MAX_VALUES`, oldest first, and only results that can raise an
    alert. It takes two queries. The caller has checked the ids.
    """
    around: dict[int, tuple[list[float], list[float]]] = {each: ([], []) for each in result_ids}
    for side, (on_postgres, on_sqlite) in enumerate(_SIDES_OF_STEP if around else ()):
        statement = on_postgres if bulk.is_postgres(session) else on_sqlite
        for result_id, value in statement.run(session, around):
            around[result_id][side].append(value)
    return around
