"""The results that jobs should have yielded, and did not."""

import json
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import Case
from benchyard.core.errors import BadInput
from benchyard.core.machine import SMALLEST_NODE
from benchyard.core.results import OWN_SOURCE
from benchyard.core.units import Metric
from benchyard.db.tables.jobs import UNFINISHED, Job, Run
from benchyard.results.comparing.problems import problem_of_job
from benchyard.results.comparing.rows import MissingReason, ResultRow

_RECENT_FAILURES = 500
_OF_STATE: dict[str, MissingReason] = {"failed": "failed", "cancelled": "cancelled"}
_JOBS = sa.select(
    Job.workload,
    sa.func.coalesce(Job.resolved_backend, Job.backend),
    sa.cast(Job.resolved_params, sa.Text),
    sa.cast(Job.params, sa.Text),
    sa.func.coalesce(Job.node_id, Job.target_node_id),
    *(Job.device, Job.hardware_id, Job.run_id, Job.id, Job.state),
)


def of_runs(session: Session, run_ids: Collection[int]) -> list[ResultRow]:
    """Call this before reading the results, so that a job that ends in between is not lost."""
    query = _JOBS.where(Job.run_id.in_(run_ids), Job.state.in_([*_OF_STATE, *UNFINISHED]))
    return sorted(_expected(session, query), key=lambda each: each.job_id or 0)


def recent_failures(session: Session, *conditions: Any) -> list[ResultRow]:
    """Of the runs whose results would count as a node's latest: not excluded, and no repeats."""
    counts = ~Run.is_excluded & Run.origin.not_in(("confirmation", "paired"))
    query = _JOBS.join(Run, Run.id == Job.run_id).where(
        Job.state == "failed", Job.hardware_id.is_not(None), counts, *conditions
    )
    return _expected(
        session, query.order_by(Job.run_id.desc(), Job.id.desc()).limit(_RECENT_FAILURES)
    )


def _expected(session: Session, query: sa.Select[*tuple[Any, ...]]) -> list[ResultRow]:
    found = []
    for row in session.connection().execute(query):
        workload, backend, resolved, asked, node_id, device, hardware_id, run_id, job_id, state = (
            row
        )
        params = asked if resolved in (None, "null") else resolved  # Only a claim resolves them.
        for name, metric in _results_of(workload, backend, asked):
            problem = problem_of_job(workload, name, backend, params, asked)
            found.append(
                ResultRow(
                    *(OWN_SOURCE, workload, name, metric, backend, params, asked),
                    *(node_id, device or "", hardware_id or 0, run_id, job_id),
                    missing_reason=_OF_STATE.get(state, "unfinished"),
                    problem_key=problem.key,
                    problem_json=problem.params_json,
                    threads=problem.threads,
                )
            )
    return found


@lru_cache(maxsize=2048)
def _results_of(workload: str, backend: str, asked: str) -> list[tuple[str, Metric]]:
    try:
        case = Case.parse(workload, json.loads(asked), backend)
    except BadInput:  # Its package has changed, or is gone.
        return [(workload, "seconds")]
    return [(name, case.metric(name)) for name in result_names(case)]


def result_names(case: Case) -> list[str]:
    """Of a case as it was asked for."""
    return list(replace(case, params=case.params.resolve(SMALLEST_NODE)).work())
