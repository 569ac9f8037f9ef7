"""Turns a revision into a build that can be measured, from the cache if possible."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, quote
from benchyard.core.git_command import GitError
from benchyard.core.repo_config import CONFIG_FILE, RepoConfig
from benchyard.core.repo_outcomes import BuildFailed, RepoFailure, Revision, is_selected
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard_worker.agent.repos.build_cache import BuildCache, Slot
from benchyard_worker.agent.repos.built_revision import BuiltRevision, Surroundings
from benchyard_worker.agent.repos.listing import Listed
from benchyard_worker.agent.request_process import ProcessFailed
from benchyard_worker.agent.runtimes.launch import Launcher, open_runtime
from benchyard_worker.harness.hardware import probe_hardware

# A cached build is stale once one of these has changed. Pairing it with a new one would mislead.
_BUILD_VARIABLES = ("CC", "CXX", "FC", "RUSTUP_TOOLCHAIN", "JAVA_HOME", "CMAKE_BUILD_TYPE")
_BUILD_TOOLS = ("cc", "c++", "gcc", "clang", "nvcc", "rustc", "go", "javac", "python", "python3")


@dataclass(frozen=True)
class Suite:
    """A list of benchmarks, and the revision that has it and its Python code."""

    revision: Revision
    config: RepoConfig
    patterns: list[str]  # If there are any, only the benchmarks that match one are run.


@dataclass(frozen=True)
class Workspace:
    around: Surroundings
    cache: BuildCache
    announce: Callable[[str], None]  # Tells the user what is being done.

    def suite_of(self, revision: Revision, patterns: list[str]) -> Suite:
        """A revision from before benchyard.toml existed gets the benchmarks of the latest one."""
        source = self.around.source
        if config := source.config(revision):
            return Suite(revision, config, patterns)
        if config := source.config(latest := source.latest()):
            return Suite(latest, config, patterns)
        where = (
            f"the folder {source.prefix}" if source.prefix.parts else "the repository's top folder"
        )
        raise BadInput.at(CONFIG_FILE, f"there is none in {where}; `benchyard init` writes one")

    @contextmanager
    def open(
        self, revision: Revision, suite: Suite, runtime: str = DEFAULT_RUNTIME
    ) -> Iterator[BuiltRevision]:
        """It gets the suite's Python benchmarks in place of its own. Raises BuildFailed."""
        # Each revision knows best how it is built.
        command = (self.own_config(revision, suite) or suite.config).build
        listing = self.foreign_files(revision, suite)
        with open_runtime(runtime) as launcher:
            around = self.around
            place = [*around.source.export_inputs(revision), around.confinement.is_sandbox]
            key = digest([revision.commit, command, listing, place, _toolchain(launcher)])
            with self.cache.slot(key) as slot:
                built = BuiltRevision(revision, slot, launcher, self.around)
                try:
                    if not slot.is_built:
                        self._build(built, slot, suite, command, listing)
                    yield built
                finally:
                    built.end_runner()

    def foreign_files(self, revision: Revision, suite: Suite) -> str:
        """The listing of the suite's Python benchmarks. Empty if the revision has the same."""
        if revision.commit == suite.revision.commit:
            return ""
        source, paths = self.around.source, suite.config.python_paths
        wanted = source.listing(suite.revision, paths)
        return "" if wanted == source.listing(revision, paths) else wanted

    def list_benchmarks(self, built: BuiltRevision, suite: Suite) -> list[Listed]:
        """Those that the patterns select. What a `read` command has shows only once it has run."""
        found: dict[str, Listed] = {}
        for entry in suite.config.benchmarks:
            try:
                listed = built.discover(entry)
            except RepoFailure as error:
                where = f"{entry.python} of {built.revision.label}"
                raise RepoFailure(
                    f"Cannot list the benchmarks in {where}. {error}", error.log
                ) from None
            for each in listed:
                if found.setdefault(each.title, each) is not each:
                    problem = f"two entries have a benchmark {each.title}; give one entry a name"
                    raise BadInput.at(CONFIG_FILE, problem)
        selected = [
            each
            for each in found.values()
            if each.kind == "read"
            or is_selected(suite.patterns, each.title, each.name, each.entry.title)
        ]
        if not selected:
            raise no_match(suite, [each.name for each in found.values()])
        return selected

    def own_config(self, revision: Revision, suite: Suite) -> RepoConfig | None:
        """None if the revision has no usable benchyard.toml."""
        if revision.commit == suite.revision.commit:
            return suite.config
        with suppress(BadInput):
            return self.around.source.config(revision)
        return None

    def _build(
        self, built: BuiltRevision, slot: Slot, suite: Suite, command: str | None, listing: str
    ) -> None:
        revision, source = built.revision, self.around.source
        self.announce(f"Building {revision.label}.")
        try:
            source.export(revision, slot.checkout, suite.config.python_paths, listing, built.poll)
            if command:
                built.build(command)
            built.disk.add_up()
        except (RepoFailure, ProcessFailed, GitError) as error:
            log = error.log if isinstance(error, RepoFailure) else ""
            raise BuildFailed(f"The build of {revision.label} failed. {error}", log) from None
        slot.mark_built()


def no_match(suite: Suite, names: Iterable[str]) -> BadInput:
    """The error for patterns that select none of these names."""
    if not suite.patterns:
        return BadInput.at(CONFIG_FILE, "its commands report no result")
    closest = get_close_matches(suite.patterns[0], set(names), n=5, cutoff=0)
    problem = f"no benchmark matches {quote(suite.patterns[0])}, in which * is a wildcard"
    return BadInput.at("benchmark", f"{problem}; the closest are {', '.join(map(quote, closest))}")


def _toolchain(launcher: Launcher) -> list[object]:
    flags = {k: v for k, v in os.environ.items() if k in _BUILD_VARIABLES or k.endswith("FLAGS")}
    tools = [Path(path).resolve() for path in map(shutil.which, _BUILD_TOOLS) if path]
    versions = [(str(tool), tool.stat().st_size) for tool in tools]
    return [flags, versions, launcher.interpreter, launcher.runtime.variables, _cpu_name()]


@cache
def _cpu_name() -> str:
    """Machines may share a home, and a build may be tuned to its CPU."""
    return probe_hardware().name
