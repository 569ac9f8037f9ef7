"""Answers the requests of `agent.request_process.RequestProcess`."""

from __future__ import annotations

import json
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import commands, functions, layout, linux
from .errors import Failed, Skipped

_HAS_REPLIED = 77  # The exit status of a forked process that ended in order.


class Runner:
    """A benchmark is a dictionary of `agent.repos.built_revision`."""

    def __init__(self) -> None:
        # Benchmarks can neither read the requests nor print into the replies.
        self._requests = os.fdopen(os.dup(0), encoding="utf-8")
        self._replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)

    def serve(self, target: object, last_method: str = "") -> None:
        for line in self._requests:
            method, arguments = json.loads(line)
            if method == "preload":  # It has no reply.
                with suppress(BaseException):
                    functions.FunctionBenchmark(*arguments)
                continue
            if target is self and method in ("start", "read", "fill_cache"):
                self._serve_in_fork(method, *arguments)
                continue
            is_fine = self._answer(getattr(target, method), *arguments)
            if last_method and (method == last_method or not is_fine):
                return

    def build(self, command: str) -> None:
        commands.build(command)

    def discover(self, path: str, root: str) -> dict[str, Any]:
        return functions.discover(path, root)

    def _serve_in_fork(self, method: str, benchmark: dict[str, Any]) -> None:
        """No benchmark sees what another has left in memory, and all share the time of imports."""
        made: list[Any] = []
        kind = commands.CommandBenchmark if "command" in benchmark else functions.FunctionBenchmark
        if not self._answer(lambda: made.append(kind(benchmark)), is_quiet=True):
            return
        if not (child := os.fork()):
            try:
                if self._answer(getattr(made[0], method)) and method == "start":
                    self.serve(made[0], last_method="stop")
            finally:
                os._exit(_HAS_REPLIED)
        status = commands.exit_status(os.waitpid(child, 0)[1])
        linux.kill_orphans()
        if status != _HAS_REPLIED:
            self._send(error=f"Its process {commands.describe_status(status)}.")

    def _answer(self, call: Callable[..., Any], *arguments: Any, is_quiet: bool = False) -> bool:
        """Returns whether the call succeeded. With `is_quiet`, a success sends no reply."""
        try:
            reply = call(*arguments)
        except Skipped as reason:
            self._send(reply={"skipped": str(reason)})
        except Failed as error:
            self._send(error=str(error))
        except BaseException as error:  # A benchmark may even call `sys.exit`.
            _print_traceback(error)
            self._send(error=f"{type(error).__name__}: {error}")
        else:
            if not is_quiet:
                self._send(reply=reply)
            return True
        return False

    def _send(self, **message: object) -> None:
        with suppress(OSError, ValueError):
            sys.stderr.flush()
        print(json.dumps(message), file=self._replies, flush=True)


def _print_traceback(error: BaseException) -> None:
    """Only the repository's own frames are of interest."""
    standard = Path(os.__file__).parent
    places = (Path(__file__).parent, standard / "timeit", standard / "importlib")
    hidden = ("<frozen", "<timeit", *map(str, places))
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(hidden)
    ]
    lines = traceback.format_list(frames) + traceback.format_exception_only(type(error), error)
    print("".join(lines), end="", file=sys.stderr)


def main() -> None:
    leader = os.getpid()

    def end_everything(*_: object) -> None:
        if os.getpid() != leader:
            os._exit(1)
        linux.kill_orphans()
        os.killpg(0, signal.SIGKILL)

    linux.adopt_orphans()
    linux.be_killed_first()
    # A hang-up means that Benchyard has died, and nothing may outlive it.
    signal.signal(signal.SIGHUP, end_everything)
    linux.signal_when_parent_dies(signal.SIGHUP)
    linux.limit_file_size(int(sys.argv[-1]))
    layout.shift_heap()
    runner = Runner()
    runner.serve(runner)
    end_everything()
