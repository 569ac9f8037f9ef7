"""What the harness needs from the device that a case is measured on: its CPUs or a GPU."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from benchyard.core.measurements import Flag
from benchyard_worker.harness.sampling import Clock
from benchyard_worker.kernels.team import Team

Details = dict[str, str | None]
Conditions = tuple[list[Flag], Details]


class Device(Protocol):
    team: Team
    clock: Clock

    def start_monitoring(self, partner: int | None = None) -> Callable[[], Conditions]:
        """Start monitoring. The returned function stops it, and gives flags and details.

        `partner` is the process id of a pair's other side, whose work is no interference.
        """

    def unpinned(self) -> AbstractContextManager[None]:
        """For untimed work that both sides of a pair do at once, and so should not on one CPU."""
        return nullcontext()

    def environment(self) -> Details:
        """The software versions and settings that are recorded with the job."""
