"""Makes a row for each result that a failed, cancelled or unfinished job should have produced."""

import json
import math
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import Case
from benchyard.core.errors import BadInput
from benchyard.core.repo_outcomes import REPO_SOURCE
from benchyard.core.results import OWN_SOURCE
from benchyard.core.units import Metric
from benchyard.db.scope import in_project
from benchyard.db.tables.jobs import REPEATING, UNFINISHED, Job, Run
from benchyard.results.commits.default_branch import on_default_branch
from benchyard.results.comparing import problems
from benchyard.results.comparing.rows import MissingReason, ResultRow
from benchyard.results.filter import ResultFilter

_MAX_FAILURES = 500
_JOBS = sa.select(
    *(Job.runtime, Job.gpu_memory_needed.is_not(None), Job.state, Job.hardware_id, Job.workload),
    sa.func.coalesce(Job.resolved_backend, Job.backend),
    *(sa.cast(Job.resolved_params, sa.Text), sa.cast(Job.params, sa.Text)),
    sa.func.coalesce(Job.node_id, Job.target_node_id),
    *(sa.func.coalesce(Job.device, ""), Job.run_id, Job.id),
)


def of_runs(session: Session, run_ids: Collection[int]) -> list[ResultRow]:
    """Call this before reading the results, so that a job that ends in between is not lost."""
    query = _JOBS.where(
        Job.run_id.in_(run_ids), Job.state.in_(["failed", "cancelled", *UNFINISHED])
    )
    return sorted(_expected_rows(session, query), key=lambda row: row.job_id or 0)


def recent_failures(
    session: Session, wanted: ResultFilter, hardware_id: int | None = None
) -> list[ResultRow]:
    """Only runs whose results could be a node's latest count: no excluded runs, and no repeats.

    They are the runs that the filter names, or else those of the default branch.
    """
    counts = ~Run.is_excluded & Run.origin.not_in(REPEATING)
    counts &= on_default_branch(session) if wanted.run_ids is None else Run.id.in_(wanted.run_ids)
    in_class = Job.hardware_id == hardware_id if hardware_id else Job.hardware_id.is_not(None)
    query = _JOBS.join(Run, Run.id == Job.run_id).where(Job.state == "failed", in_class, counts)
    # No later result would replace the row of a repository's job, which names no benchmark.
    query = query.where(in_project(session, Run), Job.repo_url_key.is_(None))
    query = query.order_by(Job.run_id.desc(), Job.id.desc()).limit(_MAX_FAILURES)
    return list(filter(wanted.allows, _expected_rows(session, query)))


def _expected_rows(session: Session, query: sa.Select[*tuple[Any, ...]]) -> list[ResultRow]:
    rows = []
    for runtime, is_for_gpu, *job in session.connection().execute(query):
        state, hardware_id, workload, backend, resolved, requested, *location_and_ids = job
        # The parameters are resolved only when a node claims the job.
        params = requested if resolved in (None, "null") else resolved
        source = OWN_SOURCE
        if backend == REPO_SOURCE:  # One row stands for all of the repository's benchmarks.
            source, backend, params, requested = REPO_SOURCE, "", "{}", "{}"
        reason: MissingReason = "unfinished" if state in UNFINISHED else state
        for name, metric in _names_and_metrics(workload, backend, requested, is_for_gpu):
            problem = problems.of_job(workload, name, is_for_gpu, params, requested)
            case = source, workload, name, metric, backend, params, requested
            fields: Any = *problem, math.nan, False, hardware_id or 0, *case, *location_and_ids
            rows.append(ResultRow(*fields)._replace(missing_reason=reason, runtime=runtime))
    return rows


@lru_cache(maxsize=2048)
def _names_and_metrics(
    workload: str, backend: str, params_json: str, is_for_gpu: bool
) -> list[tuple[str, Metric]]:
    try:
        case = Case.parse(workload, json.loads(params_json), backend)
        case = case.for_gpu() if is_for_gpu else case
    except BadInput:  # The workload's package has changed, or is no longer installed.
        return [(workload, "seconds")]
    return [(name, case.workload.metric) for name in case.result_names]
