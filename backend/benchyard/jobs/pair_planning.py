"""Plans a pair as one job, for any one device of its target that can run all of its cases."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from benchyard.core.case_spec import CaseSpec
from benchyard.core.errors import BadInput
from benchyard.core.pair_requests import all_sides, expand_pair, with_sides
from benchyard.core.pairing import Both, PairSpec
from benchyard.db.tables.jobs import Job
from benchyard.fleet.nodes import all_nodes
from benchyard.jobs.planning import Plan, PlannedJob, plan_cases
from benchyard.jobs.requests import PairRequest
from benchyard.jobs.routing import closest_pair_problem
from benchyard.jobs.suites import find_suite
from benchyard.jobs.targets import parse_target


def plan_pair_request(session: Session, request: PairRequest) -> Plan:
    request.require_one_source()
    is_for_gpu = parse_target(session, request.on, all_nodes(session)).kind == "gpu"
    entries = find_suite(session, request.suite).cases if request.suite else request.cases
    spec = request.spec_of(expand_pair(request, entries, is_for_gpu))
    name = request.name or f"{request.workload or request.suite or 'own suite'} pair"
    return plan_pair(session, name, spec, request.on)


def plan_pair(session: Session, name: str, spec: PairSpec, on: str) -> Plan:
    plan = plan_cases(session, name, all_sides(spec), on)
    if plan.target.is_every:
        raise BadInput.at("on", "a pair runs on one device, so leave out `all`")
    cases = [job.case for job in plan.require_all().jobs]  # On a GPU, their backend is now fixed.
    if len({case.is_for_gpu for case in cases}) > 1:
        raise BadInput.at("backend", "one device runs a pair, so it cannot mix a CPU and a GPU")
    job = PlannedJob.of_pair(with_sides(spec, cases), plan.target)
    matching = plan.pool.matching(plan.target.address, job.case.is_for_gpu)
    if matching and not plan.pool.capable(plan.target.address, job.requirements):
        raise BadInput([closest_pair_problem(cases, matching)])
    return replace(plan, jobs=[job])


def spec_of_many_jobs(jobs: Sequence[Job]) -> PairSpec:
    """For a pair that version 0.1.0 stored, with two jobs for each round and side A first."""
    a, b = (CaseSpec(workload=j.workload, params=j.params, backend=j.backend) for j in jobs[:2])
    return PairSpec(cases=[Both[CaseSpec](a=a, b=b)], rounds=len(jobs) // 2)
