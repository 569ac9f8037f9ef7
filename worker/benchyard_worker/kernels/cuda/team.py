"""The GPU as a team of one: this thread, which queues all work on one CUDA stream."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cupy
import numpy as np
from numpy.typing import DTypeLike

from benchyard_worker.kernels.cuda.tuning import Tuning
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.team import Caches, Team

VECTOR_BYTES = 16
_COMMON = Path(__file__).with_name("common.cu")


class Launch(Protocol):
    def __call__(self) -> object:
        """Queue work on the stream, and do not wait for it."""

    def moved(self, addresses: range, offset: int) -> "Launch":
        """The same launch, with each of its addresses in this range moved by `offset` bytes."""


@cache
def _stream() -> Any:
    """The current stream from now on, since the default stream cannot be captured in a graph.

    It is entered and never left. `use()` would last only until the end of the next `with stream:`,
    and CuPy has one of those in `get()`. Kernels would then run out of order with the graphs.
    """
    return cupy.cuda.Stream(non_blocking=True).__enter__()


class Card(Team):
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


def card_of(team: Team) -> Card:
    if not isinstance(team, Card):
        raise TypeError("the cupy backend runs on a GPU only")
    return team


class _KernelLaunch(NamedTuple):
    kernel: Any
    blocks: int
    threads: int
    shared_bytes: int
    arguments: tuple[Any, ...]

    def __call__(self) -> None:
        self.kernel((self.blocks,), (self.threads,), self.arguments, shared_mem=self.shared_bytes)

    def moved(self, addresses: range, offset: int) -> Launch:
        def move(argument: Any) -> Any:
            if isinstance(argument, cupy.ndarray) and argument.data.ptr in addresses:
                return np.uint64(argument.data.ptr + offset)
            if not isinstance(argument, np.ndarray):
                return argument
            record = argument.copy()  # Of `Rows`.
            starts = record["of"][..., 0]
            starts += offset * ((addresses.start <= starts) & (starts < addresses.stop))
            return record

        return self._replace(arguments=tuple(map(move, self.arguments)))


class Module:
    """CUDA source for one type, `real`, and with whole numbers fixed when it is compiled."""

    def __init__(self, dtype: DTypeLike, *parts: Path | str, **constants: int) -> None:
        lines = [f"typedef {'float' if np.dtype(dtype) == np.float32 else 'double'} real;"]
        lines += [f"constexpr long long {name} = {value:d};" for name, value in constants.items()]
        lines += [_read(part) if isinstance(part, Path) else part for part in (_COMMON, *parts)]
        self._source = "\n".join(lines)

    def launch(
        self, name: str, blocks: int, threads: int, *arguments: Any, shared_bytes: int = 0
    ) -> Launch:
        """An int stands for an `Index`, an array for its address and None for a null pointer."""
        typed = tuple(np.int64(each) if isinstance(each, int) else each for each in arguments)
        kernel = compiled(self._source, name)
        if shared_bytes:  # More than 48 KiB has to be asked for.
            kernel.max_dynamic_shared_size_bytes = shared_bytes
        return _KernelLaunch(kernel, blocks, threads, shared_bytes, typed)


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def compiled(source: str, name: str) -> Any:
    """CuPy keeps what NVRTC made on disk, for the next process."""
    return cupy.RawModule(code=source, options=("--std=c++17",)).get_function(name)


def blocks_for(items: int, per_block: int) -> int:
    return max(1, -(-items // per_block))
