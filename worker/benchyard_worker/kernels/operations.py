"""The operations that the networks are written in. Each backend implements them."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np

from benchyard_worker.kernels.arguments import ROW_MAJOR, check_array, check_shape
from benchyard_worker.kernels.benchmark import Staged
from benchyard_worker.kernels.memory import Array, aligned_zeros
from benchyard_worker.kernels.team import Team

# An elementwise function, `formula(math, *inputs)`, that returns a tuple of outputs. It may use
# only + - * and the functions of `Math`, so that a backend can trace it and fuse it into one pass.
Formula = Callable[..., tuple[Any, ...]]
Routine = Callable[[int], Staged]  # `routine(calls)` stages that many calls.


class Math(Protocol):
    def sigmoid(self, x: Any) -> Any: ...

    def tanh(self, x: Any) -> Any: ...

    def relu(self, x: Any) -> Any: ...

    def where_positive(self, test: Any, value: Any) -> Any:
        """`value` where `test` is positive, and zero elsewhere."""


def copy(m: Math, values: Any) -> tuple[Any]:
    return (values,)


@cache
def formula_arity(formula: Formula) -> tuple[int, int]:
    """The numbers of its inputs and outputs. The outputs are counted by running it on zeros."""
    inputs = len(inspect.signature(formula).parameters) - 1
    functions = {name: lambda *_: 0.0 for name in vars(Math) if not name.startswith("_")}
    return inputs, len(formula(SimpleNamespace(**functions), *[0.0] * inputs))


def check_elementwise(
    formula: Formula,
    inputs: Sequence[Array],
    outputs: Sequence[Array],
    dtype: np.dtype[Any],
    kind: type = np.ndarray,
) -> None:
    """Raise unless the operands suit `Operations.elementwise`. `kind` is their array class."""
    name, (reads, writes) = formula.__name__, formula_arity(formula)
    if (len(inputs), len(outputs)) != (reads, writes):
        got = f"got {len(inputs)} and {len(outputs)}"
        raise TypeError(f"the formula {name} has {reads} inputs and {writes} outputs; {got}")
    shape = outputs[0].shape
    for index, operand in enumerate((*inputs, *outputs)):
        subject = f"operand {index} of the formula {name}"
        check_array(subject, operand, dtype, ROW_MAJOR, kind)
        is_one_row = index < reads and operand.ndim == 1
        check_shape(subject, operand, shape[1:] if is_one_row else shape)


class Operations(Protocol):
    """Every matrix must have contiguous rows. A GEMM's inputs may also be transposed."""

    dtype: np.dtype[Any]
    details: dict[str, str | None]

    def zeros(self, *shape: int) -> Array:
        """A zeroed array in the memory of the backend's device."""
        return aligned_zeros(shape, self.dtype)

    def routine(self, body: Callable[[], None]) -> Routine:
        """Turn a sequence of operations into something that can be timed.

        `body` must call the operations below and do nothing else, because a backend may run it only
        once, to record them.
        """

    def prepack(self, matrix: Array) -> Any:
        """Return a packed form of a matrix that is the `b` of many GEMMs. `repack` fills it."""

    def repack(self, packed: Any) -> None:
        """Copy the matrix's current values into its packed form."""

    def gemm(self, out: Array, a: Array, b: Any, add: Array | None = None) -> None:
        """out = a·b + add, where `add` is one row, or a matrix that may be `out` itself."""

    def elementwise(
        self, formula: Formula, inputs: Sequence[Array], outputs: Sequence[Array]
    ) -> None:
        """Apply a formula. An input may be one row for all, and an output may be an input."""

    def sum_rows(self, out: Array, matrix: Array) -> None: ...

    def sgd_update(self, values: Array, gradient: Array, rate: Array) -> None:
        """values -= rate[0] * gradient, for flat arrays."""

    def cross_entropy(self, loss: Array, logits: Array, target: int) -> None:
        """Add the softmax loss of the flat `logits` to loss[0], and overwrite them with its
        gradient.
        """

    def row_groups(self, rows: int, depth: int, columns: int) -> Iterable[slice]:
        """Split the rows of a time loop into groups. Run the whole loop for each group.

        The rows must be independent, and each time step must be one formula and one GEMM of this
        shape. The backend can then give each thread its own rows, or fuse the loop into one GPU
        kernel.
        """


def operations_on(backend: str, team: Team, dtype: str) -> Operations:
    module = import_module(f"{__package__}.operations_on_{backend}")
    return module.Backend(team, np.dtype(dtype))  # type: ignore[no-any-return]
