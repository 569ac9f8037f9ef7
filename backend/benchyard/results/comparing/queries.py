"""Reads results for comparing. No query takes longer as the series' histories grow."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import chain
from operator import attrgetter
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy.orm import Session, aliased

from benchyard.core.results import OWN_SOURCE
from benchyard.core.units import Metric, unit_of
from benchyard.db.bulk import is_postgres
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.db.tables.results import COUNTS, Series, StoredResult
from benchyard.results.comparing import problems
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.filter import ResultFilter
from benchyard.results.import_queries import IS_SETTLED, runs_being_imported
from benchyard.results.tags import runs_tagged
from benchyard.stats.verdicts.speedups import mean_log_speed

_RESULTS = StoredResult.__table__
Query = sa.Select[*tuple[Any, ...]]


def _text(column: Any) -> sa.Cast[str]:
    return sa.cast(column, sa.Text)


def _series_among(ids: Collection[int]) -> sa.ColumnElement[bool]:
    # The ids are written into the statement, since a driver limits the number of parameters.
    return Series.id.in_(sa.bindparam(None, list(ids), sa.BigInteger, literal_execute=True))


def select_rows(joined: sa.FromClause, result: Any, newer: Any = None) -> Query:
    """Select the input of `to_row` from series joined to results, whose columns are `result`.

    They are in the order of `ResultRow`. `newer` holds the columns of a newer, contended result.
    `latest` stores these columns, so a change to them needs a migration that clears its copies.
    """
    requested = sa.select(_text(Job.params)).where(Job.id == result.job_id)
    return sa.select(
        *(Series.hardware_id, Series.source, Series.workload, Series.name, Series.metric),
        *(Series.backend, _text(Series.params).label("ran"), requested.label("requested")),
        *(Series.node_id, Series.device),
        *(result.run_id, result.job_id, result.value, _text(result.flags)),
        *(Series.id.label("series_id"), result.id),
        *(result.bytes_per_second, result.flops, result.bytes, result.environment_id),
        _text(result.process_medians),
        sa.case((~result.valid, "invalid"), (result.is_excluded, "excluded")),
        *(result.is_contended, Series.foreign_node_id),
        *(result.seconds_median, result.seconds_estimate),
        *((sa.null(), sa.null()) if newer is None else (newer.run_id, newer.job_id)),
        sa.case((result.job_id.is_(None), result.problem_key)),  # A job's row needs none.
    ).select_from(joined)


def to_row(columns: Sequence[Any]) -> ResultRow:
    *fields, stored_key = columns
    _, source, workload, name, metric, backend, params, requested = fields[:8]
    value, flags = fields[12:14]
    if requested is not None:
        problem = problems.of_job(workload, name, backend, params, requested)
    elif source == OWN_SOURCE:
        problem = problems.of_export(workload, name, backend, params, stored_key)
    else:
        problem = problems.of_other_tool(workload, params, stored_key, "in-cache" in flags)
    log_speed = unit_of(metric).log_speed(value) if value > 0 else math.nan
    return ResultRow._make((*problem, log_speed, requested is None, *fields))


def _read(session: Session, query: Query) -> list[ResultRow]:
    return list(map(to_row, session.connection().execute(query).yield_per(500)))


_ALL_ROWS = select_rows(sa.join(Series, StoredResult), _RESULTS.c)


def result_rows(session: Session, wanted: ResultFilter) -> list[ResultRow]:
    """Read the matching results, oldest first. Invalid and excluded ones have a reason set."""
    query = _ALL_ROWS.where(*wanted.series_conditions(), *wanted.result_conditions())
    return sorted(_read(session, query), key=attrgetter("id"))


def _join_recent(session: Session, count: int, *conditions: Any) -> tuple[sa.FromClause, Any]:
    """Join each series to its last `count` results that are valid, not excluded and no repeats."""
    newest = (
        sa.select(_RESULTS)
        .where(StoredResult.series_id == Series.id, COUNTS, ~StoredResult.is_repeat)
        .where(*conditions)
        .order_by(StoredResult.measured_at.desc(), StoredResult.id.desc())
        .limit(count)
        .correlate(Series)
    )
    # Without a lateral join Postgres may read the whole table. SQLite has no lateral joins.
    if is_postgres(session):
        results: sa.FromClause = newest.lateral()
        return sa.join(Series, results, sa.true()), results.c
    results, ids = _RESULTS.alias(), newest.with_only_columns(_RESULTS.c.id)
    pairing = results.c.id == ids.scalar_subquery() if count == 1 else results.c.id.in_(ids)
    return sa.join(Series, results, pairing), results.c


def histories(
    session: Session,
    metrics: Mapping[int, Metric],
    count: int,
    wanted: ResultFilter,
    before_result: tuple[datetime, int] | None = None,
) -> defaultdict[int, dict[int, float]]:
    """Read the last `count` log speeds of each series in `metrics`, by result id, oldest first.

    `before_result` is a result's time and id. Results of unfinished imports are left out.
    """
    found: defaultdict[int, dict[int, float]] = defaultdict(dict)
    if not metrics:
        return found
    conditions = [*wanted.result_conditions(), IS_SETTLED]
    if before_result:
        conditions.append(sa.tuple_(StoredResult.measured_at, StoredResult.id) < before_result)
    joined, result = _join_recent(session, count, *conditions)
    query = sa.select(Series.id, result.id, result.value, _text(result.process_medians))
    query = query.select_from(joined).where(_series_among(metrics))
    rows = session.connection().execute(query.order_by(result.measured_at, result.id))
    log_speed_in = {key: unit_of(metric).log_speed for key, metric in metrics.items()}
    for key, result_id, value, medians in chain.from_iterable(rows.partitions(500)):
        found[key][result_id] = mean_log_speed(log_speed_in[key](value), from_json(medians))
    return found


def latest_clean(
    session: Session, series_ids: Collection[int], wanted: ResultFilter
) -> list[ResultRow]:
    """Read each of these series' latest result that matches the filter and is not contended."""
    recent = _join_recent(session, 1, ~StoredResult.is_contended, *wanted.result_conditions())
    return _read(session, select_rows(*recent).where(_series_among(series_ids)))


def distinct_values(session: Session, wanted: ResultFilter, *names: str) -> Sequence[Any]:
    """List the combinations of these attributes, such as "backend", among the matching series."""
    columns = (getattr(Series, name) for name in names)
    return session.execute(wanted.select_series(*columns).distinct()).all()


def cases_by_class(session: Session, wanted: ResultFilter) -> Sequence[Any]:
    """List the workload, name, backend, parameters (as JSON) and class of each case, once."""
    first_ids = wanted.select_series(sa.func.min(Series.id)).correlate(None)
    columns = Series.workload, Series.name, Series.backend, _text(Series.params), Series.hardware_id
    is_first = Series.id.in_(first_ids.group_by(Series.key, Series.hardware_id))
    return session.execute(sa.select(*columns).where(is_first).order_by(Series.id)).all()


def comparable_run(session: Session, run_id: int, tag: tuple[str, str] | None = None) -> int | None:
    """Find the latest finished run that shares a series with this one, and is earlier or tagged."""
    own = aliased(StoredResult)
    series = sa.select(own.series_id).where(own.run_id == run_id)
    shares_series = sa.exists().where(
        StoredResult.run_id == Run.id,
        (StoredResult.series_id + 0).in_(series),  # The sum keeps the planner on the run's index.
        COUNTS,
        ~StoredResult.is_repeat,
    )
    is_unfinished = sa.exists().where(Job.run_id == Run.id, Job.state.in_(UNFINISHED))
    is_candidate = Run.id.in_(runs_tagged(*tag)) if tag else Run.id < run_id
    query = sa.select(Run.id).where(is_candidate, Run.id != run_id, shares_series, ~is_unfinished)
    query = query.where(Run.id.not_in(runs_being_imported(session)))
    return session.scalar(query.order_by(Run.id.desc()).limit(1))


def recent_runs(session: Session, count: int, including: Collection[int | None]) -> list[Any]:
    """List the id, name and time of the latest runs and of some others, newest first."""
    query = sa.select(Run.id, Run.name, Run.created_at)
    latest = query.where(Run.origin != "confirmation").order_by(Run.id.desc()).limit(count)
    runs = set(session.execute(latest))
    if others := set(including) - {None, *(run.id for run in runs)}:
        runs.update(session.execute(query.where(Run.id.in_(others))))
    return sorted(runs, reverse=True)
