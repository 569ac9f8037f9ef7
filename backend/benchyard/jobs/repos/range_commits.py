"""Finds the runs that measure a range's commits, whether this range queued them or another did."""

from collections import defaultdict
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.repo_outcomes import Revision
from benchyard.core.repo_tasks import RepoTask
from benchyard.db.scope import in_project
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import REPEATING, UNFINISHED, Job, Run, State
from benchyard.jobs.repo_planning import PlannedRepoJob
from benchyard.jobs.targets import Target

# Of a commit's jobs, the one whose state comes first here stands for the commit.
_PRECEDENCE: tuple[State, ...] = ("running", "queued", "failed", "succeeded", "cancelled")


@dataclass(frozen=True)
class RangeCommit:
    sha: str
    subject: str
    run_ids: list[int]  # Oldest first.
    state: State | None  # Of the latest run. None if the commit has no run.

    @property
    def is_unfinished(self) -> bool:
        return self.state in UNFINISHED


def range_commits(
    session: Session, listing: Job, listed: list[Revision]
) -> tuple[RangeCommit | None, list[RangeCommit]]:
    """The commit before the range, and the range's commits, oldest first. It takes one query."""
    listed = listed if listing.repo.task.base else listed[-1:]
    parent = listed[0].parents[0] if listed and listed[0].parents else None
    subjects = ({parent: ""} if parent else {}) | {each.commit: each.subject for each in listed}
    query = (
        sa.select(Commit.sha, Run.id, Job.state)
        .join_from(Commit, Run, Run.commit_id == Commit.id)
        .join(Job, Job.run_id == Run.id)
        .where(in_project(session, Commit), Commit.sha.in_(subjects))
        .where(~Run.is_excluded, Run.origin.not_in(REPEATING))
        .where(Job.case_key.in_(_case_keys(listing)))
    )
    states: dict[str, dict[int, list[State]]] = defaultdict(lambda: defaultdict(list))
    for sha, run_id, state in session.execute(query.distinct()):
        states[sha][run_id].append(state)
    commits = []
    for sha, subject in subjects.items():
        run_ids = sorted(states[sha])
        latest = min(states[sha][run_ids[-1]], key=_PRECEDENCE.index) if run_ids else None
        commits.append(RangeCommit(sha, subject, run_ids, latest))
    return (commits[0], commits[1:]) if parent else (None, commits)


def _case_keys(listing: Job) -> set[str]:
    """Of the jobs that measure the range's benchmarks, alone or with all the others."""
    asked, target = listing.repo.task, Target(listing.target)
    tasks = (
        RepoTask(kind="measure", benchmarks=benchmarks, runtimes=asked.runtimes)
        for benchmarks in (asked.benchmarks, [])
    )
    return {PlannedRepoJob(listing.repo.repository, task, target).case_key for task in tasks}
