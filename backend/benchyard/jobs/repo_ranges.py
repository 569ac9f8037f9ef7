"""Turns a node's listing of commits into one run for each commit that has not been measured."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.git import COMMIT_TAG, GitInfo, normal_branch, short_commit
from benchyard.core.repo_outcomes import Revision
from benchyard.core.repo_tasks import RepoTask
from benchyard.core.text import MAX_LABEL
from benchyard.db.scope import in_project
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import REPEATING, UNFINISHED, Job, Run
from benchyard.db.tables.repositories import FollowedBranch, RepoJob
from benchyard.fleet.nodes import all_nodes
from benchyard.jobs.repo_planning import PlannedRepoJob, default_name, eligible_devices
from benchyard.jobs.routing import DevicePool
from benchyard.jobs.submission import enqueue
from benchyard.jobs.targets import parse_target, target_of
from benchyard.results.commits.queries import with_known_parents


def queue_commits(
    session: Session, listing: Job, listed: Sequence[Revision], branch: str | None
) -> None:
    """`listed` is oldest first. Without a start of the range, only its last commit counts."""
    asked, parent = listing.repo.task, listing.run
    listed = listed if asked.base else listed[-1:]
    task = RepoTask(kind="measure", benchmarks=asked.benchmarks, runtimes=asked.runtimes)
    on_each_node = _jobs_for_each_commit(session, listing, task)
    measured = _measured(session, on_each_node[0], listed, branch)
    is_named = parent.name != default_name(listing.repo.repository, asked)
    name = (parent.name if is_named else listing.workload)[: MAX_LABEL - 20]
    commits = with_known_parents(session, listed)
    run_ids = []
    for commit in commits:
        own_task = task.model_copy(update={"rev": commit.commit})
        if jobs := [
            replace(job, task=own_task)
            for job in on_each_node
            if (commit.commit, job.target.node_id) not in measured
        ]:
            run = Run(
                name=f"{name} at {short_commit(commit.commit)}",
                tags={key: value for key, value in parent.tags.items() if key != COMMIT_TAG},
                origin=parent.origin,
                token_id=parent.token_id,
                schedule_id=parent.schedule_id,
            )
            git = GitInfo(**dict(commit), branch=branch)
            enqueue(session, run, jobs, listing.time_limit_seconds, git=git)
            run_ids.append(run.id)
    listing.repo.run_ids = run_ids
    if run_ids:
        of_range = sa.update(RepoJob).where(RepoJob.run_id.in_(run_ids))
        session.execute(of_range.values(last_run_id=run_ids[-1]))
    if parent.schedule_id and listed:
        session.merge(FollowedBranch(schedule_id=parent.schedule_id, commit=listed[-1].commit))


def _jobs_for_each_commit(session: Session, listing: Job, task: RepoTask) -> list[PlannedRepoJob]:
    """A series belongs to one node. So unless the target is `all`, one node gets every commit.

    That is the node that last measured these benchmarks, or else the one that listed the commits.
    """
    pool, repository = DevicePool(all_nodes(session)), listing.repo.repository
    target = parse_target(session, listing.repo.measure_on or listing.target, pool.nodes)
    able = eligible_devices(pool, target, repository, task)
    jobs = {o.node.id: PlannedRepoJob(repository, task, target_of(o.device)) for o in able}
    first = next(iter(jobs.values()))
    if target.is_every:
        return list(jobs.values())
    working = [offer.node.id for offer in able if offer.node.is_working]
    former = sa.select(Job.node_id).filter_by(case_key=first.case_key, state="succeeded")
    former = former.where(in_project(session, Job), Job.node_id.in_(working))
    node_id = session.scalar(former.order_by(Job.id.desc()).limit(1)) or listing.node_id
    return [jobs.get(node_id or "", first)]


def _measured(
    session: Session, job: PlannedRepoJob, listed: Sequence[Revision], branch: str | None
) -> set[tuple[str, str]]:
    """The commits and nodes that have these benchmarks' results on the branch, or soon will."""
    whole_suite = replace(job, task=job.task.model_copy(update={"benchmarks": []}))
    query = (
        sa.select(Commit.sha, sa.func.coalesce(Job.target_node_id, Job.node_id))
        .join_from(Commit, Run, Run.commit_id == Commit.id)
        .join(Job, Job.run_id == Run.id)
        .where(in_project(session, Commit), Commit.sha.in_([each.commit for each in listed]))
        .where(Run.branch.is_not_distinct_from(branch and normal_branch(branch)))
        .where(~Run.is_excluded, Run.origin.not_in(REPEATING))
        .where(Job.case_key.in_([job.case_key, whole_suite.case_key]))
        .where(Job.state.in_(["succeeded", *UNFINISHED]))
    )
    return {(sha, node_id) for sha, node_id in session.execute(query)}
