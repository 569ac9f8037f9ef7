"""Reads the values that some runs gave for the series that varied most among them."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.units import Metric
from benchyard.db.tables.results import COUNTS, Series, StoredResult


class RunValue(NamedTuple):
    run_id: int
    value: float
    spread: float | None
    is_contended: bool


class SeriesValues(NamedTuple):
    id: int
    name: str
    params: dict[str, Any]
    metric: Metric
    hostname: str | None
    values: list[RunValue]  # In the order in which they were stored.


def most_varied_series(
    session: Session, run_ids: Collection[int], limit: int
) -> tuple[list[SeriesValues], int]:
    """Up to `limit` series, the most varied first, and the number of all. It takes three queries.

    Excluded and invalid results are left out. The caller has checked the ids.
    """
    series_id, value = StoredResult.series_id, StoredResult.value
    of_runs = sa.and_(StoredResult.run_id.in_(run_ids), COUNTS)
    evenness = sa.func.coalesce(sa.func.min(value) / sa.func.nullif(sa.func.max(value), 0), 1)
    ranking = sa.select(series_id, sa.func.count().over()).where(of_runs).group_by(series_id)
    ranking = ranking.order_by(evenness, sa.func.count().desc(), series_id)
    if not (ranked := session.execute(ranking.limit(limit)).all()):
        return [], 0
    ids = [row[0] for row in ranked]
    columns = (getattr(StoredResult, name) for name in RunValue._fields)
    query = sa.select(series_id, *columns).where(of_runs, series_id.in_(ids))
    values = defaultdict(list)
    for own_id, *fields in session.execute(query.order_by(StoredResult.id)):
        values[own_id].append(RunValue(*fields))
    found = []
    for each in session.scalars(sa.select(Series).where(Series.id.in_(ids))):
        hostname, own = each.node.hostname if each.node else None, values[each.id]
        found.append(SeriesValues(each.id, each.name, each.params, each.metric, hostname, own))
    return sorted(found, key=lambda each: ids.index(each.id)), ranked[0][1]
