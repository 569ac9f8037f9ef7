"""Reads whole results, for exports and for the pages of jobs, runs and imports."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import starmap
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import Session, selectinload

from benchyard.core.differences import Facts
from benchyard.core.job_results import JobResult
from benchyard.core.measurements import Check
from benchyard.core.results import Result, RunLabel, SampleSet, Times
from benchyard.db import bulk
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch
from benchyard.db.tables.fleet import HardwareClass, Node
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Environment, Samples, Series, StoredResult, unpack_values
from benchyard.fleet.hardware import all_classes
from benchyard.results.filter import ResultFilter
from benchyard.results.points import TIME_COLUMNS
from benchyard.results.tags import tags_of_runs

T = TypeVar("T")
# These columns have the names of fields of `Result`.
_SERIES_FIELDS = ("source", "workload", "backend", "params", "device", "metric")
_RESULT_FIELDS = (
    *("name", "series_id", "measured_at", "value", "sample_count", "bytes", "flops", "spread"),
    *("bytes_per_second", "flops_per_second", "valid", "details", "curve", "problem_key"),
    *("is_repeat", "is_excluded"),
)
_COPIED_FIELDS = (*_SERIES_FIELDS, *_RESULT_FIELDS, "node_id", "hostname")
_TIMES = slice(len(_COPIED_FIELDS), len(_COPIED_FIELDS) + len(TIME_COLUMNS))
_OTHERS = ("id", "flags", "check", "process_medians", "salt", "foreign_origin")
_RESULTS = bulk.ForEach(
    StoredResult.id,
    sa.select(
        *(getattr(Series, name) for name in _SERIES_FIELDS),
        *(getattr(StoredResult, name) for name in _RESULT_FIELDS),
        sa.func.coalesce(Series.node_id, Series.foreign_node_id),
        sa.func.coalesce(Node.hostname, Series.foreign_hostname),
        *TIME_COLUMNS,
        *(getattr(StoredResult, name) for name in _OTHERS),
        *(Series.hardware_id, Environment.facts, StoredResult.run_id, Run.created_at),
        StoredResult.is_individually_excluded.label("is_individually_excluded"),
        Run.name.label("run_name"),
        (Run.origin == "confirmation").label("is_confirmation"),
        Run.is_excluded.label("is_run_excluded"),
    )
    .select_from(StoredResult)
    .join(Series)
    .outerjoin(Node)
    .outerjoin(Environment, Environment.id == StoredResult.environment_id)
    .outerjoin(Run, Run.id == StoredResult.run_id)
    .order_by(StoredResult.id)
    .execution_options(yield_per=200),
)
_RUN_IDS = bulk.ForEach(StoredResult.id, sa.select(StoredResult.run_id).distinct())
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


def require_ids(session: Session, series: list[int], runs: list[int], imports: list[int]) -> None:
    """Raises NotFound unless all of these series, runs and imports exist."""
    for table, ids in ((Series, series), (Run, runs), (Import, imports)):
        known = session.scalars(sa.select(table.id).where(table.id.in_(ids))) if ids else ()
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
    tags = tags_of_runs(session, _RUN_IDS.run(session, ids).scalars().all())
    with _RESULTS.run(session, ids) as rows:
        for row in rows:
            # A class may have been created since the titles were read.
            if row.hardware_id not in titles:
                titles[row.hardware_id] = fetch(session, HardwareClass, row.hardware_id).title
            yield row.id, _result(row, titles[row.hardware_id], tags[row.run_id])


def _result(row: Any, hardware: str | None, tags: dict[str, str]) -> Result:
    run = (row.run_name, tags, row.created_at, row.is_confirmation, row.is_run_excluded)
    return Result(
        **dict(zip(_COPIED_FIELDS, row, strict=False)),
        hardware=hardware,
        seconds=Times(*row[_TIMES]),
        flags=tuple(row.flags),
        check=row.check and Check.model_construct(**row.check),
        environment=row.facts or {},
        process_medians=tuple(row.process_medians),
        run=RunLabel(row.run_id, *run) if row.run_id else None,
        is_excluded_with_run=row.is_excluded and not row.is_individually_excluded,
        origin=origin_of(row),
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


def origin_of(row: Any) -> str:
    """Identifies a result in exports. `row` needs the columns `id`, `salt` and `foreign_origin`."""
    return str(row.foreign_origin or f"{row.salt:x}-{row.id}")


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
