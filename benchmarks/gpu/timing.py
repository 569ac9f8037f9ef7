"""Times several implementations alternately on one GPU, with the same CUDA events."""

import gc
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median
from typing import Any

from benchmarks.shapes import Params
from benchyard.core.cases import Case
from benchyard.core.machine import Gpu
from benchyard_worker.harness.gpu_device import GpuDevice
from benchyard_worker.harness.sampling import time_calls
from benchyard_worker.kernels.benchmark import prepare_case
from benchyard_worker.kernels.cuda.tuning import Tuning

Timer = Callable[[int], float]  # Seconds for that many calls.

TIMED = {"stream": "triad", "rnn": "train-step", "pi-lstm": "epoch"}
_SAMPLE_SECONDS = 0.01


def case_label(workload: str, params: Params) -> str:
    """A short label, so that the whole output fits a few screens."""
    sizes = "×".join(str(value) for value in params.values() if type(value) is int)
    names = [key if value is True else value for key, value in params.items()]
    return " ".join(filter(None, [workload, sizes, *(n for n in names if isinstance(n, str))]))


class Comparison:
    def __init__(self, gpu: Gpu, tuning: Tuning, rounds: int) -> None:
        self.device = GpuDevice(gpu, tf32=False)
        self.tuning, self.has_failed = tuning, False
        self._gpu, self._rounds = gpu, rounds

    def prepare(self, workload: str, params: Params, tuning: Tuning) -> tuple[Case, Any]:
        from benchyard_worker.kernels.cuda.team import GpuTeam

        case = Case.parse(workload, params).resolve(self._gpu.capacity, [], self._gpu)
        self.device.team = GpuTeam(case.params.uses_tf32, tuning)
        return case, prepare_case(case, self.device.team)

    def ours(self, benchmark: Any, name: str) -> Timer:
        return partial(time_calls, benchmark, name, clock=self.device.clock)

    def timer(self, run: Callable[[int], object]) -> Timer:
        return lambda calls: self.device.clock.time(partial(run, calls))

    def times(self, sides: dict[str, Timer]) -> dict[str, list[float]]:
        """Seconds for one call, round by round."""
        calls = dict.fromkeys(sides, 1)
        for _ in range(3):  # The first also loads kernels.
            for name, timer in sides.items():
                calls[name] = max(1, round(calls[name] * _SAMPLE_SECONDS / timer(calls[name])))
        seconds: dict[str, list[float]] = {name: [] for name in sides}
        for round_number in range(self._rounds):
            for name in list(sides)[:: -1 if round_number % 2 else 1]:
                # Take the better of two runs, since the first brings the data into the cache.
                best = min(sides[name](calls[name]) for _ in range(2))
                seconds[name].append(best / calls[name])
        return seconds

    @contextmanager
    def attempt(self, label: str) -> Iterator[None]:
        """Time on a GPU is scarce, so one broken case does not end the run."""
        try:
            yield
        except Exception:
            print(f"{label}: FAILED\n{traceback.format_exc(limit=-3)}", flush=True)
            self.has_failed = True
        gc.collect()  # Reference cycles keep a benchmark's arrays alive.


def ratio(theirs: list[float], ours: list[float]) -> float:
    return median(their / our for their, our in zip(theirs, ours, strict=True))
