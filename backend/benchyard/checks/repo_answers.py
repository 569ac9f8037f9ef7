"""Gives the verdict of a repository's pair, check or bisection, whose run has no series."""

from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.checks.schemas import OverallVerdict
from benchyard.core.markdown import code_block
from benchyard.db.tables.jobs import UNFINISHED
from benchyard.jobs.repos.views import repo_run
from benchyard.stats.verdicts.revision_markdown import failure_markdown, revision_markdown
from benchyard.stats.verdicts.revision_pairs import judge_revisions


class RepoAnswer(NamedTuple):
    verdict: OverallVerdict
    markdown: str


def repo_answer(session: Session, run_id: int) -> RepoAnswer | None:
    """None for any other run, and for one that has not finished."""
    found = repo_run(session, run_id)
    if not found or found.task.kind in ("measure", "list") or found.state in UNFINISHED:
        return None
    assert found.outcome, "a finished job has one"
    if found.verdict:
        return RepoAnswer(found.verdict.check, revision_markdown(found.verdict))
    if bisection := found.outcome.bisection:
        report = judge_revisions(bisection.whole)
        markdown = f"{revision_markdown(report)}\n{code_block(bisection.sentence)}\n"
        return RepoAnswer(report.check, markdown)
    return RepoAnswer("failed", failure_markdown(found.outcome.failure or "", found.outcome.log))
