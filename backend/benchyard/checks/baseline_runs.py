"""Finds the run that a check's option `baseline` names: by its id, a tag, a branch or a commit."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.bodies import LARGEST_ID
from benchyard.core.errors import BadInput, NotFound, quote
from benchyard.core.git import BRANCH_TAG, COMMIT_TAG, normal_branch
from benchyard.core.text import parse_pairs
from benchyard.db.rows import fetch
from benchyard.db.scope import in_project, project_of
from benchyard.db.tables.jobs import Run
from benchyard.results.commits import find_commit
from benchyard.results.commits.default_branch import on_default_branch
from benchyard.results.comparing.ancestry import (
    Position,
    base_on_branch,
    position_of,
)
from benchyard.results.comparing.histories import latest_clean
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.comparing.runs import (
    IS_IN_HISTORY,
    Condition,
    comes_before,
    latest_comparable,
    latest_of_branch,
    select_runs,
)
from benchyard.results.filter import ResultFilter
from benchyard.results.tags import runs_tagged


class BaselineRun(NamedTuple):
    run: Run
    substitutes: Condition  # These runs may stand in for its contended results.
    # The checked run has the baseline's tag too, so the baseline may be a failure that it retries.
    is_own_tag: bool = False


def find_baseline_run(
    session: Session, run: Run, position: Position, text: str
) -> BaselineRun | None:
    """None means that the default branch's history is the baseline."""
    if not text:
        return None
    if "=" in text:
        return _by_tag(session, run, position, *parse_pairs([text], "baseline").popitem())
    is_id = text.isdecimal() and len(text) < 20 and 0 < int(text) <= LARGEST_ID
    if is_id and session.scalar(
        sa.select(Run.id).where(in_project(session, Run), Run.id == int(text))
    ):
        if int(text) == run.id:
            raise BadInput.at("baseline", "must not be the run that is checked")
        return BaselineRun(fetch(session, Run, int(text)), Run.id < int(text))
    if (branch := normal_branch(text)) == project_of(session).default_branch:
        return None
    if latest_of_branch(session, branch, 1):
        return _by_branch(session, run, position, branch)
    if commit := find_commit(session, text):
        return _latest(session, run, f"of the commit {quote(text)}", Run.commit_id == commit.id)
    if is_id:
        raise NotFound(f"There is no run {text}.")
    problem = f"must be a run's id, a branch, a commit, or a tag as KEY=VALUE; got {quote(text)}"
    raise BadInput.at("baseline", problem)


def _by_tag(session: Session, run: Run, position: Position, key: str, value: str) -> BaselineRun:
    """Runs of the default branch come first, so that a pull request is no baseline by accident."""
    is_tagged: Condition = Run.id.in_(runs_tagged(key, value))
    is_own_tag = run.tags.get(key) == value
    if key == BRANCH_TAG:
        is_tagged, is_own_tag = (
            Run.branch == normal_branch(value),
            run.branch == normal_branch(value),
        )
    elif key == COMMIT_TAG and (commit := find_commit(session, value)):
        is_tagged = Run.commit_id == commit.id
    if key != COMMIT_TAG:
        is_tagged &= IS_IN_HISTORY
    if is_own_tag and run.commit_id and key != COMMIT_TAG:
        is_tagged &= comes_before(position.first_place)
    preferred = [] if key in (BRANCH_TAG, COMMIT_TAG) else [is_tagged & on_default_branch(session)]
    found = _latest(session, run, f"with the tag {quote(f'{key}={value}')}", *preferred, is_tagged)
    return found._replace(is_own_tag=is_own_tag)


def _by_branch(session: Session, run: Run, position: Position, branch: str) -> BaselineRun:
    """The run of the nearest ancestor on that branch, or else the branch's latest run so far."""
    is_on_branch = Run.branch == branch
    if base := base_on_branch(session, run, branch):
        is_on_branch &= comes_before(base.before)
    elif run.commit_id and run.branch == branch:
        is_on_branch &= comes_before(position.first_place)
    return _latest(session, run, f"of the branch {quote(branch)}", is_on_branch)


def _latest(session: Session, run: Run, described: str, *choices: Condition) -> BaselineRun:
    for is_candidate in choices:
        if found := latest_comparable(session, run, is_candidate):
            return BaselineRun(fetch(session, Run, found), is_candidate)
    raise NotFound(f"No other finished run {described} has any of these cases.")


def clean_substitutes(
    session: Session, run: Run, baseline: BaselineRun, series_ids: Collection[int]
) -> list[ResultRow]:
    """The latest clean results of these series, up to the baseline and on its branch."""
    if not series_ids:
        return []
    position = position_of(session, baseline.run)
    runs = select_runs(session, Run.id != run.id, baseline.substitutes)
    runs = runs if position.is_mainline else runs.where(Run.branch == baseline.run.branch)
    wanted = ResultFilter(run_ids=runs, is_mainline=position.is_mainline)
    return latest_clean(session, series_ids, wanted, through=position.last_place)
