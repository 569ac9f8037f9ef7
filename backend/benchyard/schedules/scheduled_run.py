"""What a schedule submits, and the checks of one that follows a repository's branch."""

from sqlalchemy.orm import Session

from benchyard.core.bodies import omitted_if_empty
from benchyard.core.errors import BadInput
from benchyard.core.git import BRANCH_TAG, COMMIT_TAG, normal_branch
from benchyard.core.pairing import Both
from benchyard.core.repo_tasks import MAX_PATTERNS, RepoTask
from benchyard.core.runtimes import RuntimeName, check_runtime_name
from benchyard.core.text import MAX_LABEL, Label
from benchyard.jobs.repo_planning import find_repository, plan_repo_task
from benchyard.jobs.requests import RunRequest, require_few_tags, require_revision
from benchyard.jobs.targets import Target


class ScheduledRun(RunRequest):
    """A workload, a suite, a list of cases, or the new commits of a repository's branch."""

    repo: Label | None = omitted_if_empty(
        None, "The name of a registered repository whose new commits are measured."
    )
    branch: Label | None = omitted_if_empty(
        None, "The branch to follow, if it is not the repository's default branch."
    )
    benchmarks: list[Label] = omitted_if_empty(
        [],
        "The names of the benchmarks to run, with * as a wildcard. The default is all.",
        max_length=MAX_PATTERNS,
    )


def plan_following(session: Session, run: ScheduledRun) -> tuple[ScheduledRun, str, Target]:
    """Returns the run as it is stored, the schedule's name, and its target."""
    _refuse_other_fields(run)
    repository, runtime = find_repository(session, run.repo or "", "run.repo"), _one_runtime(run)
    branch = run.branch and normal_branch(run.branch)
    require_revision(branch, "run.branch")
    task = RepoTask(kind="list", rev=branch, runtimes=Both[RuntimeName](a=runtime, b=runtime))
    [listing] = plan_repo_task(session, repository, task, run.on).jobs
    name = run.name or f"{repository.name}, following {branch or 'its default branch'}"[:MAX_LABEL]
    stored = {"repo": repository.name, "branch": branch, "runtime": runtime, "backend": "auto"}
    return run.model_copy(update=stored), name, listing.target


def _refuse_other_fields(run: ScheduledRun) -> None:
    names = ("workload", "suite", "cases", "params", "expect", "burn_in", "references")
    given = {name: getattr(run, name) for name in names}
    for field, value in (given | {"backend": run.backend not in ("auto", ["auto"])}).items():
        if value:
            raise BadInput.at(
                f"run.{field}", "cannot be combined with `repo`; leave one of them out"
            )
    for tag in {COMMIT_TAG, BRANCH_TAG} & run.tags.keys():
        raise BadInput.at(
            f"run.tags.{tag}", "is set by the node that measures; choose the branch with `branch`"
        )
    require_few_tags(dict.fromkeys([COMMIT_TAG, BRANCH_TAG], "") | run.tags)


def _one_runtime(run: ScheduledRun) -> str:
    names = [run.runtime] if isinstance(run.runtime, str) else run.runtime
    if len(names) != 1:
        raise BadInput.at("run.runtime", "must be one runtime; add a schedule for each")
    try:
        return check_runtime_name(names[0])
    except ValueError as error:
        raise BadInput.at("run.runtime", str(error)) from None
