"""Plans a repository's task as jobs for the nodes whose owners have allowed its URL."""

from dataclasses import dataclass, replace
from typing import Any, Self

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, quote
from benchyard.core.git import BRANCH_TAG, COMMIT_TAG, short_commit
from benchyard.core.repo_outcomes import REPO_SOURCE
from benchyard.core.repo_tasks import RepoTask
from benchyard.db.scope import in_project
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.repositories import Repository
from benchyard.fleet.nodes import all_nodes
from benchyard.jobs.requests import RepoRequest, require_few_tags
from benchyard.jobs.routing import DevicePool, Offer, Requirements, closest_repo_problem
from benchyard.jobs.targets import ANY, Target, parse_target, target_of

_MAX_NAME = 200


def registered(session: Session) -> sa.Select[Repository]:
    query = sa.select(Repository).where(in_project(session, Repository), ~Repository.is_removed)
    return query.order_by(sa.func.lower(Repository.name))


def find_repository(session: Session, name: str, field: str = "repo") -> Repository:
    known = session.scalars(registered(session)).all()
    for repository in known:
        if repository.name.lower() == name.lower():
            return repository
    names = f" (it has {', '.join(each.name for each in known[:20])})" if known else ""
    raise BadInput.at(
        field,
        f"this project has no repository {quote(name)}{names}; an admin registers one with "
        "`benchyard repos add NAME URL`",
    )


def requirements_of(repository: Repository, task: RepoTask) -> Requirements:
    needs = Requirements(repository.name, REPO_SOURCE, task.runtimes.b, 1, 0, None)
    return needs._replace(repo_url_key=repository.url_key, base_runtime=task.runtimes.a)


@dataclass(frozen=True)
class PlannedRepoJob:
    repository: Repository
    task: RepoTask
    target: Target
    measure_on: str | None = None  # For a listing, the target of the runs that it queues.

    @classmethod
    def of_job(cls, session: Session, job: Job) -> Self:
        """Repeats the job. A revision that it measured is named by its commit, not its branch."""
        repository, target = find_repository(session, job.workload), job.target
        own = task_to_run(job), Target(target, node_id=job.target_node_id), job.repo.measure_on
        return cls(repository, *own)

    @property
    def requirements(self) -> Requirements:
        return requirements_of(self.repository, self.task)

    @property
    def case_key(self) -> str:
        """Equal for all revisions."""
        task = self.task.model_dump(mode="json", exclude={"rev", "base"})
        return digest([REPO_SOURCE, self.repository.name, task])[:20]

    def columns(self) -> dict[str, Any]:
        return {
            "params": self.task.model_dump(include={"kind", "base", "rev"}, exclude_none=True),
            "case_key": self.case_key,
            "target": self.target.address,
            "target_node_id": self.target.node_id,
            **self.requirements._asdict(),
        }

    def repo_columns(self) -> dict[str, Any]:
        return {
            "repository_id": self.repository.id,
            "kind": self.task.kind,
            "task_json": self.task.model_dump(mode="json"),
            "measure_on": self.measure_on,
        }


@dataclass
class RepoPlan:
    name: str
    pool: DevicePool
    jobs: list[PlannedRepoJob]


def task_to_run(job: Job) -> RepoTask:
    """Once one job has measured a branch, the other jobs of its run measure the same commit."""
    task = job.repo.task
    commit = job.run.tags.get(COMMIT_TAG) if task.kind == "measure" else None
    return task.model_copy(update={"rev": commit}) if commit else task


def default_name(repository: Repository, task: RepoTask) -> str:
    base, rev = (short_commit(name or "the default branch") for name in (task.base, task.rev))
    subjects = {
        "measure": f"at {rev}",
        "list": f"from {base} to {rev}" if task.base else f"at {rev}",
        "bisect": f"bisection from {base} to {rev}",
    }
    subject = subjects.get(task.kind, f"{task.kind} of {rev} against {base}")
    return f"{repository.name} {subject}"[:_MAX_NAME]


def plan_repo_request(session: Session, request: RepoRequest) -> RepoPlan:
    task = request.as_task()
    if task.kind in ("measure", "list"):  # Its runs will get these two tags.
        require_few_tags(dict.fromkeys([COMMIT_TAG, BRANCH_TAG], "") | request.tags)
    plan = plan_repo_task(session, find_repository(session, request.repo), task, request.on)
    return replace(plan, name=request.name or plan.name)


def plan_repo_task(session: Session, repository: Repository, task: RepoTask, on: str) -> RepoPlan:
    pool = DevicePool(all_nodes(session))
    target = parse_target(session, on, pool.nodes)
    able = eligible_devices(pool, target, repository, task)
    if task.kind == "list":  # One node lists the commits for all.
        jobs = [PlannedRepoJob(repository, task, target, target.as_text)]
    elif not target.is_every:
        jobs = [PlannedRepoJob(repository, task, target)]
    elif task.kind == "measure":
        jobs = [PlannedRepoJob(repository, task, target_of(offer.device)) for offer in able]
    else:
        raise BadInput.at("on", "one node runs a pair, a check or a bisection, so leave out `all`")
    return RepoPlan(default_name(repository, task), pool, jobs)


def eligible_devices(
    pool: DevicePool, target: Target, repository: Repository, task: RepoTask
) -> list[Offer]:
    """Raises BadInput if there are none, unless the job may wait for the fleet's first node."""
    if target.kind == "gpu":
        raise BadInput.at("on", "a repository's results belong to a node, not a GPU; name the node")
    if not pool.nodes and target.address == ANY and not target.is_every:
        return []
    if not (matching := pool.matching(target.address, False)):
        raise BadInput.at("on", "no node in service matches this target")
    needs = requirements_of(repository, task)
    if not (able := pool.capable(target.address, needs)):
        raise BadInput([closest_repo_problem(needs, repository.url, matching)])
    if target.is_every and not (able := [o for o in able if o.node.duty == "active"]):
        raise BadInput.at("on", f"every node that allows {repository.name} is drained")
    return able
