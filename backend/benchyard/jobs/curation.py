"""Renames and retags runs, and excludes or restores results. Nothing is deleted."""

from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput
from benchyard.core.git import BRANCH_TAG, COMMIT_TAG
from benchyard.core.text import Label
from benchyard.db.rows import fetch
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.pairs import Pair
from benchyard.jobs.requests import MAX_TAGS, require_few_tags
from benchyard.results.filter import ResultFilter
from benchyard.results.writing import exclusion
from benchyard.results.writing.commits import record_git


class RunChange(Body):
    name: Label | None = None
    tags: dict[Label, Label | None] = Field(
        {},
        max_length=2 * MAX_TAGS,
        description="Tags to add or change. A null value removes the tag.",
    )
    is_excluded: bool | None = Field(
        None, description="Whether to leave the results out of charts and verdicts."
    )


class Exclusion(Body):
    is_excluded: bool = Field(
        description="Whether to leave the results out of charts and verdicts."
    )


def change_run(session: Session, run_id: int, change: RunChange, token: Token) -> None:
    fetch(session, Run, run_id)  # Raises NotFound.
    run = session.get_one(Run, run_id, with_for_update=True, populate_existing=True)
    tags = {key: value for key, value in (run.tags | change.tags).items() if value is not None}
    run.name = change.name or run.name
    if tags != run.tags:
        require_few_tags(tags)
        is_moved = any(tags.get(key) != run.tags.get(key) for key in (BRANCH_TAG, COMMIT_TAG))
        run.tags = tags
        if is_moved:
            session.flush()
            record_git(session, run)
        # An alert lists the tags that differ between the results before and after a change.
        exclusion.mark_changed(session, ResultFilter(run_ids=[run_id]))
    if change.is_excluded is not None and change.is_excluded != run.is_excluded:
        run.is_excluded = change.is_excluded
        run.excluded_by_id = token.id if change.is_excluded else None
        exclusion.exclude_run(session, run_id, change.is_excluded)


def exclude_job(session: Session, job_id: int, is_excluded: bool, token: Token) -> None:
    job = fetch(session, Job, job_id)
    if not job.is_reported:
        raise BadInput.at("is_excluded", f"job {job_id} has no results")
    _exclude(session, ResultFilter(job_ids=[job_id]), job.run_id, is_excluded, token)


def exclude_result(session: Session, result_id: int, is_excluded: bool, token: Token) -> None:
    run_id = exclusion.run_id_of(session, result_id)
    _exclude(session, ResultFilter(result_ids=[result_id]), run_id, is_excluded, token)


def _exclude(
    session: Session, results: ResultFilter, run_id: int | None, is_excluded: bool, token: Token
) -> None:
    if run_id and session.get(Pair, run_id):
        raise BadInput.at(
            "is_excluded", f"a pair can only be excluded as a whole; exclude run {run_id}"
        )
    if not is_excluded and run_id and fetch(session, Run, run_id).is_excluded:
        raise BadInput.at("is_excluded", f"all of run {run_id} is excluded; restore the run first")
    exclusion.exclude_individually(session, results, is_excluded, token.id)
