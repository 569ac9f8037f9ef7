"""Lists the raw samples of one job, for its CSV file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.core.errors import NotFound
from benchyard.core.job_results import SAMPLES_PRUNED
from benchyard.core.repo_outcomes import title_of
from benchyard.jobs.queries import job_detail
from benchyard.results import loading
from benchyard.results.filter import ResultFilter


class _Sampled(NamedTuple):
    name: str
    seconds_by_process: Sequence[Sequence[float]]
    valid: bool
    is_excluded: bool


def sample_rows(session: Session, job_id: int) -> Iterator[dict[str, object]]:
    job = job_detail(session, job_id)
    results = (
        _of_repo_job(session, job_id)
        if job.repo
        else [
            _Sampled(r.name, [each.seconds for each in r.samples or ()], r.valid, r.is_excluded)
            for r in job.results
        ]
    )
    if results and not any(all(each.seconds_by_process) for each in results):
        raise NotFound(SAMPLES_PRUNED)
    return (
        {"name": result.name, "process": process, "sample": sample, "seconds": seconds}
        | {"valid": result.valid, "is_excluded": result.is_excluded}
        for result in results
        for process, samples in enumerate(result.seconds_by_process, 1)
        for sample, seconds in enumerate(samples, 1)
    )


def _of_repo_job(session: Session, job_id: int) -> list[_Sampled]:
    """Only times are listed, and so no peak memory."""
    ids = loading.matching_ids(session, ResultFilter(job_ids=[job_id]))
    results = dict(loading.read_results(session, list(ids)))
    loading.add_samples(session, results)
    return [
        _Sampled(title_of(result.name, result.params), times, result.valid, result.is_excluded)
        for result in results.values()
        if (times := [each.values for each in result.samples if each.metric == "seconds"])
    ]
