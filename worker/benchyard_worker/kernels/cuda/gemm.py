"""GEMM in float32 and float64, with the fastest of cuBLASLt's algorithms."""

from typing import Any, NamedTuple

import cupy
import numpy as np

from benchyard_worker.kernels.arguments import (
    ROW_MAJOR,
    ROW_OR_COLUMN_MAJOR,
    check_array,
    check_gemm_shapes,
)
from benchyard_worker.kernels.cuda.autotune import pick_fastest
from benchyard_worker.kernels.cuda.elementwise import Elementwise
from benchyard_worker.kernels.cuda.matmul import (
    MAX_ROWS,
    Matmul,
    alignment_of,
    matmuls,
    no_algorithm,
)
from benchyard_worker.kernels.cuda.module import Launch
from benchyard_worker.kernels.cuda.signatures import VECTOR_BYTES
from benchyard_worker.kernels.cuda.team import GpuTeam
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.operations import Math
from benchyard_worker.kernels.team import blocks

_MAX_TRIAL_BYTES = 2**26  # Larger outputs are not autotuned, since that needs a scratch copy.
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
        for rows in blocks(slice(0, len(self.out)), MAX_ROWS):
            add = self.add if self.add is None or self.add.ndim == 1 else self.add[rows]
            launches += _launches(team, self.out[rows], self.a[rows], self.b, add)
        return launches


def _plus(m: Math, x: Any, y: Any) -> tuple[Any]:
    return (x + y,)


def _launches(team: GpuTeam, out: Any, a: Any, b: Any, add: Any) -> list[Launch]:
    """The launches of the fastest algorithm. cuBLAS's first suggestion can be much slower."""
    candidates: list[list[Launch]]
    if add is None or (add.ndim == 2 and add.data.ptr == out.data.ptr):
        candidates = [[each] for each in matmuls(team, out, a, b, accumulates=add is not None)]
    else:
        # cuBLASLt cannot be told a bias's alignment, and some of its kernels load it as vectors.
        is_bias = add.ndim == 1 and alignment_of(add) >= VECTOR_BYTES
        candidates = [[each] for each in matmuls(team, out, a, b, add)] if is_bias else []
        addition = Elementwise(_plus, [out, add], [out]).launch()
        candidates += [[each, addition] for each in matmuls(team, out, a, b)]
    if not candidates:
        raise no_algorithm(a, b)
    kind = (
        *(candidate[0].choice for candidate in candidates if isinstance(candidate[0], Matmul)),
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
