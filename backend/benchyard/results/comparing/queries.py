"""Reads results for comparing, in a time that does not grow with the length of their series."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy.orm import Session, aliased

from benchyard.core.results import OWN_SOURCE
from benchyard.core.units import Metric
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.comparing.problems import (
    problem_of_export,
    problem_of_job,
    problem_of_other_tool,
)
from benchyard.results.comparing.rows import (
    ResultRow,
    level_of,
    levels_of_processes,
)
from benchyard.results.filter import ResultFilter
from benchyard.results.tags import runs_tagged
from benchyard.results.unfinished import IS_SETTLED, runs_being_imported
from benchyard.stats.estimates import mean

_RESULTS = StoredResult.__table__
_FLAGS_COLUMN = ResultRow._fields.index("flags_json")
Query = sa.Select[*tuple[Any, ...]]
# Each series' latest result, with the series' revision from just before it was read.
_AT_HAND: WeakKeyDictionary[sa.Engine, dict[int, tuple[int, ResultRow | None]]] = (
    WeakKeyDictionary()
)
_MOST_AT_HAND = 20_000  # Each takes about 2 kB.


def _text(column: Any) -> sa.Cast[str]:
    return sa.cast(column, sa.Text)


def _among(column: Any, ids: Collection[int]) -> Any:
    # Written into the statement, since there may be more ids than a driver takes as parameters.
    return column.in_(sa.bindparam(None, list(ids), sa.BigInteger, literal_execute=True))


def _readings(joined: sa.FromClause, result: Any) -> Query:
    """From series joined to results, whose columns are `result`."""
    asked = sa.select(_text(Job.params)).where(Job.id == result.job_id).scalar_subquery()
    return sa.select(
        *(Series.source, Series.workload, Series.name, Series.metric, Series.backend),
        *(_text(Series.params), asked),
        *(Series.node_id, Series.device, Series.hardware_id),
        *(result.run_id, result.job_id, Series.id, result.id, result.value),
        *(result.bytes_per_second, result.flops, result.bytes, result.environment_id),
        *(_text(result.flags), _text(result.process_medians)),
        sa.case((~result.valid, "invalid"), (result.is_excluded, "excluded")),
        *(result.is_contended, Series.foreign_node_id),
        *(result.seconds_median, result.seconds_estimate, result.problem_key),
    ).select_from(joined)


_ANY_READINGS = _readings(sa.join(Series, StoredResult), _RESULTS.c)


def _read(session: Session, query: Query) -> list[ResultRow]:
    return list(map(_reading, session.connection().execute(query).all()))


def _reading(row: Sequence[Any]) -> ResultRow:
    columns, stored_key = row[:-1], row[-1]
    source, workload, name, _, backend, params, asked = columns[:7]
    if asked is not None:
        problem = problem_of_job(workload, name, backend, params, asked)
    elif source == OWN_SOURCE:
        problem = problem_of_export(workload, name, backend, params, stored_key)
    else:
        is_in_cache = "in-cache" in columns[_FLAGS_COLUMN]
        problem = problem_of_other_tool(workload, params, stored_key, is_in_cache)
    return ResultRow._make((*columns, None, *problem))


def of_runs(session: Session, run_ids: Collection[int], *conditions: Any) -> list[ResultRow]:
    """Those that do not count say why. Failed jobs have none; see `absences`."""
    found = _read(session, _ANY_READINGS.where(StoredResult.run_id.in_(run_ids), *conditions))
    return sorted(found, key=lambda each: each.id)


def _recent(dialect: str, count: int, *conditions: Any) -> tuple[sa.FromClause, Any]:
    """Each series joined to its last few results that count, apart from repeats."""
    newest = (
        sa.select(_RESULTS)
        .where(StoredResult.series_id == Series.id, StoredResult.counts, ~StoredResult.is_repeat)
        .where(*conditions)
        .order_by(StoredResult.measured_at.desc(), StoredResult.id.desc())
        .limit(count)
        .correlate(Series)
    )
    # Any other form lets Postgres read the whole table, and SQLite lacks this one.
    if dialect == "postgresql":
        results: sa.FromClause = newest.lateral()
        return sa.join(Series, results, sa.true()), results.c
    results, ids = _RESULTS.alias(), newest.with_only_columns(_RESULTS.c.id)
    pairing = results.c.id == ids.scalar_subquery() if count == 1 else results.c.id.in_(ids)
    return sa.join(Series, results, pairing), results.c


@cache
def _latest_readings(dialect: str, only_clean: bool) -> Query:
    return _readings(*_recent(dialect, 1, *[~StoredResult.is_contended] * only_clean))


def _read_latest(session: Session, series_ids: Collection[int]) -> dict[int, ResultRow]:
    def read(ids: Collection[int], only_clean: bool) -> list[ResultRow]:
        query = _latest_readings(session.get_bind().dialect.name, only_clean)
        return _read(session, query.where(_among(Series.id, ids))) if ids else []

    found = {each.series_id: each for each in read(series_ids, only_clean=False)}
    contended = [each.series_id for each in found.values() if each.is_contended]
    for clean in read(contended, only_clean=True):
        later = found[clean.series_id]
        found[clean.series_id] = clean._replace(replaces=(later.run_id or 0, later.job_id or 0))
    return found


def latest(session: Session, *conditions: Any) -> list[ResultRow]:
    """The latest result of each series that meets these conditions, in the order of the series.

    That is its latest clean result, unless all of them are contended.
    """
    engine = session.get_bind().engine
    kept = _AT_HAND.setdefault(engine, {})
    # An undone import frees its series' ids for others, so their revisions prove nothing.
    revision = sa.case((Series.node_id.is_not(None), Series.revision))
    query = (
        sa.select(Series.id, revision, Series.hardware_id).where(*conditions).order_by(Series.id)
    )
    found: dict[int, ResultRow | None] = {}
    changed = {}
    for series_id, current, hardware_id in session.connection().execute(query).all():
        known, row = kept.get(series_id, (None, None))
        # Splitting a class moves its series without changing their results.
        if current is None or current != known or (row and row.hardware_id != hardware_id):
            changed[series_id], row = current, None
        found[series_id] = row
    if changed:
        found |= _read_latest(session, changed)
        fresh = {key: (now, found[key]) for key, now in changed.items() if now is not None}
        if len(kept) + sum(key not in kept for key in fresh) > _MOST_AT_HAND:
            kept.clear()
        kept |= islice(fresh.items(), _MOST_AT_HAND)
    return [each for each in found.values() if each]


def histories(
    session: Session,
    metrics: Mapping[int, Metric],
    count: int,
    wanted: ResultFilter,
    before_result: tuple[datetime, int] | None = None,
) -> defaultdict[int, dict[int, float]]:
    """For each of these series, the levels of its last few results by their ids, oldest first."""
    levels: defaultdict[int, dict[int, float]] = defaultdict(dict)
    if not metrics:
        return levels
    conditions = [*wanted.result_conditions(), IS_SETTLED]
    if before_result:
        conditions.append(sa.tuple_(StoredResult.measured_at, StoredResult.id) < before_result)
    joined, result = _recent(session.get_bind().dialect.name, count, *conditions)
    columns = (Series.id, result.id, result.value, _text(result.process_medians))
    query = sa.select(*columns).select_from(joined).where(_among(Series.id, metrics))
    for series_id, result_id, value, medians in session.connection().execute(
        query.order_by(result.measured_at, result.id)
    ):
        level = level_of(metrics[series_id], value)
        levels[series_id][result_id] = mean(levels_of_processes(level, medians))
    return levels


def latest_clean(
    session: Session, series_ids: Collection[int], wanted: ResultFilter
) -> list[ResultRow]:
    """Of each of these series, the latest uncontended result that meets the conditions."""
    recent = _recent(
        session.get_bind().dialect.name, 1, ~StoredResult.is_contended, *wanted.result_conditions()
    )
    return _read(session, _readings(*recent).where(_among(Series.id, series_ids)))


def comparable_run(session: Session, run_id: int, tag: tuple[str, str] | None = None) -> int | None:
    """The latest finished run that shares a series with this one: an earlier one, or a tagged."""
    own = aliased(StoredResult)
    series = sa.select(own.series_id).where(own.run_id == run_id)
    shares = sa.exists().where(
        StoredResult.run_id == Run.id,
        (StoredResult.series_id + 0).in_(series),  # The sum keeps the planner on the run's index.
        StoredResult.counts,
        ~StoredResult.is_repeat,
    )
    is_busy = sa.exists().where(Job.run_id == Run.id, Job.state.in_(UNFINISHED))
    which = Run.id.in_(runs_tagged(*tag)) if tag else Run.id < run_id
    query = sa.select(Run.id).where(which, Run.id != run_id, shares, ~is_busy)
    query = query.where(Run.id.not_in(runs_being_imported(session)))
    return session.scalar(query.order_by(Run.id.desc()).limit(1))
