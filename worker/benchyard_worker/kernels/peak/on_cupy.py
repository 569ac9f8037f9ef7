"""The peak rate of a GPU: of its CUDA cores, or in a low precision of its tensor cores."""

from pathlib import Path

import numpy as np

from benchyard.core.catalogue import peak
from benchyard.core.measurements import Check
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard_worker.kernels.benchmark import Benchmark, Staged, run_untimed
from benchyard_worker.kernels.checks import compare_arrays, worst_of
from benchyard_worker.kernels.cuda.autotune import pick_fastest
from benchyard_worker.kernels.cuda.graphs import GraphRunner
from benchyard_worker.kernels.cuda.matmul import instruction_details, matmuls, no_algorithm
from benchyard_worker.kernels.cuda.module import Module
from benchyard_worker.kernels.cuda.team import as_gpu_team
from benchyard_worker.kernels.memory import assign, numpy_dtype
from benchyard_worker.kernels.team import Team, blocks

_THREADS, _CHAINS = 256, 8
# Thread t multiplies 1 + t % _DISTINCT_VALUES by _FACTOR. Its total stays under 2^24, so even
# float32 holds it exactly.
_DISTINCT_VALUES, _FACTOR = 7, 3
# Each row of a factor repeats one whole number up to these, so that every sum is exact.
_LARGEST_FACTORS = (3, 5)
_CHECK_ROWS = 256


class _CudaCores(Benchmark):
    """Multiply-adds that never leave the registers. See multiply_add.cu."""

    def __init__(self, params: peak.PeakParameters, team: Team) -> None:
        self.groups = [["peak"]]
        team, source = as_gpu_team(team), Path(__file__).with_name("multiply_add.cu")
        self._totals = team.empty(peak.GPU_THREADS, params.dtype)
        rounds = peak.GPU_MULTIPLY_ADDS // _CHAINS
        module = Module(
            params.dtype, source, CHAINS=_CHAINS, ROUNDS=rounds, DISTINCT_VALUES=_DISTINCT_VALUES
        )
        arguments = (self._totals, self._totals.dtype.type(_FACTOR))
        launch = module.launch("multiply_add", peak.GPU_THREADS // _THREADS, _THREADS, *arguments)
        self._runner = GraphRunner.of(team, launch)

    def staged(self, name: str, calls: int) -> Staged:
        return self._runner.staged(calls)

    def check(self) -> dict[str, Check]:
        self._totals.fill(np.nan)
        run_untimed(self.staged("peak", 1))
        terms = _FACTOR * (1 + np.arange(peak.GPU_THREADS) % _DISTINCT_VALUES)
        expected = sum(range(_CHAINS)) + peak.GPU_MULTIPLY_ADDS * terms
        return {"peak": compare_arrays("the threads' totals", self._totals, expected, 0.0)}


class _TensorCores(Benchmark):
    """One large product by the fastest of cuBLASLt's algorithms.

    A kernel of our own would be no roof: each generation has its own instruction for its full rate,
    and cuBLASLt uses it. Repeated values switch few bits, so the power limit slows this product
    less than it slows a layer.
    """

    def __init__(self, params: peak.PeakParameters, team: Team) -> None:
        self.groups = [["peak"]]
        team, side, dtype = as_gpu_team(team), peak.GPU_PRODUCT_SIDE, numpy_dtype(params.dtype)
        self._row_values = [1 + np.arange(side) % largest for largest in _LARGEST_FACTORS]
        # The launch holds only addresses, so this attribute keeps the factors alive.
        self._factors = a, b = [team.zeros((side, peak.GPU_PRODUCT_DEPTH), dtype) for _ in range(2)]
        for factor, values in zip(self._factors, self._row_values, strict=True):
            assign(factor, values[:, None])
        self._sums = team.zeros((side, side), np.int32 if params.dtype == "int8" else np.float32)
        if not (candidates := [[product] for product in matmuls(team, self._sums, a, b.T)]):
            raise no_algorithm(a, b.T)
        self._launches = candidates[pick_fastest(team, candidates)]
        self._runner = GraphRunner.of(team, *self._launches)

    def staged(self, name: str, calls: int) -> Staged:
        return self._runner.staged(calls)

    def details(self, name: str) -> dict[str, str | None]:
        return instruction_details(self._launches)

    def check(self) -> dict[str, Check]:
        self._sums.fill(0)
        run_untimed(self.staged("peak", 1))
        return {
            "peak": worst_of(map(self._check_rows, blocks(slice(0, len(self._sums)), _CHECK_ROWS)))
        }

    def _check_rows(self, rows: slice) -> Check:
        left, right = self._row_values
        expected = np.outer(peak.GPU_PRODUCT_DEPTH * left[rows], right)
        return compare_arrays(f"from row {rows.start}, the sums", self._sums[rows], expected, 0.0)


def Peak(params: peak.PeakParameters, team: Team) -> Benchmark:
    return (_TensorCores if params.dtype in LOW_PRECISIONS else _CudaCores)(params, team)
