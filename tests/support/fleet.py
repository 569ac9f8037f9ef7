"""A made-up fleet with made-up results, which are stored as those of real jobs are."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from statistics import median
from typing import Any, NamedTuple

from sqlalchemy.orm import Session, sessionmaker

from benchyard.core.cases import Case, digest, expand_sweep
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.machine import Capacity, Gpu, Hardware
from benchyard.core.measurements import Check
from benchyard.core.moments import now
from benchyard.core.parameters import Work
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.core.results import OWN_SOURCE, Result, RunLabel, Times
from benchyard.core.units import unit_of
from benchyard.db.scope import set_scope
from benchyard.db.tables.fleet import Node, NodeGpu
from benchyard.db.tables.jobs import Job, Run
from benchyard.fleet.classes import class_of
from benchyard.jobs.planning import PlannedJob
from benchyard.jobs.targets import Target
from benchyard.results.writing.commits import record_git
from benchyard.results.writing.ingest import FromJob, ingest

MIB, GIB = 2**20, 2**30
ENVIRONMENT = {"numpy": "2.4", "numba": "0.62", "governor": "performance", "kernel": "6.12"}


class Model(NamedTuple):
    name: str
    cores: int
    cache_bytes: int
    bytes_per_second: float
    flops_per_second: float
    call_seconds: float = 1e-7
    is_gpu: bool = False


MODELS = {
    "ash": Model("Ash 9000", 32, 128 * MIB, 200e9, 4e12),
    "birch": Model("Birch 500", 16, 32 * MIB, 100e9, 1e12),
    "cedar": Model("Cedar 7", 64, 64 * MIB, 300e9, 2e12),
    "dart": Model("Dart G1", 1, 40 * MIB, 1500e9, 20e12, 2e-5, is_gpu=True),
}


@dataclass
class Machine:
    """Change its speed or environment between runs."""

    id: str
    hostname: str
    model: Model
    hardware_id: int
    capacity: Capacity
    gpu: Gpu | None
    speed: float = 1.0
    environment: dict[str, str | None] = field(default_factory=lambda: dict(ENVIRONMENT))

    @property
    def device(self) -> str:
        return self.gpu.name if self.gpu else "cpu"

    def seconds(self, case: Case, work: Work) -> float:
        model, share = self.model, int(case.params.threads) / self.model.cores
        in_cache = 0 < work.footprint_bytes < model.cache_bytes
        bandwidth = model.bytes_per_second * (4 * share if in_cache else min(1, 3 * share))
        compute = model.flops_per_second * share * 4 / case.params.item_bytes
        limit = max((work.bytes or 0) / bandwidth, (work.flops or 0) / compute) or 1e-3
        efficiency = {"peak": 1, "stream": 1, "rnn": 0.6}.get(case.workload.name, 0.85)
        efficiency *= 0.5 if case.backend == "numpy" else 1
        return (limit / efficiency + model.call_seconds) / self.speed


def cases(
    workload: str,
    backend: str | list[str] = "auto",
    runtime: str | list[str] = "default",
    **params: Any,
) -> list[Case]:
    return expand_sweep(workload, params, backend, runtime)


class MadeUpFleet:
    def __init__(self, sessions: sessionmaker[Session], noise: float = 0.01, seed: int = 1) -> None:
        self.project_id = DEFAULT_PROJECT_ID  # Of the next run.
        self.machines: list[Machine] = []
        self.noise = noise
        self._sessions, self._random = sessions, random.Random(seed)
        self._clock = now() - timedelta(days=100)

    def add(self, kind: str, count: int = 1, hostname: str = "", **capacity: Any) -> list[Machine]:
        model = MODELS[kind]
        host = MODELS["birch"] if model.is_gpu else model
        limits = {"threads": host.cores, "memory_bytes": 256 * GIB}
        caches = {
            "level1_cache_bytes": host.cores * 48 * 1024,
            "level2_cache_bytes": host.cores * MIB,
        }
        room = Capacity(last_level_cache_bytes=host.cache_bytes, **caches, **limits | capacity)
        added: list[Machine] = []
        with self._sessions.begin() as session:
            hardware_id = class_of(session, Hardware(cpu_model=host.name, cores=host.cores)).id
            for _ in range(count):
                number = 1 + sum(each.model == model for each in self.machines + added)
                name = hostname or f"{kind}-{number:02}"
                node = Node(id=digest([kind, number])[:16], hostname=name, version="0")
                node.hardware_id, node.capacity = hardware_id, room.model_dump()
                node.backends = {name: list(each.backends) for name, each in WORKLOADS.items()}
                machine = Machine(node.id, name, model, hardware_id, room, None)
                if model.is_gpu:
                    sizes = {"memory_bytes": 80 * GIB, "l2_cache_bytes": model.cache_bytes}
                    machine.gpu = Gpu(name="gpu0", uuid=node.id, model=model.name, **sizes)
                    machine.hardware_id = class_of(session, Hardware(gpu_model=model.name)).id
                    facts = machine.gpu.model_dump()
                    node.gpus = [NodeGpu(name="gpu0", hardware_id=machine.hardware_id, facts=facts)]
                session.add(node)
                added.append(machine)
        self.machines += added
        return added

    def add_runtime(self, name: str) -> None:
        with self._sessions.begin() as session:
            for machine in self.machines:
                node = session.get_one(Node, machine.id)
                node.runtimes = node.runtimes | {name: {}}

    def run(
        self,
        asked: Sequence[Case],
        on: Sequence[Machine] | None = None,
        name: str = "made up",
        tags: Mapping[str, str] | None = None,
        speed: Callable[[Machine, Case], float] = lambda machine, case: 1,
        state: Callable[[Machine, Case], str] = lambda machine, case: "succeeded",
        is_contended: bool = False,
        details: Callable[[Machine, Case], dict[str, str]] = lambda machine, case: {},
    ) -> int:
        """Each case on each machine, a day after the last run. Returns the run's id."""
        self._clock += timedelta(days=1)
        placed = [
            (machine, case, case.resolve(machine.capacity, case.workload.backends, machine.gpu))
            for case in asked
            for machine in on or self.machines
            if not machine.gpu or ("cupy" in case.workload.backends and case.backend == "auto")
        ]
        with self._sessions.begin() as session:
            set_scope(session, self.project_id)
            run = Run(
                project_id=self.project_id,
                name=name,
                tags=dict(tags or {}),
                created_at=self._clock,
            )
            session.add(run)
            jobs = [self._job(*each, run, state(*each[:2])) for each in placed]
            session.add_all(jobs)
            session.flush()
            record_git(session, run)
            reports = []
            for job, (machine, case, resolved) in zip(jobs, placed, strict=True):
                if job.state != "succeeded":
                    continue
                results = [
                    self._result(machine, resolved, *each, speed(machine, case))
                    for each in resolved.work().items()
                ]
                for result in results:
                    result.run = RunLabel.for_ingest(run.id)
                    result.details = details(machine, case)
                    result.flags += ("contended",) * is_contended
                reports.append(FromJob(job, results, machine.environment))
            ingest(session, reports)
            return run.id

    def _job(self, machine: Machine, case: Case, resolved: Case, run: Run, state: Any) -> Job:
        job = Job(**PlannedJob(case, Target(f"node:{machine.id}", node_id=machine.id)).columns())
        job.run, job.state, job.project_id = run, state, run.project_id
        if state != "queued":
            job.node_id, job.device, job.hardware_id = (
                machine.id,
                machine.device,
                machine.hardware_id,
            )
            job.resolved_params = resolved.params.model_dump(mode="json")
            job.resolved_backend, job.is_reported = resolved.backend, state != "running"
            job.started_at = job.finished_at = self._clock
            job.error = "The child crashed." if state == "failed" else None
        return job

    def _result(self, machine: Machine, case: Case, name: str, work: Work, speed: float) -> Result:
        seconds, metric = machine.seconds(case, work) / speed, case.workload.metric
        medians = tuple(
            seconds * self._random.lognormvariate(0, self.noise)
            for _ in range(case.params.processes)
        )
        middle, best = median(medians), 0.98 * min(medians)
        headline = best if case.workload.headline == "min" else middle
        return Result(
            name=name,
            source=OWN_SOURCE,
            workload=case.workload.name,
            backend=case.backend,
            runtime=case.runtime,
            params=case.params.measured_values(),
            measured_at=self._clock,
            metric=metric,
            value=unit_of(metric).from_seconds(middle, work),
            seconds=Times(best, middle, middle, max(medians)),
            bytes=work.bytes,
            flops=work.flops,
            bytes_per_second=work.bytes and work.bytes / headline,
            flops_per_second=work.flops and work.flops / headline,
            process_medians=medians,
            spread=(max(medians) - min(medians)) / middle if len(medians) > 1 else None,
            check=Check(error=0, tolerance=1e-9),
            flags=("in-cache",) * (0 < work.footprint_bytes < 4 * machine.model.cache_bytes),
            environment=machine.environment,
        )
