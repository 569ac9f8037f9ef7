"""Watches the memory, the processes and the disk space that a repository's code uses."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from benchyard.core.settings import Settings
from benchyard.core.unit_formatting import format_bytes
from benchyard_worker.agent.repos.build_cache import BLOCK_BYTES, disk_usage
from benchyard_worker.agent.request_process import ProcessFailed
from benchyard_worker.harness.hardware import probe_capacity

_MAX_PROCESSES = 4096
_MEMORY_SHARE = 0.8  # Of the machine's memory, unless a limit is set.
_DISK_RESERVE_BYTES = 200_000_000  # The worker needs room to keep its report.
_ADD_UP_SECONDS = 10
_PAUSE_PER_ADDING_UP = 1000  # Adding up takes at most one part in this many of the time.
_PROCESS_CHECK_SECONDS = 0.5  # Listing processes takes milliseconds, which would disturb samples.


@dataclass(frozen=True)
class Limits:
    build_seconds: float
    memory_bytes: int
    disk_bytes: int  # For one revision: its checkout, its build and its temporary files.

    @classmethod
    def of(cls, settings: Settings) -> Self:
        memory = (
            1e9 * (settings.repo_memory_gb or 0) or _MEMORY_SHARE * probe_capacity().memory_bytes
        )
        return cls(settings.time_limit_seconds, int(memory), int(1e9 * settings.repo_disk_gb))


class DiskGuard:
    """Asking for the free space is quick, so the folder is only added up when that has shrunk.

    Other programs may free space meanwhile, so it is also added up now and then.
    """

    def __init__(
        self, folder: Path, limit_bytes: int, on_excess: Callable[[], None] = lambda: None
    ) -> None:
        self._folder, self._limit, self._on_excess = folder, limit_bytes, on_excess
        self._first_free, room = self._free()
        self._add_up_below = room - limit_bytes // 8
        self._add_up_at = time.monotonic() + _ADD_UP_SECONDS

    def check(self) -> None:
        free, room = self._free()
        if free < min(_DISK_RESERVE_BYTES, self._first_free - _DISK_RESERVE_BYTES // 10):
            self._on_excess()
            raise ProcessFailed(f"The disk is almost full: {format_bytes(free)} are left.")
        if room < self._add_up_below or time.monotonic() > self._add_up_at:
            self.add_up()

    def add_up(self) -> None:
        began = time.monotonic()
        ours = psutil.Process().children(recursive=True)
        used = disk_usage(self._folder) + _nameless_bytes(ours, f"{self._folder.resolve()}/")
        if used >= self._limit:
            self._on_excess()
            limit = f"{format_bytes(self._limit)}, the limit that BENCHYARD_REPO_DISK_GB sets"
            raise ProcessFailed(f"Its files take over {limit}.")
        self._add_up_below = self._free()[1] - (self._limit - used)
        pause = max(_ADD_UP_SECONDS, _PAUSE_PER_ADDING_UP * (time.monotonic() - began))
        self._add_up_at = began + pause

    def _free(self) -> tuple[int, int]:
        """The free bytes, and a figure that also shrinks with each new file."""
        disk = os.statvfs(self._folder)
        free = disk.f_bavail * disk.f_frsize
        return free, free + BLOCK_BYTES * disk.f_favail


class ProcessGuard:
    def __init__(self, pid: int, memory_bytes: int) -> None:
        self._root, self._limit = psutil.Process(pid), memory_bytes
        self._next_check = time.monotonic() + _PROCESS_CHECK_SECONDS

    def check(self) -> None:
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + _PROCESS_CHECK_SECONDS
        processes = self._descendants()
        if len(processes) > _MAX_PROCESSES:
            raise ProcessFailed(f"It started over {_MAX_PROCESSES:,} processes, the limit.")
        # Forked processes share pages. Counting those once is slow, so it only confirms an excess.
        processes.append(self._root)
        left = self._limit - _nameless_bytes(processes, "/memfd:")
        if all(_memory(processes, is_exact) > left for is_exact in (False, True)):
            limit = f"{format_bytes(self._limit)}, the limit that BENCHYARD_REPO_MEMORY_GB sets"
            raise ProcessFailed(f"Its memory grew over {limit}.")

    def kill_descendants(self) -> None:
        """Also those that left the process group. The stopped runner has adopted any orphans."""
        killed: set[psutil.Process] = set()
        while found := set(self._descendants()) - killed:
            for process in found:
                with suppress(psutil.Error):
                    process.kill()
            killed |= found

    def _descendants(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return self._root.children(recursive=True)
        return []


def _nameless_bytes(processes: list[psutil.Process], prefix: str) -> int:
    """The size of the files that they hold open and that no folder lists, by a path's start."""
    sizes = {}
    for process in processes:
        with suppress(OSError):
            for link in list(Path(f"/proc/{process.pid}/fd").iterdir()):
                with suppress(OSError):
                    if (
                        str(link.readlink()).startswith(prefix)
                        and not (file := link.stat()).st_nlink
                    ):
                        sizes[file.st_ino] = 512 * file.st_blocks
    return sum(sizes.values())


def _memory(processes: list[psutil.Process], is_exact: bool) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            info = process.memory_full_info() if is_exact else process.memory_info()
            total += getattr(info, "pss", info.rss)
    return total
