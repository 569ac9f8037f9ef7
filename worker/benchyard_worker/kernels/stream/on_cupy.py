"""STREAM on a GPU (see kernels.cu), and the transfers between the GPU and its host."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cupy
import numpy as np

from benchyard.core.catalogue.stream import TRANSFERS, StreamParameters
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, Timeable, in_python, run_untimed
from benchyard_worker.kernels.checks import compare_bits, worst_of
from benchyard_worker.kernels.cuda.graphs import FROM_PYTHON, GraphRunner
from benchyard_worker.kernels.cuda.module import Launch, Module, blocks_for
from benchyard_worker.kernels.cuda.signatures import VECTOR_BYTES
from benchyard_worker.kernels.cuda.team import as_gpu_team
from benchyard_worker.kernels.memory import SEED, assign, fill_uniform
from benchyard_worker.kernels.stream.arrays import Arrays
from benchyard_worker.kernels.team import Team, blocks

_CHECK_ELEMENTS = 2**22


class Kernels(Timeable):
    def __init__(self, arrays: Arrays) -> None:
        self._arrays, self._team = arrays, as_gpu_team(arrays.team)
        tuning = self._team.tuning
        self._module = Module(
            arrays.dtype,
            Path(__file__).with_name("kernels.cu"),
            THREADS=tuning.stream_threads,
            VECTORS=tuning.stream_vectors,
            DOT_VECTORS=tuning.dot_vectors,
        )
        self._runners: dict[str, GraphRunner] = {
            name: GraphRunner.of(self._team, self._launch(name)) for name in arrays.kernels
        }

    def _launch(self, name: str) -> Launch:
        arrays, team, tuning = self._arrays, self._team, self._team.tuning
        a, b, c = (arrays.whole.get(array) for array in "abc")
        threads = tuning.stream_threads
        vectors = arrays.length * arrays.dtype.itemsize // VECTOR_BYTES
        if name != "dot":
            grid = blocks_for(vectors, threads * tuning.stream_vectors)
            arguments = (a, b, c, arrays.scalar, arrays.length)
            return self._module.launch(f"stream_{name}", grid, threads, *arguments)
        resident_blocks = blocks_for(
            team.multiprocessors * tuning.dot_threads_per_multiprocessor, threads
        )
        grid = min(resident_blocks, blocks_for(vectors, threads * tuning.dot_vectors))
        outputs = (team.empty(grid, np.float64), team.zeros((1,), np.uint32), arrays.shares[0].dot)
        return self._module.launch("stream_dot", grid, threads, a, b, arrays.length, *outputs)

    def staged(self, name: str, calls: int) -> Staged:
        return self._runners[name].staged(calls)


class WithTransfers(Benchmark):
    """Adds the copies between page-locked host memory and the GPU to STREAM's results."""

    def __init__(self, stream: Benchmark, params: StreamParameters, team: Team) -> None:
        self.groups = [*stream.groups, TRANSFERS]
        self._stream, self._team = stream, as_gpu_team(team)
        length = params.transfer_bytes // params.item_bytes
        pinned = cupy.cuda.alloc_pinned_memory(params.transfer_bytes)
        self._host = np.frombuffer(pinned, params.dtype, length)
        self._device = cupy.zeros(length, params.dtype)
        self._values = fill_uniform(np.empty_like(self._host), np.random.default_rng(SEED), 0.01, 1)
        self._host[:] = self._values
        self.copies: dict[str, Callable[[], object]] = {
            "host-to-device": partial(self._device.set, self._host),
            "device-to-host": partial(self._device.get, out=self._host, blocking=False),
        }

    def staged(self, name: str, calls: int) -> Staged:
        return self._copying(name, calls) if name in TRANSFERS else self._stream.staged(name, calls)

    @contextmanager
    def _copying(self, name: str, calls: int) -> Iterator[Callable[[], object]]:
        with in_python(self.copies[name], calls) as run:
            yield run
        self._team.stream.synchronize()

    def details(self, name: str) -> dict[str, str | None]:
        if name in TRANSFERS:  # CuPy refuses to capture a transfer in a graph.
            return {"host memory": "page-locked", "launches": FROM_PYTHON}
        return self._stream.details(name)

    def check(self) -> dict[str, Check]:
        checks, buffers = self._stream.check(), (self._host, self._device)
        for name, (source, target) in zip(TRANSFERS, (buffers, buffers[::-1]), strict=True):
            assign(source, self._values)
            target.fill(np.nan)
            run_untimed(self.staged(name, 1))
            checks[name] = worst_of(
                compare_bits(
                    f"from {part.start}, the {name} copy", target[part], self._values[part]
                )
                for part in blocks(slice(0, len(target)), _CHECK_ELEMENTS)
            )
        return checks
