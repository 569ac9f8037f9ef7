"""Reads what the other series of a machine measured while one series was slow."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import chain, zip_longest
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.results import OWN_SOURCE
from benchyard.core.units import unit_of
from benchyard.db.tables.results import COUNTS, Series, StoredResult
from benchyard.results.evidence import Point
from benchyard.results.monitoring import on_same_machine
from benchyard.stats.changes.machine import SpellEdges, edge_bounds

_MAX_CANDIDATES, _MAX_SERIES = 1000, 24  # A sample is enough to say what most series did.
_PARAMETERS = re.compile(r"(/\d|/\w+[:=]|[\[(<]).*")  # As in sort/1024, sort/n:8 and sort[list].


def edges_on_machine(
    session: Session, series_id: int, points: Sequence[Point], start: int, end: int
) -> list[tuple[str, SpellEdges]]:
    """The benchmark and the values of a sample of the machine's series, around `points[start:end]`.

    Only speeds count, since a slow machine does not change a size or a count.
    """
    places, bounds = [point.ordered_at for point in points], edge_bounds(start, end, len(points))
    periods = [(_border(places, first), _border(places, last)) for first, last in bounds]
    sample: dict[Any, Any] = {row.id: row for row in _sample(session, series_id, periods[1])}
    values: dict[Any, list[list[float]]] = {key: [[] for _ in periods] for key in sample}
    for number, period in enumerate(periods):
        query = sa.select(StoredResult.series_id, StoredResult.value).where(*_counts_in(period))
        query = query.where(StoredResult.series_id.in_(sample)).order_by(StoredResult.ordered_at)
        for key, value in session.execute(query):
            values[key][number].append(-unit_of(sample[key].metric).log_speed(value))
    return [(_benchmark(row), SpellEdges(*values[key])) for key, row in sample.items()]


def benchmarks_on_machine(
    session: Session, series_id: int, measured_ids: sa.Select[int]
) -> dict[int, str]:
    """By series id, the benchmark of each of the machine's speeds that is among `measured_ids`."""
    candidates = _candidates(session, series_id, Series.id.in_(measured_ids))
    return {row.id: _benchmark(row) for row in candidates}


def _candidates(session: Session, series_id: int, is_wanted: sa.ColumnElement[bool]) -> list[Any]:
    own = session.get_one(Series, series_id)
    query = sa.select(Series.id, Series.source, Series.workload, Series.name, Series.metric)
    query = query.where(on_same_machine(own), Series.device == own.device, is_wanted)
    rows = session.execute(query.order_by(Series.id).limit(_MAX_CANDIDATES))
    return [row for row in rows if unit_of(row.metric).is_speed]


def _border(places: Sequence[datetime], index: int) -> datetime:
    """Halfway to the point before, because a run does not measure all its series at once."""
    if index == 0:
        return places[0] - (places[1] - places[0]) / 2
    if index == len(places):
        return places[-1] + (places[-1] - places[-2]) / 2
    return places[index] - (places[index] - places[index - 1]) / 2


def _counts_in(period: tuple[datetime, datetime]) -> tuple[Any, ...]:
    is_within = (StoredResult.ordered_at >= period[0]) & (StoredResult.ordered_at < period[1])
    is_clean = ~StoredResult.is_repeat & ~StoredResult.is_contended
    return StoredResult.is_mainline, is_within, COUNTS, is_clean


def _sample(session: Session, series_id: int, period: tuple[datetime, datetime]) -> list[Any]:
    """Series that were measured in the period, from as many benchmarks as possible."""
    was_measured = sa.exists().where(StoredResult.series_id == Series.id, *_counts_in(period))
    by_benchmark = defaultdict(list)
    for row in _candidates(session, series_id, was_measured):
        by_benchmark[_benchmark(row)].append(row)
    # Related benchmarks have neighbouring ids and names, so a hash gives a fairer sample.
    names = sorted(by_benchmark, key=lambda name: zlib.crc32(name.encode()))
    in_turn = chain.from_iterable(zip_longest(*(by_benchmark[name] for name in names)))
    return [row for row in in_turn if row][:_MAX_SERIES]


def _benchmark(series: Any) -> str:
    """Series are related if they are one workload, or one benchmark with other parameters."""
    if series.source == OWN_SOURCE:
        return str(series.workload)
    return _PARAMETERS.sub("", series.name)
