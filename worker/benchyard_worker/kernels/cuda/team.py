"""A `Team` for a GPU: one host thread, which queues all work on one CUDA stream."""

from functools import cache
from typing import Any

import cupy
from numpy.typing import DTypeLike

from benchyard_worker.kernels.cuda.tuning import Tuning
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.team import Caches, Team


@cache
def _stream() -> Any:
    """Create a stream and make it current, because a graph cannot capture the default stream.

    Its context is entered and never left. `use()` would last only until the end of the next `with
    stream:`, and CuPy has one of those in `get()`. Kernels would then run out of order with the
    graphs.
    """
    return cupy.cuda.Stream(non_blocking=True).__enter__()


class GpuTeam(Team):
    alignment_bytes = 256  # cudaMalloc's alignment, on which cuBLAS is fastest.

    def __init__(self, tf32: bool = False, tuning: Tuning | None = None) -> None:
        attributes = cupy.cuda.Device().attributes
        l2_bytes = attributes["L2CacheSize"]
        super().__init__([None], Caches(l2_bytes, l2_bytes))
        self.multiprocessors: int = attributes["MultiProcessorCount"]
        self.shared_bytes: int = attributes["MaxSharedMemoryPerBlockOptin"]
        self.has_clusters = int(cupy.cuda.Device().compute_capability) >= 90
        self.tf32, self.tuning = tf32, tuning or Tuning()
        self.stream = _stream()
        # Whether timed calls were launched from graphs or from Python.
        self.launch_modes: set[str] = set()

    def empty(self, length: int, dtype: DTypeLike, page_offset: int = 0) -> Array:
        return cupy.empty(length, dtype)  # type: ignore[no-any-return]

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return cupy.zeros(shape, dtype)  # type: ignore[no-any-return]


def as_gpu_team(team: Team) -> GpuTeam:
    if not isinstance(team, GpuTeam):
        raise TypeError("the cupy backend runs on a GPU only")
    return team
