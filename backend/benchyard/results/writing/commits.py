"""Records the commit and the branch of a run, and gives its new results their place in history."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.git import BRANCH_TAG, COMMIT_TAG, GitInfo, normal_branch
from benchyard.db import bulk
from benchyard.db.scope import project_id_of
from benchyard.db.tables.alerts import Confirmation
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.results import StoredResult
from benchyard.results.commits.default_branch import is_on_default_branch
from benchyard.results.commits.graph import CommitGraph
from benchyard.results.commits.learning import learn
from benchyard.results.commits.ordering import believed_time, put_in_order
from benchyard.results.writing.branches import (
    holds_lock,
    lock_history,
    may_become_default,
    rebuild_history,
)
from benchyard.results.writing.places import Place, move_results, places_of_runs
from benchyard.results.writing.revisions import revise_series

_REQUEST_TIME = timedelta(seconds=1)  # An undated post gets its time just before its commit does.
_HAS_CONTENT = sa.select(
    sa.exists().where(Job.run_id == sa.bindparam("run_id"))
    | sa.exists().where(StoredResult.run_id == sa.bindparam("run_id"))
)
_NEEDING_A_PLACE = bulk.ForEach(
    Run.id,
    sa.select(Run.id)
    .where(Run.branch.is_not(None) | Run.commit_id.is_not(None) | (Run.origin == "paired"))
    .limit(1),
)


def record_git(session: Session, run: Run, git: GitInfo | None = None) -> None:
    """Call this after flushing a new run, and after changing a run's tags."""
    if git is None and COMMIT_TAG in run.tags:
        git = GitInfo.model_construct(commit=run.tags[COMMIT_TAG])
    branch = (git.branch if git else None) or run.tags.get(BRANCH_TAG)
    former = run.branch, run.commit_id
    if not (git or branch or any(former)):
        return
    project = lock_history(session, run.project_id)
    run.branch, run.commit_id = branch and normal_branch(branch), None
    is_new_default = run.branch is not None and may_become_default(project, run.branch)
    moved_ids: set[int] = set()
    if git:
        is_on_default = is_new_default or is_on_default_branch(session, run)
        run.commit_id, moved_ids = learn(CommitGraph(session, project.id), git, is_on_default)
    run_ids = [] if former == (run.branch, run.commit_id) else _with_reruns(session, run)
    revise_series(session, move_results(session, moved_ids))
    if run_ids and run.commit_id:
        first = sa.select(sa.func.min(StoredResult.measured_at)).filter_by(run_id=run.id)
        _move_to_first_measurement(
            session, {run.commit_id: session.scalar(first) or run.created_at}
        )
    if is_new_default or (run_ids and any(former)):
        rebuild_history(session, project, run_ids)
    else:
        revise_series(session, move_results(session, (), run_ids))


def _with_reruns(session: Session, run: Run) -> list[int]:
    """Gives a run's reruns its commit and branch. Returns all their ids, unless the run is new."""
    if not session.connection().scalar(_HAS_CONTENT, {"run_id": run.id}):
        return []
    rerun_ids = sa.select(Confirmation.run_id).join(Job).where(Job.run_id == run.id)
    rerun_ids = rerun_ids.where(Confirmation.purpose != "pair")
    update = sa.update(Run).values(branch=run.branch, commit_id=run.commit_id)
    return [run.id, *session.scalars(update.where(Run.id.in_(rerun_ids)).returning(Run.id))]


def history_columns(
    session: Session, run_ids: Sequence[int | None], measured_at: Sequence[datetime]
) -> dict[str, Sequence[Any]]:
    """The `commit_id`, `is_mainline` and `ordered_at` of new results, for `bulk.insert_columns`."""
    places: dict[int | None, Place] = dict.fromkeys(run_ids, Place())
    wanted = [run_id for run_id in places if run_id]
    project_id = project_id_of(session)
    if wanted and (
        holds_lock(session, project_id) or _NEEDING_A_PLACE.run(session, wanted).first()
    ):
        lock_history(session, project_id)
        places.update(places_of_runs(session, wanted).items())
        earlier: dict[int, datetime] = {}
        for run_id, moment in set(zip(run_ids, measured_at, strict=True)):
            commit_id, _, ordered_at = places[run_id]
            if (
                commit_id
                and ordered_at
                and moment < earlier.get(commit_id, ordered_at - _REQUEST_TIME)
            ):
                earlier[commit_id] = moment
        if earlier and _move_to_first_measurement(session, earlier):
            places.update(places_of_runs(session, wanted).items())
    commit_ids, is_mainline, ordered = zip(*map(places.__getitem__, run_ids), strict=True)
    text = cache(partial(bulk.timestamp_text, session))
    return {
        "commit_id": commit_ids,
        "is_mainline": list(map(int, is_mainline)),
        "ordered_at": [text(at or own) for at, own in zip(ordered, measured_at, strict=True)],
    }


def _move_to_first_measurement(session: Session, moments: Mapping[int, datetime]) -> bool:
    """A commit without a time is no later than its results, which may be older than their run."""
    graph = CommitGraph(session, project_id_of(session))
    undated = [each for each in graph.load_ids(moments) if not believed_time(each)]
    for commit in undated:
        commit.ordered_at = min(commit.ordered_at, moments[commit.id])
    graph.load_names(sha for commit in undated for sha in commit.parents or ())
    put_in_order(graph)
    moved_ids = graph.save()
    revise_series(session, move_results(session, moved_ids))
    return bool(moved_ids)
