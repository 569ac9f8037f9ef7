"""Finds or creates the series of jobs' results, and gives the results their problem keys."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import Case, digest
from benchyard.core.errors import BadInput
from benchyard.core.repo_outcomes import REPO_SOURCE, repo_problem_key
from benchyard.core.results import OWN_SOURCE, Result, problem_key
from benchyard.core.runtimes import runtime_key
from benchyard.db import bulk
from benchyard.db.rows import insert_unless_present, update_where
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.results import Series

_Identity = tuple[Any, ...]  # A series' values in these columns, which are unique together.
_IDENTITY = ("key", "node_id", "hardware_id", "device", "project_id")
_COPIED = ("source", "workload", "name", "backend", "runtime", "params", "metric")
_KNOWN = bulk.ForEach(
    Series.key,
    sa.select(Series.id, *(getattr(Series, name) for name in _IDENTITY)).where(
        Series.node_id.is_not(None), Series.node_id.in_(sa.bindparam("node_ids"))
    ),
)


def assign_job_series(session: Session, jobs: Sequence[tuple[Job, Sequence[Result]]]) -> set[int]:
    """Returns the series' ids."""
    wanted: defaultdict[_Identity, list[Result]] = defaultdict(list)
    for job, results in jobs:
        keyed = _of_repository(results) if job.is_repo else _of_workload(session, job, results)
        for key, result in keyed:
            wanted[key, job.node_id, job.hardware_id, job.device, job.project_id].append(result)
    if not wanted:
        return set()

    def find_ids() -> dict[_Identity, int]:
        keys, node_ids, *_ = map(set, zip(*wanted, strict=True))
        return {row[1:]: row.id for row in _KNOWN.run(session, keys, node_ids=list(node_ids))}

    ids = find_ids()
    if missing := [
        dict(zip(_IDENTITY, identity, strict=True))
        | {name: getattr(first, name) for name in _COPIED}
        for identity, (first, *_) in wanted.items()
        if identity not in ids
    ]:
        for rows in bulk.chunks(missing, bulk.ROWS_IN_STATEMENT):
            insert_unless_present(session, Series, rows)
        ids = find_ids()
    for identity, members in wanted.items():
        for result in members:
            result.series_id = ids[identity]
    return {ids[identity] for identity in wanted}


def _of_workload(session: Session, job: Job, results: Sequence[Result]) -> list[tuple[str, Result]]:
    """Each result with the key of its series. The results of a failed job get no series."""
    asked = job.case
    for result in results:
        result.problem_key = problem_key(asked, result.name)
    if job.state != "succeeded":
        return []
    keys = _series_keys(session, job, results)
    return [(keys[result.name], result) for result in results]


def _of_repository(results: Sequence[Result]) -> list[tuple[str, Result]]:
    """A repository's benchmarks are independent, so one that fails costs the others no point."""
    for each in results:
        each.problem_key = repo_problem_key(each.workload, each.name, each.metric, each.params)
    return [(_repository_key(each), each) for each in results]


def _repository_key(result: Result) -> str:
    problem = repo_problem_key(result.workload, result.name, result.metric, result.params)
    return digest([problem, *runtime_key(result.runtime)])


def node_series_key(result: Result) -> str | None:
    """The key that a job would give this imported result. None if no job here could measure it."""
    if result.source == REPO_SOURCE:
        return _repository_key(result)
    if result.source != OWN_SOURCE:
        return None
    case = (result.workload, json.dumps(result.params), result.backend, result.runtime)
    return _workload_key(*case, result.name)


@lru_cache(maxsize=4096)
def _workload_key(
    workload: str, params_json: str, backend: str, runtime: str, name: str
) -> str | None:
    try:
        case = Case.parse(workload, json.loads(params_json), runtime=runtime)
    except BadInput:  # The workload's package is not installed here.
        return None
    return replace(case, backend=backend).series_key(name)  # An import may name any backend.


def _series_keys(session: Session, job: Job, results: Sequence[Result]) -> dict[str, str]:
    """The key of each result's series, by the result's name.

    Keys leave defaults out, but a new version of a plugin's workload may have other defaults.
    Series store all their parameters, so those decide which series a case continues. A new series
    takes the key that other nodes have for the case, because alerts compare nodes by that key.
    """
    case = job.resolved_case
    keys = {result.name: case.series_key(result.name) for result in results}
    if not case.workload.package:  # It is a built-in workload.
        return keys
    params = case.params.measured_values()
    given = case.params.model_dump(exclude_defaults=True).keys() & params.keys()

    def is_same(key: str, name: str, stored: dict[str, Any]) -> bool:
        agrees = all(stored[field] == params[field] for field in stored.keys() & params.keys())
        # A parameter that the series lacks was added since, and must be at its default.
        return agrees and (key == keys[name] or given <= stored.keys() <= params.keys())

    of_any_node = sa.select(Series.id, Series.key, Series.name, Series.params).where(
        Series.node_id.is_not(None),
        Series.project_id == job.project_id,
        Series.workload == case.workload.name,
        Series.backend == case.backend,
        Series.runtime == case.runtime,
        Series.name.in_(keys),
    )
    found: dict[str, str] = {}
    taken = set()
    of_this_node = of_any_node.filter_by(
        node_id=job.node_id, hardware_id=job.hardware_id, device=job.device
    )
    for query in (of_this_node, of_any_node):
        for series_id, key, name, stored in session.execute(query.order_by(Series.id)).all():
            if key in taken or not is_same(key, name, stored):
                taken.add(key)
                continue
            found.setdefault(name, key)
            # The default of an added parameter may change too, so the series records its value.
            if query is of_this_node and params.keys() - stored.keys():
                update_where(session, Series, Series.id == series_id, params=stored | params)
        if len(found) == len(keys):
            break
    return {
        name: found.get(name) or (digest([key, params]) if key in taken else key)
        for name, key in keys.items()
    }
