"""The few operations that networks are written in, once, for every backend."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any, Protocol

import numpy as np

from benchyard_worker.kernels.benchmark import Staged
from benchyard_worker.kernels.memory import Array, aligned_zeros
from benchyard_worker.kernels.team import Team

# `formula(math, *inputs)` gives a tuple of outputs, element by element. It may use + - * and
# the functions of `Math`, and nothing else, so that a backend can fuse it.
Formula = Callable[..., tuple[Any, ...]]
Routine = Callable[[int], Staged]  # Stages that many calls.


class Math(Protocol):
    def sigmoid(self, x: Any) -> Any: ...

    def tanh(self, x: Any) -> Any: ...

    def relu(self, x: Any) -> Any: ...

    def where_positive(self, test: Any, value: Any) -> Any:
        """`value` where `test` is positive, and zero elsewhere."""


def copy(m: Math, values: Any) -> tuple[Any]:
    return (values,)


class Operations(Protocol):
    """On matrices with contiguous rows; a product's inputs may also be their transposes."""

    dtype: np.dtype[Any]
    details: dict[str, str | None]

    def zeros(self, *shape: int) -> Array:
        """In the memory that the operations work on."""
        return aligned_zeros(shape, self.dtype)

    def routine(self, body: Callable[[], None]) -> Routine:
        """`body` calls the operations below, and does nothing else: it may be run only once."""

    def prepack(self, matrix: Array) -> Any:
        """Stands for a matrix that is the right side of many products, from each `repack` on."""

    def repack(self, packed: Any) -> None: ...

    def gemm(self, out: Array, a: Array, b: Any, add: Array | None = None) -> None:
        """out = a·b + add, where `add` is one row, or a matrix that may be `out` itself."""

    def elementwise(
        self, formula: Formula, inputs: Sequence[Array], outputs: Sequence[Array]
    ) -> None:
        """An input may be a single row. An output may be one of the inputs."""

    def sum_rows(self, out: Array, matrix: Array) -> None: ...

    def sgd_update(self, values: Array, gradient: Array, rate: Array) -> None:
        """values -= rate[0] * gradient, for flat arrays."""

    def cross_entropy(self, loss: Array, logits: Array, target: int) -> None:
        """Add the softmax loss of flat `logits` to loss[0], and replace them by their gradient."""

    def row_groups(self, rows: int, depth: int, columns: int) -> Iterable[slice]:
        """For a loop whose rows are independent: one map, and one product of this shape, a step."""


def operations_on(backend: str, team: Team, dtype: str) -> Operations:
    module = import_module(f"{__package__}.operations_on_{backend}")
    return module.Backend(team, np.dtype(dtype))  # type: ignore[no-any-return]
