"""Finds out what works in a runtime, by starting a process in it."""

import signal
import subprocess
from collections.abc import Sequence
from importlib.util import find_spec

from benchyard.core.cases import Case
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeProfile, runtime_problem
from benchyard.core.settings import load_settings
from benchyard.core.text import as_label
from benchyard.core.workload import TORCH
from benchyard_worker.agent.runtimes.launch import PYTHON_IS_GONE, Launcher, launcher_of
from benchyard_worker.agent.runtimes.store import RuntimeStore

_TIMEOUT_SECONDS = 120


def probe_runtime(launcher: Launcher) -> RuntimeProfile:
    try:
        process = subprocess.run(
            [*launcher.command("benchyard_worker.harness.runtime_probe"), *_to_try(launcher)],
            env=launcher.environment(threads=1),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except FileNotFoundError:
        return RuntimeProfile(problem=PYTHON_IS_GONE)
    except OSError as error:
        return RuntimeProfile(problem=as_label(f"its Python cannot start ({error.strerror})"))
    except subprocess.TimeoutExpired:
        return RuntimeProfile(problem=f"its Python did not start within {_TIMEOUT_SECONDS} s")
    if process.returncode or not process.stdout:
        return RuntimeProfile(problem=as_label(launcher.redact(_cause_of_failure(process))))
    # Anything that Python itself printed at its start comes before the reply.
    profile = RuntimeProfile.model_validate_json(process.stdout.splitlines()[-1])
    for causes in (profile.backend_problems, profile.workload_problems):
        causes |= {name: as_label(launcher.redact(cause)) for name, cause in causes.items()}
    return profile


def require_runtimes(cases: Sequence[Case]) -> None:
    """Raises BadInput unless each resolved case can run in its runtime on this machine."""
    if not (names := {case.runtime for case in cases} - {DEFAULT_RUNTIME}):
        return
    store = RuntimeStore(load_settings())
    profiles = {
        name: probe_runtime(launcher_of(store, runtime)) if name in names else RuntimeProfile()
        for name, runtime in store.read().items()
    }
    for case in cases:
        asked = case.runtime, profiles, case.workload.name, case.backend
        if problem := runtime_problem(*asked, "this machine", case.is_for_gpu):
            raise BadInput([problem])


def _to_try(launcher: Launcher) -> list[str]:
    """The worker's backends and added workloads, and torch, which only a runtime may have."""
    if launcher == Launcher():  # The worker's own environment has its own by definition.
        return []
    backends = {backend for workload in WORKLOADS.values() for backend in workload.backends}
    plugins = [f"{name}={each.package}" for name, each in WORKLOADS.items() if each.package]
    return [*sorted({TORCH, *filter(find_spec, backends)}), *plugins]


def _cause_of_failure(process: subprocess.CompletedProcess[str]) -> str:
    if process.returncode < 0:
        number = -process.returncode
        return f"a process in it died of signal {number} ({signal.strsignal(number)})"
    lines = [line for line in process.stderr.splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line.lower() and not line[0].isspace()]
    return (errors or lines or [f"its Python ended with status {process.returncode}"])[-1]
