"""The process of `benchyard_worker.runner`, as its parent sees it."""

import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchyard_worker import runner
from benchyard_worker.agent.repos.limits import Limits, ProcessGuard
from benchyard_worker.agent.request_process import ProcessFailed, RequestProcess

RUNNER_FOLDER = Path(runner.__file__).parent
# It imports the runner under a name of its own, and takes the working folder off the path.
_BOOTSTRAP = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "package = sys.modules['benchyard_runner'] = type(sys)('benchyard_runner'); "
    "package.__path__ = [sys.argv[1]]; "
    "from benchyard_runner.serving import main; main()"
)


def runner_command(python: Sequence[str], limits: Limits) -> list[str]:
    return [*python, "-c", _BOOTSTRAP, str(RUNNER_FOLDER), str(limits.disk_bytes)]


class RunnerProcess(RequestProcess):
    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        memory_bytes: int,
        is_sandboxed: bool,
    ) -> None:
        pipe = subprocess.PIPE
        try:
            child = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                bufsize=0,
                cwd=folder,
                env=environment,
                # A sandbox must not reach the terminal. Otherwise the runner stays in the session,
                # so that its stopped group gets SIGHUP if this process dies.
                start_new_session=is_sandboxed,
                process_group=None if is_sandboxed else 0,
            )
        except OSError as error:
            raise ProcessFailed(f"Cannot start {error.filename}: {error.strerror}.") from None
        super().__init__(child)
        self._guard = ProcessGuard(child.pid, memory_bytes)

    def answer(self, timeout: float, poll: Callable[[], None]) -> Any:
        """Wait for the reply to the last request, within the limits."""
        deadline = time.monotonic() + timeout

        def check() -> None:
            poll()
            self._guard.check()
            if time.monotonic() > deadline:
                raise ProcessFailed(f"It was stopped at its time limit of {timeout:g} s.")

        return self.receive(check)

    def kill(self) -> None:
        self._guard.kill_descendants()
        super().kill()
