"""The peak rate of a GPU's CUDA cores, without its tensor cores. See multiply_add.cu."""

from pathlib import Path

import numpy as np

from benchyard.core.catalogue import peak
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, run_untimed
from benchyard_worker.kernels.checks import compare_arrays
from benchyard_worker.kernels.cuda.graphs import GraphRunner
from benchyard_worker.kernels.cuda.module import Module
from benchyard_worker.kernels.cuda.team import as_gpu_team
from benchyard_worker.kernels.team import Team

_THREADS, _CHAINS = 256, 8
# Thread t multiplies 1 + t % _DISTINCT_VALUES by _FACTOR. Its total stays under 2^24, so even
# float32 holds it exactly.
_DISTINCT_VALUES, _FACTOR = 7, 3


class Peak(Benchmark):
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
