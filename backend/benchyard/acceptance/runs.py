"""Judges the nodes of stored runs, or drafts expectations from them."""

from functools import partial
from typing import Annotated

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import LARGEST_ID, Body
from benchyard.core.errors import BadInput, NotFound
from benchyard.core.projects import ProjectField
from benchyard.core.suites import Suite
from benchyard.core.text import Label
from benchyard.db.scope import in_project
from benchyard.db.tables.acceptance import RunTerms
from benchyard.db.tables.jobs import REPEATING, Run
from benchyard.jobs.acceptance_evidence import RUNS, evidence_of_runs, reference_run
from benchyard.jobs.requests import References, Tags
from benchyard.jobs.suites import find_suite
from benchyard.results.tags import runs_tagged
from benchyard.stats.acceptance.delivery import judge
from benchyard.stats.acceptance.drafting import DEFAULT_MARGIN, MAX_MARGIN, draft_expectations
from benchyard.stats.acceptance.evidence import Evidence
from benchyard.stats.acceptance.references import terms_for
from benchyard.stats.acceptance.schemas import Acceptance

MAX_RUNS = 10_000
RunIds = Annotated[list[Annotated[int, Field(ge=1, le=LARGEST_ID)]], Field(max_length=MAX_RUNS)]


class Delivery(Body):
    """Give ids, tags or a name. A run must match all that are given."""

    project: ProjectField = None
    run_ids: RunIds = Field([], description="The ids of runs.")
    tags: Tags = Field({}, description="Takes every run that has all of these tags.")
    name: Label | None = Field(None, description="Takes every run that has this name.")
    suite: Label | Suite | None = Field(
        None, description="A suite or its name. By default, the runs' own is used."
    )


class AcceptanceRequest(Delivery):
    references: References = Field(
        {}, description="For each name in the expectations, a run's id or name. '' is for all."
    )


class DraftRequest(Delivery):
    margin: float = Field(DEFAULT_MARGIN, ge=0, le=MAX_MARGIN, description="In percent.")


def accept(session: Session, request: AcceptanceRequest) -> Acceptance:
    run_ids, evidence = _evidence(session, request)
    load = partial(reference_run, session)
    answer = judge(
        terms_for(evidence, _suite(session, request), request.references, load), evidence
    )
    answer.run_ids = run_ids
    return answer


def draft(session: Session, request: DraftRequest) -> str:
    _, evidence = _evidence(session, request)
    return draft_expectations(evidence, _suite(session, request), request.margin)


def has_terms(session: Session, run_id: int) -> bool:
    """Whether the run expects anything of its nodes, or came from a node file."""
    return session.get(RunTerms, run_id) is not None


def latest_run_with_terms(session: Session) -> int | None:
    query = sa.select(sa.func.max(Run.id)).join(RunTerms, RunTerms.run_id == Run.id)
    counts = ~Run.is_excluded & Run.origin.not_in(REPEATING)
    return session.scalar(query.where(in_project(session, Run), counts))


def _suite(session: Session, delivery: Delivery) -> Suite | None:
    suite = delivery.suite
    return find_suite(session, suite) if isinstance(suite, str) else suite


def _evidence(session: Session, delivery: Delivery) -> tuple[list[int], Evidence]:
    if not (delivery.run_ids or delivery.tags or delivery.name):
        raise BadInput.at("run_ids", "give a run's id, or a tag or a name that the runs have")
    query = RUNS.where(in_project(session, Run)).order_by(Run.id).limit(MAX_RUNS + 1)
    if delivery.run_ids:
        query = query.where(Run.id.in_(delivery.run_ids))
    else:
        query = query.where(~Run.is_excluded, Run.origin.not_in(REPEATING))
    if delivery.name:
        query = query.where(Run.name == delivery.name)
    for tag in delivery.tags.items():
        query = query.where(Run.id.in_(runs_tagged(*tag)))
    runs = session.execute(query).all()
    run_ids = [run.id for run in runs]
    if absent := set(delivery.run_ids) - set(run_ids):
        which = " with this tag or name" if delivery.tags or delivery.name else ""
        raise NotFound(f"There is no run {min(absent)}{which}.")
    if not runs:
        raise NotFound("No run has this tag or name, apart from excluded ones.")
    if len(runs) > MAX_RUNS:
        raise BadInput.at("tags", f"more than {MAX_RUNS:,} runs match; add a tag")
    for run in runs:
        if run.is_excluded:
            raise BadInput.at("run_ids", f"run {run.id} is excluded; restore it first")
    return run_ids, evidence_of_runs(session, runs)
