"""Reads NVML, NVIDIA's management library. Nothing here changes a GPU's settings."""

import os
from contextlib import suppress
from statistics import median_low
from typing import Any

from benchyard.core.measurements import Flag

# NVML's reasons for lowered clocks. Idling, and clocks that an admin has set, are not throttling.
_THROTTLING = {
    0x04: "the power limit",
    0x08: "a hardware slowdown",
    0x20: "heat",
    0x40: "heat",
    0x80: "the power brake",
}
_SM_CLOCK, _MEMORY_CLOCK = 1, 2
_EXCLUSIVE_PROCESS = 3  # A compute mode.
_MEMORY_V2 = 0x02000028  # This version of the memory query leaves out what the driver reserves.
# A CUDA context takes more than this. The driver's own allocations take less, beside page tables
# that grow with the processes' memory.
_HIDDEN_PROCESS_BYTES, _PAGE_TABLE_FRACTION = 128 * 2**20, 0.01


def call_nvml(function: str, *arguments: Any) -> Any:
    """Call `nvml<function>`. Return None if it is missing or fails."""
    with suppress(ImportError):
        import pynvml

        with suppress(pynvml.NVMLError, AttributeError):
            return getattr(pynvml, f"nvml{function}")(*arguments)
    return None


def format_cuda_version(version: int | None) -> str | None:
    return f"{version // 1000}.{version % 1000 // 10}" if version else None


class Sensors:
    """The NVML queries for one GPU."""

    def __init__(self, uuid: str) -> None:
        call_nvml("Init")
        self._handle = call_nvml("DeviceGetHandleByUUID", uuid)

    def read(self, quantity: str, *arguments: Any) -> Any:
        if self._handle is None:
            return None
        return call_nvml(f"DeviceGet{quantity}", self._handle, *arguments)

    def free_bytes(self) -> int | None:
        return int(memory.free) if (memory := self.read("MemoryInfo")) else None

    def shares_host_memory(self) -> bool:
        """A GPU without memory of its own, such as the GB10, reports none."""
        return self._handle is not None and self.free_bytes() is None

    def has_other_processes(self, own_count: int) -> bool | None:
        """None means that NVML tells too little.

        Processes are only counted, because in a container their ids do not show which are ours.
        There NVML may also hide the processes outside, but it still counts their memory as used.
        """
        computing = self.read("ComputeRunningProcesses") or []
        if len(computing) > own_count:
            return True
        listed = [*computing, *(self.read("GraphicsRunningProcesses") or [])]
        sizes = {process.pid: process.usedGpuMemory for process in listed}.values()
        memory = self.read("MemoryInfo", _MEMORY_V2)
        if not (computing and memory) or None in sizes:
            return None
        return bool(memory.used > (1 + _PAGE_TABLE_FRACTION) * sum(sizes) + _HIDDEN_PROCESS_BYTES)

    def admits_one_process(self) -> bool:
        return bool(self.read("ComputeMode") == _EXCLUSIVE_PROCESS)

    def local_cpus(self) -> set[int]:
        """The CPUs of the socket that the GPU is attached to."""
        words = self.read("CpuAffinity", (os.cpu_count() or 0) // 64 + 1) or []
        return {
            64 * at + bit for at, word in enumerate(words) for bit in range(64) if word >> bit & 1
        }

    def settings(self) -> dict[str, str | None]:
        ecc = self.read("EccMode")
        return {
            "gpu_driver": call_nvml("SystemGetDriverVersion"),
            "gpu_bios": self.read("VbiosVersion"),
            # This is the limit that an admin sets. The enforced one can follow the load.
            "gpu_power_limit": _with_unit(self.read("PowerManagementLimit"), "W", 1000),
            "gpu_max_clock": _with_unit(self.read("MaxClockInfo", _SM_CLOCK), "MHz"),
            "gpu_application_clock": _with_unit(self.read("ApplicationsClock", _SM_CLOCK), "MHz"),
            "gpu_max_memory_clock": _with_unit(self.read("MaxClockInfo", _MEMORY_CLOCK), "MHz"),
            "gpu_ecc": ecc and ("on" if ecc[0] else "off"),
        }


class GpuMonitor:
    """Collects a GPU's clocks and throttling during a group of kernels, polled once a sample."""

    def __init__(self, sensors: Sensors, own_processes: int = 1) -> None:
        self._sensors = sensors
        self._own_processes = own_processes
        self._clocks: dict[int, list[int]] = {_SM_CLOCK: [], _MEMORY_CLOCK: []}
        self._causes: set[str] = set()
        self._was_shared = sensors.has_other_processes(own_processes)

    def poll(self) -> None:
        read = self._sensors.read
        for kind, clocks in self._clocks.items():
            if megahertz := read("ClockInfo", kind):
                clocks.append(megahertz)
        reasons = read("CurrentClocksEventReasons")
        if reasons is None:  # Its name in drivers before 535.
            reasons = read("CurrentClocksThrottleReasons") or 0
        self._causes |= {cause for bit, cause in _THROTTLING.items() if reasons & bit}

    def finish(self) -> tuple[list[Flag], dict[str, str | None]]:
        is_shared = self._was_shared or self._sensors.has_other_processes(self._own_processes)
        raised: dict[Flag, bool] = {"contended": bool(is_shared), "throttled": bool(self._causes)}
        sm, memory = (median_low(each) if each else None for each in self._clocks.values())
        details = {
            "GPU clock": _with_unit(sm, "MHz"),
            "GPU memory clock": _with_unit(memory, "MHz"),
            "GPU power limit": _with_unit(self._sensors.read("EnforcedPowerLimit"), "W", 1000),
            "throttled by": " and ".join(sorted(self._causes)),
            "other GPU processes": "unknown" if is_shared is None else None,
        }
        known: dict[str, str | None] = {name: value for name, value in details.items() if value}
        return [flag for flag, is_raised in raised.items() if is_raised], known


def _with_unit(value: int | None, unit: str, divisor: int = 1) -> str | None:
    return f"{value / divisor:g} {unit}" if value else None
