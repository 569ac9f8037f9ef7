"""What a repository adds to the steps of a job: its assignment, its progress and its report.

A report comes from a node that ran a repository's code. So the server takes only measurements
and commits from it, and itself decides their project, run, series and time.
"""

from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.errors import UserError
from benchyard.core.git import (
    BRANCH_TAG,
    COMMIT_TAG,
    CommitInfo,
    GitInfo,
    is_full_hash,
    is_same_commit,
    short_commit,
    tags_with_git,
)
from benchyard.core.pairing import default_seconds
from benchyard.core.repo_outcomes import REPO_SOURCE, Measured, Paired, repo_problem_key
from benchyard.core.repo_tasks import RepoAssignment, RepoOutcome
from benchyard.core.results import Result
from benchyard.core.text import as_label
from benchyard.db.scope import scoped_to
from benchyard.db.tables.jobs import Job, Run
from benchyard.jobs.repo_planning import task_to_run
from benchyard.jobs.repo_ranges import queue_commits
from benchyard.results.commits.queries import with_known_parents
from benchyard.results.writing import ingest
from benchyard.results.writing.commits import record_git
from benchyard.results.writing.reported_branches import branch_in_project

_ANSWER_OF_KIND = {
    "measure": "measured",
    "list": "listed",
    "bisect": "bisection",
    **dict.fromkeys(["pair", "check"], "paired"),
}
_HOUR = 3600
_PAIRS_IN_BISECTION = 12  # Enough for a thousand commits.
_NAMED_FAILURES = 10
# The fields of a result that say what was measured. Others could change history or alerts.
_MEASURED_FIELDS = (
    *("name", "params", "metric", "value", "seconds", "samples", "sample_count", "spread"),
    *("bytes", "flops", "bytes_per_second", "flops_per_second", "process_medians"),
    *("valid", "flags", "details", "environment"),
)


def start(job: Job) -> RepoAssignment:
    """Each attempt starts afresh, since it may run on another node."""
    job.repo.outcome_json, job.repo.share_done = None, 0
    return RepoAssignment(url=job.repo.repository.url, task=task_to_run(job))


def time_limit(job: Job, usual_seconds: float) -> float:
    """The limit of a job that was given none. It has room for builds and for every pair."""
    task = job.repo.task
    pairs = {"pair": 1, "check": 1, "bisect": _PAIRS_IN_BISECTION}.get(task.kind, 0)
    return max(usual_seconds, _HOUR) + pairs * (task.limits.seconds or _HOUR)


def store_progress(job: Job, paired: Paired) -> None:
    if job.repo.kind in ("pair", "check"):
        limits, progress = paired.limits, paired.progress
        allowed = limits.seconds or default_seconds(len(progress.cases), limits.rounds)
        job.repo.outcome_json = RepoOutcome(paired=paired).model_dump(mode="json")
        job.repo.share_done = min(1, progress.seconds / allowed)


def checked(job: Job, reported: RepoOutcome | None, error: str | None, log: str) -> RepoOutcome:
    """The report with only the answer to the job's task, or else with only a failure."""
    reported = reported or RepoOutcome()
    log, field = reported.log or log, _ANSWER_OF_KIND[job.repo.kind]
    if failure := error or reported.failure:
        return RepoOutcome(failure=failure, log=log)
    kept = {name: getattr(reported, name) for name in (field, "branch", "default_branch")}
    outcome = RepoOutcome(**kept, log=log)
    if outcome.measured:
        outcome.ancestors = reported.ancestors
    problem = f"has no `{field}`" if getattr(outcome, field) is None else _flaw(job, outcome)
    if problem:
        return RepoOutcome(failure=f"The node's report {problem}.", log=log)
    if found := outcome.measured or outcome.paired:
        outcome.log = found.log or log
    return outcome


def _flaw(job: Job, outcome: RepoOutcome) -> str | None:
    commits: list[CommitInfo] = [*(outcome.listed or ()), *outcome.ancestors]
    if measured := outcome.measured:
        commits.append(measured.revision)
        keys = {repo_problem_key("", r.name, r.metric, r.params) for r in measured.results}
        if len(keys) < len(measured.results):
            return "has two results of one benchmark"
    if not all(
        is_full_hash(sha) for each in commits for sha in (each.commit, *(each.parents or ()))
    ):
        return "names a commit by something other than its full id"
    if len({each.commit for each in outcome.listed or ()}) < len(outcome.listed or ()):
        return "lists a commit twice"
    if outcome.paired and outcome.paired.limits.threshold != job.repo.task.limits.threshold:
        return "has a different threshold from the job"
    return None


def failure_of(outcome: RepoOutcome) -> str | None:
    found = outcome.measured or outcome.paired
    if not (found and found.failed):
        return outcome.failure
    named = [f"{each.name}: {each.reason}" for each in found.failed[:_NAMED_FAILURES]]
    count = len(found.failed)
    return " ".join([f"{count:,} benchmark{'s' * (count > 1)} failed.", *named])


def commit_mismatch(session: Session, job: Job, outcome: RepoOutcome) -> str | None:
    """Says so if the run has another commit, as when a branch moved between two nodes' fetches."""
    if not outcome.measured:
        return None
    # The lock makes the reports of one run take turns, so that the first one decides.
    run = session.get_one(Run, job.run_id, with_for_update=True, populate_existing=True)
    session.expire(run, ["tag_rows"])
    commit = outcome.measured.revision.commit
    if is_same_commit(expected := run.tags.get(COMMIT_TAG, commit), commit):
        return None
    return f"The node measured {short_commit(commit)}, but the run is of {short_commit(expected)}."


def lost_its_base(job: Job, outcome: RepoOutcome) -> bool:
    """After a force-push a schedule's last commit may be gone. It then starts from the tip."""
    is_following = job.repo.kind == "list" and job.run.schedule_id and job.repo.task.base
    return bool(is_following and outcome.failure)


def forget_base(job: Job) -> None:
    job.repo.task_json = job.repo.task_json | {"base": None}


def store_report(session: Session, job: Job, measured_at: datetime, outcome: RepoOutcome) -> None:
    """The job must have its final state already."""
    job.repo.share_done = 1
    # The log is the job's, where pruning finds it.
    kept = outcome.model_copy(update={"log": "", "ancestors": []})
    if outcome.measured:
        kept.measured = outcome.measured.model_copy(update={"results": [], "log": ""})
    if outcome.paired:
        kept.paired = outcome.paired.model_copy(update={"log": ""})
    job.repo.outcome_json = kept.model_dump(mode="json")
    with scoped_to(session, job.project_id):
        if outcome.measured:
            _store_results(session, job, measured_at, outcome, outcome.measured)
        elif outcome.listed is not None:
            _store_listing(session, job, outcome)


def _branch(session: Session, job: Job, outcome: RepoOutcome) -> str | None:
    """A revision that no branch has, such as a fork's pull request, stays out of the history."""
    if tagged := job.run.tags.get(BRANCH_TAG):
        return tagged
    if outcome.branch:
        return branch_in_project(session, job.workload, outcome.branch, outcome.default_branch)
    rev = job.repo.task.rev
    return rev and as_label(f"detached:{short_commit(rev)}")


def _store_results(
    session: Session, job: Job, measured_at: datetime, outcome: RepoOutcome, measured: Measured
) -> None:
    run = job.run
    commit, *ancestors = with_known_parents(session, [measured.revision, *outcome.ancestors])
    git = GitInfo(**dict(commit), branch=_branch(session, job, outcome), ancestors=ancestors)
    if (tags := tags_with_git(run.tags, git)) != run.tags:
        run.tags = tags
        session.flush()
    record_git(session, run, git)
    results = [
        Result(
            source=REPO_SOURCE,
            workload=job.workload,
            runtime=job.runtime,
            **{name: getattr(reported, name) for name in _MEASURED_FIELDS},
        )
        for reported in measured.results
    ]
    ingest.store_results(
        session, job, results, measured_at, results[0].environment if results else {}
    )


def _store_listing(session: Session, job: Job, outcome: RepoOutcome) -> None:
    try:
        with session.begin_nested():
            queue_commits(session, job, outcome.listed or [], _branch(session, job, outcome))
    except UserError as error:  # The queue is full, or the target has lost its nodes.
        job.state, job.error = "failed", f"No commit was queued: {error}"
        return
    if job.run.origin == "schedule" and job.run.schedule_id:  # It would only clutter the lists.
        session.flush()
        session.execute(sa.delete(Job).filter_by(id=job.id))
        session.execute(sa.delete(Run).filter_by(id=job.run_id))
