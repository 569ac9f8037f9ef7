from typing import Annotated, Any

from fastapi import APIRouter, Header, Response
from pydantic import BaseModel, Field

from benchyard.access.guard import MAY_READ, MAY_SUBMIT, Submitter
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.text import Label
from benchyard.runs import lifecycle, submission, views
from benchyard.runs.requests import JobRequest, RunRequest
from benchyard.runs.tables import Job, State
from benchyard.web.context import API_PREFIX, Database, Id, WakeNodes
from benchyard.web.paging import Page, Paging

router = APIRouter(tags=["runs"])
IdempotencyKey = Annotated[
    Label | None,
    Header(alias="Idempotency-Key", description="A repeat returns the first submission."),
]


class WorkloadView(BaseModel):
    name: str
    title: str
    description: str
    backends: list[str]
    params: dict[str, Any] = Field(description="A JSON Schema.")


@router.get("/workloads", dependencies=[MAY_READ])
def list_workloads() -> Page[WorkloadView]:
    return Page(
        items=[
            WorkloadView(
                name=each.name,
                title=each.title,
                description=each.description,
                backends=list(each.backends),
                params=each.schema,
            )
            for each in WORKLOADS.values()
        ]
    )


@router.post("/jobs", status_code=202)
def submit_job(
    request: JobRequest,
    token: Submitter,
    session: Database,
    wake_nodes: WakeNodes,
    response: Response,
    key: IdempotencyKey = None,
) -> views.JobDetail:
    job = submission.submit_job(session, request, token, key)
    wake_nodes()
    response.headers["Location"] = f"{API_PREFIX}/jobs/{job.id}"
    return views.job_detail(session, job.id)


@router.get("/jobs", dependencies=[MAY_READ])
def list_jobs(session: Database, window: Paging, state: State | None = None) -> Page[views.JobView]:
    return views.list_jobs(session, window, state)


@router.get("/jobs/{job_id}", dependencies=[MAY_READ])
def read_job(job_id: Id, session: Database) -> views.JobDetail:
    return views.job_detail(session, job_id)


@router.post("/jobs/{job_id}/cancel", dependencies=[MAY_SUBMIT])
def cancel_job(job_id: Id, session: Database) -> views.JobDetail:
    lifecycle.cancel(session, Job.id == job_id)
    return views.job_detail(session, job_id)


@router.post("/runs", status_code=202)
def submit_run(
    request: RunRequest,
    token: Submitter,
    session: Database,
    wake_nodes: WakeNodes,
    response: Response,
    key: IdempotencyKey = None,
) -> views.RunView:
    run = submission.submit_run(session, request, token, key)
    wake_nodes()
    response.headers["Location"] = f"{API_PREFIX}/runs/{run.id}"
    return views.run_view(session, run.id)


@router.get("/runs", dependencies=[MAY_READ])
def list_runs(session: Database, window: Paging) -> Page[views.RunSummary]:
    return views.list_runs(session, window)


@router.get("/runs/{run_id}", dependencies=[MAY_READ])
def read_run(run_id: Id, session: Database) -> views.RunView:
    return views.run_view(session, run_id)


@router.get("/runs/{run_id}/summary", dependencies=[MAY_READ])
def read_run_summary(run_id: Id, session: Database) -> views.RunSummary:
    """The run without its jobs: cheap enough to poll."""
    return views.run_summary(session, run_id)


@router.post("/runs/{run_id}/cancel", dependencies=[MAY_SUBMIT])
def cancel_run(run_id: Id, session: Database) -> views.RunView:
    lifecycle.cancel(session, Job.run_id == run_id)
    return views.run_view(session, run_id)
