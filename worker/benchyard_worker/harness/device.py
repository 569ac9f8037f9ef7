"""What the harness needs from the device that a case is measured on: its CPUs or a GPU."""

from collections.abc import Callable
from typing import Protocol

from benchyard.core.measurements import Flag
from benchyard_worker.harness.sampling import Clock
from benchyard_worker.kernels.team import Team

Details = dict[str, str | None]
Conditions = tuple[list[Flag], Details]


class Device(Protocol):
    team: Team
    clock: Clock

    def start_monitoring(self) -> Callable[[], Conditions]:
        """Start monitoring. The returned function stops it, and gives flags and details."""

    def environment(self) -> Details:
        """The software versions and settings that are recorded with the job."""
