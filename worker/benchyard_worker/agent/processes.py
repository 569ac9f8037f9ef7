"""How measuring processes are started and ended, for jobs and for pairs."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from benchyard.core.cases import Case
from benchyard.core.measurements import Outcome
from benchyard_worker.agent.runtimes.launch import Launcher

TICK_SECONDS = 0.25
_CHILD_MODULE = "benchyard_worker.harness.child"


class OutOfTime(Exception):
    def __init__(self, limit_seconds: float) -> None:
        super().__init__(f"Stopped at the time limit of {limit_seconds:g} s.")


@dataclass(frozen=True)
class ChildStarter:
    """Starts measuring processes in one runtime."""

    launcher: Launcher
    command: Sequence[str] | None = None  # Replaces the runtime's own command.

    def start(self, case: Case, *options: str, **popen_options: Any) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*(self.command or self.launcher.command(_CHILD_MODULE)), *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self.launcher.environment(case.params.threads),
            **popen_options,
        )

    def outcome(self, reported: Outcome, log: bytes) -> Outcome:
        """The outcome with its log, and without the runtime's variables, which may be secrets."""
        redact = self.launcher.redact
        texts = {
            "error": reported.error and redact(reported.error),
            "log": redact(log.decode(errors="replace")),
        }
        return Outcome(**dict(reported) | texts)


def signal_group(leader: int, number: signal.Signals = signal.SIGKILL) -> None:
    """Signal the child and every process that it started."""
    # macOS raises the latter if all have exited.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def cause_of_death(status: int) -> str:
    if status >= 0:
        return f"The measuring process ended with status {status} and no result; see its log."
    hint = ", perhaps because memory ran out" if -status == signal.SIGKILL else ""
    return f"The measuring process died of signal {-status} ({signal.strsignal(-status)}){hint}."
