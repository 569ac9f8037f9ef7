"""The one way in which results are stored, whether they come from a job, a post or a file."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, fields
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.job_results import summarise
from benchyard.core.machine import Environment as Facts
from benchyard.core.measurements import Outcome
from benchyard.core.results import Result, RunLabel, SampleSet, Times
from benchyard.db import bulk
from benchyard.db.rows import get_or_create, update_where
from benchyard.db.scope import project_id_of, scoped_to
from benchyard.db.tables.jobs import REPEATING, Job, Run
from benchyard.db.tables.results import Environment, Samples, StoredResult, new_salt, pack_values
from benchyard.results.comparing.latest import store_latest_rows
from benchyard.results.joins import current_series_ids
from benchyard.results.writing.commits import history_columns
from benchyard.results.writing.imported_series import SeriesResolver
from benchyard.results.writing.job_series import assign_job_series
from benchyard.results.writing.joined_results import follow_joins
from benchyard.results.writing.revisions import first_revision, revise_series

_COPIED = (
    *("series_id", "name", "problem_key", "value", "sample_count", "bytes", "flops"),
    *("bytes_per_second", "flops_per_second", "spread"),
)
_REPLACED = ("value", "sample_count", "bytes_per_second", "flops_per_second", "valid", "details")
_SAMPLING = [each.name for each in fields(SampleSet) if each.name != "values"]
# Most values of these JSON columns are empty, and then need no encoding.
_EMPTY_JSON = {"process_medians": "[]", "flags": "[]", "details": "{}"}


class FromJob(NamedTuple):
    """The results of a finished job. A failed job may have an environment but no results."""

    job: Job
    results: Sequence[Result]
    environment: Facts


class FromImport(NamedTuple):
    """Results of an imported file or a posted batch."""

    import_id: int
    results: Sequence[Result]


def ingest(
    session: Session,
    groups: Sequence[FromJob | FromImport],
    detected_hardware: Collection[str | None] = (),
) -> Sequence[int]:
    """Stores results with their samples, environments and series, and returns their ids in order.

    Each result needs its `measured_at`, and gets its `series_id` and `problem_key` here.
    The transaction must already have written something; see `bulk.reserve_ids`.
    `detected_hardware` are the hardware names that came from a tool's output, not from the user.
    """
    session.flush()
    environment_id = _environment_ids(session)
    results: list[Result] = []
    imported: list[Result] = []
    job_ids: list[int | None] = []
    import_ids: list[int | None] = []
    for group in groups:
        results += group.results
        if isinstance(group, FromJob):
            group.job.environment_id = environment_id(group.environment)
            job_id, import_id = group.job.id, None
        else:
            imported += group.results
            job_id, import_id = None, group.import_id
        job_ids += [job_id] * len(group.results)
        import_ids += [import_id] * len(group.results)
    if not results:
        return []

    run_ids = [result.run.id if result.run else None for result in results]
    # Times are hashed and compared below, which is several times as fast if they share one zone.
    measured_at = [each.astimezone(UTC) for each in bulk.column(results, "measured_at")]
    in_history = history_columns(session, run_ids, measured_at)  # Before any series is locked.

    # New imported series are inserted only once the ids of their latest results are known.
    jobs = [(group.job, group.results) for group in groups if isinstance(group, FromJob)]
    revised_ids = assign_job_series(session, jobs)
    resolver = SeriesResolver(session, imported, detected_hardware)
    new_series_ids = resolver.reserve_new_series()

    ids = bulk.reserve_ids(session, StoredResult, len(results))
    columns = _columns(session, results, environment_id) | in_history
    columns |= {"id": ids, "job_id": job_ids, "import_id": import_ids, "run_id": run_ids}
    columns["measured_at"] = list(map(cache(partial(bulk.timestamp_text, session)), measured_at))
    if new_series_ids:
        resolver.insert_new_series(first_revision(new_series_ids, columns))
    bulk.insert_columns(session, StoredResult, columns)
    _insert_samples(session, ids, results)
    known_ids = revised_ids | resolver.known_ids
    holder_ids = follow_joins(session, known_ids) if known_ids else known_ids
    if holder_ids != known_ids:
        name_current_series(session, results)
    revise_series(session, holder_ids, added=columns)
    if resolver.new_ids_of_nodes:
        store_latest_rows(session, resolver.new_ids_of_nodes)
    return ids


def name_current_series(session: Session, results: Collection[Result]) -> None:
    """Gives each result of a joined series the `series_id` of the series that holds it now."""
    holders = current_series_ids(session, {each.series_id for each in results if each.series_id})
    for result in results if holders else ():
        result.series_id = result.series_id and holders.get(result.series_id, result.series_id)


def store_outcome(session: Session, job: Job, outcome: Outcome) -> None:
    """Stores what a worker reported. The job must have its final state already."""
    case = job.resolved_case
    results = [summarise(case, measurement) for measurement in outcome.measurements]
    for result in results:
        result.environment = outcome.environment
    store_results(session, job, results, outcome.measured_at, outcome.environment)


def store_results(
    session: Session, job: Job, results: Sequence[Result], measured_at: datetime, environment: Facts
) -> None:
    """`environment` is the job's. Each result has its own."""
    # The run is locked, so that a request that is excluding it cannot miss these results.
    run = session.get_one(Run, job.run_id, with_for_update={"read": True}, populate_existing=True)
    for result in results:
        result.measured_at = measured_at
        result.run = RunLabel.for_ingest(run.id, run.is_excluded)
        result.is_repeat = run.origin in REPEATING or job.iteration > 0
    with scoped_to(session, job.project_id):
        ingest(session, [FromJob(job, results, environment)])


def replace_values(
    session: Session, results: Mapping[int, Result], detected_hardware: Collection[str | None]
) -> None:
    """Corrects results, given by their ids, that were first read from a truncated log."""
    if not results:
        return
    SeriesResolver(session, list(results.values()), detected_hardware)  # Sets each `series_id`.
    name_current_series(session, results.values())
    for result_id, result in results.items():
        values = {name: getattr(result, name) for name in _REPLACED}
        values |= {f"seconds_{name}": value for name, value in asdict(result.seconds).items()}
        values["check"] = result.check and result.check.model_dump()
        is_same = (StoredResult.id == result_id, StoredResult.series_id == result.series_id)
        if result.series_id and update_where(session, StoredResult, *is_same, **values):
            session.execute(sa.delete(Samples).filter_by(result_id=result_id))
            _insert_samples(session, [result_id], [result])
            revise_series(session, [result.series_id])


def _environment_ids(session: Session) -> Callable[[Facts], int | None]:
    """A function that finds or stores an environment, with one query for each distinct one."""

    @cache
    def find(items: tuple[tuple[str, str | None], ...]) -> int:
        facts = dict(items)
        return get_or_create(session, Environment, {"key": digest(facts)}, facts=facts).id

    return lambda facts: find(tuple(facts.items())) if facts else None


def _insert_samples(session: Session, ids: Sequence[int], results: Sequence[Result]) -> None:
    if sampled := [
        (result_id, process, each)
        for result_id, result in zip(ids, results, strict=True)
        if result.samples
        for process, each in enumerate(result.samples)
    ]:
        result_ids, processes, sets = zip(*sampled, strict=True)
        samples = {
            "result_id": result_ids,
            "process": processes,
            "packed_seconds": [pack_values(each.values) for each in sets],
            **{name: bulk.column(sets, name) for name in _SAMPLING},
        }
        bulk.insert_columns(session, Samples, samples)


def _columns(
    session: Session, results: Sequence[Result], environment_id: Callable[[Facts], int | None]
) -> dict[str, Sequence[Any]]:
    column = partial(bulk.column, results)
    times, runs = column("seconds"), column("run")
    individually_excluded = [r.is_excluded and not r.is_excluded_with_run for r in results]
    return {
        **{name: column(name) for name in _COPIED},
        **{name: list(map(int, column(name))) for name in ("valid", "is_repeat")},
        **{f"seconds_{field.name}": bulk.column(times, field.name) for field in fields(Times)},
        **{
            name: [bulk.json_text(value) if value else empty for value in column(name)]
            for name, empty in _EMPTY_JSON.items()
        },
        **{
            name: [None if value is None else bulk.json_text(value) for value in column(name)]
            for name in ("check", "curve", "requested")
        },
        "is_singled_out": list(map(int, individually_excluded)),
        "is_excluded": [
            int(is_excluded or bool(run and run.is_excluded))
            for is_excluded, run in zip(individually_excluded, runs, strict=True)
        ],
        "salt": [new_salt()] * len(results),
        "foreign_origin": column("origin"),
        "is_contended": [int("contended" in flags) for flags in column("flags")],
        "project_id": [project_id_of(session)] * len(results),
        "environment_id": list(map(environment_id, column("environment"))),
    }
