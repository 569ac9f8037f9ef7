"""Every kernel on more threads than this machine has, and the plans for large servers."""

from collections import Counter

import numpy as np
import pytest

from benchyard_worker.kernels import operations_on_numba
from benchyard_worker.kernels.tuned.gemm import heuristics
from benchyard_worker.kernels.tuned.gemm.planner import GemmPlanner
from benchyard_worker.kernels.tuned.program import Program
from tests.support.kernels import prepared, problems, unpinned_team

TEAMS = [3, 7, 64, 192]
LAYER = {"batch": 101, "inputs": 70, "outputs": 700, "cache": "warm"}
CASES = [
    ("stream", {"elements": 100_003}),
    ("peak", {}),
    ("im2col", {"batch": 5, "channels": 9, "height": 23, "width": 31}),
    ("rnn", {"steps": 2, "batch": 67, "inputs": 9, "hidden": 35}),
    ("fully-connected", LAYER | {"weights": "dynamic"}),
    ("fully-connected", LAYER | {"dtype": "int8"}),
    ("pi-lstm", {"digits": 12}),
]


@pytest.mark.parametrize("threads", TEAMS)
def test_every_kernel_is_right_on_a_large_team(monkeypatch, threads):
    # Small cases then use every thread too.
    monkeypatch.setattr(heuristics, "_MIN_WORK_PER_THREAD", 1 if threads < 64 else 40)
    monkeypatch.setattr(operations_on_numba, "_MIN_ELEMENTS_PER_THREAD", 16)
    team = unpinned_team(threads)
    for workload, params in CASES[:-1] if threads > 7 else CASES:
        assert problems(prepared(workload, "numba", team, **params)) == {}, workload


class Plan(Program):
    """Counts a GEMM's work without compiling or running it."""

    def __init__(self, threads, rows, depth, columns):
        super().__init__(unpinned_team(threads, l2_bytes=2**20), np.dtype(np.float32))
        self.products, self.packed = Counter(), 0
        # Pages that are never touched take no memory.
        out, a, weights = (
            np.empty(s, np.float32) for s in [(rows, columns), (rows, depth), (columns, depth)]
        )
        GemmPlanner(self.team, self.dtype).record(self, range(threads), out, a, weights.T)
        self.barriers = self._rows[0].count(None)

    def add(self, rank, step, *arguments):
        if step.__qualname__.startswith("pack"):
            self.packed += arguments[-1] * arguments[-2]
        elif step.__qualname__.startswith(("multiply", "dot")):
            self.products[rank] += np.prod(arguments[7:10])


@pytest.mark.parametrize(
    "shape", [(4096, 4096, 4096), (12544, 576, 256), (784, 1024, 11008), (3000, 700, 5001)]
)
def test_a_large_layer_is_shared_evenly_and_its_overheads_grow_slowly(shape):
    plans = {threads: Plan(threads, *shape) for threads in TEAMS}
    for threads, plan in plans.items():
        assert plan.products.total() == np.prod(shape)
        assert max(plan.products.values()) <= 1.1 * np.prod(shape) / threads, threads
        assert plan.barriers == 0
    # 64 times the threads pack at most 32 times as much in all, and so each of them packs less.
    assert plans[192].packed <= 32 * plans[3].packed
