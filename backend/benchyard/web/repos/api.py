from typing import Annotated

from fastapi import APIRouter, Path, Response

from benchyard.core.errors import NotFound
from benchyard.core.text import Word
from benchyard.db.paging import Page
from benchyard.db.rows import fetch
from benchyard.db.tables.jobs import Job
from benchyard.jobs import estimates, submission
from benchyard.jobs.repos import registry, views
from benchyard.jobs.requests import RepoRequest
from benchyard.jobs.schemas import RunView
from benchyard.web.auth import MAY_MANAGE, MAY_READ, MAY_SUBMIT, Rights, Submitter
from benchyard.web.context import API_PREFIX, Database, Id
from benchyard.web.jobs.api import IdempotencyKey
from benchyard.web.jobs.replies import run_reply

router = APIRouter(tags=["repositories"])
RepoName = Annotated[Word, Path()]


@router.get("/repos", dependencies=[MAY_READ])
def list_repositories(session: Database) -> Page[registry.RepositoryView]:
    """List the project's repositories, and the nodes that can measure each one."""
    return Page(items=registry.list_repositories(session))


@router.post("/repos", status_code=201, dependencies=[MAY_MANAGE])
def add_repository(
    new: registry.NewRepository, session: Database, access: Rights
) -> registry.SavedRepository:
    """Register a repository. Only nodes that were started with `--allow-repo URL` run it."""
    return registry.add_repository(session, new, access)


@router.post("/repos/runs", status_code=202, response_model=RunView)
def submit_repository_run(
    request: RepoRequest, token: Submitter, session: Database, key: IdempotencyKey = None
) -> Response:
    """Measure a revision or a range, or queue a pair, a check or a bisection."""
    run = submission.submit_repo(session, request, token, key)
    return run_reply(session, run.id, 202, {"Location": f"{API_PREFIX}/runs/{run.id}"})


@router.post("/repos/runs/estimate", dependencies=[MAY_SUBMIT])
def estimate_repository_run(request: RepoRequest, session: Database) -> estimates.Estimate:
    """Check a request and estimate its time. Nothing is queued."""
    return estimates.estimate_repo(session, request)


@router.get("/repos/{name}", dependencies=[MAY_READ])
def read_repository(name: RepoName, session: Database) -> registry.RepositoryView:
    """Read a repository's URL, and the nodes that can measure it."""
    return registry.repository_view(session, name)


@router.patch("/repos/{name}", dependencies=[MAY_MANAGE])
def change_repository(
    name: RepoName, change: registry.RepositoryChange, session: Database, access: Rights
) -> registry.SavedRepository:
    """Change the URL of a repository that has moved. It keeps its history of results."""
    return registry.change_repository(session, name, change, access)


@router.delete("/repos/{name}", status_code=204, dependencies=[MAY_MANAGE])
def remove_repository(name: RepoName, session: Database) -> None:
    """Remove a repository, and cancel its unfinished jobs. Its results are kept."""
    registry.remove_repository(session, name)


@router.get("/runs/{run_id}/repo", dependencies=[MAY_READ])
def read_repository_run(run_id: Id, session: Database) -> views.RepoRunView:
    """Read what a repository's run has found. While it runs, poll the run's summary instead."""
    if not (view := views.repo_run(session, run_id)):
        raise NotFound(f"Run {run_id} is not a repository's run.")
    return view


@router.get("/jobs/{job_id}/repo", dependencies=[MAY_READ])
def read_repository_job(job_id: Id, session: Database) -> views.RepoRunView:
    """Read what one job of a repository's run has found."""
    if not (job := fetch(session, Job, job_id)).is_repo:
        raise NotFound(f"Job {job_id} is not a repository's job.")
    return views.repo_job(session, job)
