"""Independent chains of total += a·b, which never leave the registers.

The chains fill three quarters of the vector registers, which hides the latency of a multiply-add.
Each precision uses the multiply-add of its GEMM, so this is that GEMM's roof.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from benchyard.core.catalogue.peak import SIDE, PeakParameters
from benchyard.core.measurements import Check
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard_worker.kernels.benchmark import Benchmark, Staged, run_untimed
from benchyard_worker.kernels.checks import compare_arrays
from benchyard_worker.kernels.memory import SEED, aligned_zeros, numpy_dtype
from benchyard_worker.kernels.team import Team
from benchyard_worker.kernels.tuned.compiler import (
    TARGET_DETAILS,
    VECTOR_BYTES,
    VECTOR_REGISTERS,
    intrinsic,
)
from benchyard_worker.kernels.tuned.emitter import Emitter
from benchyard_worker.kernels.tuned.gemm.arithmetic import (
    ARITHMETIC,
    VECTOR_REGISTER,
    arithmetic_details,
    require_instructions,
)
from benchyard_worker.kernels.tuned.program import Contiguous, Program, Step, named_step

_CHAINS = VECTOR_REGISTERS * 3 // 4
# Each row of a thread's data is one vector. These are the rows at which each part starts.
_START, _A, _B, _END = 0, _CHAINS, _CHAINS + 1, _CHAINS + 2


@intrinsic
def _chains(typing: Any, dtype: Any, data: Any, rounds: Any) -> Any:
    arithmetic = ARITHMETIC[dtype.literal_value]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(data.dtype))
        rows = [emit.at(args[1], row * emit.lanes) for row in range(_END + _CHAINS)]
        a, b = (arithmetic.operand(emit, emit.load(rows[row]), 0) for row in (_A, _B))
        totals, factor = (
            [emit.variable(emit.load(row)) for row in rows[_START:_A]],
            emit.variable(a),
        )
        with emit.loop(args[2]):
            for total in totals:
                builder.store(a := _unknown_to_compiler(emit, builder.load(factor)), factor)
                builder.store(arithmetic.multiply_add(emit, builder.load(total), a, b), total)
        for total, row in zip(totals, rows[_END:], strict=True):
            emit.store(builder.load(total), row)

    return types.void(dtype, data, types.intp), generate


def _unknown_to_compiler(emit: Emitter, vector: Any) -> Any:
    """The same vector. The compiler would otherwise multiply once, before the loop."""
    kind = ir.FunctionType(vector.type, [vector.type])
    return emit.builder.asm(kind, "", f"={VECTOR_REGISTER},0", [vector], side_effect=True)


@cache
def multiply_add(dtype: str) -> Step:
    def step(data: Contiguous, rounds: int) -> None:
        _chains(dtype, data, rounds)

    return named_step(step, f"peak_{dtype}")


class Peak(Benchmark):
    def __init__(self, params: PeakParameters, team: Team) -> None:
        self.groups, self._dtype = [["peak"]], params.dtype
        require_instructions(params.dtype)
        word = np.dtype(np.float32 if params.dtype in LOW_PRECISIONS else params.dtype)
        lanes = VECTOR_BYTES // word.itemsize
        products_per_lane = word.itemsize // params.item_bytes // ARITHMETIC[params.dtype].parts
        rounds = SIDE**3 // (_CHAINS * lanes * products_per_lane)
        data = aligned_zeros((team.size, _END + _CHAINS, lanes), word)
        # Small integers keep every total exact, so a single missing round shows.
        self._totals = data.view(np.int32) if params.dtype == "int8" else data
        random = np.random.default_rng(SEED)
        self._totals[:, :_A] = random.integers(1, 1000, (team.size, _CHAINS, lanes))
        factors = random.integers(3, 6, (2, team.size, 1))
        for row, factor in zip((_A, _B), factors, strict=True):
            data[:, row].view(numpy_dtype(params.dtype))[...] = factor
        growth = rounds * products_per_lane * factors.prod(axis=0)[:, None]
        self._expected = self._totals[:, :_A] + growth
        self._program = Program(team, word)
        for rank, own in enumerate(data):
            self._program.add(rank, multiply_add(params.dtype), own, rounds)
        self._program.finish()

    def staged(self, name: str, calls: int) -> Staged:
        return self._program.staged(calls)

    def details(self, name: str) -> dict[str, str | None]:
        return TARGET_DETAILS | arithmetic_details(self._dtype)

    def check(self) -> dict[str, Check]:
        ends = self._totals[:, _END:]
        ends[...] = 0
        run_untimed(self.staged("peak", 1))
        return {"peak": compare_arrays("the chains' ends", ends, self._expected, 0.0)}
