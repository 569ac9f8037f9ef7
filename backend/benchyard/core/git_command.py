"""Runs git."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

# Inside a git hook these are set, and they would override the path that the user gave.
LOCATION_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)
_POLL_SECONDS = 0.25


class GitError(Exception):
    """Git is not installed, or it failed."""


@dataclass(frozen=True)
class Git:
    """Call it with git's arguments to get its output. Bytes that are not UTF-8 survive in it."""

    path: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    poll: Callable[[], None] = lambda: None  # Called regularly. It may raise to stop git.

    def with_variables(self, **variables: str | Path) -> Self:
        return replace(
            self, variables={**self.variables, **{k: str(v) for k, v in variables.items()}}
        )

    def __call__(self, *arguments: str | Path, stdin: str = "") -> str:
        inherited = {k: v for k, v in os.environ.items() if k not in LOCATION_VARIABLES}
        with tempfile.TemporaryFile() as given:
            given.write(os.fsencode(stdin))
            given.seek(0)
            try:
                child = subprocess.Popen(
                    ["git", "--no-optional-locks", "-C", self.path, *arguments],
                    stdin=given,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env=inherited | dict(self.variables),
                    start_new_session=True,  # So it cannot ask for a password and wait.
                )
            except OSError:
                raise GitError("git is not installed") from None
        output, errors = self._wait(child)
        if child.returncode:
            lines = errors.decode(errors="replace").strip().splitlines() or [""]
            message = next((line for line in lines if line.startswith("fatal: ")), lines[0])
            raise GitError(f"git says: {message.removeprefix('fatal: ')}")
        return os.fsdecode(output)

    def _wait(self, child: subprocess.Popen[bytes]) -> tuple[bytes, bytes]:
        with child:
            try:
                while True:
                    with suppress(subprocess.TimeoutExpired):
                        return child.communicate(timeout=_POLL_SECONDS)
                    self.poll()
            except BaseException:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
                raise
