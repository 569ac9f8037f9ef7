"""Reads whole results, for exports and for the pages of jobs, runs and imports."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cache, partial
from itertools import starmap
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy.orm import Session, aliased, selectinload

from benchyard.core.acceptance_records import requested_in_place
from benchyard.core.differences import Facts
from benchyard.core.job_results import JobResult
from benchyard.core.measurements import Check
from benchyard.core.results import OWN_SOURCE, Result, RunLabel, SampleSet, SeriesLabel, Times
from benchyard.db import bulk
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch
from benchyard.db.scope import in_project, project_of
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.fleet import HardwareClass, Node
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Environment, Samples, Series, StoredResult, unpack_values
from benchyard.fleet.hardware import all_classes
from benchyard.results.commits import git_of_runs
from benchyard.results.filter import ResultFilter
from benchyard.results.import_queries import IS_OWN_SERIES
from benchyard.results.joins import requested_json, successor_ids
from benchyard.results.points import TIME_COLUMNS
from benchyard.results.tags import tags_of_runs

T = TypeVar("T")
# These columns have the names of fields of `Result`.
_SERIES_FIELDS = ("source", "workload", "backend", "runtime", "device", "metric")
_RESULT_FIELDS = (
    *("name", "series_id", "measured_at", "value", "sample_count", "bytes", "flops", "spread"),
    *("bytes_per_second", "flops_per_second", "valid", "problem_key", "is_repeat", "is_excluded"),
)
_COPIED_FIELDS = (*_SERIES_FIELDS, *_RESULT_FIELDS, "node_id", "hostname")
_TIMES = slice(len(_COPIED_FIELDS), len(_COPIED_FIELDS) + len(TIME_COLUMNS))
# These are read as text, which pydantic parses several times as fast as the drivers do.
_JSON_COLUMNS = (
    *(Series.params, Environment.facts, StoredResult.details, StoredResult.curve),
    *(StoredResult.flags, StoredResult.check, StoredResult.process_medians),
)
_JSON = slice(_TIMES.stop, _TIMES.stop + len(_JSON_COLUMNS) + 1)
_HOLDER = aliased(Series)  # It differs from a result's own series once that is joined to another.
_RESULTS = bulk.ForEach(
    StoredResult.id,
    sa.select(
        *(getattr(Series, name) for name in _SERIES_FIELDS),
        *(getattr(StoredResult, name) for name in _RESULT_FIELDS),
        *(Series.node_id, Node.hostname, *TIME_COLUMNS),
        *(sa.cast(column, sa.Text) for column in _JSON_COLUMNS),
        requested_json(StoredResult),
        *(StoredResult.id, StoredResult.salt, StoredResult.foreign_origin, StoredResult.run_id),
        *(Series.hardware_id, StoredResult.joined_from_id, _HOLDER.archived_at.is_not(None)),
        StoredResult.is_excluded & ~StoredResult.is_individually_excluded,
    )
    .select_from(StoredResult)
    .join(Series, IS_OWN_SERIES)
    .join(_HOLDER, _HOLDER.id == StoredResult.series_id)
    .outerjoin(Node, Node.id == Series.node_id)
    .outerjoin(Environment, Environment.id == StoredResult.environment_id)
    .order_by(StoredResult.id)
    .execution_options(yield_per=200),
)
_RUNS = bulk.ForEach(
    StoredResult.id,
    sa.select(Run.id, Run.name, Run.created_at, Run.origin == "confirmation", Run.is_excluded)
    .add_columns(Run.token_id, Run.imported_author)
    .join(StoredResult)
    .distinct(),
)
_SAMPLING = [getattr(Samples, each.name) for each in fields(SampleSet) if each.name != "values"]
_SAMPLES = bulk.ForEach(
    Samples.result_id,
    sa.select(Samples.result_id, Samples.packed_seconds, *_SAMPLING).order_by(
        Samples.result_id, Samples.process
    ),
)
_SIZE = sa.func.sum(sa.func.length(Samples.packed_seconds) + 100)  # 100 bytes for other columns.
_SAMPLE_BYTES = bulk.ForEach(
    Samples.result_id, sa.select(Samples.result_id, _SIZE).group_by(Samples.result_id)
)


def run_has_results() -> sa.ColumnElement[bool]:
    """For a query of runs. It has a limit, since Postgres may answer EXISTS by reading all."""
    own = sa.select(StoredResult.series_id).where(StoredResult.run_id == Run.id)
    return own.where(StoredResult.series_id.is_not(None)).limit(1).scalar_subquery().is_not(None)


def require_ids(session: Session, series: list[int], runs: list[int], imports: list[int]) -> None:
    """Raises NotFound unless all of these series, runs and imports exist in the project."""
    for table, ids in ((Series, series), (Run, runs), (Import, imports)):
        query = sa.select(table.id).where(table.id.in_(ids), in_project(session, table))
        known = session.scalars(query) if ids else ()
        if missing := set(ids).difference(known):
            fetch(session, table, min(missing))


def matching_ids(session: Session, results: ResultFilter) -> "array[int]":
    """One query finds them all, so they are the results that matched at one moment."""
    query = _select_ids(results).execution_options(yield_per=10_000)
    return array("q", session.connection().scalars(query))


def result_page(
    session: Session, results: ResultFilter, window: Window, view: Callable[[int, Result], T]
) -> Page[T]:
    """In the order of arrival. `view` makes an item of the page from an id and its result."""
    query = _select_ids(results).where(StoredResult.id > (window.cursor or 0))
    return window.page(
        session.execute(query.limit(window.limit + 1)).all(),
        lambda rows: list(starmap(view, read_results(session, [row.id for row in rows]))),
    )


def _select_ids(results: ResultFilter) -> sa.Select[Any]:
    """A failed job's results have no series, and are left out."""
    query = results.select_results(StoredResult.id).where(StoredResult.series_id.is_not(None))
    return query.order_by(StoredResult.id)


def read_results(session: Session, ids: list[int]) -> Iterator[tuple[int, Result]]:
    """Each result with its id, and without samples. This holds a connection until it ends."""
    titles = {each.id: each.title for each in all_classes(session)}
    runs, successors = _run_labels(session, ids), cache(partial(_successors, session))
    with _RESULTS.run(session, ids) as rows:
        for row in map(tuple, rows):
            result_id, salt, foreign_origin, run_id, class_id, *states = row[_JSON.stop :]
            joined_from_id, is_archived, is_run_excluded = states
            if class_id not in titles:  # It was created after the titles were read.
                titles[class_id] = fetch(session, HardwareClass, class_id).title
            parsed = [text and from_json(text) for text in row[_JSON]]
            params, facts, details, curve, flags, check, process_medians, requested = parsed
            result = Result(
                **dict(zip(_COPIED_FIELDS, row, strict=False)),
                params=params,
                hardware=titles[class_id],
                seconds=Times(*row[_TIMES]),
                flags=tuple(flags),
                check=check and Check.model_construct(**check),
                details=details,
                curve=curve,
                environment=facts or {},
                process_medians=tuple(process_medians),
                run=runs.get(run_id),
                is_excluded_with_run=is_run_excluded,
                origin=origin_of(result_id, salt, foreign_origin),
                joined_to=successors(joined_from_id) if joined_from_id else (),
                is_archived=is_archived,
            )
            if requested is not None and result.source == OWN_SOURCE:
                result.requested = requested_in_place(params, requested)
            yield result_id, result


def _run_labels(session: Session, result_ids: list[int]) -> dict[int, RunLabel]:
    if not (runs := _RUNS.run(session, result_ids).all()):
        return {}
    run_ids, project = [run.id for run in runs], project_of(session)
    tags, git = tags_of_runs(session, run_ids), git_of_runs(session, run_ids)
    tokens = sa.select(Token).where(Token.id.in_({run.token_id for run in runs}))
    authors = {token.id: token.author for token in session.scalars(tokens)}
    return {
        run_id: RunLabel(
            run_id,
            name,
            tags[run_id],
            created_at,
            is_confirmation,
            is_excluded,
            git=git.get(run_id),
            author=author or authors.get(token_id),
            default_branch=project.default_branch if project.is_default_branch_chosen else None,
        )
        for run_id, name, created_at, is_confirmation, is_excluded, token_id, author in runs
    }


def _successors(session: Session, series_id: int) -> tuple[SeriesLabel, ...]:
    chain = (session.get_one(Series, each) for each in successor_ids(session, series_id))
    return tuple(
        SeriesLabel(s.name, s.source, s.workload, s.backend, s.params, s.runtime) for s in chain
    )


def sample_bytes(session: Session, ids: list[int]) -> dict[int, int]:
    """Roughly the size of each result's samples. A result that has none is left out."""
    return dict(_SAMPLE_BYTES.run(session, ids).all())


def add_samples(session: Session, results: Mapping[int, Result]) -> None:
    for result_id, packed, *sampling in _SAMPLES.run(session, results):
        results[result_id].samples += (SampleSet(unpack_values(packed), *sampling),)


def environments_by_id(session: Session, ids: Iterable[int | None]) -> Mapping[int | None, Facts]:
    """The facts of these environments. Any other id, such as None, gives no facts."""
    wanted = set(ids) - {None}
    query = sa.select(Environment.id, Environment.facts).where(Environment.id.in_(wanted))
    return defaultdict(dict, session.execute(query).all() if wanted else ())


def origin_of(result_id: int, salt: int, foreign_origin: str | None) -> str:
    """Identifies a result in exports."""
    return foreign_origin or f"{salt:x}-{result_id}"


def results_of_jobs(
    session: Session, job_ids: Sequence[int], with_samples: bool
) -> defaultdict[int, list[JobResult]]:
    """The results of each of these jobs, by the job's id."""
    results: defaultdict[int, list[JobResult]] = defaultdict(list)
    if not job_ids:
        return results
    query = sa.select(StoredResult).where(StoredResult.job_id.in_(job_ids))
    if with_samples:
        query = query.options(selectinload(StoredResult.samples))
    for row in session.scalars(query.order_by(StoredResult.id)):
        assert row.job_id, "it was selected by its job"
        results[row.job_id].append(JobResult.of(row, samples=row.samples if with_samples else None))
    return results
