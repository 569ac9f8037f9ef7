"""Turns a runtime's name into the command and the environment of a measuring process."""

import json
import os
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from benchyard.core.cases import digest
from benchyard.core.errors import UserError, quote
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.settings import load_settings
from benchyard_worker.agent.runtimes.store import Runtime, RuntimeStore
from benchyard_worker.harness.environment import RUNTIME_FACTS_VARIABLE
from benchyard_worker.harness.parent_death import PARENT_VARIABLE, child_environment

# A built environment finds the worker's packages, Benchyard among them, in these folders.
WORKER_SITES_VARIABLE = "BENCHYARD_WORKER_SITES"
# A library's thread pool would spin beside the team's threads. A kernel that wants BLAS threads
# calls `Team.lend_to_blas`.
_NO_LIBRARY_THREADS = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)
# Apple's BLAS, unlike the others, cannot change its thread count after it has loaded.
_APPLE_THREADS = "VECLIB_MAXIMUM_THREADS"
THREAD_VARIABLES = (*_NO_LIBRARY_THREADS, _APPLE_THREADS)
PYTHON_IS_GONE = "its Python no longer exists; add the runtime again to rebuild it"
_SHORTEST_SECRET = 6  # Hiding a value such as "1" would garble a log.


@dataclass(frozen=True)
class Launcher:
    """How to start processes in one runtime."""

    interpreter: str = sys.executable
    runtime: Runtime = field(default_factory=Runtime)

    def command(self, module: str) -> list[str]:
        return [self.interpreter, "-P", "-m", module]

    def environment(self, threads: int | str) -> dict[str, str]:
        """The child's environment. It lacks the worker's settings, which include its tokens."""
        runtime = self.runtime
        variables = {
            name: value
            for name, value in child_environment().items()
            if name == PARENT_VARIABLE or not name.upper().startswith("BENCHYARD_")
        }
        variables |= self.own_variables() | _NO_LIBRARY_THREADS | {_APPLE_THREADS: str(threads)}
        if runtime.build or runtime.variables:
            facts = {"packages": runtime.recorded_packages, "variables": runtime.variables_hash}
            variables[RUNTIME_FACTS_VARIABLE] = json.dumps(facts)
        if cache := self._own_numba_cache(variables.get("NUMBA_CACHE_DIR")):
            variables["NUMBA_CACHE_DIR"] = str(cache)
        return variables

    def own_variables(self) -> dict[str, str]:
        """The variables that any process of the runtime needs."""
        sites = {WORKER_SITES_VARIABLE: os.pathsep.join(worker_sites())}
        return self.runtime.variables | (sites if self.runtime.build else {})

    def _own_numba_cache(self, base: str | None) -> Path | None:
        """numba's cache ignores the versions of numpy and LLVM, and settings such as NUMBA_OPT."""
        runtime = self.runtime
        settings = {
            name: value
            for name, value in runtime.variables.items()
            if name.startswith(("NUMBA_", "PYTHON", "LD_", "DYLD_"))
        }
        if not (runtime.build or settings):
            return None
        name = f"numba-{digest(settings)[:16]}"
        if runtime.build:  # It is deleted with the build.
            return Path(self.interpreter).parents[1] / name
        return Path(base or platformdirs.user_cache_path("benchyard") / "kernels") / name

    def redact(self, text: str) -> str:
        """Hides the values of the runtime's variables in text that goes to the server."""
        by_length = sorted(self.runtime.variables.items(), key=lambda item: -len(item[1]))
        for name, value in by_length:
            if len(value) >= _SHORTEST_SECRET:
                text = text.replace(value, f"${name}")
        return text


def worker_sites() -> list[str]:
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [*user, *site.getsitepackages()]


def launcher_of(store: RuntimeStore, runtime: Runtime) -> Launcher:
    interpreter = str(store.interpreter(runtime.build)) if runtime.build else sys.executable
    return Launcher(interpreter, runtime)


@contextmanager
def open_runtime(name: str) -> Iterator[Launcher]:
    """Hold this for a whole job. Replacing or removing the runtime meanwhile does not affect it."""
    if name == DEFAULT_RUNTIME:
        yield Launcher()
        return
    store = RuntimeStore(load_settings())
    if (runtime := store.read().get(name)) is None:
        raise UserError(f"This machine has no runtime {quote(name)}; see `benchyard runtimes`.")
    with store.holding(runtime.build):
        launcher = launcher_of(store, runtime)
        if not os.access(launcher.interpreter, os.X_OK):
            raise UserError(f"The runtime {name} is broken: {PYTHON_IS_GONE}.")
        yield launcher
