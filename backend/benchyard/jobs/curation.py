"""Renames and retags runs, and excludes or restores results. Nothing is deleted."""

from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput
from benchyard.core.text import Label
from benchyard.db.rows import fetch
from benchyard.db.tables.jobs import Job, Run
from benchyard.jobs.requests import MAX_TAGS
from benchyard.results.filter import ResultFilter
from benchyard.results.writing import exclusion


class RunChange(Body):
    name: Label | None = None
    tags: dict[Label, Label | None] = Field(
        {}, max_length=2 * MAX_TAGS, description="Merged into the run's; null removes a tag."
    )
    is_excluded: bool | None = Field(None, description="Whether charts and verdicts leave it out.")


class Exclusion(Body):
    is_excluded: bool = Field(description="Whether charts and verdicts leave it out.")


def change_run(session: Session, run_id: int, change: RunChange) -> None:
    fetch(session, Run, run_id)  # Raises NotFound.
    run = session.get_one(Run, run_id, with_for_update=True, populate_existing=True)
    tags = {key: value for key, value in (run.tags | change.tags).items() if value is not None}
    if len(tags) > MAX_TAGS:
        raise BadInput.at("tags", f"a run has at most {MAX_TAGS}; this makes {len(tags)}")
    run.name = change.name or run.name
    if tags != run.tags:
        run.tags = tags
        # An alert lists the tags that differ between the results before and after a change.
        exclusion.mark_changed(session, ResultFilter(run_ids=[run_id]))
    if change.is_excluded is not None:
        run.is_excluded = change.is_excluded
        exclusion.exclude_run(session, run_id, change.is_excluded)


def exclude_job(session: Session, job_id: int, is_excluded: bool) -> None:
    job = fetch(session, Job, job_id)
    if not job.is_reported:
        raise BadInput.at("is_excluded", f"job {job_id} has no results")
    _exclude(session, ResultFilter(job_ids=[job_id]), job.run_id, is_excluded)


def exclude_result(session: Session, result_id: int, is_excluded: bool) -> None:
    run_id = exclusion.run_id_of(session, result_id)
    _exclude(session, ResultFilter(result_ids=[result_id]), run_id, is_excluded)


def _exclude(
    session: Session, results: ResultFilter, run_id: int | None, is_excluded: bool
) -> None:
    if not is_excluded and run_id and fetch(session, Run, run_id).is_excluded:
        raise BadInput.at("is_excluded", f"all of run {run_id} is excluded; restore the run first")
    exclusion.exclude_individually(session, results, is_excluded)
