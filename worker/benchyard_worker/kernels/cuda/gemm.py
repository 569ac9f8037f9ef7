"""GEMM on cuBLASLt.

CuPy's own wrappers will not do: they copy matrices with gaps between rows, add no bias, and refuse
to be captured in a graph. cuBLAS is column-major, so it is asked for outᵀ = bᵀ·aᵀ, which has the
same memory layout as the row-major out = a·b.
"""

import math
from ctypes import addressof, byref, c_int, c_uint32, c_uint64
from functools import cache, partial
from typing import Any, NamedTuple

import cupy
import numpy as np

from benchyard.core.errors import UserError
from benchyard_worker.kernels.arguments import (
    ROW_MAJOR,
    ROW_OR_COLUMN_MAJOR,
    check_array,
    check_gemm_shapes,
)
from benchyard_worker.kernels.cuda import cublas_lt as lt
from benchyard_worker.kernels.cuda.autotune import pick_fastest
from benchyard_worker.kernels.cuda.elementwise import Elementwise
from benchyard_worker.kernels.cuda.module import Launch
from benchyard_worker.kernels.cuda.signatures import VECTOR_BYTES
from benchyard_worker.kernels.cuda.team import GpuTeam
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.operations import Math
from benchyard_worker.kernels.team import blocks

_WORKSPACE_BYTES = 32 * 2**20  # What cuBLAS asks for on Hopper.
_MAX_ROWS = 2**19  # For one call: a grid has at most 65,535 tiles, of as few as 16 rows.
_MAX_TRIAL_BYTES = 2**26  # Larger outputs are not autotuned, since that needs a scratch copy.
# For each precision, cuBLAS's data type and compute type.
_CUBLAS_TYPES = {"float32": (lt.R_32F, lt.COMPUTE_32F), "float64": (lt.R_64F, lt.COMPUTE_64F)}
# The index of the fastest candidate for each kind of GEMM, so that each is timed once a process.
_fastest_candidates: dict[tuple[object, ...], int] = {}


class Gemm(NamedTuple):
    """out = a·b + add, where `add` is one row, or a matrix that may be `out` itself."""

    out: Array
    a: Array
    b: Array
    add: Array | None = None

    def check(self, dtype: np.dtype[Any]) -> None:
        """Raise unless cuBLAS can use the operands' memory as it is."""
        layouts = (ROW_MAJOR, ROW_OR_COLUMN_MAJOR, ROW_OR_COLUMN_MAJOR, ROW_MAJOR)
        for name, operand, layout in zip(self._fields, self, layouts, strict=True):
            if operand is not None:
                check_array(f"the operand {name} of a GEMM", operand, dtype, layout, cupy.ndarray)
        check_gemm_shapes(*self)

    def launches(self, team: GpuTeam) -> list[Launch]:
        launches = []
        for rows in blocks(slice(0, len(self.out)), _MAX_ROWS):
            add = self.add if self.add is None or self.add.ndim == 1 else self.add[rows]
            launches += _launches(team, self.out[rows], self.a[rows], self.b, add)
        return launches


def _plus(m: Math, x: Any, y: Any) -> tuple[Any]:
    return (x + y,)


def _launches(team: GpuTeam, out: Any, a: Any, b: Any, add: Any) -> list[Launch]:
    """The launches of the fastest algorithm. cuBLAS's first suggestion can be much slower."""
    layouts = tuple(map(_Layout.of, (b, a, out)))

    def matmuls(bias: Any = None, accumulates: bool = False) -> list[_Matmul]:
        alignment = 0 if bias is None else _alignment(bias)
        plan = _plan(out.dtype.name, team.tf32, team.tuning.product_candidates, alignment, *layouts)
        addresses = [0 if each is None else each.data.ptr for each in (b, a, out, bias)]
        return [_Matmul(plan, each, accumulates, *addresses) for each in plan.algorithms]

    candidates: list[list[Launch]]
    if add is None or (add.ndim == 2 and add.data.ptr == out.data.ptr):
        candidates = [[each] for each in matmuls(accumulates=add is not None)]
    else:
        # cuBLASLt cannot be told a bias's alignment, and some of its kernels load it as vectors.
        is_bias = add.ndim == 1 and _alignment(add) >= VECTOR_BYTES
        candidates = [[each] for each in matmuls(add)] if is_bias else []
        addition = Elementwise(_plus, [out, add], [out]).launch()
        candidates += [[each, addition] for each in matmuls()]
    if not candidates:
        sizes = "×".join(map(str, (*a.shape, b.shape[1])))
        raise UserError(f"cuBLAS has no algorithm for a product of {sizes} in {out.dtype.name}.")
    kind = (
        *(candidate[0].choice for candidate in candidates if isinstance(candidate[0], _Matmul)),
        len(candidates[-1]),
    )
    if kind not in _fastest_candidates:
        _fastest_candidates[kind] = _autotune_on_scratch(team, candidates, out)
    return candidates[_fastest_candidates[kind]]


def _autotune_on_scratch(team: GpuTeam, candidates: list[list[Launch]], out: Any) -> int:
    """Return the index of the fastest candidate. They run on a scratch array in place of `out`."""
    span = (len(out) - 1) * out.strides[0] + out.shape[1] * out.itemsize
    if len(candidates) == 1 or span > _MAX_TRIAL_BYTES:
        return 0
    scratch: Any = team.zeros((team.alignment_bytes + span,), np.uint8)
    start = out.data.ptr
    shift = (range(start, start + 1), scratch.data.ptr + start % team.alignment_bytes - start)
    return pick_fastest(
        team, [[launch.shifted(*shift) for launch in candidate] for candidate in candidates]
    )


def _alignment(array: Any) -> int:
    return math.gcd(array.data.ptr, GpuTeam.alignment_bytes)


class _Layout(NamedTuple):
    """A matrix's memory, as column-major cuBLAS sees it."""

    rows: int
    columns: int
    leading_dimension: int
    operation: int  # OP_N or OP_T, whichever turns that memory into the matrix's transpose.
    alignment: int

    @classmethod
    def of(cls, matrix: Any) -> "_Layout":
        rows, columns = matrix.shape
        row_stride, column_stride = (stride // matrix.itemsize for stride in matrix.strides)
        if column_stride == 1 or columns == 1:
            leading_dimension = row_stride if rows > 1 else columns
            return cls(columns, rows, leading_dimension, lt.OP_N, _alignment(matrix))
        return cls(rows, columns, column_stride, lt.OP_T, _alignment(matrix))


@cache
def _handle_and_workspace() -> tuple[int, Any]:
    """One handle and one workspace serve all GEMMs, since they share a stream."""
    return lt.create(""), cupy.empty(_WORKSPACE_BYTES, np.uint8)


class _Plan:
    """The descriptors and algorithms for one kind of GEMM. They are never freed."""

    def __init__(self, dtype: str, tf32: bool, layouts: tuple[_Layout, ...]) -> None:
        data_type, compute = _CUBLAS_TYPES[dtype]
        if tf32 and compute == lt.COMPUTE_32F:
            compute = lt.COMPUTE_32F_FAST_TF32
        self._descriptor = lt.create("MatmulDesc", compute, data_type)
        self.set_attribute = partial(lt.set_attribute, "MatmulDesc", self._descriptor)
        self.set_attribute(lt.Description.TRANSA, c_int(layouts[0].operation))
        self.set_attribute(lt.Description.TRANSB, c_int(layouts[1].operation))
        self._layouts = [
            lt.create("MatrixLayout", data_type, each.rows, each.columns, each.leading_dimension)
            for each in layouts
        ]
        self._alignments = [each.alignment for each in layouts]
        self._scalars = np.array([0, 1], dtype)
        self._zero, self._one = (self._scalars[at:].ctypes.data for at in (0, 1))
        self._suggestions: dict[bytes, Any] = {}

    def add_suggestions(self, max_count: int, workspace_bytes: int) -> None:
        preference = lt.create("MatmulPreference")
        set_preference = partial(lt.set_attribute, "MatmulPreference", preference)
        set_preference(lt.Preference.MAX_WORKSPACE_BYTES, c_uint64(workspace_bytes))
        for name, alignment in zip("ABCD", [*self._alignments, self._alignments[2]], strict=True):
            set_preference(lt.Preference[f"MIN_ALIGNMENT_{name}_BYTES"], c_uint32(alignment))
        found, count = (lt.HeuristicResult * max_count)(), c_int()
        problem = (
            _handle_and_workspace()[0],
            self._descriptor,
            *self._layouts,
            self._layouts[2],
            preference,
        )
        try:
            lt.call("MatmulAlgoGetHeuristic", *problem, max_count, found, byref(count))
        except lt.error_type() as error:
            # cuBLASLt reports an invalid value for a bias if the weights have one row or column.
            if getattr(error, "status", 0) in (lt.STATUS_NOT_SUPPORTED, lt.STATUS_INVALID_VALUE):
                return
            raise
        finally:
            lt.call("MatmulPreferenceDestroy", preference)
        for suggestion in found[: count.value]:
            self._suggestions.setdefault(bytes(suggestion)[: lt.ALGORITHM_BYTES], suggestion)

    @property
    def algorithms(self) -> list[int]:
        """The addresses of the suggested algorithms, the most promising first."""
        return list(map(addressof, self._suggestions.values()))

    def queue(self, launch: "_Matmul") -> None:
        if launch.bias:
            self.set_attribute(lt.Description.BIAS_POINTER, c_uint64(launch.bias))
        (handle, workspace), (b_layout, a_layout, out_layout) = (
            _handle_and_workspace(),
            self._layouts,
        )
        stream = cupy.cuda.get_current_stream().ptr
        factors = (self._one, launch.b, b_layout, launch.a, a_layout)
        accumulation = (self._one if launch.accumulates else self._zero, launch.out, out_layout)
        execution = (launch.algorithm, workspace.data.ptr, _WORKSPACE_BYTES, stream)
        lt.call(
            "Matmul",
            handle,
            self._descriptor,
            *factors,
            *accumulation,
            launch.out,
            out_layout,
            *execution,
        )


class _Matmul(NamedTuple):
    """One call of cuBLASLt. The caller keeps the arrays alive whose addresses it holds."""

    plan: _Plan
    algorithm: int
    accumulates: bool
    b: int
    a: int
    out: int
    bias: int  # Zero if there is no bias.

    @property
    def choice(self) -> tuple[int, bool]:
        """The key for its speed. An algorithm belongs to one plan, and so to one shape."""
        return self.algorithm, self.accumulates

    def __call__(self) -> None:
        self.plan.queue(self)

    def shifted(self, addresses: range, offset: int) -> Launch:
        operands = (self.b, self.a, self.out, self.bias)
        shifted = (each + offset * (each in addresses) for each in operands)
        return _Matmul(self.plan, self.algorithm, self.accumulates, *shifted)


@cache
def _plan(dtype: str, tf32: bool, max_count: int, bias_alignment: int, *layouts: _Layout) -> _Plan:
    plan = _Plan(dtype, tf32, layouts)
    if bias_alignment:
        plan.set_attribute(lt.Description.EPILOGUE, c_uint32(lt.EPILOGUE_BIAS))
        # The search reads only the alignment of this pointer.
        plan.set_attribute(lt.Description.BIAS_POINTER, c_uint64(bias_alignment))
    # Given workspace for split-K, cuBLAS leaves some good kernels out of its suggestions. So it is
    # also asked with less.
    for workspace_bytes in (_WORKSPACE_BYTES, 2**20, 0):
        plan.add_suggestions(max_count, workspace_bytes)
    return plan
