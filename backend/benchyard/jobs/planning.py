"""Expands a request into cases, and gives each its target."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

from sqlalchemy.orm import Session

from benchyard.core.acceptance_records import Terms
from benchyard.core.cases import MAX_JOBS_ON_ALL_NODES, Case, digest, expand_sweep
from benchyard.core.errors import BadInput, Problem
from benchyard.core.machine import Capacity
from benchyard.core.moments import now
from benchyard.core.pair_requests import all_sides
from benchyard.core.pairing import SIDES, PairSpec
from benchyard.core.parameters import UNCONFINED
from benchyard.core.suites import Entry, Suite, expand_entries, with_overrides
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Job
from benchyard.fleet.nodes import all_nodes
from benchyard.jobs.acceptance_evidence import reference_run
from benchyard.jobs.requests import RunRequest
from benchyard.jobs.routing import DevicePool, Offer, Requirements, closest_fit_problem, fit_problem
from benchyard.jobs.suites import find_suite
from benchyard.jobs.targets import ANY, Target, parse_target, target_of
from benchyard.stats.acceptance.evidence import Evidence
from benchyard.stats.acceptance.references import terms_for


@dataclass(frozen=True)
class PlannedJob:
    """A case and its target, before they are stored as a job."""

    case: Case
    target: Target
    pair: PairSpec | None = None  # For a pair, whose first case of side A is then `case`.

    @classmethod
    def of_pair(cls, pair: PairSpec, target: Target) -> Self:
        return cls(pair.cases[0].a.parse(), target, pair)

    @classmethod
    def of_job(cls, job: Job) -> Self:
        target = Target(job.target, node_id=job.target_node_id)
        return cls.of_pair(job.pair.asked, target) if job.is_pair else cls(job.case, target)

    @property
    def requirements(self) -> Requirements:
        if self.pair:
            return Requirements.of_pair(all_sides(self.pair))
        return Requirements.of_case(self.case)

    @property
    def case_key(self) -> str:
        if self.pair:
            return digest(self.pair.model_dump(mode="json"))[:20]
        case = self.case
        what = [case.workload.name, case.backend, case.params.model_dump(mode="json")]
        return digest([*what, *case.runtime_key, *case.device_key])[:20]

    def columns(self) -> dict[str, Any]:
        params = self.case.params.model_dump(mode="json")
        for side in (case[side] for case in self.pair.cases for side in SIDES) if self.pair else ():
            params = {k: v for k, v in params.items() if side.params.get(k) == v}
        return {
            "params": params,
            "case_key": self.case_key,
            "target": self.target.address,
            "target_node_id": self.target.node_id,
            **self.requirements._asdict(),
        }


@dataclass
class Plan:
    name: str
    target: Target
    pool: DevicePool
    jobs: list[PlannedJob] = field(default_factory=list)
    refusals: list[BadInput] = field(default_factory=list)  # For the cases that cannot run.
    terms: Terms | None = None  # If the suite expects anything.

    @property
    def nodes_left_out(self) -> list[Node]:
        """The target's nodes that can run no case, such as one whose GPUs are missing."""
        if not (self.terms and self.target.is_every):
            return []
        served = {job.target.node_id for job in self.jobs}
        nodes = (offer.node for offer in self.pool.matching(self.target.address, False))
        return [node for node in nodes if node.duty == "active" and node.id not in served]

    def require_all(self) -> Self:
        """Raises the first refusal, for callers that queue all cases or none."""
        if self.refusals:
            raise self.refusals[0]
        return self


def plan_run(session: Session, request: RunRequest) -> Plan:
    pool = DevicePool(all_nodes(session))
    target = parse_target(session, request.on, pool.nodes)
    sources = [name for name in ("workload", "suite", "cases") if getattr(request, name)]
    if len(sources) != 1:
        raise BadInput.at("workload", "name either a workload, a suite or a list of cases")
    on_gpu = target.kind == "gpu"
    suite = find_suite(session, request.suite) if request.suite else None
    if request.workload:
        cases = expand_sweep(request.workload, request.params, request.backend, request.runtime)
        name = f"{request.workload} sweep" if len(cases) > 1 else request.workload
        sweep = request.model_dump(include={"workload", "params", "backend", "runtime"})
        entries = {0: Entry(**sweep, device="gpu" if on_gpu else None)}
    elif request.params:
        raise BadInput.at("params", "a suite sets its own parameters; name a workload instead")
    else:
        listed = suite.cases if suite else request.cases or []
        entries = with_overrides(listed, request.backend, request.runtime, on_gpu)
        cases, name = expand_entries(entries), f"{request.suite or 'own'} suite"
    plan = _assign_targets(Plan(request.name or name, target, pool), cases)
    plan.terms = _terms(session, request, suite, list(entries.values()))
    return plan


def _terms(
    session: Session, request: RunRequest, saved: Suite | None, entries: list[Entry]
) -> Terms | None:
    suite = Suite(
        description=saved.description if saved else None,
        cases=entries,
        expect=request.expect or (saved.expect if saved else None),
        burn_in=request.burn_in or (saved.burn_in if saved else None),
    )
    if not (suite.expects_anything or request.references):
        return None
    return terms_for(Evidence(), suite, request.references, partial(reference_run, session))


def plan_cases(session: Session, name: str, cases: Sequence[Case], on: str) -> Plan:
    pool = DevicePool(all_nodes(session))
    return _assign_targets(Plan(name, parse_target(session, on, pool.nodes), pool), cases)


def _assign_targets(plan: Plan, cases: Sequence[Case]) -> Plan:
    target, jobs = plan.target, list[PlannedJob]()
    for asked in cases:
        try:
            case = _for_target(asked, target)
            offers = _eligible_devices(case, target, plan.pool)
            if case.params.numa != UNCONFINED:
                jobs += _on_numa_nodes(case, target, offers)
            elif target.is_every:
                jobs += [PlannedJob(case, target_of(offer.device)) for offer in offers]
            else:
                jobs.append(PlannedJob(case, target))
        except BadInput as refusal:
            plan.refusals.append(refusal)
        if len(jobs) > MAX_JOBS_ON_ALL_NODES:
            message = f"this makes more jobs than a run holds ({MAX_JOBS_ON_ALL_NODES})"
            raise BadInput.at("on", message)
    plan.jobs = jobs
    return plan


def _on_numa_nodes(case: Case, target: Target, offers: Sequence[Offer]) -> list[PlannedJob]:
    """The node is chosen now, so that all of a sweep's NUMA nodes are those of one machine."""
    jobs, problem = [], Problem("on", "no node has joined yet; start `benchyard worker` on one")
    for offer in sorted(
        offers, key=lambda o: (o.node.duty != "active", o.node.online_until < now())
    ):
        own = case.on_each_numa_node(Capacity.model_validate(offer.node.capacity))
        if problems := list(filter(None, (fit_problem(each, offer.device) for each in own))):
            problem = problems[0]
            continue
        jobs += [PlannedJob(each, target_of(offer.device)) for each in own]
        if not target.is_every:
            break
    if not jobs:
        raise BadInput([problem])
    return jobs


def _for_target(case: Case, target: Target) -> Case:
    """Binds a case for a GPU target to GPUs, so that it can never fall back to a CPU."""
    if target.kind == "cpu" and case.is_for_gpu:
        raise BadInput.at("backend", f"{case.gpu_demand}, and the target is a CPU")
    if target.kind != "gpu":
        return case
    if case.params.numa != UNCONFINED:
        raise BadInput.at("params.numa", "applies only to CPUs, and the target is a GPU")
    if not case.workload.gpu_backends:
        raise BadInput.at("on", f"{case.workload.name} does not run on a GPU")
    return case.for_gpu()


def _eligible_devices(case: Case, target: Target, pool: DevicePool) -> list[Offer]:
    """Returns the target's devices that can run the case, and raises BadInput if none can."""
    if not (matching := pool.matching(target.address, case.is_for_gpu)):
        if case.is_for_gpu:
            whose = "in the fleet" if target.address == ANY else "of this target"
            raise BadInput.at("on", f"no node {whose} has a GPU")
        if pool.nodes:
            raise BadInput.at("on", "no node in service matches this target")
        if target.is_every or target.address != ANY:
            raise BadInput.at("on", "no node has joined yet; start `benchyard worker` on one")
        return []
    if not (able := pool.capable(target.address, Requirements.of_case(case))):
        raise BadInput([closest_fit_problem(case, matching)])
    if target.is_every and not (able := [o for o in able if o.node.duty == "active"]):
        raise BadInput.at("on", f"every node that could run a {case.workload.name} case is drained")
    return able
