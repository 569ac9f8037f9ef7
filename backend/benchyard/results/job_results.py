"""Writes a job's results, and reads them back."""

import struct
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, selectinload

from benchyard.core.cases import Case, digest
from benchyard.core.job_results import JobResult, summarise
from benchyard.core.measurements import Outcome, ProcessSamples
from benchyard.core.parameters import CONTROLS
from benchyard.db.rows import get_or_create, update_where
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.results import Environment, Samples, Series, StoredResult
from benchyard.results import job_series

_NOT_MEASURED = {"id", "series_id", "is_excluded", "seconds", "samples"}
_SAMPLING_FIELDS = [name for name in ProcessSamples.model_fields if name != "seconds"]


def store_outcome(session: Session, job: Job, outcome: Outcome) -> None:
    """Within the caller's transaction."""
    if facts := outcome.environment:
        job.environment_id = environment_id(session, facts)
    # Locked, so that excluding the run just now cannot miss these results.
    run = session.get_one(Run, job.run_id, with_for_update={"read": True}, populate_existing=True)
    asked, case = job.case, job.resolved_case
    series_ids = {} if outcome.failure else job_series.series_ids(session, job, case)
    stored = []
    for measurement in outcome.measurements:
        result = summarise(case, measurement)
        stored.append(
            StoredResult(
                job_id=job.id,
                run_id=run.id,
                environment_id=job.environment_id,
                series_id=series_ids.get(result.name),
                problem_key=problem_key(asked, result.name),
                measured_at=outcome.measured_at,
                value=result.value,
                is_repeat=run.origin in ("confirmation", "paired"),
                is_excluded=run.is_excluded,
                is_contended="contended" in result.flags,
                samples=[_pack(*process) for process in enumerate(measurement.samples)],
                **{f"seconds_{name}": value for name, value in result.seconds},
                **JobResult.of(result, samples=None).model_dump(exclude=_NOT_MEASURED),
            )
        )
    session.add_all(stored)
    revise_series(session, list(series_ids.values()))


def environment_id(session: Session, facts: dict[str, str | None]) -> int:
    return get_or_create(session, Environment, {"key": digest(facts)}, facts=facts).id


def problem_key(asked: Case, result_name: str) -> str:
    """Backend, threads and device describe a side of a comparison, not its problem."""
    ignored = {*CONTROLS, "threads"}
    values = asked.params.model_dump(mode="json", exclude=ignored, exclude_defaults=True)
    return digest([asked.workload.name, result_name, values])


def revise_series(session: Session, series_ids: Collection[int] | sa.Select[Any]) -> None:
    """Call in the transaction in which these series gain, lose, exclude or restore a result."""
    update_where(session, Series, Series.id.in_(series_ids), revision=Series.revision + 1)


def pack_values(values: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(values)}d", *values)


def unpack_values(packed: bytes) -> list[float]:
    return list(struct.unpack(f"<{len(packed) // 8}d", packed))


def _pack(process: int, samples: ProcessSamples) -> Samples:
    packed = pack_values(samples.seconds)
    return Samples(
        process=process, packed_seconds=packed, **samples.model_dump(exclude={"seconds"})
    )


def _unpack(row: Samples) -> ProcessSamples:
    seconds = unpack_values(row.packed_seconds)
    return ProcessSamples(
        seconds=seconds, **{name: getattr(row, name) for name in _SAMPLING_FIELDS}
    )


def load_results(
    session: Session, job_ids: Sequence[int], with_samples: bool
) -> defaultdict[int, list[JobResult]]:
    results: defaultdict[int, list[JobResult]] = defaultdict(list)
    if not job_ids:
        return results
    query = (
        sa.select(StoredResult).where(StoredResult.job_id.in_(job_ids)).order_by(StoredResult.id)
    )
    if with_samples:
        query = query.options(selectinload(StoredResult.samples))
    for row in session.scalars(query):
        samples = list(map(_unpack, row.samples)) if with_samples else None
        assert row.job_id, "it was selected by its job"
        results[row.job_id].append(JobResult.of(row, samples=samples))
    return results
