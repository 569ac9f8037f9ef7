"""Decides a repository's inconclusive series by pairing the baseline's commit with the run's."""

import shlex
from collections.abc import Sequence

from sqlalchemy.orm import Session

from benchyard.checks.doubts import Doubt
from benchyard.core.git import short_commit
from benchyard.core.pairing import Both, PairLimits, default_seconds
from benchyard.core.repo_outcomes import title_of
from benchyard.core.repo_tasks import RepoTask
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.jobs import Run
from benchyard.jobs.repo_planning import find_repository
from benchyard.jobs.repos.views import repo_run
from benchyard.jobs.submission import queue_repo_task
from benchyard.stats.verdicts.pair_report import ResultVerdict


def benchmark_of(doubt: Doubt) -> str:
    return title_of(doubt.row.name, doubt.row.params)


def queue_pair(
    session: Session, run_id: int, doubts: Sequence[Doubt], on: str, seconds: float, token: Token
) -> Run:
    """The doubts must be of one job, and have the same commits."""
    row, commits, threshold = doubts[0].row, doubts[0].commits, doubts[0].threshold
    assert commits, "only then can they be paired"
    task = RepoTask(
        kind="pair",
        base=commits.a,
        rev=commits.b,
        runtimes=Both[str](a=row.runtime, b=row.runtime),
        benchmarks=list(map(benchmark_of, doubts)),
        limits=PairLimits(threshold=threshold, seconds=min(seconds, default_seconds(len(doubts)))),
    )
    repository, name = find_repository(session, row.workload), f"Pair for the check of run {run_id}"
    return queue_repo_task(session, repository, task, on=on, name=name, origin="check", token=token)


def results_of(session: Session, run_id: int) -> dict[str, ResultVerdict]:
    """By the benchmark's title."""
    found = repo_run(session, run_id)
    return {each.name: each for each in found.verdict.results} if found and found.verdict else {}


def command_words(doubt: Doubt, commits: Both[str]) -> str:
    """The same pair as a command, without its first word."""
    ends = ["--base", short_commit(commits.a), "--rev", short_commit(commits.b)]
    return shlex.join(["check", "--repo", doubt.row.workload, *ends, "--on", doubt.node.id])
