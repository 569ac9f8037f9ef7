"""The public API for packages that add a workload. Import these names from here only."""

from benchyard.core.measurements import Check
from benchyard.core.parameters import NUMBER, Parameters, Work
from benchyard.core.workload import Workload
from benchyard_worker.kernels.benchmark import Benchmark, in_python
from benchyard_worker.kernels.checks import compare, compare_arrays, worst_of
from benchyard_worker.kernels.team import Team, split

__all__ = [
    "NUMBER",
    "Benchmark",
    "Check",
    "Parameters",
    "Team",
    "Work",
    "Workload",
    "compare",
    "compare_arrays",
    "in_python",
    "split",
    "worst_of",
]
