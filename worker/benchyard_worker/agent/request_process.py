"""A child process that answers requests, each a line of JSON, and is stopped in between.

SIGSTOP is the only way to put every thread to sleep: the thread pools of BLAS and OpenMP libraries
go on spinning after a call.
"""

import json
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from benchyard_worker.agent.processes import TICK_SECONDS, cause_of_death, signal_group

MAX_OUTPUT_BYTES = 128 * 2**20  # The limit on what a process writes for one request.
_LOG_BYTES = 2**17  # Far more than an outcome keeps.
_PIPE_BYTES = 2**16


class ProcessFailed(Exception):
    """The process reported an error, or it ended or misbehaved."""


class RequestProcess:
    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        """The child leads a process group, and its three standard streams are unbuffered pipes."""
        assert child.stdin
        assert child.stdout
        assert child.stderr
        self.pid, self._child = child.pid, child
        self._requests, self._replies, self._errors = child.stdin, child.stdout, child.stderr
        self._readable = selectors.PollSelector()
        for pipe in (self._replies, self._errors):
            os.set_blocking(pipe.fileno(), False)
            self._readable.register(pipe, selectors.EVENT_READ)
        self._log = b""

    def send(self, method: str, *arguments: object) -> None:
        """Wake the process, and have it call this method."""
        signal_group(self.pid, signal.SIGCONT)
        with suppress(BrokenPipeError):  # `receive` finds out why it has ended.
            self._requests.write(json.dumps([method, arguments]).encode() + b"\n")

    def receive(self, poll: Callable[[], None]) -> Any:
        """Wait for the reply, calling `poll` a few times a second. Then stop the process."""
        line = self._read_line(poll)
        signal_group(self.pid, signal.SIGSTOP)
        try:
            message = json.loads(line)
            if "reply" in message:
                return message["reply"]
            raise ProcessFailed(message["error"])
        except (ValueError, TypeError, KeyError, RecursionError):
            raise ProcessFailed("The measuring process sent a garbled reply.") from None

    def take_log(self) -> bytes:
        """The end of what the process has written to standard error since the last call."""
        self._read_log()
        log, self._log = self._log, b""
        return log

    def kill(self) -> None:
        signal_group(self.pid)

    def close(self) -> None:
        self.kill()
        self._child.wait()
        for resource in (self._readable, self._requests, self._replies, self._errors):
            resource.close()

    def _read_line(self, poll: Callable[[], None]) -> bytearray:
        line, logged, next_poll = bytearray(), 0, time.monotonic() + TICK_SECONDS
        while True:
            self._readable.select(TICK_SECONDS)
            # Look before reading, so that the last words of a process that ends are not missed.
            status = self._child.poll()
            part = self._replies.read(_PIPE_BYTES)  # None if there is nothing to read yet.
            line += part or b""
            logged += self._read_log()
            if line.endswith(b"\n"):
                return line
            if len(line) + logged > MAX_OUTPUT_BYTES:
                raise ProcessFailed(f"It printed more than {MAX_OUTPUT_BYTES // 2**20} MiB.")
            if time.monotonic() >= next_poll or status is not None:
                poll()  # If a shutdown signalled the process too, this raises, and nothing fails.
                next_poll = time.monotonic() + TICK_SECONDS
            if status is not None and not part:
                raise ProcessFailed(cause_of_death(status))
            if part == b"":  # It has closed the pipe, and is about to end.
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(TICK_SECONDS)

    def _read_log(self) -> int:
        part = self._errors.read(_PIPE_BYTES)
        if part == b"" and self._errors in self._readable.get_map():
            self._readable.unregister(self._errors)
        if part:
            self._log = (self._log + part)[-_LOG_BYTES:]
        return len(part or b"")
