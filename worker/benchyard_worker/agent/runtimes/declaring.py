"""Adds and removes this machine's runtimes."""

import hmac
import json
import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from benchyard.core.cases import runtime_axis
from benchyard.core.errors import BadInput, NotFound, UserError, quote
from benchyard.core.runtimes import DEFAULT_RUNTIME, MAX_RUNTIMES
from benchyard.core.settings import Settings, write_private
from benchyard_worker.agent.machine_lock import machine_lock
from benchyard_worker.agent.node_path import HEARTBEAT_FILE, node_path, prepare_node_path
from benchyard_worker.agent.runtimes.building import build_environment, is_local, normal_requirement
from benchyard_worker.agent.runtimes.launch import THREAD_VARIABLES, launcher_of
from benchyard_worker.agent.runtimes.probing import probe_runtime
from benchyard_worker.agent.runtimes.store import Runtime, RuntimeStore

MAX_REQUIREMENTS = 20  # Each becomes an entry of a result's environment.
_RECENT_HEARTBEAT_SECONDS = 30
_WAIT_FOR_WORKER_SECONDS = 3


def declare(
    requirements: Sequence[str], python: str | None, variables: Mapping[str, str]
) -> Runtime:
    """Checks the options of `benchyard runtimes add`."""
    if len(requirements) > MAX_REQUIREMENTS:
        raise BadInput.at("--with", f"a runtime takes at most {MAX_REQUIREMENTS} requirements")
    for name in variables:
        if problem := _variable_problem(name):
            raise BadInput.at("--env", problem)
    if python and "/" in python:
        python = str(Path(python).expanduser().absolute())
    if python and python.startswith("-"):
        raise BadInput.at("--python", f"must be a version or a path; got {quote(python)}")
    return Runtime(
        requirements=sorted(set(map(normal_requirement, requirements))),
        python=python or None,
        variables=dict(variables),
    )


def _variable_problem(name: str) -> str | None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return f"a variable's name has only letters, digits and _; got {quote(name)}"
    if name in THREAD_VARIABLES:
        return f"Benchyard sets {name} itself; choose the number of threads with -p threads=N"
    if name == "CUDA_VISIBLE_DEVICES":
        return f"Benchyard sets {name} itself; choose a GPU with --on or --device"
    if name.upper().startswith("BENCHYARD_"):
        return f"{name} is a setting of the worker, which measuring processes do not read"
    return None


def add_runtime(
    settings: Settings, name: str, declared: Runtime, say: Callable[[str], None]
) -> tuple[Runtime, Runtime | None]:
    """Returns the runtime, and the one that it replaces. If it is broken, nothing changes."""
    if runtime_axis(name) == [DEFAULT_RUNTIME]:
        raise BadInput.at("NAME", f"{name} is the worker's own environment; choose another name")
    with _editing(settings) as (store, runtimes):
        former = runtimes.get(name)
        if former is None and len(runtimes) + 1 >= MAX_RUNTIMES:
            raise UserError(f"A node has at most {MAX_RUNTIMES} runtimes; remove one.")
        runtime = declared.model_copy(update={"variables_hash": _hash_variables(store, declared)})
        if not (runtime.requirements or runtime.python):
            runtime.profile = probe_runtime(launcher_of(store, runtime))
        elif not _reuse_build(store, runtime, [*filter(None, [former]), *runtimes.values()]):
            waiting = "Waiting for a measurement on this machine, which a build would disturb"
            with machine_lock(settings.lock_file, lambda: say(waiting)):
                say(f"Building the environment of {name}")
                _build(store, runtime)
        if runtime.profile and (problem := runtime.profile.problem):
            raise UserError(f"The runtime {name} does not work, so nothing was changed: {problem}")
        runtimes[name] = runtime
    return runtime, former


def remove_runtime(settings: Settings, name: str) -> None:
    if name == DEFAULT_RUNTIME:
        raise BadInput.at("NAME", f"{name} is the worker's own environment, and cannot be removed")
    with _editing(settings) as (_, runtimes):
        if runtimes.pop(name, None) is None:
            known = ", ".join([DEFAULT_RUNTIME, *runtimes])
            raise NotFound(f"This machine has no runtime {quote(name)}; it has {known}.")


@contextmanager
def _editing(settings: Settings) -> Iterator[tuple[RuntimeStore, dict[str, Runtime]]]:
    """Stores the changed runtimes in one step, and deletes what a failed build left behind."""
    prepare_node_path(settings)
    store = RuntimeStore(settings)
    store.path.mkdir(mode=0o700, exist_ok=True)
    with filelock.FileLock(store.path / "edit.lock"):
        runtimes = store.read()
        try:
            yield store, runtimes
            store.write(runtimes)
        finally:
            store.delete_unused_builds()
    _wait_for_worker(node_path(settings) / HEARTBEAT_FILE, store.file)


def _wait_for_worker(heartbeat: Path, changed: Path) -> None:
    """Lets a running worker tell the server, so that the user's next command finds the change."""
    deadline = time.monotonic() + _WAIT_FOR_WORKER_SECONDS
    with suppress(FileNotFoundError):
        changed_at = changed.stat().st_mtime
        while 0 <= changed_at - heartbeat.stat().st_mtime < _RECENT_HEARTBEAT_SECONDS:
            if time.monotonic() > deadline:
                return
            time.sleep(0.05)


def _hash_variables(store: RuntimeStore, runtime: Runtime) -> str | None:
    """The key stays on this machine, so nobody can guess a secret from the hash."""
    if not runtime.variables:
        return None
    if not (key := store.path / "key").exists():
        write_private(key, secrets.token_hex(32))
    text = json.dumps(runtime.variables, sort_keys=True)
    return hmac.digest(key.read_bytes(), text.encode(), "sha256").hex()[:8]


def _reuse_build(store: RuntimeStore, runtime: Runtime, others: Sequence[Runtime]) -> bool:
    """Takes over the build of a runtime with the same packages and Python, if it still works."""
    asked = runtime.requirements, runtime.python
    twin = next((each for each in others if (each.requirements, each.python) == asked), None)
    if twin is None or any(map(is_local, runtime.requirements)):
        return False
    runtime.build, runtime.recorded_packages = twin.build, twin.recorded_packages
    runtime.profile = probe_runtime(launcher_of(store, runtime))
    return runtime.profile.problem is None


def _build(store: RuntimeStore, runtime: Runtime) -> None:
    """Each build gets a new folder, so a running job keeps the one that it started with."""
    runtime.build = secrets.token_hex(8)
    (folder := store.builds / runtime.build).mkdir(parents=True)
    runtime.recorded_packages = build_environment(folder, runtime.requirements, runtime.python)
    runtime.profile = probe_runtime(launcher_of(store, runtime))
