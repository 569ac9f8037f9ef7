"""Checks the arrays that are handed to compiled code.

Compiled steps and CUDA kernels receive bare addresses, so an array of the wrong dtype, layout or
shape would make them read or write memory that is not theirs. These checks run while a call is
recorded, and never while it is timed. They work on numpy's arrays and on CuPy's.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchyard_worker.kernels.memory import Array


class Layout(NamedTuple):
    description: str
    fits: Callable[[Array], bool]


def _is_contiguous(array: Array) -> bool:
    expected_stride = array.itemsize
    for length, stride in zip(array.shape[::-1], array.strides[::-1], strict=True):
        if length > 1 and stride != expected_stride:
            return False
        expected_stride *= length
    return True


def _has_unit_stride(array: Array, axis: int) -> bool:
    return array.strides[axis] == array.itemsize or array.shape[axis] <= 1


CONTIGUOUS = Layout("be contiguous", _is_contiguous)
CONTIGUOUS_OR_TRANSPOSED = Layout(
    "be contiguous, or the transpose of a contiguous array",
    lambda array: _is_contiguous(array) or _is_contiguous(array.T),
)
ROW_MAJOR = Layout("have contiguous rows", lambda array: _has_unit_stride(array, -1))
COLUMN_MAJOR = Layout("have contiguous columns", lambda array: _has_unit_stride(array, 0))
ROW_OR_COLUMN_MAJOR = Layout(
    "have contiguous rows or contiguous columns",
    lambda array: _has_unit_stride(array, -1) or _has_unit_stride(array, 0),
)
ANY_LAYOUT = Layout("have any layout", lambda array: True)


def check_count(subject: str, names: Sequence[str], arguments: Sequence[object]) -> None:
    if len(arguments) != len(names):
        expected = f"{len(names)} arguments ({', '.join(names)})"
        raise TypeError(f"{subject} takes {expected}; got {len(arguments)}")


def check_integer(subject: str, value: object) -> None:
    if not isinstance(value, (int, np.integer)):
        raise TypeError(f"{subject} must be an integer; got {type(value).__name__}")


def check_array(
    subject: str, value: Any, dtype: np.dtype[Any], layout: Layout, kind: type = np.ndarray
) -> None:
    """`kind` is the array class of the device that will use the address."""
    if not isinstance(value, kind):
        expected, got = (f"{each.__module__}.{each.__name__}" for each in (kind, type(value)))
        raise TypeError(f"{subject} must be a {expected}; got {got}")
    array: Any = value
    if array.dtype != dtype:
        raise TypeError(f"{subject} must have dtype {dtype}; got {array.dtype}")
    if not layout.fits(array):
        got = f"shape {array.shape} with strides {array.strides}"
        raise ValueError(f"{subject} must {layout.description}; got {got}")


def check_shape(subject: str, array: Array, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise ValueError(f"{subject} must have the shape {shape}; got {array.shape}")


def check_gemm_shapes(out: Array, a: Array, b: Any, add: Array | None) -> None:
    (rows, depth), columns = a.shape, b.shape[1]
    if b.shape[0] != depth or out.shape != (rows, columns):
        raise ValueError(f"a GEMM of {a.shape} by {b.shape} cannot give the shape {out.shape}")
    if add is not None and add.shape not in ((columns,), out.shape):
        raise ValueError(f"a GEMM cannot add the shape {add.shape} to the shape {out.shape}")
