"""Shows a repository's job with what it has found."""

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.git import repository_page
from benchyard.core.repo_tasks import RepoOutcome, RepoTask
from benchyard.db.paging import Window
from benchyard.db.rows import fetch
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import UNFINISHED, Job, Run, State
from benchyard.db.tables.repositories import RepoJob
from benchyard.jobs.queries import imported_results
from benchyard.jobs.schemas import ImportedResult
from benchyard.stats.verdicts.revision_pairs import RevisionReport, judge_revisions

_RESULTS = 1000


class RepoRunView(BaseModel):
    run_id: int
    job_id: int
    repository: str
    page: str | None = Field(description="The repository's web page, if its URL implies one.")
    task: RepoTask
    state: State
    error: str | None
    where: str | None = Field(description="The host name of the node that took the job.")
    outcome: RepoOutcome | None = Field(
        description="What the job has found so far. `measured.results` is always empty here; see "
        "`results`."
    )
    verdict: RevisionReport | None = Field(description="The verdict of a pair or a check.")
    results: list[ImportedResult] = Field(
        description="The first 1,000 results of a measured revision."
    )
    run_ids: list[int] = Field(description="The runs that a range has queued, oldest first.")


def repo_run(session: Session, run_id: int) -> RepoRunView | None:
    """The run's first job. Only a revision that is measured on several nodes has more."""
    first = sa.select(sa.func.min(RepoJob.job_id)).filter_by(run_id=fetch(session, Run, run_id).id)
    job_id = session.scalar(first)
    return repo_job(session, session.get_one(Job, job_id)) if job_id else None


def repo_job(session: Session, job: Job) -> RepoRunView:
    own, is_held = job.repo, job.node_id and job.state != "queued"
    outcome = own.outcome if job.is_reported or job.state == "running" else None
    if job.state not in UNFINISHED and outcome is None:  # It was cancelled, or its worker was lost.
        outcome = RepoOutcome(failure=job.error or "The job was cancelled.")
    if outcome and job.is_reported:
        (outcome.measured or outcome.paired or outcome).log = job.log
    results = []
    if outcome and outcome.measured:
        results = imported_results(session, job.run_id, Window(limit=_RESULTS), job.id).items
    return RepoRunView(
        run_id=job.run_id,
        job_id=job.id,
        repository=job.workload,
        page=repository_page(own.repository.url),
        task=own.task,
        state=job.state,
        error=job.error,
        where=session.get_one(Node, job.node_id).hostname if is_held else None,
        outcome=outcome,
        verdict=judge_revisions(outcome.paired) if outcome and outcome.paired else None,
        results=results,
        run_ids=own.run_ids,
    )
