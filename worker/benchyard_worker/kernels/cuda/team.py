"""The GPU as a team of one: this thread, which queues all work on one CUDA stream."""

from functools import cache
from typing import Any

import cupy
from numpy.typing import DTypeLike

from benchyard_worker.kernels.cuda.tuning import Tuning
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.team import Caches, Team


@cache
def _stream() -> Any:
    """The current stream from now on, since the default stream cannot be captured in a graph.

    It is entered and never left. `use()` would last only until the end of the next `with stream:`,
    and CuPy has one of those in `get()`. Kernels would then run out of order with the graphs.
    """
    return cupy.cuda.Stream(non_blocking=True).__enter__()


class GpuTeam(Team):
    line_bytes = 256  # As cudaMalloc aligns, and as cuBLAS likes best.

    def __init__(self, tf32: bool = False, tuning: Tuning | None = None) -> None:
        attributes = cupy.cuda.Device().attributes
        l2_bytes = attributes["L2CacheSize"]
        super().__init__([None], Caches(l2_bytes, l2_bytes))
        self.multiprocessors: int = attributes["MultiProcessorCount"]
        self.shared_bytes: int = attributes["MaxSharedMemoryPerBlockOptin"]
        self.has_clusters = int(cupy.cuda.Device().compute_capability) >= 90
        self.tf32, self.tuning = tf32, tuning or Tuning()
        self.stream = _stream()
        self.launch_forms: set[str] = set()  # How calls have reached the card.

    def empty(self, length: int, dtype: DTypeLike, page_offset: int = 0) -> Array:
        return cupy.empty(length, dtype)  # type: ignore[no-any-return]

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return cupy.zeros(shape, dtype)  # type: ignore[no-any-return]


def as_gpu_team(team: Team) -> GpuTeam:
    if not isinstance(team, GpuTeam):
        raise TypeError("the cupy backend runs on a GPU only")
    return team
