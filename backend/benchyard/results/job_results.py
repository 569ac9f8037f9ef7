"""Stores the results that a job reports, and reads them back."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session, selectinload

from benchyard.core.job_results import JobResult, summarise
from benchyard.core.measurements import Outcome, ProcessSamples
from benchyard.core.results import RunLabel
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.results import Samples, StoredResult, unpack_values
from benchyard.results.ingest import FromJob, ingest

_SAMPLING_FIELDS = [name for name in ProcessSamples.model_fields if name != "seconds"]


def store_outcome(session: Session, job: Job, outcome: Outcome) -> None:
    """The job must have its final state already."""
    # The run is locked, so that a request that is excluding it cannot miss these results.
    run = session.get_one(Run, job.run_id, with_for_update={"read": True}, populate_existing=True)
    case = job.resolved_case
    results = [summarise(case, measurement) for measurement in outcome.measurements]
    for result in results:
        result.measured_at, result.environment = outcome.measured_at, outcome.environment
        result.run = RunLabel.for_ingest(run.id, run.is_excluded)
        result.is_repeat = run.origin in ("confirmation", "paired")
    ingest(session, [FromJob(job, results, outcome.environment)])


def load_results(
    session: Session, job_ids: Sequence[int], with_samples: bool
) -> defaultdict[int, list[JobResult]]:
    """The results of each of these jobs, by the job's id."""
    results: defaultdict[int, list[JobResult]] = defaultdict(list)
    if not job_ids:
        return results
    query = (
        sa.select(StoredResult).where(StoredResult.job_id.in_(job_ids)).order_by(StoredResult.id)
    )
    if with_samples:
        query = query.options(selectinload(StoredResult.samples))
    for row in session.scalars(query):
        samples = list(map(_process_samples, row.samples)) if with_samples else None
        assert row.job_id, "it was selected by its job"
        results[row.job_id].append(JobResult.of(row, samples=samples))
    return results


def _process_samples(row: Samples) -> ProcessSamples:
    sampling = {name: getattr(row, name) for name in _SAMPLING_FIELDS}
    return ProcessSamples(seconds=unpack_values(row.packed_seconds), **sampling)
