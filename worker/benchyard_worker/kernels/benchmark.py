"""What a workload's `prepare` returns to the harness. Kernels never see a clock or a job."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from benchyard.core.measurements import Check
from benchyard_worker.kernels.team import Team

if TYPE_CHECKING:  # Importing it would be circular: the catalogue loads plugins, which import this.
    from benchyard.core.cases import Case

# Entering it does any untimed set-up and yields the function to time. Leaving it cleans up.
Staged = AbstractContextManager[Callable[[], object]]


class Timeable(Protocol):
    def staged(self, name: str, calls: int) -> Staged:
        """Yield a function that makes `calls` calls. Only that function is timed."""

    def details(self, name: str) -> dict[str, str | None]:
        """Choices that explain this result's speed, such as the vector width."""
        return {}


class Benchmark(Timeable, Protocol):
    # The result names. Results of one group are sampled alternately, and the groups run one after
    # another.
    groups: Sequence[Sequence[str]]

    def check(self) -> dict[str, Check]:
        """After timing, compare each timed kernel's output with an independent reference."""

    def curve(self, name: str) -> list[float] | None:
        """The loss after each epoch, for a result that trains a network. Call `check` first."""
        return None


def run_untimed(staged: Staged) -> None:
    with staged as run:
        run()


def in_python(call: Callable[[], object], calls: int) -> Staged:
    """Stage a plain Python loop that makes `calls` calls."""

    def repeat() -> None:
        for _ in range(calls):
            call()

    return nullcontext(repeat)


def prepare_case(case: "Case", team: Team) -> Benchmark:
    """Call the plugin's `prepare`, or that of the built-in workload's folder."""
    folder = f"{__package__}.{case.workload.name.replace('-', '_')}"
    prepare = case.workload.prepare or import_module(folder).prepare
    return prepare(case.params, case.backend, team)  # type: ignore[no-any-return]


def backend_module(package: str, backend: str) -> Any:
    """Import a workload's module for one backend, such as `on_numba`, so that no other loads."""
    return import_module(f"{package}.on_{backend}")
