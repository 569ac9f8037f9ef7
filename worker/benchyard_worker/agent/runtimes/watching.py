"""Keeps a running worker's picture of its runtimes up to date."""

import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchyard.core.errors import UserError
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeProfile
from benchyard_worker.agent.runtimes.launch import launcher_of, worker_sites
from benchyard_worker.agent.runtimes.probing import probe_runtime
from benchyard_worker.agent.runtimes.store import Runtime, RuntimeStore

log = logging.getLogger(__name__)

_RETRY_BROKEN_SECONDS = 300


class _Probe(NamedTuple):
    runtime: Runtime
    files: list[int | None]  # When the files that it depends on last changed.
    taken_at: float
    profile: RuntimeProfile


class RuntimeWatcher:
    """A probe takes CPU time from a running job, so it is repeated only if files have changed."""

    def __init__(self, store: RuntimeStore) -> None:
        self._store = store
        self._probes: dict[str, _Probe] = {}
        self._read_version: int | None = None

    @property
    def has_news(self) -> bool:
        """Whether a runtime was added or removed since the last call of `profiles`."""
        return _modified(self._store.file) != self._read_version

    def profiles(self) -> dict[str, RuntimeProfile]:
        self._read_version = _modified(self._store.file)
        runtimes = {DEFAULT_RUNTIME: Runtime()}
        try:
            runtimes |= self._store.read()
        except UserError as error:  # The default runtime still works.
            log.warning("%s", error)
        self._probes = {name: self._probe(name, runtime) for name, runtime in runtimes.items()}
        return {name: probe.profile for name, probe in self._probes.items()}

    def _probe(self, name: str, runtime: Runtime) -> _Probe:
        launcher = launcher_of(self._store, runtime)
        sites: list[str | Path] = [*worker_sites(), *self._store.sites(runtime.build)]
        files = list(map(_modified, [launcher.interpreter, *sites]))
        last = self._probes.get(name)
        if last and last.runtime == runtime:
            is_due = (
                last.profile.problem and time.monotonic() > last.taken_at + _RETRY_BROKEN_SECONDS
            )
            if last.files == files and not is_due:
                return last
        elif self._probes and runtime.profile:  # `benchyard runtimes add` has just tried it.
            return _Probe(runtime, files, time.monotonic(), runtime.profile)
        profile = probe_runtime(launcher)
        for problem in profile.list_problems():
            log.warning("runtime %s: %s", name, problem)
        return _Probe(runtime, files, time.monotonic(), profile)


def _modified(path: str | Path) -> int | None:
    with suppress(OSError):
        return Path(path).stat().st_mtime_ns
    return None
