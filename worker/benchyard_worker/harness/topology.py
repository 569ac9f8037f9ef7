"""Which CPUs this process may use, how they are arranged, and their caches."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchyard.core.machine import total_cache_bytes
from benchyard_worker.harness.system_info import command_fields, read_text
from benchyard_worker.kernels.team import Caches, Team

SYSFS_CPUS = Path("/sys/devices/system/cpu")
_ASSUMED_L2_BYTES = 2**19  # Per core, if the machine does not report it.


@dataclass(frozen=True)
class Cache:
    level: int
    size: int
    cpus: str  # The CPUs that share it. This tells two caches of one level apart.


@dataclass(frozen=True)
class Cpu:
    number: int | None  # None where threads cannot be pinned.
    socket: str | None = None
    core: str | None = None
    caches: tuple[Cache, ...] = ()
    numa_node: int = 0


def read_cpu(number: int, sysfs: Path = SYSFS_CPUS) -> Cpu:
    folder = sysfs / f"cpu{number}"
    caches = []
    for index in sorted(folder.glob("cache/index*")):
        kind, level, size, cpus = (
            read_text(index / name) for name in ("type", "level", "size", "shared_cpu_list")
        )
        if kind != "Instruction" and level and size and cpus:
            caches.append(Cache(int(level), int(size.removesuffix("K")) * 1024, cpus))
    socket = read_text(folder / "topology/physical_package_id")
    core = read_text(folder / "topology/thread_siblings_list")
    numa_node = next((int(link.name[4:]) for link in folder.glob("node[0-9]*")), 0)
    return Cpu(number, socket, core, tuple(caches), numa_node)


def mac_cpus(report: dict[str, str], count: int) -> list[Cpu]:
    """Apple silicon has one L2 per cluster and reports no L3. Intel Macs have one L3."""
    if size := int(report.get("hw.l3cachesize") or 0):
        return [Cpu(None, caches=(Cache(3, size, "all"),))] * count
    cpus = []
    for kind in range(int(report.get("hw.nperflevels") or 0)):
        cores, size, cluster = (
            int(report.get(f"hw.perflevel{kind}.{name}") or 0)
            for name in ("logicalcpu", "l2cachesize", "cpusperl2")
        )
        if size and cluster:
            caches = [Cache(2, size, f"{kind}.{core // cluster}") for core in range(cores)]
            cpus += [Cpu(None, caches=(cache,)) for cache in caches]
    return cpus if len(cpus) == count else [Cpu(None)] * count


def usable_cpus() -> list[Cpu]:
    """The CPUs that this process may use, in the order in which threads are pinned to them."""
    if sys.platform != "linux":
        return mac_cpus(command_fields("/usr/sbin/sysctl", "hw"), os.cpu_count() or 1)
    return cores_first(read_cpu(number) for number in sorted(os.sched_getaffinity(0)))


def online_cores(sysfs: Path = SYSFS_CPUS) -> int:
    """The physical cores of the whole machine, or 0 if it does not say."""
    files = sysfs.glob("cpu[0-9]*/topology/thread_siblings_list")
    return len(set(map(read_text, files)) - {None})


def allow_cpus(numbers: Iterable[int | None]) -> None:
    """Let the calling thread run on these CPUs, where the system can pin threads."""
    if sys.platform == "linux" and (known := {each for each in numbers if each is not None}):
        os.sched_setaffinity(0, known)


def cores_first(cpus: Iterable[Cpu]) -> list[Cpu]:
    """Every core gets a thread before any core gets its second."""
    taken: Counter[object] = Counter()

    def rank_in_core(cpu: Cpu) -> int:
        core = cpu.core or cpu
        taken[core] += 1
        return taken[core]

    return sorted(cpus, key=rank_in_core)


def last_level_cache_bytes(cpus: Iterable[Cpu]) -> int | None:
    last = {max(cpu.caches, key=lambda cache: cache.level) for cpu in cpus if cpu.caches}
    return sum(cache.size for cache in last) or None


def cache_bytes_at(level: int, cpus: Iterable[Cpu]) -> int | None:
    caches = {cache for cpu in cpus for cache in cpu.caches if cache.level == level}
    return sum(cache.size for cache in caches) or None


def pinned_team(cpus: Sequence[Cpu]) -> Team:
    """A team with one thread on each CPU. This also pins the calling thread."""
    return Team([cpu.number for cpu in cpus], caches_of(cpus), [cpu.numa_node for cpu in cpus])


def caches_of(cpus: Sequence[Cpu]) -> Caches:
    l2_users = Counter(cache for cpu in cpus for cache in cpu.caches if cache.level == 2)
    return Caches(
        total_bytes=total_cache_bytes(last_level_cache_bytes(cpus), cache_bytes_at(2, cpus)),
        l2_bytes=min((c.size // users for c, users in l2_users.items()), default=_ASSUMED_L2_BYTES),
    )
