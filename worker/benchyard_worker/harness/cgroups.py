"""The limits that a container or a batch scheduler puts on this process (cgroups v1 and v2)."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from benchyard_worker.harness.system_info import read_text


@dataclass(frozen=True)
class Cgroups:
    root: Path = Path("/sys/fs/cgroup")
    membership: Path = Path("/proc/self/cgroup")

    def _folders(self, controller: str) -> list[Path]:
        """The folders of this process's cgroup and its ancestors, whose limits all apply."""
        folders = []
        for line in (read_text(self.membership) or "").splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                path = PurePosixPath(group.lstrip("/"))
                folders += [self.root / controllers / each for each in (path, *path.parents)]
        return folders

    def _memory_limits(self) -> dict[Path, int]:
        return {
            folder: limit[0]
            for folder in self._folders("memory")
            if (limit := _numbers(folder, "memory.max", "memory.limit_in_bytes"))
        }

    def memory_limit(self) -> int | None:
        return min(self._memory_limits().values(), default=None)

    def memory_left(self) -> int | None:
        """The page cache counts as free, because the kernel drops it before it kills a process."""
        left = []
        for folder, limit in self._memory_limits().items():
            counters = _counters(folder / "memory.stat")
            left.append(limit - counters.get("anon", counters.get("total_rss", 0)))
        return min(left, default=None)

    def cpu_limit(self) -> int | None:
        """The quota in whole CPUs, rounded down, because one more thread would be throttled."""
        quotas = (
            _numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
            for folder in self._folders("cpu")
        )
        limits = [max(1, pair[0] // pair[1]) for pair in quotas if len(pair) == 2]
        return min(limits, default=None)

    def times_throttled(self) -> int:
        stats = (_counters(folder / "cpu.stat") for folder in self._folders("cpu"))
        return sum(counters.get("nr_throttled", 0) for counters in stats)


def _numbers(folder: Path, *files: str) -> list[int]:
    """The numbers in those files that exist. "No limit" (max or -1) gives no number."""
    words = " ".join(read_text(folder / name) or "" for name in files).split()
    return [int(word) for word in words if word.isdigit()]


def _counters(path: Path) -> dict[str, int]:
    pairs = (line.split() for line in (read_text(path) or "").splitlines())
    return {name: int(value) for name, value in pairs}
