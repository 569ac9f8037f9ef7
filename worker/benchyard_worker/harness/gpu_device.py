"""Measuring on one GPU, by CUDA events. There is no way from here to the CPU."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchyard.core.cases import Case
from benchyard.core.errors import UserError
from benchyard.core.machine import Gpu
from benchyard_worker.harness.device import Conditions, Device, Facts
from benchyard_worker.harness.environment import probe_environment
from benchyard_worker.harness.nvml import Readings, Sensors, cuda_name
from benchyard_worker.harness.sampling import Clock

_WARM_UP_SECONDS = 0.25  # An idle card takes a while to raise its clocks.
# Each would change precision, memory or timing behind the back of the case.
_OVERRIDES = (
    "CUBLAS_EMULATE_DOUBLE_PRECISION",
    "CUBLAS_EMULATE_SINGLE_PRECISION",
    "CUDA_LAUNCH_BLOCKING",
    "CUPY_ENABLE_UMP",
    "CUPY_TF32",
    "NVIDIA_TF32_OVERRIDE",
)
_NO_DRIVER = ("cudaErrorInsufficientDriver", "cudaErrorSystemDriverMismatch", "libcuda.so")
_NO_MEMORY = ("OutOfMemoryError", "cudaErrorMemoryAllocation", "OUT_OF_MEMORY", "ALLOC_FAILED")


class EventClock(Clock):
    """The card's own time between two events in its stream."""

    def __init__(self) -> None:
        from benchyard_worker.kernels.cuda.stopwatch import Stopwatch

        super().__init__("CUDA events", time.perf_counter_ns, _WARM_UP_SECONDS)
        self._stopwatch = Stopwatch()
        self.while_busy: Callable[[], None] = lambda: None

    def time(self, run: Callable[[], object]) -> float:
        return self._stopwatch.seconds(run, self.while_busy)


class GpuDevice(Device):
    clock: EventClock

    def __init__(self, gpu: Gpu, tf32: bool) -> None:
        self._sensors = Sensors(gpu.uuid)
        _confine_to(gpu, self._sensors.near_cpus())
        from benchyard_worker.kernels.cuda.team import GpuTeam  # CuPy reads the environment here.

        self.team = self.card = GpuTeam(tf32)
        self.clock = EventClock()

    def watch(self) -> Callable[[], Conditions]:
        readings = Readings(self._sensors)
        self.clock.while_busy = readings.poll
        forms = self.card.launch_forms
        forms.clear()

        def finish() -> Conditions:
            flags, facts = readings.finish()
            if forms:
                facts["launches"] = " and ".join(sorted(forms))
            return flags, facts

        return finish

    def environment(self) -> Facts:
        import cupy

        from benchyard_worker.kernels.cuda import cublas_lt

        libraries = {
            "cupy": cupy.__version__,
            "cuda_driver": cuda_name(cupy.cuda.runtime.driverGetVersion()),
            "cuda_runtime": cuda_name(cupy.cuda.runtime.runtimeGetVersion()),
            "nvrtc": ".".join(map(str, cupy.cuda.nvrtc.getVersion())),
            "cublas": cublas_lt.version(),
        }
        return probe_environment(None, libraries | self._sensors.settings())


def _confine_to(gpu: Gpu, near_cpus: set[int]) -> None:
    """CUDA numbers cards in another order than NVML, so the card is named by its UUID."""
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu.uuid
    for name in _OVERRIDES:
        os.environ.pop(name, None)
    # Transfers are slower from the memory of another socket.
    if sys.platform == "linux" and (near := near_cpus & os.sched_getaffinity(0)):
        os.sched_setaffinity(0, near)


@contextmanager
def open_gpu(case: Case) -> Iterator[Device]:
    if case.gpu is None:
        raise UserError(f"The case names no GPU, and {case.backend} never runs on a CPU.")
    try:
        yield GpuDevice(case.gpu, case.params.uses_tf32)
    except Exception as error:
        if summary := _summarise(error, f"{case.gpu.name} ({case.gpu.model})"):
            raise UserError(f"{summary}: {str(error).strip()}") from error
        raise


def _summarise(error: Exception, card: str) -> str | None:
    """None for an error that is not CUDA's. It is told by name, since CuPy may not even import."""
    text = f"{type(error).__name__} {error}"
    if any(sign in text for sign in _NO_DRIVER):
        return "The NVIDIA driver is missing, or does not suit CuPy's version of CUDA"
    if isinstance(error, ImportError):
        return "CuPy cannot be loaded; install Benchyard with its gpu extra"
    if not type(error).__module__.startswith(("cupy", "cuda")):
        return None
    if any(sign in text for sign in _NO_MEMORY):
        return f"{card} ran out of memory"
    if "cudaErrorNoDevice" in text:
        return f"CUDA no longer finds {card}; restart the worker if its cards have changed"
    return f"CUDA failed on {card}"
