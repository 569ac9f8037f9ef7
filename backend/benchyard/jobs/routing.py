"""Matches jobs with the devices that can run them, in SQL to claim and in Python to plan."""

import json
import shlex
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import Case
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput, Problem
from benchyard.core.machine import Capacity
from benchyard.core.moments import now
from benchyard.core.pair_requests import all_sides
from benchyard.core.protocol import WAITING_FOR_TURN
from benchyard.core.runtimes import DEFAULT_RUNTIME, runtime_problem, torch_problem
from benchyard.core.workload import GPU_BACKEND, TORCH
from benchyard.db.tables.fleet import Device, Node
from benchyard.db.tables.jobs import Job
from benchyard.jobs.targets import addresses_of

# The usual cause is that a workload's package was changed or removed after the submission.
CANNOT_RUN = "This case can no longer run: {}."
OTHER_VERSION = "{} has {}, and the server has {}; install the same on both, and restart them"

_IS_FOR_CPU = Job.gpu_memory_needed.is_(None)


class Requirements(NamedTuple):
    """What a job requires of a device. The fields are named after the job's columns."""

    workload: str
    backend: str
    runtime: str
    threads_needed: int
    memory_needed: int
    gpu_memory_needed: int | None
    pair_software: str | None = None  # A JSON list of each workload, backend and runtime.
    repo_url_key: str | None = None
    base_runtime: str | None = None

    @classmethod
    def of_case(cls, case: Case) -> Self:
        gpu_memory = case.gpu_memory_needed if case.is_for_gpu else None
        software = case.workload.name, case.backend, case.runtime
        return cls(*software, case.threads_needed, case.memory_needed, gpu_memory)

    @classmethod
    def of_pair(cls, sides: Sequence[Case]) -> Self:
        """Sides that do not fit into memory together take turns, so the largest one decides."""
        each = [cls.of_case(side) for side in sides]
        return each[0]._replace(
            threads_needed=max(own.threads_needed for own in each),
            memory_needed=max(own.memory_needed for own in each),
            gpu_memory_needed=max(own.gpu_memory_needed or 0 for own in each) or None,
            pair_software=json.dumps(sorted({own[:3] for own in each})),
        )

    @classmethod
    def of_job(cls, job: Job) -> Self:
        return cls(*(getattr(job, name) for name in cls._fields))

    @property
    def is_for_gpu(self) -> bool:
        return self.gpu_memory_needed is not None


class Offer:
    """A device, with the backends, runtimes, threads and memory that it offers to jobs."""

    def __init__(self, device: Device) -> None:
        self.device, self.node = device, device.node
        self.addresses = addresses_of(device)
        self.threads: int = self.node.capacity["threads"]
        self.memory: int = self.node.capacity["memory_bytes"]
        self.gpu_memory = device.gpu.memory_bytes if device.gpu else None
        # A newer worker may offer what this server does not know.
        self.backends = {name: self._backends(name) for name in WORKLOADS}
        self.runtimes = self.node.runtime_profiles
        self.repo_url_keys = [] if device.gpu or self.node.repo_refusal else self.node.allowed_repos
        self.repo_runtimes = [name for name, each in self.runtimes.items() if not each.problem]

    def _backends(self, name: str) -> list[str]:
        """With the optional ones, which `runtime_problem` looks for in each runtime."""
        workload, installed = WORKLOADS[name], self.node.backends.get(name, [])
        # The server counts the work that the node times, so both need the same version.
        if self.node.packages.get(name) != workload.package:
            return []
        if self.gpu_memory:  # Every backend needs CuPy there, for its arrays and its clock.
            return list(workload.gpu_backends) if GPU_BACKEND in installed else []
        automatic = [each for each in workload.automatic_backends if each in installed]
        return ["auto", *automatic, *workload.optional_backends] if automatic else []

    def runtime_problem(
        self, workload: str, backend: str, runtime: str, subject: str = ""
    ) -> Problem | None:
        """`backend` must be one that the device offers for the workload."""
        if backend == "auto":
            backend = self.backends[workload][1]
        on_gpu = bool(self.gpu_memory)
        if runtime == DEFAULT_RUNTIME and backend in WORKLOADS[workload].optional_backends:
            # A worker that has not tried its own runtime yet has told no version.
            version = self.runtimes[runtime].environment.get(TORCH) or ""
            is_installed = backend in self.node.backends[workload]
            return torch_problem(version if is_installed else None, subject, on_gpu)
        return runtime_problem(runtime, self.runtimes, workload, backend, subject, on_gpu)

    def can_run(self, workload: str, backend: str, runtime: str) -> bool:
        is_offered = backend in self.backends.get(workload, ())
        return is_offered and not self.runtime_problem(workload, backend, runtime)

    def can_run_pair(self, software: str | None) -> bool:
        return software is None or all(self.can_run(*each) for each in json.loads(software))

    def meets(self, needs: Requirements) -> bool:
        if needs.repo_url_key:
            has_runtimes = {needs.runtime, needs.base_runtime} <= {*self.repo_runtimes}
            return has_runtimes and needs.repo_url_key in self.repo_url_keys
        return (
            needs.is_for_gpu == bool(self.gpu_memory)
            and self.can_run(needs.workload, needs.backend, needs.runtime)
            and self.can_run_pair(needs.pair_software)
            and needs.threads_needed <= self.threads
            and needs.memory_needed <= self.memory
            and (needs.gpu_memory_needed or 0) <= (self.gpu_memory or 0)
        )

    def claimable_jobs(self) -> sa.ColumnElement[bool]:
        """`meets` in SQL, without `can_run_pair`. The job's target must match the device too."""
        offered = [(workload, name) for workload, names in self.backends.items() for name in names]
        alike = defaultdict(list)  # Most runtimes run everything, so they share one condition.
        for runtime in self.runtimes:
            alike[tuple(pair for pair in offered if self.can_run(*pair, runtime))].append(runtime)
        software = [
            sa.and_(Job.runtime.in_(runtimes), sa.tuple_(Job.workload, Job.backend).in_(pairs))
            for pairs, runtimes in alike.items()
        ]
        if self.repo_url_keys:
            runs_both = (side.in_(self.repo_runtimes) for side in (Job.runtime, Job.base_runtime))
            software.append(sa.and_(Job.repo_url_key.in_(self.repo_url_keys), *runs_both))
        return sa.and_(
            Job.target.in_(self.addresses),
            sa.or_(*software),
            Job.threads_needed <= self.threads,
            Job.memory_needed <= self.memory,
            Job.gpu_memory_needed <= self.gpu_memory if self.gpu_memory else _IS_FOR_CPU,
        )


def _is_due() -> sa.ColumnElement[bool]:
    return sa.and_(Job.state == "queued", sa.or_(Job.not_before.is_(None), Job.not_before <= now()))


def queued_jobs_for(node: Node) -> sa.ColumnElement[bool]:
    return sa.and_(_is_due(), sa.or_(*(Offer(device).claimable_jobs() for device in node.devices)))


def first_runnable(session: Session, node: Node, first: sa.Select[Job]) -> Job | None:
    """Runs a query for one of `queued_jobs_for`, passing over pairs that the node cannot run."""
    while (job := session.scalar(first)) and job.is_pair:
        if any(Offer(device).can_run_pair(job.pair_software) for device in node.devices):
            break
        first = first.where(Job.pair_software.is_distinct_from(job.pair_software))
    return job


def queued_requirements(session: Session) -> dict[str, list[Requirements]]:
    """For each target, the smallest requirements of each kind of job that is queued for it."""
    kind = (Job.target, Job.workload, Job.backend, Job.runtime, Job.threads_needed)
    least = (sa.func.min(Job.memory_needed), sa.func.min(Job.gpu_memory_needed))
    demand = defaultdict(list)
    software = (Job.pair_software, Job.repo_url_key, Job.base_runtime)
    query = sa.select(*kind, *least, *software).where(_is_due())
    for target, *needs in session.execute(query.group_by(*kind, *software, _IS_FOR_CPU)):
        demand[target].append(Requirements._make(needs))
    return demand


def has_work(session: Session, node: Node) -> bool:
    first = sa.select(Job).where(queued_jobs_for(node)).limit(1)
    return node.duty == "active" and first_runnable(session, node, first) is not None


def fit_problem(case: Case, device: Device, label: str = "node") -> Problem | None:
    """Says why the device cannot run the case, or returns None if it can."""
    subject = f"{label} {device.node.hostname}"
    capacity = Capacity.model_validate(device.node.capacity)
    if problem := case.fit_problem(capacity, subject, device.gpu):
        return problem
    ours, theirs = case.workload.package, device.node.packages.get(case.workload.name)
    if theirs and theirs != ours:
        return Problem("workload", OTHER_VERSION.format(subject, theirs, ours))
    backend = case.for_gpu().backend if device.gpu else case.backend
    if backend not in (offer := Offer(device)).backends[case.workload.name]:
        return Problem("backend", f"{subject} cannot run {case.workload.name} on {backend}")
    return offer.runtime_problem(case.workload.name, backend, case.runtime, subject)


def closest_fit_problem(case: Case, offers: Sequence[Offer]) -> Problem:
    """For a case that none of these devices can run, says what the best-suited one lacks."""
    needs = Requirements.of_case(case)

    def suitability(offer: Offer) -> tuple[int, ...]:
        room = min(offer.gpu_memory or offer.memory, needs.gpu_memory_needed or needs.memory_needed)
        return (
            offer.can_run(needs.workload, needs.backend, needs.runtime),
            needs.runtime in offer.runtimes,
            needs.backend in offer.backends[needs.workload],
            room,
            offer.threads,
        )

    if len(offers) > 1 and not any(needs.runtime in offer.runtimes for offer in offers):
        known = ", ".join(list(dict.fromkeys(name for o in offers for name in o.runtimes))[:20])
        return Problem(
            "runtime", f"no matching node has a runtime {needs.runtime}; they have {known}"
        )
    label = "node" if len(offers) == 1 else "the best-suited node"
    problem = fit_problem(case, max(offers, key=suitability).device, label)
    return problem or Problem("on", "no node has enough threads or memory for this case")


def closest_pair_problem(sides: Sequence[Case], offers: Sequence[Offer]) -> Problem:
    """For a pair that none of these devices can run, says what they lack."""
    for side in sides:
        if not any(offer.meets(Requirements.of_case(side)) for offer in offers):
            return closest_fit_problem(side, offers)
    return Problem("on", "one device runs the whole pair, and no node can run both sides")


def closest_repo_problem(needs: Requirements, url: str, offers: Sequence[Offer]) -> Problem:
    """For a repository's job that none of these devices can run, says what they lack."""
    allowing = [offer for offer in offers if needs.repo_url_key in offer.node.allowed_repos]
    if not allowing:
        who = f"node {offers[0].node.hostname} does not allow" if len(offers) == 1 else None
        command = f"benchyard worker --allow-repo {shlex.quote(url)}"
        subject = f"{who or 'no matching node allows'} the repository {needs.workload}"
        return Problem("on", f"{subject}; a node's owner allows it with `{command}`")
    best = max(allowing, key=lambda o: (not o.node.repo_refusal, needs.runtime in o.repo_runtimes))
    subject = f"node {best.node.hostname}"
    if refusal := best.node.repo_refusal:
        return Problem("on", f"{subject} runs no repositories: {refusal.rstrip('.')}")
    lacking = needs.base_runtime if needs.runtime in best.repo_runtimes else needs.runtime
    problem = runtime_problem(lacking or "", best.runtimes, needs.workload, needs.backend, subject)
    return problem or Problem("runtime", f"{subject} lacks a runtime")


class DevicePool:
    """The devices of all nodes in service. It caches its answers, since a run has many jobs."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.matching = cache(self._matching)
        self.capable = cache(self._capable)
        self._offers = cache(
            lambda: [Offer(d) for node in nodes if node.duty != "retired" for d in node.devices]
        )

    def _matching(self, address: str, is_for_gpu: bool) -> list[Offer]:
        offers = self._offers()
        return [o for o in offers if bool(o.gpu_memory) == is_for_gpu and address in o.addresses]

    def _capable(self, address: str, needs: Requirements) -> list[Offer]:
        return [o for o in self.matching(address, needs.is_for_gpu) if o.meets(needs)]

    def why_waiting(self, job: Job) -> str:
        if not self.nodes:
            return "No node has joined yet."
        if not (matching := self.matching(job.target, job.is_for_gpu)):
            return "No node matches the job's target any longer."
        if not (able := self.capable(job.target, Requirements.of_job(job))):
            try:
                if job.is_repo:
                    url = job.repo.repository.url
                    problem = closest_repo_problem(Requirements.of_job(job), url, matching)
                elif job.is_pair:
                    problem = closest_pair_problem(all_sides(job.pair.asked), matching)
                else:
                    problem = closest_fit_problem(job.case, matching)
                return f"No node can run it: {problem.message}."
            except BadInput as error:
                return CANNOT_RUN.format(error)
        if job.not_before and job.not_before > now():
            return f"Not due before {job.not_before:%Y-%m-%d %H:%M:%S} UTC."
        if any(offer.node.is_working for offer in able):
            return WAITING_FOR_TURN
        states = {"offline" if offer.node.duty == "active" else "drained" for offer in able}
        if job.target_node_id:
            return f"Its node, {able[0].node.hostname}, is {states.pop()}."
        where = "" if job.runtime == DEFAULT_RUNTIME else f" in the runtime {job.runtime}"
        return f"Every node that can run it{where} is {' or '.join(sorted(states))}."
