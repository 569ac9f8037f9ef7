"""Detects other load and throttling while a kernel is timed."""

import resource
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import psutil

from benchyard.core.measurements import Flag
from benchyard_worker.harness.cgroups import Cgroups
from benchyard_worker.harness.system_info import read_text
from benchyard_worker.harness.topology import SYSFS_CPUS

# Other load above this fraction of our threads' time raises `contended`. It counts on any CPU,
# because all cores share the memory bus.
_CONTENDED_FRACTION = 0.05
# The system counts CPU time in ticks of 10 ms, so less than a few of them proves nothing.
_MIN_OTHER_CPU_SECONDS = 0.04
_BUSY_STATES = ("user", "nice", "system", "irq", "softirq", "steal")


@dataclass(frozen=True)
class Counters:
    wall_seconds: float
    other_cpu_seconds: float  # CPU time of other processes, and time stolen by the hypervisor.
    throttle_events: int

    @classmethod
    def read(cls, cpus: Sequence[int | None], partners: Sequence[int] = ()) -> Self:
        """The CPU time of the processes `partners` counts as this process's own."""
        thermal = (
            read_text(SYSFS_CPUS / f"cpu{cpu}/thermal_throttle/{scope}_throttle_count")
            for cpu in cpus
            for scope in ("core", "package")
        )
        events = Cgroups().times_throttled() + sum(int(count or 0) for count in thermal)
        times = psutil.cpu_times()
        busy = sum(getattr(times, state, 0.0) for state in _BUSY_STATES)
        own = time.process_time() + sum(sum(psutil.Process(p).cpu_times()[:2]) for p in partners)
        return cls(time.monotonic(), busy - own, events)


def count_preemptions() -> int:
    """How often the system has taken a CPU away from a thread of this process."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_nivcsw


def interference_flags(before: Counters, after: Counters, threads: int) -> list[Flag]:
    flags: list[Flag] = []
    own_seconds = threads * (after.wall_seconds - before.wall_seconds)
    other_seconds = after.other_cpu_seconds - before.other_cpu_seconds
    if other_seconds > max(_CONTENDED_FRACTION * own_seconds, _MIN_OTHER_CPU_SECONDS):
        flags.append("contended")
    if after.throttle_events > before.throttle_events:
        flags.append("throttled")
    return flags
