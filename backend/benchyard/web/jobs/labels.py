"""Labels the jobs of a run by what differs between them."""

from collections.abc import Sequence

from benchyard.core.cases import describe_each_case
from benchyard.core.labels import Labels, tell_apart
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.db.tables.fleet import CPU
from benchyard.jobs.schemas import JobView


def job_labels(jobs: Sequence[JobView]) -> Labels:
    """The jobs have one workload. Only those that are alike in everything are named by id."""
    has_runtimes = any(job.runtime != DEFAULT_RUNTIME for job in jobs)
    settings = job_settings(jobs)
    described = {
        f"job {job.id}": [
            (job.hostname or "") + (f":{job.device}" if job.device != CPU else ""),
            job.resolved_backend or "",
            *[f"runtime={job.runtime}"] * has_runtimes,
            *settings[job.id].split(),
        ]
        for job in jobs
    }
    return tell_apart(described)


def job_settings(jobs: Sequence[JobView]) -> dict[int, str]:
    """By job id, its usual KEY=VALUE words, and any others in which a workload's jobs differ."""
    cases = [(job.workload, job.params | (job.resolved_params or {})) for job in jobs]
    return dict(zip((job.id for job in jobs), describe_each_case(cases), strict=True))
