"""A revision in its slot of the build cache. It builds it, and passes requests to its runner."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from benchyard.core.cases import digest
from benchyard.core.repo_config import BenchmarkEntry
from benchyard.core.repo_outcomes import RepoFailure, Revision
from benchyard.core.validation_wording import plain_message
from benchyard_worker.agent.repos.build_cache import Slot
from benchyard_worker.agent.repos.confinement import Confinement
from benchyard_worker.agent.repos.limits import DiskGuard, Limits
from benchyard_worker.agent.repos.listing import Discovery, Listed, Skipped
from benchyard_worker.agent.repos.runner_process import RUNNER_FOLDER, RunnerProcess, runner_command
from benchyard_worker.agent.repos.source import Source
from benchyard_worker.agent.request_process import ProcessFailed
from benchyard_worker.agent.runtimes.launch import Launcher
from benchyard_worker.runner import layout

_IMPORT_SECONDS = 600


@dataclass(frozen=True)
class Surroundings:
    """What all revisions of one task share."""

    source: Source
    confinement: Confinement
    limits: Limits
    poll: Callable[[], None]  # It is called a few times a second, and may raise to stop the task.


class BuiltRevision:
    """At most one runner is alive. Each method raises RepoFailure with the end of the log."""

    def __init__(
        self, revision: Revision, slot: Slot, launcher: Launcher, surroundings: Surroundings
    ) -> None:
        self.revision, self._slot, self._launcher = revision, slot, launcher
        self._around = surroundings
        self._root = slot.checkout / surroundings.source.prefix
        self.disk = DiskGuard(slot.path, surroundings.limits.disk_bytes, slot.discard)
        self._runner: RunnerProcess | None = None
        self._runner_entry: BenchmarkEntry | None = None  # None if it runs only commands.
        self._imported: set[str] = set()  # The suite's modules that the runner has in memory.
        self.layout_seed: int | None = None  # A pair gives both sides the same for a round.
        self._filled_caches: dict[str, Exception | None] = {}

    def build(self, command: str) -> None:
        self._start_runner(None, is_build=True)
        self.ask(self._around.limits.build_seconds, "build", command)
        self.end_runner()

    def discover(self, entry: BenchmarkEntry) -> list[Listed]:
        if not entry.python:
            return [Listed(entry)]
        self._use_runner_for(entry)
        reply = self.ask(_IMPORT_SECONDS, "discover", entry.python, str(self._root))
        self.end_runner()
        try:
            found = Discovery.model_validate(reply)
        except ValidationError as error:
            problem = error.errors()[0]
            raise RepoFailure(
                f"Its {problem['loc'][-1]} is not usable: it {plain_message(problem)}."
            ) from None
        if not found.benchmarks:
            raise RepoFailure(
                "It has no function whose name starts with time_, peakmem_ or track_."
            )
        return [Listed(entry, function, {"python": found.python}) for function in found.benchmarks]

    def preload(self, listed: Listed) -> None:
        """Have the runner import its module, without waiting. `begin` reports any error."""
        if listed.function and listed.is_timed:
            self._use_runner_for(listed.entry)
            assert self._runner
            if listed.function.module not in self._imported:
                self._runner.send("preload", self._request(listed))

    def begin(self, method: str, listed: Listed, warms_up: bool = True) -> Any:
        """Have the runner fork a process for the benchmark, and call `start` or `read` there."""
        if listed.kind == "mem":
            raise Skipped("Benchyard does not run mem_ benchmarks; peakmem_ measures memory.")
        request = self._request(listed) | {"warms_up": warms_up}
        module = {listed.function.module} if listed.function else set()
        if listed.kind == "peakmem" and self._imported - module:
            self.end_runner()  # What other modules hold would count as its memory.
        self._fill_cache(listed, request)
        self._use_runner_for(listed.entry)
        self._imported |= module
        return self.ask(listed.timeout, method, request)

    def ask(self, timeout: float, method: str, *arguments: object) -> Any:
        assert self._runner
        self._runner.send(method, *arguments)
        try:
            self.poll()
            reply = self._runner.answer(timeout, self.poll)
        except ProcessFailed as error:
            log = self._runner.take_log().decode(errors="replace")
            self.end_runner()
            redact = self._launcher.redact
            raise RepoFailure(redact(str(error)), redact(log)) from None
        self._runner.take_log()
        if isinstance(reply, dict) and "skipped" in reply:
            raise Skipped(self._launcher.redact(str(reply["skipped"])))
        return reply

    def end_runner(self) -> None:
        """The next benchmark gets a fresh process, with another memory layout."""
        if self._runner:
            self._runner.close()
        self._runner, self._imported = None, set()

    def poll(self) -> None:
        self._around.poll()
        self.disk.check()

    def _request(self, listed: Listed) -> dict[str, Any]:
        entry, function, checkout = listed.entry, listed.function, self._around.source.checkout
        if not function:
            return {"command": entry.command, "read": entry.read}
        cache = function.cache and self._slot.scratch / digest([entry.python, function.cache])[:16]
        return function.model_dump(include={"name", "module", "params"}) | {
            "root": str(self._root),
            "path": entry.python,
            "cache_folder": cache and str(cache),
            "foreign_checkout": checkout and str(checkout),
        }

    def _fill_cache(self, listed: Listed, request: dict[str, Any]) -> None:
        """Run its `setup_cache` once. If that fails, so do all benchmarks that share it."""
        if not (listed.function and (folder := request["cache_folder"])):
            return
        if folder not in self._filled_caches:
            self._use_runner_for(listed.entry)
            try:
                self.ask(listed.function.cache_timeout or listed.timeout, "fill_cache", request)
                self._filled_caches[folder] = None
            except (RepoFailure, Skipped) as error:
                self._filled_caches[folder] = error
        if problem := self._filled_caches[folder]:
            raise problem

    def _use_runner_for(self, entry: BenchmarkEntry) -> None:
        python_entry = entry if entry.python else None
        if not self._runner or python_entry != self._runner_entry:
            self._start_runner(python_entry)

    def _start_runner(self, entry: BenchmarkEntry | None, is_build: bool = False) -> None:
        self.end_runner()
        around, own_python = self._around, self._launcher.interpreter
        variables = around.confinement.environment(self._slot) | self._launcher.own_variables()
        # `python` in a command is the runtime's. The default runtime's serves if PATH has no other.
        folders = [variables.get("PATH", os.defpath), str(Path(own_python).parent)]
        variables["PATH"] = os.pathsep.join(folders[:: -1 if self._launcher.runtime.build else 1])
        python: Sequence[str] = [sys.executable, "-I", "-S"]
        addresses: AbstractContextManager[None] = nullcontext()
        if entry and self.layout_seed:
            variables, addresses = (
                layout.variables_for(self.layout_seed) | variables,
                layout.fixed_addresses(),
            )
        if entry:
            python = [self._interpreter(entry, variables["PATH"])]
            variables |= self._asv_variables()
        # A Python that the build made has the revision installed, perhaps compiled. Any other may
        # have the user's own copy installed, which both sides of a pair would then measure.
        is_installed = (
            Path(python[0]).is_relative_to(self._slot.checkout)
            if entry
            else any(self._root.glob("*/pyvenv.cfg"))
        )
        if not (is_build or is_installed):
            variables["PYTHONPATH"] = f"{self._root}{os.pathsep}{self._root / 'src'}"
        readable = [RUNNER_FOLDER, around.source.objects, Path(own_python).parents[1]]
        command = around.confinement.wrap(
            runner_command(python, around.limits), self._slot, readable, is_build
        )
        try:
            with addresses:
                self._runner = RunnerProcess(
                    command,
                    self._root,
                    variables,
                    around.limits.memory_bytes,
                    around.confinement.is_sandbox,
                )
        except ProcessFailed as error:
            raise RepoFailure(str(error)) from None
        self._runner_entry = entry

    def _interpreter(self, entry: BenchmarkEntry, path: str) -> str:
        """The build's own, or else that of the user's checkout, such as its ignored `.venv`."""
        if not (name := entry.interpreter):
            return self._launcher.interpreter
        source = self._around.source
        roots = [self._root, *([source.checkout / source.prefix] if source.checkout else [])]
        candidates = (
            [root / name for root in roots] if "/" in name else [shutil.which(name, path=path)]
        )
        if found := next((each for each in candidates if each and os.path.lexists(each)), None):
            return os.path.normpath(found)
        raise RepoFailure(
            f"The interpreter {name} does not exist. The `build` in benchyard.toml must create it."
        )

    def _asv_variables(self) -> dict[str, str]:
        root = str(self._root)
        # The commit's id is left out: on one side it may be longer, which moves the stack.
        return {"ASV": "true", "ASV_BUILD_DIR": root, "ASV_CONF_DIR": root}
