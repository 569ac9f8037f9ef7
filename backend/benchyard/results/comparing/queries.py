"""Reads results for comparing. No query takes longer as the series' histories grow."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.repo_outcomes import REPO_SOURCE
from benchyard.core.results import OWN_SOURCE
from benchyard.core.units import unit_of
from benchyard.core.workload import ran_on_gpu
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.comparing import problems
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.filter import ResultFilter
from benchyard.results.joins import current_problem_key, requested_json, text_of

_RESULTS = StoredResult.__table__
Query = sa.Select[*tuple[Any, ...]]


def select_rows(joined: sa.FromClause, result: Any, newer: Any = None) -> Query:
    """Select the input of `to_row` from series joined to results, whose columns are `result`.

    They are in the order of `ResultRow`. `newer` holds the columns of a newer, contended result.
    `latest` stores these columns, so a change to them needs a migration that clears its copies.
    """
    requested = requested_json(result)
    return sa.select(
        *(Series.hardware_id, Series.source, Series.workload, Series.name, Series.metric),
        *(Series.backend, text_of(Series.params).label("ran"), requested.label("requested")),
        *(Series.node_id, Series.device),
        *(result.run_id, result.job_id, result.value, text_of(result.flags)),
        *(Series.id.label("series_id"), result.id),
        *(result.bytes_per_second, result.flops, result.bytes, result.environment_id),
        text_of(result.process_medians),
        sa.case((~result.valid, "invalid"), (result.is_excluded, "excluded")),
        *(result.is_contended, result.seconds_median, result.seconds_estimate),
        *((sa.null(), sa.null()) if newer is None else (newer.run_id, newer.job_id)),
        Series.runtime,
        sa.case((result.job_id.is_(None), current_problem_key(result))),  # Only without a job.
    ).select_from(joined)


def to_row(columns: Sequence[Any]) -> ResultRow:
    *fields, stored_key = columns
    _, source, workload, name, metric, backend, params, requested, node_id, device = fields[:10]
    is_on_gpu = ran_on_gpu(backend, device)
    value, flags = fields[12:14]
    if source == REPO_SOURCE:
        problem = problems.of_repository(workload, name, metric, params)
    elif requested is not None and source == OWN_SOURCE:
        problem = problems.of_job(workload, name, is_on_gpu, params, requested)
    elif source == OWN_SOURCE:
        problem = problems.of_export(workload, name, is_on_gpu, params, stored_key)
    else:
        problem = problems.of_other_tool(workload, params, stored_key, "in-cache" in flags)
    log_speed = unit_of(metric).log_speed(value) if value >= 0 else math.nan
    return ResultRow(*problem, log_speed, node_id is None, *fields)


def read_rows(session: Session, query: Query) -> list[ResultRow]:
    return list(map(to_row, session.connection().execute(query).yield_per(500)))


ALL_ROWS = select_rows(sa.join(Series, StoredResult), _RESULTS.c)


def result_rows(session: Session, wanted: ResultFilter) -> list[ResultRow]:
    """Read the matching results, oldest first. Invalid and excluded ones have a reason set."""
    query = ALL_ROWS.where(*wanted.series_conditions(), *wanted.result_conditions())
    return sorted(read_rows(session, query), key=attrgetter("id"))


def _select_series(wanted: ResultFilter, *columns: Any) -> Query:
    """Unless the filter names runs, a series needs a result on the default branch."""
    query = wanted.select_series(*columns)
    return (
        query.where(Series.latest_non_repeat_id.is_not(None)) if wanted.run_ids is None else query
    )


def workloads_backends_and_runtimes(session: Session, wanted: ResultFilter) -> Sequence[Any]:
    """List their combinations among the matching series, whichever branch measured those."""
    columns = Series.workload, Series.backend, Series.runtime
    return session.execute(wanted.select_series(*columns).distinct()).all()


def distinct_values(session: Session, wanted: ResultFilter, *names: str) -> Sequence[Any]:
    """List the combinations of these attributes, such as "backend", among the matching series."""
    columns = (getattr(Series, name) for name in names)
    return session.execute(_select_series(wanted, *columns).distinct()).all()


def cases_by_class(session: Session, wanted: ResultFilter) -> Sequence[Any]:
    """List the workload, name, backend, runtime, parameters (as JSON) and class of each case."""
    first_ids = _select_series(wanted, sa.func.min(Series.id)).correlate(None)
    columns = (
        Series.workload,
        Series.name,
        Series.backend,
        Series.runtime,
        text_of(Series.params),
        Series.hardware_id,
    )
    is_first = Series.id.in_(first_ids.group_by(Series.key, Series.hardware_id))
    return session.execute(sa.select(*columns).where(is_first).order_by(Series.id)).all()
