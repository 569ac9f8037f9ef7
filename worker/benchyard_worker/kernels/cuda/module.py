"""Compiles CUDA source with NVRTC, and records launches of its kernels."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cupy
import numpy as np
from numpy.typing import DTypeLike

from benchyard.core.precisions import PRECISIONS
from benchyard_worker.kernels.cuda.signatures import check_launch

_COMMON = Path(__file__).with_name("common.cu")


class Launch(Protocol):
    def __call__(self) -> object:
        """Queue work on the stream, and do not wait for it."""

    def shifted(self, addresses: range, offset: int) -> "Launch":
        """A copy of this launch, in which each address within the range is `offset` bytes on."""


class _KernelLaunch(NamedTuple):
    kernel: Any
    blocks: int
    threads: int
    shared_bytes: int
    arguments: tuple[Any, ...]

    def __call__(self) -> None:
        self.kernel((self.blocks,), (self.threads,), self.arguments, shared_mem=self.shared_bytes)

    def shifted(self, addresses: range, offset: int) -> Launch:
        def move(argument: Any) -> Any:
            if isinstance(argument, cupy.ndarray) and argument.data.ptr in addresses:
                return np.uint64(argument.data.ptr + offset)
            if not isinstance(argument, np.ndarray):
                return argument
            record = argument.copy()  # A struct of `MatrixView`s.
            starts = record["of"][..., 0]
            starts += offset * ((addresses.start <= starts) & (starts < addresses.stop))
            return record

        return self._replace(arguments=tuple(map(move, self.arguments)))


class Module:
    """CUDA source, joined from files and strings after common.cu.

    The type `real` is defined as `dtype`, and each keyword argument as a compile-time integer.
    """

    def __init__(self, dtype: DTypeLike, *parts: Path | str, **constants: int) -> None:
        self._dtype = np.dtype(dtype)
        lines = [f"typedef {PRECISIONS[self._dtype.name].c_type} real;"]
        lines += [f"constexpr long long {name} = {value:d};" for name, value in constants.items()]
        lines += [_read(part) if isinstance(part, Path) else part for part in (_COMMON, *parts)]
        self._source = "\n".join(lines)

    def launch(
        self, name: str, blocks: int, threads: int, *arguments: Any, shared_bytes: int = 0
    ) -> Launch:
        """Check the arguments, and return a launch that can be queued any number of times.

        Pass an int for an `Index`, an array for a pointer and None for a null pointer.
        """
        check_launch(self._source, name, self._dtype, arguments)
        typed = tuple(
            np.int64(each) if isinstance(each, int | np.integer) else each for each in arguments
        )
        kernel = compiled(self._source, name)
        if shared_bytes:  # A kernel must opt in to more than 48 KiB.
            kernel.max_dynamic_shared_size_bytes = shared_bytes
        return _KernelLaunch(kernel, blocks, threads, shared_bytes, typed)


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def compiled(source: str, name: str) -> Any:
    """Compile one kernel. CuPy caches NVRTC's output on disk for the next process."""
    return cupy.RawModule(code=source, options=("--std=c++17",)).get_function(name)


def blocks_for(items: int, per_block: int) -> int:
    """How many blocks hold the items. It is at least one, because a grid cannot be empty."""
    return max(1, -(-items // per_block))
