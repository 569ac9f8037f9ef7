"""Where a case is measured: on CPUs or on a GPU."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from benchyard.core.cases import Case
from benchyard.core.measurements import Flag
from benchyard.core.workload import GPU_BACKEND
from benchyard_worker.harness.sampling import Clock
from benchyard_worker.kernels.team import Team

Facts = dict[str, str | None]
Conditions = tuple[list[Flag], Facts]


class Station(Protocol):
    team: Team
    clock: Clock

    def watch(self) -> Callable[[], Conditions]:
        """Begins to watch. The function that it gives ends that, and tells what happened."""

    def environment(self) -> Facts: ...


def open_station(case: Case) -> AbstractContextManager[Station]:
    """Each kind needs packages that the other does not."""
    if case.backend == GPU_BACKEND:
        from benchyard_worker.harness.gpu_device import gpu_station

        return gpu_station(case)
    from benchyard_worker.harness.cpu_device import cpu_station

    return cpu_station(case)
