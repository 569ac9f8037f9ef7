"""Where a case is measured: on CPUs or on a GPU."""

from collections.abc import Callable
from typing import Protocol

from benchyard.core.measurements import Flag
from benchyard_worker.harness.sampling import Clock
from benchyard_worker.kernels.team import Team

Facts = dict[str, str | None]
Conditions = tuple[list[Flag], Facts]


class Device(Protocol):
    team: Team
    clock: Clock

    def watch(self) -> Callable[[], Conditions]:
        """Begins to watch. The function that it gives ends that, and tells what happened."""

    def environment(self) -> Facts: ...
