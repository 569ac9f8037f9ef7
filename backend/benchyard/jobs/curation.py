"""What people change after the fact: names, tags, and which results count. Nothing is deleted."""

from typing import Any

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput, NotFound
from benchyard.core.text import Label
from benchyard.db.rows import fetch, update_where
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.results import StoredResult
from benchyard.jobs.requests import MAX_TAGS
from benchyard.results.storage import revise_series


class RunChange(Body):
    name: Label | None = None
    tags: dict[Label, Label | None] = Field(
        {}, max_length=2 * MAX_TAGS, description="Merged into the run's; null removes a tag."
    )
    is_excluded: bool | None = Field(None, description="From charts and verdicts.")


class Exclusion(Body):
    is_excluded: bool = Field(description="From charts and verdicts.")


def change_run(session: Session, run_id: int, change: RunChange) -> None:
    fetch(session, Run, run_id)
    run = session.get_one(Run, run_id, with_for_update=True, populate_existing=True)
    tags = {key: value for key, value in (run.tags | change.tags).items() if value is not None}
    if len(tags) > MAX_TAGS:
        raise BadInput.at("tags", f"a run has at most {MAX_TAGS}; this makes {len(tags)}")
    of_run = StoredResult.run_id == run_id
    if tags != run.tags:
        _revise(session, of_run)  # Alerts name the tags that differ across a step.
    run.name, run.tags = change.name or run.name, tags
    if change.is_excluded is not None:
        run.is_excluded = change.is_excluded
        is_excluded = True if change.is_excluded else StoredResult.is_singled_out
        update_where(session, StoredResult, of_run, is_excluded=is_excluded)
        _revise(session, of_run)


def exclude_job(session: Session, job_id: int, is_excluded: bool) -> None:
    job = fetch(session, Job, job_id)
    if not job.is_reported:
        raise BadInput.at("is_excluded", f"job {job_id} has no results")
    _single_out(session, StoredResult.job_id == job_id, job.run_id, is_excluded)


def exclude_result(session: Session, result_id: int, is_excluded: bool) -> StoredResult:
    result = session.get(StoredResult, result_id)
    if result is None:
        raise NotFound(f"There is no result {result_id}.")
    _single_out(session, StoredResult.id == result_id, result.run_id, is_excluded)
    return result


def _single_out(session: Session, which: Any, run_id: int | None, is_excluded: bool) -> None:
    if not is_excluded and run_id and fetch(session, Run, run_id).is_excluded:
        raise BadInput.at("is_excluded", f"all of run {run_id} is excluded; restore the run first")
    update_where(session, StoredResult, which, is_singled_out=is_excluded, is_excluded=is_excluded)
    _revise(session, which)


def _revise(session: Session, which: Any) -> None:
    revise_series(session, sa.select(StoredResult.series_id).where(which))
