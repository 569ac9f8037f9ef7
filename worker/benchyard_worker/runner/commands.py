"""Runs a build, times a command as a whole, or collects what a command has written."""

from __future__ import annotations

import os
import re
import resource
import shutil
import signal
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import linux, profilers
from .errors import Failed

MAX_READ_BYTES = 16 * 2**20
_NEEDS_NO_SHELL = re.compile(r"[\w./+-]+( +[\w./:,@%+=-]+)*", re.ASCII)
_SHELL = ["/bin/sh", "-c"]
_NO_ERRORS = [(os.POSIX_SPAWN_DUP2, 1, 2)]  # Standard output already leads nowhere.
_OUTPUT_TO_LOG = [(os.POSIX_SPAWN_DUP2, 2, 1)]
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
# The shell ends, and only then does its subshell become the command.
_AS_ORPHAN = '(read _ <&3; exec "$@" 3<&- >/dev/null) & echo $!'


def exit_status(waited: int) -> int:
    return -os.WTERMSIG(waited) if os.WIFSIGNALED(waited) else os.WEXITSTATUS(waited)


def describe_status(status: int) -> str:
    if status < 0:
        return f"died of signal {-status} ({signal.strsignal(-status)})"
    return f"ended with status {status}"


def build(command: str) -> None:
    # With -e, a build of several lines fails at the first line that does.
    _wait(_spawn(["/bin/sh", "-ec", command], _OUTPUT_TO_LOG))


def _spawn(arguments: list[str], actions: Sequence[Any] = ()) -> int:
    return os.posix_spawn(
        arguments[0], arguments, os.environb, file_actions=actions, setsigdef=_IGNORED_BY_PYTHON
    )


def _wait(pid: int) -> resource.struct_rusage:
    _, waited, usage = os.wait4(pid, 0)
    if status := exit_status(waited):
        raise Failed(f"The command {describe_status(status)}.")
    return usage


def _arguments(command: str) -> list[str]:
    """A plain command starts without a shell, whose start-up would be timed with it."""
    name, *rest = command.split()
    program = shutil.which(name) if _NEEDS_NO_SHELL.fullmatch(command) else None
    if program and os.access(program, os.R_OK):
        with Path(program).open("rb") as file:
            if file.read(4).startswith((b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")):
                return [program, *rest]
    return [*_SHELL, command]


class CommandBenchmark(linux.OwnProcess):
    def __init__(self, benchmark: dict[str, Any]) -> None:
        self._command, self._read = benchmark["command"], benchmark["read"]
        self._warms_up = benchmark["warms_up"]
        self._arguments = _arguments(self._command)

    def start(self) -> dict[str, Any]:
        """Run it once, untimed. Only this run's errors go to the log."""
        can_adopt = linux.adopt_orphans()
        if not self._warms_up:
            return {}
        began = time.perf_counter()
        usage = self._run_as_orphan() if can_adopt else _wait(_spawn(self._arguments))
        seconds = time.perf_counter() - began
        linux.kill_orphans()
        return {
            "seconds": seconds,
            "cpu_seconds": usage.ru_utime + usage.ru_stime,
            "fixed_calls": 1,
            "peak_memory_bytes": linux.peak_bytes(usage),
        }

    def sample(self, calls: int, refill_caches: bool) -> tuple[float, bool]:
        """Returns the seconds, and whether the command was preempted."""
        began = time.perf_counter()
        usage = _wait(_spawn(self._arguments, _NO_ERRORS))
        seconds = time.perf_counter() - began
        linux.kill_orphans()
        return seconds, usage.ru_nivcsw > 0

    def profile(
        self, tools: dict[str, str], seconds: float, calls: int, variables: dict[str, str]
    ) -> dict[str, Any]:
        os.environ.update(variables)
        return profilers.profile_command(self._command, tools, seconds)

    def stop(self) -> None:
        """A command has nothing to tear down."""

    def read(self) -> dict[str, Any]:
        """Run it, and return the files that it wrote. Each byte is one Latin-1 character."""
        files = self._read_output() if self._read == "stdout" else self._read_files()
        if sum(map(len, files.values())) > MAX_READ_BYTES:
            raise Failed(f"Its output is over {MAX_READ_BYTES // 2**20} MiB, the limit.")
        return {"files": {name: content.decode("latin-1") for name, content in files.items()}}

    def _read_output(self) -> dict[str, bytes]:
        source, sink = os.pipe()
        pid = _spawn(self._arguments, [(os.POSIX_SPAWN_DUP2, sink, 1)])
        os.close(sink)
        with os.fdopen(source, "rb") as pipe:
            output = pipe.read(MAX_READ_BYTES + 1)
        if len(output) <= MAX_READ_BYTES:
            _wait(pid)
        return {"its output": output}

    def _read_files(self) -> dict[str, bytes]:
        """A file that this run left unchanged holds an earlier run's results."""
        before = self._modification_times()
        _wait(_spawn(self._arguments, _OUTPUT_TO_LOG))
        files, room = {}, MAX_READ_BYTES + 1
        for path, moment in self._modification_times().items():
            if before.get(path) != moment and path.suffix not in (".html", ".svg"):
                with path.open("rb") as file:
                    files[str(path)] = file.read(room)
                room -= len(files[str(path)])
        if not files:
            raise Failed(f"The command did not write {self._read}.")
        return files

    def _modification_times(self) -> dict[Path, int]:
        place = Path(self._read)
        paths = sorted(place.rglob("*")) if place.is_dir() else [place]
        return {path: path.stat().st_mtime_ns for path in paths if path.is_file()}

    def _run_as_orphan(self) -> resource.struct_rusage:
        """Linux counts the memory of the process that starts a program into the program's peak.

        So a small shell starts it in place of Python, and this process adopts it.
        """
        (gate, gate_key), (source, sink) = os.pipe(), os.pipe()
        actions = [(os.POSIX_SPAWN_DUP2, sink, 1), (os.POSIX_SPAWN_DUP2, gate, 3)]
        _wait(_spawn([*_SHELL, _AS_ORPHAN, "sh", *self._arguments], actions))
        pid = int(os.read(source, 32))
        for descriptor in (gate, gate_key, source, sink):
            os.close(descriptor)
        return _wait(pid)
