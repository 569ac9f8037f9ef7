"""Paired runs: cases A and B alternate on one device. A round runs each in a fresh process."""

from collections import defaultdict
from typing import Annotated, Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import Body
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput, NotFound, Problem
from benchyard.core.git import GitInfo
from benchyard.core.projects import ProjectField
from benchyard.core.suites import Params, WorkloadName
from benchyard.core.text import Label
from benchyard.core.units import Metric, unit_of
from benchyard.core.workload import GPU_BACKEND
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch
from benchyard.db.scope import in_project
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.fleet import Device
from benchyard.db.tables.jobs import Job, Run
from benchyard.fleet.nodes import all_nodes, busy_node_ids
from benchyard.jobs import routing, targets
from benchyard.jobs.queries import run_summary, summarise_runs
from benchyard.jobs.requests import Tags
from benchyard.jobs.schemas import RunSummary
from benchyard.jobs.submission import queue_run
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.labels import format_params
from benchyard.results.comparing.missing import result_names
from benchyard.results.comparing.problems import without_defaults
from benchyard.results.comparing.queries import result_rows
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.comparing.schemas import Speedup
from benchyard.results.filter import ResultFilter
from benchyard.stats.estimates import mean
from benchyard.stats.verdicts import pairs

Outcome = Literal["waiting", "decided", "inconclusive", "failed"]
Rounds = list[tuple[ResultRow, ResultRow]]  # A's and B's result in each round.


class Variant(Body):
    """The settings that apply to only one of the two cases."""

    params: Params = Field({})
    backend: Label | None = None


class PairRequest(Body):
    workload: WorkloadName
    params: Params = Field({}, description="The parameters of both cases.")
    backend: Label = "auto"
    a: Variant = Variant()
    b: Variant = Variant()
    rounds: Annotated[int, Field(ge=pairs.MIN_ROUNDS, le=200)] = pairs.DEFAULT_ROUNDS
    on: Label = Field("any", description="A target. One matching device runs both cases.")
    name: Label | None = None
    tags: Tags = Field({})
    git: GitInfo | None = None
    project: ProjectField = None


class PairResult(BaseModel):
    name: str
    metric: Metric
    verdict: pairs.Verdict = Field(description="How B compares with A.")
    a: float = Field(description="The geometric mean of A's rounds.")
    b: float
    speedup: Speedup = Field(description="B's speed divided by A's, with its 99% interval.")
    rounds: list[tuple[float, float]] = Field(description="A's and B's median in each round.")
    note: str | None = Field(description="How contended rounds were treated, if there were any.")


class Pair(RunSummary):
    workload: str
    shared: str
    a: str
    b: str
    where: str
    rounds: int
    outcome: Outcome
    results: list[PairResult]


def submit_pair(session: Session, request: PairRequest, token: Token) -> Run:
    cases = [_parse_case(request, "a", request.a), _parse_case(request, "b", request.b)]
    if not set(result_names(cases[0])) & set(result_names(cases[1])):
        raise BadInput.at("b.params", "the two cases have no result in common")
    return queue_run(
        session,
        [cases[side] for side in pairs.abba_order(request.rounds)],
        on=targets.target_of(_choose_device(session, request.on, cases)).address,
        name=request.name or f"{request.workload} pair",
        tags=request.tags,
        origin="paired",
        token=token,
        git=request.git,
    )


def _parse_case(request: PairRequest, side: str, variant: Variant) -> Case:
    params = request.params | variant.params
    if "processes" in params:
        raise BadInput.at("params.processes", "a job is one process; use more rounds instead")
    backend = variant.backend or request.backend
    try:
        return Case.parse(request.workload, params | {"processes": 1}, backend)
    except BadInput as error:
        own = [f"params.{name}" for name in variant.params] + ["backend"] * bool(variant.backend)
        problems = [Problem(f"{side}.{at}" if at in own else at, why) for at, why in error.problems]
        raise BadInput(problems) from None


def _choose_device(session: Session, on: str, cases: list[Case]) -> Device:
    """Of the matching devices that can run both cases, choose one that can start soonest."""
    nodes = all_nodes(session)
    target = targets.parse_target(session, on, nodes)
    if target.is_every:
        raise BadInput.at("on", "a paired run stays on one node")
    on_gpu = target.kind == "gpu" or any(case.backend == GPU_BACKEND for case in cases)
    devices = [o.device for o in routing.DevicePool(nodes).matching(target.address, on_gpu)]
    able = [each for each in devices if not any(routing.fit_problem(case, each) for case in cases)]
    if not able:
        problems = (routing.fit_problem(case, each) for each in devices for case in cases)
        lacking = Problem("on", f"no {'GPU' if on_gpu else 'node'} matches")
        raise BadInput([next(filter(None, problems), lacking)])
    busy = busy_node_ids(session)
    return min(
        able, key=lambda d: (d.node.duty != "active", not d.node.is_online, d.node.id in busy)
    )


def list_pairs(session: Session, window: Window) -> Page[RunSummary]:
    query = sa.select(Run).where(in_project(session, Run), Run.origin == "paired")
    return window.newest_first(session, query, Run.id, lambda runs: summarise_runs(session, runs))


def pair_view(session: Session, run_id: int) -> Pair:
    if fetch(session, Run, run_id).origin != "paired":
        raise NotFound(f"Run {run_id} is not a paired run.")
    summary = run_summary(session, run_id)
    jobs = session.scalars(sa.select(Job).filter_by(run_id=run_id).order_by(Job.id)).all()
    order = pairs.abba_order(len(jobs) // 2)
    round_and_side = {job.id: (index // 2, order[index]) for index, job in enumerate(jobs)}
    rounds: dict[str, dict[int, dict[int, ResultRow]]] = defaultdict(lambda: defaultdict(dict))
    for row in result_rows(session, ResultFilter(run_ids=[run_id], counts=True)):
        number, side = round_and_side[row.job_id or 0]
        rounds[row.name][number][side] = row
    # A verdict before the end, or from only the rounds that succeeded, would void the interval.
    is_complete = summary.state == "succeeded"
    results = [
        _result(complete, is_complete)
        for own in rounds.values()
        if (complete := [(both[0], both[1]) for _, both in sorted(own.items()) if len(both) == 2])
    ]
    a, b = ({"backend": job.backend, **job.params} for job in jobs[:2])
    shared = without_defaults(jobs[0].workload, {k: v for k, v in a.items() if b[k] == v})
    device = jobs[0].target.rpartition(":")[2]
    implied = [("backend", "auto"), ("processes", 1)]
    is_decided = results and all(each.verdict != "inconclusive" for each in results)
    return Pair(
        **dict(summary),
        workload=jobs[0].workload,
        shared=format_params({k: v for k, v in shared.items() if (k, v) not in implied}),
        a=format_params({k: v for k, v in a.items() if b[k] != v}),
        b=format_params({k: v for k, v in b.items() if a[k] != v}),
        where=Inventory(session).device_name(jobs[0].target_node_id, device),
        rounds=len(jobs) // 2,
        outcome=_outcome(summary, bool(is_decided)),
        results=results,
    )


def _outcome(run: RunSummary, is_decided: bool) -> Outcome:
    if not run.is_finished:
        return "waiting"
    return "failed" if run.state == "failed" else "decided" if is_decided else "inconclusive"


def _comparable_rounds(rounds: Rounds) -> tuple[Rounds, str | None]:
    """Keep the clean rounds, or on a busy machine those in which both cases were contended."""
    clean = [(a, b) for a, b in rounds if not (a.is_contended or b.is_contended)]
    if len(clean) == len(rounds):
        return rounds, None
    disturbed = f"Other programs disturbed {len(rounds) - len(clean)} of {len(rounds)} rounds"
    if len(clean) >= pairs.MIN_ROUNDS:
        return clean, f"{disturbed}, which do not count."
    busy = [(a, b) for a, b in rounds if a.is_contended and b.is_contended]
    if len(busy) >= pairs.MIN_ROUNDS:
        return busy, f"{disturbed}. The {len(busy)} in which both cases were disturbed count."
    return [], f"{disturbed}, so too few are left for a verdict."


def _result(rounds: Rounds, is_complete: bool) -> PairResult:
    comparable, note = _comparable_rounds(rounds)
    log_speeds = [(a.log_speed, b.log_speed) for a, b in comparable or rounds]
    verdict, change = pairs.ratio(log_speeds)
    name, metric = rounds[0][0].name, rounds[0][0].metric
    a, b = (unit_of(metric).from_log_speed(mean(side)) for side in zip(*log_speeds, strict=True))
    return PairResult(
        name=name,
        metric=metric,
        verdict=verdict if is_complete and comparable else "inconclusive",
        a=a,
        b=b,
        speedup=Speedup.of(change, pairs.CONFIDENCE),
        rounds=[(a.value, b.value) for a, b in rounds],
        note=note,
    )
