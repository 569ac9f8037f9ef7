"""numpy cannot keep values in registers, so each thread multiplies two cached matrices instead."""

from contextlib import nullcontext

import numpy as np

from benchyard.core.catalogue.peak import SIDE, PeakParameters
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, run_untimed
from benchyard_worker.kernels.checks import compare_arrays, epsilon, worst_of
from benchyard_worker.kernels.memory import SEED, aligned_zeros, fill_uniform
from benchyard_worker.kernels.team import Team

_TOLERANCE_IN_EPSILONS = 48


class Peak(Benchmark):
    def __init__(self, params: PeakParameters, team: Team) -> None:
        self.groups = [["peak"]]
        self._team = team
        factors = aligned_zeros((2, SIDE, SIDE), params.dtype)
        self._a, self._b = fill_uniform(factors, np.random.default_rng(SEED), 0.01, 1)
        self._outputs = team.each(lambda rank: aligned_zeros((SIDE, SIDE), params.dtype))

    def multiply(self, rank: int) -> None:
        np.matmul(self._a, self._b, out=self._outputs[rank])

    def staged(self, name: str, calls: int) -> Staged:
        def repeat(rank: int) -> None:
            for _ in range(calls):
                self.multiply(rank)

        return nullcontext(lambda: self._team.each(repeat))

    def check(self) -> dict[str, Check]:
        for output in self._outputs:
            output.fill(np.nan)
        run_untimed(self.staged("peak", 1))
        expected = self._a.astype(np.float64) @ self._b.astype(np.float64)
        tolerance = _TOLERANCE_IN_EPSILONS * epsilon(self._a.dtype)
        checks = (compare_arrays("the product", out, expected, tolerance) for out in self._outputs)
        return {"peak": worst_of(checks)}
