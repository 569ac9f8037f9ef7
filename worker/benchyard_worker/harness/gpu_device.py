"""Measuring on one GPU, by CUDA events. A GPU case never falls back to the CPU."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from benchyard.core.cases import Case
from benchyard.core.errors import UserError
from benchyard.core.machine import Gpu
from benchyard_worker.harness.device import Conditions, Details, Device
from benchyard_worker.harness.environment import probe_environment
from benchyard_worker.harness.nvml import GpuMonitor, Sensors, format_cuda_version
from benchyard_worker.harness.sampling import Clock

if TYPE_CHECKING:
    from benchyard_worker.kernels.cuda.team import GpuTeam

_WARM_UP_SECONDS = 0.25  # An idle GPU takes a while to raise its clocks.
# These variables would silently change a case's precision, memory or timing.
_IGNORED_VARIABLES = (
    "CUBLAS_EMULATE_DOUBLE_PRECISION",
    "CUBLAS_EMULATE_SINGLE_PRECISION",
    "CUDA_LAUNCH_BLOCKING",
    "CUPY_ENABLE_UMP",
    "CUPY_TF32",
    "NVIDIA_TF32_OVERRIDE",
)
_DRIVER_ERRORS = ("cudaErrorInsufficientDriver", "cudaErrorSystemDriverMismatch", "libcuda.so")
_MEMORY_ERRORS = ("OutOfMemoryError", "cudaErrorMemoryAllocation", "OUT_OF_MEMORY", "ALLOC_FAILED")


class EventClock(Clock):
    """The GPU's own time between two events in its stream."""

    def __init__(self) -> None:
        from benchyard_worker.kernels.cuda.stopwatch import Stopwatch

        super().__init__("CUDA events", time.perf_counter_ns, _WARM_UP_SECONDS)
        self._stopwatch = Stopwatch()
        # Called while the GPU runs a sample, so that the sensors are read under load.
        self.while_busy: Callable[[], None] = lambda: None

    def time(self, run: Callable[[], object]) -> float:
        return self._stopwatch.seconds(run, self.while_busy)


class GpuDevice(Device):
    team: "GpuTeam"
    clock: EventClock

    def __init__(self, gpu: Gpu, tf32: bool) -> None:
        self._sensors = Sensors(gpu.uuid)
        _bind_process_to(gpu, self._sensors.local_cpus())
        # Imported after the binding, because CuPy reads the environment when it is imported.
        from benchyard_worker.kernels.cuda.team import GpuTeam

        self.team = GpuTeam(tf32)
        self.clock = EventClock()

    def start_monitoring(self, partner: int | None = None) -> Callable[[], Conditions]:
        monitor = GpuMonitor(self._sensors, own_processes=2 if partner else 1)
        self.clock.while_busy = monitor.poll
        modes = self.team.launch_modes
        modes.clear()

        def finish() -> Conditions:
            flags, details = monitor.finish()
            if modes:
                details["launches"] = " and ".join(sorted(modes))
            return flags, details

        return finish

    def environment(self) -> Details:
        import cupy

        from benchyard_worker.kernels.cuda import cublas_lt

        libraries = {
            "cupy": cupy.__version__,
            "cuda_driver": format_cuda_version(cupy.cuda.runtime.driverGetVersion()),
            "cuda_runtime": format_cuda_version(cupy.cuda.runtime.runtimeGetVersion()),
            "nvrtc": ".".join(map(str, cupy.cuda.nvrtc.getVersion())),
            "cublas": cublas_lt.version(),
        }
        return probe_environment(None, libraries | self._sensors.settings())


def _bind_process_to(gpu: Gpu, local_cpus: set[int]) -> None:
    """Select the GPU by UUID, because CUDA and NVML number GPUs differently."""
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu.uuid
    for name in _IGNORED_VARIABLES:
        os.environ.pop(name, None)
    # Transfers are slower from the memory of another socket.
    if sys.platform == "linux" and (usable := local_cpus & os.sched_getaffinity(0)):
        os.sched_setaffinity(0, usable)


@contextmanager
def open_gpu(case: Case) -> Iterator[Device]:
    if case.gpu is None:
        raise UserError(f"The case names no GPU, and {case.backend} never runs on a CPU.")
    try:
        yield GpuDevice(case.gpu, case.params.uses_tf32)
    except Exception as error:
        if summary := _explain_cuda_error(error, f"{case.gpu.name} ({case.gpu.model})"):
            raise UserError(f"{summary}: {str(error).strip()}") from error
        raise


def _explain_cuda_error(error: Exception, gpu_name: str) -> str | None:
    """A plain summary of a CUDA error, or None for any other error.

    Errors are recognised by name, because CuPy's classes may be impossible to import.
    """
    text = f"{type(error).__name__} {error}"
    if any(marker in text for marker in _DRIVER_ERRORS):
        return "The NVIDIA driver is missing, or does not suit CuPy's version of CUDA"
    if isinstance(error, ImportError):
        return "CuPy cannot be loaded; install Benchyard with its gpu extra"
    if not type(error).__module__.startswith(("cupy", "cuda")):
        return None
    if any(marker in text for marker in _MEMORY_ERRORS):
        return f"{gpu_name} ran out of memory"
    if "cudaErrorNoDevice" in text:
        return f"CUDA no longer finds {gpu_name}; restart the worker if its GPUs have changed"
    return f"CUDA failed on {gpu_name}"
