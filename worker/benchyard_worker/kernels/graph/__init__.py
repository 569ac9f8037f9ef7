"""The overhead of each operation in a small graph, after wyrm."""

import numpy as np

from benchyard.core.catalogue.graph import GraphParameters
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, in_python, run_untimed
from benchyard_worker.kernels.checks import compare, compare_arrays, epsilon, worst_of
from benchyard_worker.kernels.graph.nodes import Node, Operation
from benchyard_worker.kernels.memory import SEED, Array
from benchyard_worker.kernels.team import Team

_SHARED_PASSES = 20
_CHECKED_CALLS = 3
_TOLERANCE_IN_EPSILONS = 32


class Graph(Benchmark):
    def __init__(self, params: GraphParameters, backend: str, team: Team) -> None:
        self.groups = [["node-reuse"], ["shared-matmul"]]
        self._team = team
        random = np.random.default_rng(SEED)

        def random_node(*shape: int) -> Node:
            return Node(random.uniform(0.01, 1, shape).astype(params.dtype))

        self._x, self._y = random_node(1, 128), random_node(128, 10)
        v = self._v = self._x @ self._y
        self._z = v + v + v + v
        self._shared = random_node(64, 10)
        self._inputs = [random_node(1, 64) for _ in range(team.size)]
        self._products: list[Operation] = []

    def _reuse_node(self) -> None:
        self._z.forward()
        self._z.reset()

    def _build_and_run(self, rank: int) -> Operation:
        product = self._inputs[rank] @ self._shared
        product.value.fill(np.nan)  # Building the node already computed its value once.
        for _ in range(_SHARED_PASSES):
            product.forward()
            product.reset()
        return product

    def _share_parameters(self) -> None:
        self._products = self._team.each(self._build_and_run)

    def staged(self, name: str, calls: int) -> Staged:
        return in_python(
            self._reuse_node if name == "node-reuse" else self._share_parameters, calls
        )

    def check(self) -> dict[str, Check]:
        tolerance = _TOLERANCE_IN_EPSILONS * epsilon(self._x.value.dtype)

        def reference_product(left: Node, right: Node) -> Array:
            return left.value.astype(np.float64) @ right.value.astype(np.float64)

        self._v.value[:] = self._z.value[:] = np.nan
        self._v.evaluations = 0
        for name in ("node-reuse", "shared-matmul"):
            run_untimed(self.staged(name, _CHECKED_CALLS))
        reuse = [
            compare_arrays("z", self._z.value, 4 * reference_product(self._x, self._y), tolerance),
            compare("the count of v's evaluations", self._v.evaluations, _CHECKED_CALLS, 0),
        ]
        shared = []
        for x, product in zip(self._inputs, self._products, strict=True):
            expected = reference_product(x, self._shared)
            shared += [
                compare_arrays("a thread's product", product.value, expected, tolerance),
                compare("the count of a thread's passes", product.evaluations, _SHARED_PASSES, 0),
            ]
        return {"node-reuse": worst_of(reuse), "shared-matmul": worst_of(shared)}


prepare = Graph
