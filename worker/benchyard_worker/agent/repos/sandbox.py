"""Confines a repository's code with bubblewrap."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchyard.core.text import as_label
from benchyard_worker.agent.repos.build_cache import Slot
from benchyard_worker.agent.repos.confinement import Confinement
from benchyard_worker.agent.repos.profiling import profiler_paths
from benchyard_worker.agent.repos.sandbox_mounts import (
    is_system_folder,
    mount_options,
    python_paths,
    system_paths,
)
from benchyard_worker.agent.runtimes.launch import worker_sites

# Without --new-session, the code stays in bwrap's process group, which a pair stops as a whole.
# `RunnerProcess` has put that group in a session without a terminal.
_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--cap-drop", "ALL", "--die-with-parent"),
    "--disable-userns",  # In a namespace of its own, the code could mount memory without a limit.
)
_MEMORY_FOLDERS = ("/tmp", "/dev/shm")
_SHARE_OF_MEMORY_LIMIT = 4  # Each of them holds at most one part in this many.
_USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_PROBE_SECONDS = 60


@dataclass(frozen=True)
class Sandbox(Confinement):
    hidden: Sequence[Path]  # These stay hidden even within a folder that is shared.
    shared_folders: Sequence[Path]
    shared_variables: Mapping[str, str]
    memory_bytes: int

    is_sandbox = True

    def environment(self, slot: Slot) -> dict[str, str]:
        return {
            "PATH": self._search_path,
            "LANG": "C.UTF-8",
            # What a build downloads into its home is cached with it, and `git status` ignores it.
            "HOME": str(slot.checkout / ".git"),
            "TMPDIR": str(slot.scratch),
            **self.shared_variables,
        }

    def wrap(
        self, command: Sequence[str], slot: Slot, readable: Sequence[Path], is_build: bool
    ) -> list[str]:
        paths = [*system_paths(has_network=is_build), *self._own_paths, *self.shared_folders]
        for path in readable:
            python = path / "bin/python"
            is_environment = python.exists() or path == Path(sys.executable).parents[1]
            paths += python_paths(python) if is_environment else [path]
        size = str(self.memory_bytes // _SHARE_OF_MEMORY_LIMIT)
        return [
            shutil.which("bwrap") or "bwrap",
            *_ISOLATION,
            *([] if is_build else ["--unshare-net"]),
            *("--proc", "/proc", "--dev", "/dev"),
            *(word for folder in _MEMORY_FOLDERS for word in ("--size", size, "--tmpfs", folder)),
            *mount_options(paths, [slot.checkout, slot.scratch], self.hidden),
            # Both are in memory, and have no limit.
            *("--remount-ro", "/dev", "--remount-ro", "/"),
            "--",
            *command,
        ]

    def problem(self) -> str | None:
        """Why it cannot run on this machine. None if Benchyard's Python starts in it."""
        if not shutil.which("bwrap"):
            return "bubblewrap is not installed (on Debian and Ubuntu: apt install bubblewrap)"
        with tempfile.TemporaryDirectory() as folder:
            slot = Slot(Path(folder))
            slot.checkout.mkdir()
            slot.scratch.mkdir()
            try:
                done = subprocess.run(
                    self.wrap([sys.executable, "-I", "-S", "-c", ""], slot, [], is_build=False),
                    env=self.environment(slot),
                    cwd=slot.checkout,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=_PROBE_SECONDS,
                    check=False,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                return f"bubblewrap does not start ({type(error).__name__})"
        if not done.returncode:
            return None
        message = as_label(done.stderr.decode(errors="replace"))
        return f"it needs bubblewrap 0.8 or later, and user namespaces ({message})"

    @cached_property
    def _own_paths(self) -> list[Path]:
        """Benchyard's Python and the profilers. Builds may use the packages that it has."""
        base = Path(sys.base_prefix, "bin/python")  # A virtual environment may hold a copy of it.
        files = map(Path, [*worker_sites(), *profiler_paths().values()])
        return [*python_paths(Path(sys.executable)), *python_paths(base), *files]

    @cached_property
    def _search_path(self) -> str:
        """The shared folders' programs, then the part of the worker's PATH that is visible."""
        programs = [folder / "bin" for folder in self.shared_folders if (folder / "bin").is_dir()]
        visible = [
            folder
            for folder in map(Path, os.get_exec_path())
            if is_system_folder(folder) or any(map(folder.is_relative_to, self.shared_folders))
        ]
        return os.pathsep.join(dict.fromkeys(map(str, [*programs, *visible, *_USUAL_PATH])))
