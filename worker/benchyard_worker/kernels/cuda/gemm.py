"""GemmPlanner on cuBLASLt.

CuPy's own wrappers copy matrices with gaps between rows, add no bias, and refuse to be captured
in a graph. cuBLAS reads by columns, so it is asked for outᵀ = bᵀ·aᵀ, which is the same memory.
"""

import math
from ctypes import addressof, byref, c_int, c_uint32, c_uint64
from functools import cache, partial
from typing import Any, NamedTuple

import cupy
import numpy as np

from benchyard.core.errors import UserError
from benchyard_worker.kernels.cuda import cublas_lt as lt
from benchyard_worker.kernels.cuda.autotune import fastest
from benchyard_worker.kernels.cuda.elementwise import Elementwise
from benchyard_worker.kernels.cuda.module import VECTOR_BYTES, Launch
from benchyard_worker.kernels.cuda.team import GpuTeam
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.operations import Math
from benchyard_worker.kernels.team import blocks

_WORKSPACE_BYTES = 32 * 2**20  # What cuBLAS asks for on Hopper.
_MAX_ROWS = 2**19  # In one call: a grid has at most 65,535 tiles of as few as 16.
_LARGEST_TRIAL_BYTES = 2**26  # Of the spare output that candidate algorithms are timed on.
# For each precision, cuBLAS's data type and compute type.
_CUBLAS_TYPES = {"float32": (lt.R_32F, lt.COMPUTE_32F), "float64": (lt.R_64F, lt.COMPUTE_64F)}
# For each kind of product, timed once in a process.
_fastest_ways: dict[tuple[object, ...], int] = {}


class Gemm(NamedTuple):
    """out = a·b + add, where `add` is one row, or a matrix that may be `out` itself."""

    out: Array
    a: Array
    b: Array
    add: Array | None = None

    def launches(self, card: GpuTeam) -> list[Launch]:
        launches = []
        for rows in blocks(slice(0, len(self.out)), _MAX_ROWS):
            add = self.add if self.add is None or self.add.ndim == 1 else self.add[rows]
            launches += _launches(card, self.out[rows], self.a[rows], self.b, add)
        return launches


def _plus(m: Math, x: Any, y: Any) -> tuple[Any]:
    return (x + y,)


def _launches(card: GpuTeam, out: Any, a: Any, b: Any, add: Any) -> list[Launch]:
    """The fastest way. cuBLAS's first suggestion can take twice as long as another."""
    layouts = tuple(map(_Layout.of, (b, a, out)))

    def matmuls(bias: Any = None, accumulates: bool = False) -> list[_Matmul]:
        alignment = 0 if bias is None else _alignment(bias)
        plan = _plan(out.dtype.name, card.tf32, card.tuning.product_candidates, alignment, *layouts)
        addresses = [0 if each is None else each.data.ptr for each in (b, a, out, bias)]
        return [_Matmul(plan, each, accumulates, *addresses) for each in plan.algorithms]

    ways: list[list[Launch]]
    if add is None or (add.ndim == 2 and add.data.ptr == out.data.ptr):
        ways = [[each] for each in matmuls(accumulates=add is not None)]
    else:
        # cuBLASLt cannot be told of a bias's alignment, and some kernels read it in vectors.
        is_bias = add.ndim == 1 and _alignment(add) >= VECTOR_BYTES
        ways = [[each] for each in matmuls(add)] if is_bias else []
        addition = Elementwise(_plus, [out, add], [out]).launch()
        ways += [[each, addition] for each in matmuls()]
    if not ways:
        sizes = "×".join(map(str, (*a.shape, b.shape[1])))
        raise UserError(f"cuBLAS has no algorithm for a product of {sizes} in {out.dtype.name}.")
    kind = (*(way[0].choice for way in ways if isinstance(way[0], _Matmul)), len(ways[-1]))
    if kind not in _fastest_ways:
        _fastest_ways[kind] = _time_on_spare_output(card, ways, out)
    return ways[_fastest_ways[kind]]


def _time_on_spare_output(card: GpuTeam, ways: list[list[Launch]], out: Any) -> int:
    """The index of the fastest. `out` stays as it is."""
    span = (len(out) - 1) * out.strides[0] + out.shape[1] * out.itemsize
    if len(ways) == 1 or span > _LARGEST_TRIAL_BYTES:
        return 0
    spare: Any = card.zeros((card.line_bytes + span,), np.uint8)
    start = out.data.ptr
    move = (range(start, start + 1), spare.data.ptr + start % card.line_bytes - start)
    return fastest(card, [[launch.moved(*move) for launch in way] for way in ways])


def _alignment(array: Any) -> int:
    return math.gcd(array.data.ptr, GpuTeam.line_bytes)


class _Layout(NamedTuple):
    """A matrix's memory, read by columns."""

    rows: int
    columns: int
    step: int
    operation: int  # What makes that memory the matrix's transpose.
    alignment: int

    @classmethod
    def of(cls, matrix: Any) -> "_Layout":
        rows, columns = matrix.shape
        down, across = (stride // matrix.itemsize for stride in matrix.strides)
        if across == 1 or columns == 1:
            step = down if rows > 1 else columns
            return cls(columns, rows, step, lt.OP_N, _alignment(matrix))
        return cls(rows, columns, across, lt.OP_T, _alignment(matrix))


@cache
def _library() -> tuple[int, Any]:
    """One handle and one workspace serve all products, since they share a stream."""
    return lt.create(""), cupy.empty(_WORKSPACE_BYTES, np.uint8)


class _Plan:
    """The descriptors of one kind of product. They last as long as the process."""

    def __init__(self, dtype: str, tf32: bool, layouts: tuple[_Layout, ...]) -> None:
        data_type, compute = _CUBLAS_TYPES[dtype]
        if tf32 and compute == lt.COMPUTE_32F:
            compute = lt.COMPUTE_32F_FAST_TF32
        self._description = lt.create("MatmulDesc", compute, data_type)
        self.describe = partial(lt.set_attribute, "MatmulDesc", self._description)
        self.describe(lt.Description.TRANSA, c_int(layouts[0].operation))
        self.describe(lt.Description.TRANSB, c_int(layouts[1].operation))
        self._layouts = [
            lt.create("MatrixLayout", data_type, each.rows, each.columns, each.step)
            for each in layouts
        ]
        self._alignments = [each.alignment for each in layouts]
        self._scalars = np.array([0, 1], dtype)
        self._zero, self._one = (self._scalars[at:].ctypes.data for at in (0, 1))
        self._suggestions: dict[bytes, Any] = {}

    def add_suggestions(self, most: int, workspace_bytes: int) -> None:
        preference = lt.create("MatmulPreference")
        prefer = partial(lt.set_attribute, "MatmulPreference", preference)
        prefer(lt.Preference.MAX_WORKSPACE_BYTES, c_uint64(workspace_bytes))
        for name, alignment in zip("ABCD", [*self._alignments, self._alignments[2]], strict=True):
            prefer(lt.Preference[f"MIN_ALIGNMENT_{name}_BYTES"], c_uint32(alignment))
        found, count = (lt.HeuristicResult * most)(), c_int()
        problem = (_library()[0], self._description, *self._layouts, self._layouts[2], preference)
        try:
            lt.call("MatmulAlgoGetHeuristic", *problem, most, found, byref(count))
        except lt.error_type() as error:
            # It calls a bias invalid where the weights have only one row or column.
            if getattr(error, "status", 0) in (lt.STATUS_NOT_SUPPORTED, lt.STATUS_INVALID_VALUE):
                return
            raise
        finally:
            lt.call("MatmulPreferenceDestroy", preference)
        for suggestion in found[: count.value]:
            self._suggestions.setdefault(bytes(suggestion)[: lt.ALGORITHM_BYTES], suggestion)

    @property
    def algorithms(self) -> list[int]:
        """Their addresses, the most promising first."""
        return list(map(addressof, self._suggestions.values()))

    def queue(self, launch: "_Matmul") -> None:
        if launch.bias:
            self.describe(lt.Description.BIAS_POINTER, c_uint64(launch.bias))
        (handle, workspace), (of_b, of_a, of_out) = _library(), self._layouts
        stream = cupy.cuda.get_current_stream().ptr
        factors = (self._one, launch.b, of_b, launch.a, of_a)
        added = (self._one if launch.accumulates else self._zero, launch.out, of_out)
        means = (launch.algorithm, workspace.data.ptr, _WORKSPACE_BYTES, stream)
        lt.call("Matmul", handle, self._description, *factors, *added, launch.out, of_out, *means)


class _Matmul(NamedTuple):
    """One call of cuBLASLt. The caller keeps the arrays alive whose addresses it holds."""

    plan: _Plan
    algorithm: int
    accumulates: bool
    b: int
    a: int
    out: int
    bias: int  # Zero for none.

    @property
    def choice(self) -> tuple[int, bool]:
        """All that decides its speed. An algorithm belongs to one plan, and so to one shape."""
        return self.algorithm, self.accumulates

    def __call__(self) -> None:
        self.plan.queue(self)

    def moved(self, addresses: range, offset: int) -> Launch:
        operands = (self.b, self.a, self.out, self.bias)
        moved = (each + offset * (each in addresses) for each in operands)
        return _Matmul(self.plan, self.algorithm, self.accumulates, *moved)


@cache
def _plan(dtype: str, tf32: bool, candidates: int, bias_alignment: int, *layouts: _Layout) -> _Plan:
    plan = _Plan(dtype, tf32, layouts)
    if bias_alignment:
        plan.describe(lt.Description.EPILOGUE, c_uint32(lt.EPILOGUE_BIAS))
        # The search reads only the alignment of this pointer.
        plan.describe(lt.Description.BIAS_POINTER, c_uint64(bias_alignment))
    # With room to split the depth, cuBLAS leaves some good kernels out of its suggestions.
    for workspace_bytes in (_WORKSPACE_BYTES, 2**20, 0):
        plan.add_suggestions(candidates, workspace_bytes)
    return plan
