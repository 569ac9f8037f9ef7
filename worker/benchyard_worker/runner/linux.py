"""Process controls. Those that only Linux has do nothing elsewhere."""

from __future__ import annotations

import os
import resource
import select
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

IS_LINUX = sys.platform == "linux"
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_PTRACER = 1, 36, 0x59616D61


def _call_libc(function: str, *arguments: int) -> int:
    with suppress(ImportError):  # A Python that was built without libffi has no ctypes.
        import ctypes

        if IS_LINUX:
            return int(getattr(ctypes.CDLL(None), function)(*map(ctypes.c_ulong, arguments)))
    return -1


def _prctl(option: int, value: int) -> bool:
    return not _call_libc("prctl", option, value, 0, 0, 0)


def personality(flags: int = 0xFFFFFFFF) -> int:
    """Set this thread's flags for new programs, and return the former. The default only asks."""
    return _call_libc("personality", flags)


def adopt_orphans() -> bool:
    """Descendants whose parents end become this process's children, so none can hide."""
    return _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def signal_when_parent_dies(number: int) -> None:
    """Also if it has died already, and left a request in the pipe of standard input."""
    if _prctl(_PR_SET_PDEATHSIG, number):
        requests = select.poll()
        requests.register(0, select.POLLHUP)
        if requests.poll(0):
            os.kill(os.getpid(), number)


def allow_children_to_trace() -> None:
    """Most distributions let only a process's ancestors read its memory."""
    _prctl(_PR_SET_PTRACER, os.getpid())


def be_killed_first() -> None:
    """If memory runs out, Linux should kill the benchmark and not the worker."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def limit_file_size(size: int) -> None:
    with suppress(ValueError):  # The limit is lower already.
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def kill_orphans() -> None:
    """Kill all children. Theirs are then adopted, and killed in turn."""
    listing = Path(f"/proc/self/task/{os.getpid()}/children")
    with suppress(OSError):
        while children := listing.read_text().split():
            for pid in map(int, children):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


class OwnProcess:
    """The requests that concern a benchmark's process, whatever kind of benchmark it is."""

    def pin(self, cpu: int) -> None:
        """Keep this thread, and the processes that it starts, on one CPU."""
        if sys.platform == "linux":
            os.sched_setaffinity(0, {cpu})

    def cpu_seconds(self) -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime


def peak_bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1024 if IS_LINUX else 1)
