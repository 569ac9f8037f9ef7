"""The measuring process of one side of a pair, as its parent sees it.

The process is stopped with SIGSTOP whenever it has no request. That is the only way to put every
thread to sleep: the thread pools of BLAS and OpenMP libraries go on spinning after a call.
"""

import json
import os
import selectors
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from benchyard.core.cases import Case
from benchyard.core.measurements import Outcome
from benchyard.core.pairing import Side
from benchyard_worker.agent.processes import (
    TICK_SECONDS,
    ChildStarter,
    cause_of_death,
    signal_group,
)
from benchyard_worker.harness.child import SIDE_OPTION

_LOG_BYTES = 2**20  # Far more than an outcome keeps.


class SideFailed(Exception):
    def __init__(self, side: Side, outcome: Outcome) -> None:
        super().__init__(outcome.failure)
        self.side, self.log = side, outcome.log


class SideProcess:
    def __init__(self, side: Side, case: Case, starter: ChildStarter) -> None:
        self.side, self._starter = side, starter
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        # With its own process group, Ctrl-C reaches only the parent. It stays in the session, so
        # that the stopped group gets SIGHUP if the parent dies.
        self._child = starter.start(case, SIDE_OPTION, bufsize=0, stderr=self._log, process_group=0)
        self.pid = self._child.pid
        assert self._child.stdin
        assert self._child.stdout
        self._requests, self._replies = self._child.stdin, self._child.stdout
        self._readable = selectors.PollSelector()
        self._readable.register(self._replies, selectors.EVENT_READ)
        self._log_position = 0

    def send(self, method: str, *arguments: object) -> None:
        """Wake the process, and have it call this method of `harness.side.Side`."""
        signal_group(self.pid, signal.SIGCONT)
        with suppress(BrokenPipeError):  # `receive` finds out why it has ended.
            self._requests.write(json.dumps([method, arguments]).encode() + b"\n")

    def receive(self, poll: Callable[[], None]) -> Any:
        """Wait for the reply, calling `poll` a few times a second. Then stop the process."""
        line = b""
        while not line.endswith(b"\n"):
            is_readable = self._readable.select(TICK_SECONDS)
            if is_readable and (part := self._replies.read(2**16)):
                line += part
                continue
            # If a shutdown signalled the process too, this raises, and the pair does not fail.
            poll()
            with suppress(subprocess.TimeoutExpired):
                status = self._child.wait(TICK_SECONDS if is_readable else 0)
                if is_readable or not self._readable.select(0):
                    raise self.failure(cause_of_death(status))
        signal_group(self.pid, signal.SIGSTOP)
        message = json.loads(line)
        if "reply" not in message:
            raise self.failure(message["error"])
        return message["reply"]

    def failure(self, problem: str) -> SideFailed:
        return SideFailed(self.side, self.with_log(Outcome.failed(problem)))

    def with_log(self, outcome: Outcome) -> Outcome:
        """Adds the end of what the process has written since the last call."""
        file = self._log.fileno()
        end = os.fstat(file).st_size
        start, self._log_position = max(self._log_position, end - _LOG_BYTES), end
        return self._starter.outcome(outcome, os.pread(file, end - start, start))

    def kill(self) -> None:
        signal_group(self.pid)

    def close(self) -> None:
        self.kill()
        self._child.wait()
        for resource in (self._readable, self._requests, self._replies, self._log):
            resource.close()
