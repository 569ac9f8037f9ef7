"""Writes a job's results, and reads them back."""

import struct
from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session, selectinload

from benchyard.core.cases import Case, digest
from benchyard.core.measurements import Outcome, ProcessSamples
from benchyard.core.results import Result, summarise
from benchyard.database import get_or_create
from benchyard.results.tables import Environment, Samples, Series, StoredResult
from benchyard.runs.tables import Job

_SUMMARY_FIELDS = [name for name in Result.model_fields if name != "samples"]
_SAMPLING_FIELDS = [name for name in ProcessSamples.model_fields if name != "seconds"]


def store_outcome(session: Session, job: Job, outcome: Outcome) -> None:
    """Within the caller's transaction."""
    if facts := outcome.environment:
        environment = get_or_create(session, Environment, {"key": digest(facts)}, facts=facts)
        job.environment_id = environment.id
    case = job.resolved_case
    for measurement in outcome.measurements:
        result = summarise(case, measurement)
        session.add(
            StoredResult(
                job_id=job.id,
                series_id=None if outcome.failure else _series(session, job, case, result.name).id,
                measured_at=outcome.measured_at,
                samples=[_pack(*process) for process in enumerate(measurement.samples)],
                **{f"seconds_{name}": value for name, value in result.seconds},
                **result.model_dump(exclude={"series_id", "seconds", "samples"}),
            )
        )


def _series(session: Session, job: Job, case: Case, name: str) -> Series:
    unique = {
        "key": case.series_key(name),
        "node_id": job.node_id,
        "hardware_id": job.hardware_id,
        "device": "cpu",
    }
    description = {
        "workload": job.workload,
        "backend": case.backend,
        "params": case.params.problem(),
    }
    return get_or_create(session, Series, unique, name=name, **description)


def _pack(process: int, samples: ProcessSamples) -> Samples:
    packed = struct.pack(f"<{len(samples.seconds)}d", *samples.seconds)
    return Samples(
        process=process, packed_seconds=packed, **samples.model_dump(exclude={"seconds"})
    )


def _unpack(row: Samples) -> ProcessSamples:
    seconds = [value for (value,) in struct.iter_unpack("<d", row.packed_seconds)]
    return ProcessSamples(
        seconds=seconds, **{name: getattr(row, name) for name in _SAMPLING_FIELDS}
    )


def load_results(
    session: Session, job_ids: Sequence[int], with_samples: bool
) -> defaultdict[int, list[Result]]:
    results: defaultdict[int, list[Result]] = defaultdict(list)
    if not job_ids:
        return results
    query = (
        sa.select(StoredResult).where(StoredResult.job_id.in_(job_ids)).order_by(StoredResult.id)
    )
    if with_samples:
        query = query.options(selectinload(StoredResult.samples))
    for row in session.scalars(query):
        samples = list(map(_unpack, row.samples)) if with_samples else None
        summary = {name: getattr(row, name) for name in _SUMMARY_FIELDS}
        results[row.job_id].append(Result(**summary, samples=samples))
    return results
