"""What a kernel folder hands to the harness. Kernels never see a clock, a job or a table."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from benchyard.core.measurements import Check

Staged = AbstractContextManager[Callable[[], object]]


class Timeable(Protocol):
    def staged(self, name: str, calls: int) -> Staged:
        """Yield a function that makes `calls` calls. Only that function is timed."""

    def details(self, name: str) -> dict[str, str | None]:
        """Choices made for this case that explain its speed."""


class Benchmark(Timeable, Protocol):
    @property
    def groups(self) -> Sequence[Sequence[str]]:
        """Result names. Those of one group are sampled in turn; groups run one after another."""

    def check(self) -> dict[str, Check]:
        """After timing, compare each timed kernel's output with an independent reference."""
