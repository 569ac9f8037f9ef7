"""Measuring on pinned CPUs, by the wall clock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from benchyard.core.cases import Case
from benchyard_worker.harness.device import Conditions, Details, Device
from benchyard_worker.harness.environment import package_version, probe_environment, probe_frequency
from benchyard_worker.harness.interference import Counters, interference_flags
from benchyard_worker.harness.sampling import WALL_CLOCK
from benchyard_worker.harness.topology import pinned_team, usable_cpus


class CpuDevice(Device):
    def __init__(self, threads: int) -> None:
        cpus = usable_cpus()[:threads]
        self._cpu_numbers = [cpu.number for cpu in cpus]
        self.team, self.clock = pinned_team(cpus), WALL_CLOCK
        # Identify numpy's BLAS now, before numba loads a second one with scipy.
        self._blas = _blas_of_numpy()

    def start_monitoring(self) -> Callable[[], Conditions]:
        before = Counters.read(self._cpu_numbers)

        def finish() -> Conditions:
            # Read the frequency first, before the idle CPU slows down.
            details = probe_frequency(self._cpu_numbers[0])
            if self.team.blas_threads:
                details = details | {"BLAS threads": str(self.team.blas_threads)}
            return interference_flags(
                before, Counters.read(self._cpu_numbers), self.team.size
            ), details

        return finish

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
    yield CpuDevice(case.threads_needed)
