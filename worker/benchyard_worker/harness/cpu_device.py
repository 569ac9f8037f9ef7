"""Measuring on pinned CPUs, by the wall clock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from benchyard.core.cases import Case
from benchyard_worker.harness.device import Conditions, Device, Facts
from benchyard_worker.harness.environment import package_version, probe_environment, probe_frequency
from benchyard_worker.harness.interference import Counters, interference_flags
from benchyard_worker.harness.sampling import WALL_CLOCK
from benchyard_worker.harness.topology import pinned_team, usable_cpus


class CpuDevice(Device):
    def __init__(self, threads: int) -> None:
        cpus = usable_cpus()[:threads]
        self._numbers = [cpu.number for cpu in cpus]
        self.team, self.clock = pinned_team(cpus), WALL_CLOCK
        self._blas = _blas_of_numpy()  # Now: numba goes on to load scipy's, which is another.

    def watch(self) -> Callable[[], Conditions]:
        before = Counters.read(self._numbers)

        def finish() -> Conditions:
            facts = probe_frequency(self._numbers[0])  # While it is still the working speed.
            if self.team.blas_threads:
                facts = facts | {"BLAS threads": str(self.team.blas_threads)}
            return interference_flags(before, Counters.read(self._numbers), self.team.size), facts

        return finish

    def environment(self) -> Facts:
        blas = self._blas
        libraries = {
            "blas": f"{blas.get('internal_api', '')} {blas.get('version') or ''}",
            "blas_kernel": blas.get("architecture"),
            "numba": package_version("numba"),
            "llvmlite": package_version("llvmlite"),
        }
        return probe_environment(self._numbers[0], libraries)


def _blas_of_numpy() -> dict[str, str]:
    """The one that its wheel brings (in numpy.libs or numpy/.dylibs), or else the system's."""
    folder = str(Path(np.__file__).resolve().parent)
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return max(pools, key=lambda pool: pool["filepath"].startswith(folder), default={})


@contextmanager
def open_cpus(case: Case) -> Iterator[Device]:
    yield CpuDevice(case.threads_needed)
