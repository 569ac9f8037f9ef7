"""Queues a pair for Benchyard itself, such as to decide an alert, and reads a pair's verdict."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import Case
from benchyard.core.machine import Environment
from benchyard.core.pair_requests import pair_spec
from benchyard.core.pairing import DEFAULT_THRESHOLD, Both
from benchyard.db.rows import fetch
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.jobs import UNFINISHED, Job, Run, State
from benchyard.jobs.pair_planning import plan_pair
from benchyard.jobs.submission import enqueue
from benchyard.stats.verdicts.pair_report import PairReport, judge


class PairState(NamedTuple):
    state: State
    error: str | None
    report: PairReport | None  # None unless the job has succeeded, and its run is not excluded.
    environments: list[Both[Environment] | None]  # Of each case, as its sides really ran.

    @property
    def is_finished(self) -> bool:
        return self.state not in UNFINISHED


def queue_pair(
    session: Session,
    cases: Sequence[Both[Case]],
    *,
    on: str,
    name: str,
    tags: Mapping[str, str] = {},
    threshold: float = DEFAULT_THRESHOLD,
    seconds: float | None = None,
    token: Token | None = None,
) -> Run:
    """`threshold` is a fraction. Raises BadInput if no device of the target can run the pair."""
    plan = plan_pair(session, name, pair_spec(cases, threshold, seconds), on)
    run = Run(name=name, tags=dict(tags), token_id=token.id if token else None)
    enqueue(session, run, plan.jobs)
    return run


def read_pair(session: Session, run_id: int) -> PairState:
    run = fetch(session, Run, run_id)
    job = session.scalars(sa.select(Job).filter_by(run_id=run_id)).one()
    progress, counts = job.pair.progress, job.state == "succeeded" and not run.is_excluded
    report = judge(job.pair.resolved, progress) if counts else None
    return PairState(job.state, job.error, report, [case.environments for case in progress.cases])
