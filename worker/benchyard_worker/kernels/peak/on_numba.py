"""Independent chains of value = value·factor + addend, which never leave the registers.

The chains fill three quarters of the vector registers, which hides the latency of a multiply-add.
"""

from typing import Any

import numpy as np
from numba import types

from benchyard.core.catalogue.peak import SIDE, PeakParameters
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, run_untimed
from benchyard_worker.kernels.checks import compare_arrays, worst_of
from benchyard_worker.kernels.memory import SEED, aligned_zeros
from benchyard_worker.kernels.team import Team
from benchyard_worker.kernels.tuned.compiler import (
    TARGET_DETAILS,
    VECTOR_BYTES,
    VECTOR_REGISTERS,
    intrinsic,
)
from benchyard_worker.kernels.tuned.emitter import Emitter
from benchyard_worker.kernels.tuned.program import Contiguous, Program

_CHAINS = VECTOR_REGISTERS * 3 // 4
# Each row of a thread's data is one vector. These are the rows at which each part starts.
_START, _FACTOR, _ADDEND, _END = 0, _CHAINS, _CHAINS + 1, _CHAINS + 2


@intrinsic
def _chains(typing: Any, data: Any, rounds: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(data.dtype))
        rows = [emit.at(args[0], row * emit.lanes) for row in range(_END + _CHAINS)]
        factor, addend = emit.load(rows[_FACTOR]), emit.load(rows[_ADDEND])
        values = [emit.variable(emit.load(row)) for row in rows[_START:_FACTOR]]
        with emit.loop(args[1]):
            for value in values:
                builder.store(emit.math("fmuladd", builder.load(value), factor, addend), value)
        for value, row in zip(values, rows[_END:], strict=True):
            emit.store(builder.load(value), row)

    return types.void(data, types.intp), generate


def multiply_add(data: Contiguous, rounds: int) -> None:
    _chains(data, rounds)


class Peak(Benchmark):
    def __init__(self, params: PeakParameters, team: Team) -> None:
        self.groups = [["peak"]]
        dtype = np.dtype(params.dtype)
        lanes = VECTOR_BYTES // dtype.itemsize
        self._rounds = SIDE**3 // (_CHAINS * lanes)
        self._data = aligned_zeros((team.size, _END + _CHAINS, lanes), dtype)
        # Integers keep every value exact, so a single missing round shows.
        random = np.random.default_rng(SEED)
        self._data[:, :_FACTOR] = random.integers(1, 1000, (team.size, _CHAINS, lanes))
        self._data[:, _ADDEND] = random.integers(1, 8, (team.size, lanes))
        self._data[:, _FACTOR] = 1
        self._program = Program(team, dtype)
        for rank, data in enumerate(self._data):
            self._program.add(rank, multiply_add, data, self._rounds)
        self._program.finish()

    def staged(self, name: str, calls: int) -> Staged:
        return self._program.staged(calls)

    def details(self, name: str) -> dict[str, str | None]:
        return TARGET_DETAILS

    def check(self) -> dict[str, Check]:
        data = self._data
        start, addend = (
            data[:, :_FACTOR].astype(np.float64),
            data[:, _ADDEND, None].astype(np.float64),
        )
        checks = []
        # A factor of one would hide a missing multiplication. With zero, only the addend is left.
        for factor, expected in [(0, addend), (1, start + self._rounds * addend)]:
            data[:, _FACTOR], data[:, _END:] = factor, np.nan
            run_untimed(self.staged("peak", 1))
            checks.append(compare_arrays("the chains' ends", data[:, _END:], expected, 0.0))
        return {"peak": worst_of(checks)}
