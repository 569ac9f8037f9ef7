"""Times work on the GPU, between two CUDA events."""

from collections.abc import Callable
from pathlib import Path

import cupy

from benchyard_worker.kernels.cuda.module import Module

_DELAY_CYCLES = 400_000  # About 0.2 ms, which is enough for Python to launch a graph.


class Stopwatch:
    def __init__(self) -> None:
        module = Module("float32", Path(__file__).with_name("delay.cu"))
        self._delay = module.launch("delay", 1, 1, _DELAY_CYCLES)
        self._start, self._end = cupy.cuda.Event(), cupy.cuda.Event()

    def seconds(self, run: Callable[[], object], while_busy: Callable[[], object] = tuple) -> float:
        """`run` queues the work, and `while_busy` is called before waiting for it."""
        # Keep the GPU busy first. An idle one would record the start event at once, and the time
        # that it then waits for the host would be counted.
        self._delay()
        self._start.record()
        run()
        self._end.record()
        while_busy()
        self._end.synchronize()
        return max(float(cupy.cuda.get_elapsed_time(self._start, self._end)) / 1e3, 1e-9)
