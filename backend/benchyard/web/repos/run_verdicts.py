"""What a repository's page says about its runs: each one's verdict, and the latest answer."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session, undefer

from benchyard.core.git import short_commit
from benchyard.core.repo_tasks import RepoOutcome
from benchyard.core.wording import plural
from benchyard.db.tables.repositories import RepoJob
from benchyard.jobs.queries import run_summary
from benchyard.jobs.schemas import RunSummary
from benchyard.stats.verdicts.pair_report import main_result
from benchyard.stats.verdicts.revision_pairs import judge_revisions
from benchyard.web.jobs.repo_answers import Answer, answer_of_job


class RunVerdict(NamedTuple):
    word: str
    detail: str = ""


def run_verdicts(session: Session, runs: Sequence[RunSummary]) -> dict[int, RunVerdict]:
    """By the id of each run that has succeeded. It takes one query."""
    succeeded = [run.id for run in runs if run.state == "succeeded"]
    first_jobs = sa.select(sa.func.min(RepoJob.job_id)).where(RepoJob.run_id.in_(succeeded))
    query = sa.select(RepoJob).where(RepoJob.job_id.in_(first_jobs.group_by(RepoJob.run_id)))
    jobs = session.scalars(query.options(undefer(RepoJob.outcome_json)))
    return {job.run_id: _verdict(job.kind, found) for job in jobs if (found := job.outcome)}


def _verdict(kind: str, outcome: RepoOutcome) -> RunVerdict:
    if outcome.paired:
        report = judge_revisions(outcome.paired)
        result = main_result(report.results)
        detail = f"{result.title} is {result.change()}" if result else ""
        return RunVerdict(report.check if kind == "check" else report.verdict, detail)
    if found := outcome.bisection:
        detail = f"since commit {short_commit(found.first_slow)}" if found.first_slow else ""
        is_slower = found.outcome in ("found", "spread", "skipped")
        return RunVerdict("slower" if is_slower else found.outcome, detail)
    if outcome.listed is not None:
        return RunVerdict("range", plural(len(outcome.listed), "commit"))
    return RunVerdict("measured")


def latest_answer(session: Session, runs: Sequence[RunSummary]) -> tuple[RunSummary, Answer] | None:
    """Of the newest of the runs that has ended. If a range queued that run, it is the range's."""
    ended = (run for run in runs if run.state in ("succeeded", "failed") and not run.is_excluded)
    if not (run := next(ended, None)):
        return None
    of_run = sa.select(RepoJob).filter_by(run_id=run.id).order_by(RepoJob.job_id)
    job = session.scalars(of_run.limit(1)).one()
    if job.last_run_id:
        ranges = sa.select(RepoJob).filter_by(repository_id=job.repository_id, kind="list")
        ranges = ranges.where(RepoJob.run_id < run.id).order_by(RepoJob.run_id.desc())
        for listing in session.scalars(ranges.limit(len(runs))):
            if run.id in listing.run_ids:
                return run_summary(session, listing.run_id), answer_of_job(session, listing.job_id)
    return run, answer_of_job(session, job.job_id)
