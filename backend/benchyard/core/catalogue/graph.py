"""The overhead of a small define-by-run graph, after wyrm."""

from benchyard.core.parameters import Parameters, Work
from benchyard.core.workload import Workload


class GraphParameters(Parameters):
    def array_bytes(self, cache_bytes: int) -> int:
        return (128 * 11 + 64 * (10 + int(self.threads))) * self.item_bytes

    def work(self) -> dict[str, Work]:
        return {"node-reuse": Work(None, None), "shared-matmul": Work(None, None)}


GRAPH = Workload(
    name="graph",
    title="Graph",
    description="Measures the overhead of each operation in a small computation graph that caches "
    "its values.",
    parameters=GraphParameters,
    metric="seconds",
    backends=("numpy",),
)
