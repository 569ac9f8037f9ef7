"""Measuring on pinned CPUs, by the wall clock."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from benchyard.core.cases import Case
from benchyard.core.measurements import Flag
from benchyard.core.unit_formatting import format_bytes
from benchyard_worker.harness.device import Conditions, Details, Device
from benchyard_worker.harness.environment import package_version, probe_environment, probe_frequency
from benchyard_worker.harness.hardware import is_partial, probe_capacity
from benchyard_worker.harness.interference import Counters, interference_flags
from benchyard_worker.harness.numa import memory_bound_to
from benchyard_worker.harness.sampling import WALL_CLOCK
from benchyard_worker.harness.topology import allow_cpus, pinned_team, usable_cpus
from benchyard_worker.harness.torch_loading import import_torch_on


class CpuDevice(Device):
    def __init__(
        self, threads: int, numa_node: int | None = None, uses_torch: bool = False
    ) -> None:
        usable = usable_cpus()
        allowed = [cpu for cpu in usable if numa_node in (None, cpu.numa_node)]
        cpus = allowed[:threads]
        self.details: Details = {}
        # CPUs that share a cache are on one NUMA node, so memory first touched on any stays near.
        self._near_leader = [cpu.number for cpu in usable if set(cpu.caches) & set(cpus[0].caches)]
        self._cpu_numbers = [cpu.number for cpu in cpus]
        self._flags: list[Flag] = ["partial"] if is_partial(usable) else []
        # Identify numpy's BLAS now, before numba or torch loads a second one.
        self._blas = _blas_of_numpy()
        if uses_torch:
            import_torch_on([cpu.number for cpu in allowed], threads)
        self.team, self.clock = pinned_team(cpus), WALL_CLOCK

    def start_monitoring(self, partner: int | None = None) -> Callable[[], Conditions]:
        partners = [partner, os.getppid()] if partner else []
        before = Counters.read(self._cpu_numbers, partners)

        def finish() -> Conditions:
            # Read the frequency first, before the idle CPU slows down.
            details = probe_frequency(self._cpu_numbers[0]) | self.details
            if self.team.blas_threads:
                details = details | {"BLAS threads": str(self.team.blas_threads)}
            after = Counters.read(self._cpu_numbers, partners)
            return [*interference_flags(before, after, self.team.size), *self._flags], details

        return finish

    @contextmanager
    def unpinned(self) -> Iterator[None]:
        allow_cpus(self._near_leader)
        yield
        allow_cpus(self._cpu_numbers[:1])

    def environment(self) -> Details:
        blas = self._blas
        libraries = {
            "blas": f"{blas.get('internal_api', '')} {blas.get('version') or ''}",
            "blas_kernel": blas.get("architecture"),
            "numba": package_version("numba"),
            "llvmlite": package_version("llvmlite"),
        }
        return probe_environment(self._cpu_numbers[0], libraries)


def _blas_of_numpy() -> dict[str, str]:
    """The BLAS in numpy's wheel (numpy.libs or numpy/.dylibs), or else the system's."""
    folder = str(Path(np.__file__).resolve().parent)
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return max(pools, key=lambda pool: pool["filepath"].startswith(folder), default={})


@contextmanager
def open_cpus(case: Case) -> Iterator[Device]:
    if not isinstance(node := case.params.numa, int):
        yield CpuDevice(case.threads_needed, uses_torch=case.uses_torch)
        return
    memory = format_bytes(probe_capacity().of_numa_node(node).memory_bytes, "MiB")
    with memory_bound_to(node) as is_bound:
        device = CpuDevice(case.threads_needed, node, case.uses_torch)
        device.details = {"NUMA memory": f"{memory}, {'bound' if is_bound else 'by first touch'}"}
        yield device
