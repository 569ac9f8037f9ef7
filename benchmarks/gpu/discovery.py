"""Finds the GPU under test, even without NVML."""

from uuid import UUID

from benchyard.core.machine import Gpu
from benchyard_worker.harness.nvml import call_nvml


def _uuid(start: bytes, bus: str) -> str:
    """The GPU's UUID, or a prefix of it, which CUDA accepts too.

    CuPy before 14.3 cuts the UUID off at its first zero byte.
    """
    if len(start) == 16:
        return f"GPU-{UUID(bytes=start)}"
    call_nvml("Init")
    handle = call_nvml("DeviceGetHandleByPciBusId", bus)
    padded = str(UUID(start.hex().ljust(32, "0")))
    dashes = sum(len(start) > before for before in (4, 6, 8, 10))
    return (
        handle and call_nvml("DeviceGetUUID", handle)
    ) or f"GPU-{padded[: 2 * len(start) + dashes]}"


def first_gpu() -> Gpu:
    import cupy

    facts = cupy.cuda.runtime.getDeviceProperties(0)
    return Gpu(
        name="gpu0",
        uuid=_uuid(facts["uuid"][:16], cupy.cuda.runtime.deviceGetPCIBusId(0)),
        model=facts["name"].decode(),
        memory_bytes=facts["totalGlobalMem"],
        l2_cache_bytes=facts["l2CacheSize"],
    )
