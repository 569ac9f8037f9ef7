from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, Query, Response
from pydantic import BaseModel, Field

from benchyard.core.bodies import Body, RowId
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.text import Label, parse_pairs
from benchyard.db.paging import Page
from benchyard.db.rows import view_of
from benchyard.db.tables.jobs import State
from benchyard.fleet.nodes import full_node_id
from benchyard.jobs import curation, estimates, lifecycle, queries, schemas, submission
from benchyard.jobs.requests import MAX_TAGS, JobRequest, RunRequest
from benchyard.jobs.run_filter import RunFilter
from benchyard.web.auth import MAY_READ, MAY_SUBMIT, Submitter
from benchyard.web.context import API_PREFIX, Database, Id, Paging
from benchyard.web.jobs.replies import run_reply

router = APIRouter(tags=["runs"])
IdempotencyKey = Annotated[
    Label | None,
    Header(
        alias="Idempotency-Key",
        description="Any unique text. A second request with the same key returns the first one's "
        "run or job.",
    ),
]


def _run_filter(
    tag: Annotated[list[Label], Query(max_length=MAX_TAGS, description="KEY=VALUE")] = [],  # noqa: B006
    branch: Annotated[
        Label | Literal[""] | None,
        Query(
            description="List only this branch. A run without a branch is on the default branch."
        ),
    ] = None,
    schedule_id: RowId | None = None,
    repo: Annotated[
        Label | None, Query(description="List only the repository with this name.")
    ] = None,
) -> RunFilter:
    return RunFilter(parse_pairs(tag, "tag"), branch, schedule_id, repo)


WhichRuns = Annotated[RunFilter, Depends(_run_filter)]


class Rerun(Body):
    only_failed: bool = False


class WorkloadView(BaseModel):
    name: str
    title: str
    description: str
    backends: list[str]
    params: dict[str, Any] = Field(description="The workload's parameters, as a JSON Schema.")


@router.get("/workloads", dependencies=[MAY_READ])
def list_workloads() -> Page[WorkloadView]:
    """List the workloads, with their backends and parameters."""
    views = [view_of(WorkloadView, each, params=each.schema) for each in WORKLOADS.values()]
    return Page(items=views)


@router.post("/jobs", status_code=202)
def submit_job(
    request: JobRequest,
    token: Submitter,
    session: Database,
    response: Response,
    key: IdempotencyKey = None,
) -> schemas.JobDetail:
    """Queue one case for one node. Poll the job until its state is final."""
    job = submission.submit_job(session, request, token, key)
    response.headers["Location"] = f"{API_PREFIX}/jobs/{job.id}"
    return queries.job_detail(session, job.id)


@router.get("/jobs", dependencies=[MAY_READ])
def list_jobs(
    session: Database,
    window: Paging,
    of_runs: WhichRuns,
    state: State | None = None,
    node_id: Annotated[Label | None, Query(description="A node's id or host name.")] = None,
) -> Page[schemas.JobView]:
    """List the project's jobs, the latest first."""
    return queries.list_jobs(session, window, state, full_node_id(session, node_id or ""), of_runs)


@router.get("/jobs/{job_id}", dependencies=[MAY_READ])
def read_job(job_id: Id, session: Database) -> schemas.JobDetail:
    """Read a job's state, results with raw samples, environment and log."""
    return queries.job_detail(session, job_id)


@router.post("/jobs/{job_id}/cancel", dependencies=[MAY_SUBMIT])
def cancel_job(job_id: Id, session: Database) -> schemas.JobDetail:
    """Cancel a job that has not finished."""
    lifecycle.cancel_job(session, job_id)
    return queries.job_detail(session, job_id)


@router.post("/jobs/{job_id}/rerun", status_code=202, response_model=schemas.RunView)
def rerun_job(job_id: Id, token: Submitter, session: Database) -> Response:
    """Submit a new run that repeats this job."""
    run = submission.rerun_job(session, job_id, token)
    return run_reply(session, run.id, 202)


@router.patch("/jobs/{job_id}")
def exclude_job(
    job_id: Id, exclusion: curation.Exclusion, token: Submitter, session: Database
) -> schemas.JobDetail:
    """Exclude or restore all of a job's results."""
    curation.exclude_job(session, job_id, exclusion.is_excluded, token)
    return queries.job_detail(session, job_id)


@router.patch("/results/{result_id}", status_code=204)
def exclude_result(
    result_id: Id, exclusion: curation.Exclusion, token: Submitter, session: Database
) -> None:
    """Exclude or restore one result."""
    curation.exclude_result(session, result_id, exclusion.is_excluded, token)


@router.post("/runs/estimate", dependencies=[MAY_SUBMIT])
def estimate_run(request: RunRequest, session: Database) -> estimates.Estimate:
    """Check a run, count its jobs and estimate its time. Nothing is queued."""
    return estimates.estimate_run(session, request)


@router.post("/runs", status_code=202, response_model=schemas.RunView)
def submit_run(
    request: RunRequest, token: Submitter, session: Database, key: IdempotencyKey = None
) -> Response:
    """Queue a workload, a sweep or a suite as one run, with a job for each case."""
    run = submission.submit_run(session, request, token, key)
    return run_reply(session, run.id, 202, {"Location": f"{API_PREFIX}/runs/{run.id}"})


@router.get("/runs", dependencies=[MAY_READ])
def list_runs(session: Database, window: Paging, which: WhichRuns) -> Page[schemas.RunSummary]:
    """List the project's runs, the latest first."""
    return queries.list_runs(session, window, which)


@router.get("/runs/{run_id}", dependencies=[MAY_READ], response_model=schemas.RunView)
def read_run(run_id: Id, session: Database) -> Response:
    """Read a run with its jobs and results."""
    return run_reply(session, run_id)


@router.get("/runs/{run_id}/imported-results", dependencies=[MAY_READ])
def list_imported_results(
    run_id: Id, session: Database, window: Paging
) -> Page[schemas.ImportedResult]:
    """List the results of an imported or posted run, in the order in which they arrived."""
    return queries.imported_results(session, run_id, window)


@router.get("/runs/{run_id}/summary", dependencies=[MAY_READ])
def read_run_summary(run_id: Id, session: Database) -> schemas.RunSummary:
    """Read a run's state and job counts, without its jobs. Use this call for polling."""
    return queries.run_summary(session, run_id)


@router.post("/runs/{run_id}/cancel", dependencies=[MAY_SUBMIT], response_model=schemas.RunView)
def cancel_run(run_id: Id, session: Database) -> Response:
    """Cancel the jobs of a run that have not finished."""
    lifecycle.cancel_run(session, run_id)
    return run_reply(session, run_id)


@router.post("/runs/{run_id}/rerun", status_code=202, response_model=schemas.RunView)
def rerun(run_id: Id, token: Submitter, session: Database, which: Rerun | None = None) -> Response:
    """Submit a new run of the same cases on the same targets, with the same name and tags."""
    run = submission.rerun(session, run_id, token, only_failed=bool(which and which.only_failed))
    return run_reply(session, run.id, 202)


@router.patch("/runs/{run_id}")
def change_run(
    run_id: Id, change: curation.RunChange, token: Submitter, session: Database
) -> schemas.RunSummary:
    """Rename, tag, exclude or restore a run."""
    curation.change_run(session, run_id, change, token)
    return queries.run_summary(session, run_id)
