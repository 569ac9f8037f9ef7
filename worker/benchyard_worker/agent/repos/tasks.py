"""Carries a task out. `--local` and a worker differ only in the workspace that they bring."""

from collections.abc import Callable

from benchyard.core.git_command import GitError
from benchyard.core.pairing import Both
from benchyard.core.repo_outcomes import Paired, RepoFailure, Revision
from benchyard.core.repo_tasks import RepoOutcome, RepoTask
from benchyard_worker.agent.processes import OutOfTime
from benchyard_worker.agent.repos.bisecting import bisect
from benchyard_worker.agent.repos.measuring import measure_revision
from benchyard_worker.agent.repos.pairing import PairRequest, pair_revisions
from benchyard_worker.agent.repos.workspace import Workspace


def run_task(
    workspace: Workspace, task: RepoTask, on_round: Callable[[Paired], None] = lambda _: None
) -> RepoOutcome:
    """Raises UserError for an unknown revision or runtime, and for a bad benchyard.toml."""
    try:
        return _run(workspace, task, on_round)
    except RepoFailure as error:
        return RepoOutcome(failure=str(error), log=error.log)
    except (OutOfTime, GitError) as error:
        return RepoOutcome(failure=str(error))


def _run(workspace: Workspace, task: RepoTask, on_round: Callable[[Paired], None]) -> RepoOutcome:
    source = workspace.around.source

    def resolve(name: str | None, field: str) -> Revision:
        return source.resolve(name, field) if name else source.latest()

    b = resolve(task.rev, "bad" if task.kind == "bisect" else "rev")
    if task.kind == "measure":
        return RepoOutcome(
            measured=measure_revision(workspace, b, task.benchmarks, task.runtimes.b)
        )
    if task.kind == "list":
        after = source.resolve(task.base, "base") if task.base else None
        return RepoOutcome(listed=source.first_parents(after, b))
    a = resolve(task.base, "good" if task.kind == "bisect" else "base")
    revisions = Both[Revision](a=source.merge_base(a, b) if task.kind == "check" else a, b=b)
    suite = workspace.suite_of(b, task.benchmarks)
    request = PairRequest(revisions, suite, task.limits, task.runtimes, task.profile)
    if task.kind == "bisect":
        return RepoOutcome(bisection=bisect(workspace, request))
    return RepoOutcome(paired=pair_revisions(workspace, request, on_round))
