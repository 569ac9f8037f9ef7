"""Plans calls of cublasLtMatmul, one for each algorithm that cuBLASLt suggests.

CuPy's own wrappers will not do: they copy matrices with gaps between rows, add no bias, and refuse
to be captured in a graph. cuBLAS is column-major, so it is asked for outᵀ = bᵀ·aᵀ, which has the
same memory layout as the row-major out = a·b.
"""

import math
from collections.abc import Iterable
from ctypes import addressof, byref, c_int, c_uint32, c_uint64
from functools import cache, partial
from typing import Any, NamedTuple

import cupy
import numpy as np

from benchyard.core.errors import UserError
from benchyard_worker.kernels.cuda import cublas_lt as lt
from benchyard_worker.kernels.cuda.module import Launch
from benchyard_worker.kernels.cuda.team import GpuTeam

MAX_ROWS = 2**19  # For one call: a grid has at most 65,535 tiles, of as few as 16 rows.
_WORKSPACE_BYTES = 32 * 2**20  # What cuBLAS asks for on Hopper.
_DATA_TYPES = {
    "float32": lt.R_32F,
    "float64": lt.R_64F,
    "bfloat16": lt.R_16BF,
    "float16": lt.R_16F,
    "int8": lt.R_8I,
    "int32": lt.R_32I,
}
# These are by the type of the sums.
_COMPUTE_TYPES = {"float32": lt.COMPUTE_32F, "float64": lt.COMPUTE_64F, "int32": lt.COMPUTE_32I}


def matmuls(
    team: GpuTeam, out: Any, a: Any, b: Any, bias: Any = None, accumulates: bool = False
) -> list["Matmul"]:
    """The ways to compute out = a·b + bias, the most promising first. There may be none."""
    layouts = map(_Layout.of, (b, a, out))
    bias_alignment = 0 if bias is None else alignment_of(bias)
    plan = _plan(team.tf32, team.tuning.product_candidates, bias_alignment, *layouts)
    addresses = [0 if each is None else each.data.ptr for each in (b, a, out, bias)]
    return [Matmul(plan, each, accumulates, *addresses) for each in plan.algorithms]


def no_algorithm(a: Any, b: Any) -> UserError:
    sizes = "×".join(map(str, (*a.shape, b.shape[1])))
    return UserError(f"cuBLAS has no algorithm for a product of {sizes} in {a.dtype.name}.")


def instruction_details(launches: Iterable[Launch]) -> dict[str, str | None]:
    """Whether the products among these launches run on tensor cores, as cuBLASLt reports it."""
    algorithms = (each.algorithm for each in launches if isinstance(each, Matmul))
    is_native = all(map(lt.uses_tensor_cores, algorithms))
    return {"instructions": "native (tensor cores)" if is_native else "emulated (CUDA cores)"}


def alignment_of(array: Any) -> int:
    return math.gcd(array.data.ptr, GpuTeam.alignment_bytes)


class _Layout(NamedTuple):
    """A matrix's memory, as column-major cuBLAS sees it."""

    dtype: str
    rows: int
    columns: int
    leading_dimension: int
    operation: int  # OP_N or OP_T, whichever turns that memory into the matrix's transpose.
    alignment: int

    @classmethod
    def of(cls, matrix: Any) -> "_Layout":
        (rows, columns), dtype = matrix.shape, matrix.dtype.name
        row_stride, column_stride = (stride // matrix.itemsize for stride in matrix.strides)
        if column_stride == 1 or columns == 1:
            leading_dimension = row_stride if rows > 1 else columns
            return cls(dtype, columns, rows, leading_dimension, lt.OP_N, alignment_of(matrix))
        return cls(dtype, rows, columns, column_stride, lt.OP_T, alignment_of(matrix))


@cache
def _handle_and_workspace() -> tuple[int, Any]:
    """One handle and one workspace serve all GEMMs, since they share a stream."""
    return lt.create(""), cupy.empty(_WORKSPACE_BYTES, np.uint8)


class _Plan:
    """The descriptors and algorithms for one kind of GEMM. They are never freed."""

    def __init__(self, tf32: bool, layouts: tuple[_Layout, ...]) -> None:
        self._has_narrow_output = layouts[2].dtype not in _COMPUTE_TYPES
        sum_dtype = "float32" if self._has_narrow_output else layouts[2].dtype
        compute = _COMPUTE_TYPES[sum_dtype]
        if tf32 and layouts[0].dtype == "float32":
            compute = lt.COMPUTE_32F_FAST_TF32
        self._descriptor = lt.create("MatmulDesc", compute, _DATA_TYPES[sum_dtype])
        self.set_attribute = partial(lt.set_attribute, "MatmulDesc", self._descriptor)
        self.set_attribute(lt.Description.TRANSA, c_int(layouts[0].operation))
        self.set_attribute(lt.Description.TRANSB, c_int(layouts[1].operation))
        self._layouts = [
            lt.create("MatrixLayout", _DATA_TYPES[dtype], rows, columns, leading_dimension)
            for dtype, rows, columns, leading_dimension, *_ in layouts
        ]
        self._alignments = [each.alignment for each in layouts]
        self._scalars = np.array([0, 1], sum_dtype)
        self._zero, self._one = (self._scalars[at:].ctypes.data for at in (0, 1))
        self._suggestions: dict[bytes, Any] = {}

    def add_suggestions(self, max_count: int, workspace_bytes: int) -> None:
        preference = lt.create("MatmulPreference")
        set_preference = partial(lt.set_attribute, "MatmulPreference", preference)
        set_preference(lt.Preference.MAX_WORKSPACE_BYTES, c_uint64(workspace_bytes))
        if self._has_narrow_output:  # The other schemes of split-K round each partial sum.
            scheme = c_uint32(lt.REDUCTION_SCHEME_COMPUTE_TYPE)
            set_preference(lt.Preference.REDUCTION_SCHEME_MASK, scheme)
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

    def queue(self, launch: "Matmul") -> None:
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


class Matmul(NamedTuple):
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
        return Matmul(self.plan, self.algorithm, self.accumulates, *shifted)


@cache
def _plan(tf32: bool, max_count: int, bias_alignment: int, *layouts: _Layout) -> _Plan:
    plan = _Plan(tf32, layouts)
    if bias_alignment:
        plan.set_attribute(lt.Description.EPILOGUE, c_uint32(lt.EPILOGUE_BIAS))
        # The search reads only the alignment of this pointer.
        plan.set_attribute(lt.Description.BIAS_POINTER, c_uint64(bias_alignment))
    # Given workspace for split-K, cuBLAS leaves some good kernels out of its suggestions. So it is
    # also asked with less.
    for workspace_bytes in (_WORKSPACE_BYTES, 2**20, 0):
        plan.add_suggestions(max_count, workspace_bytes)
    return plan
