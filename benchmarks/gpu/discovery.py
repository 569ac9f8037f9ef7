"""The card under test. NVML is not needed to find it."""

from uuid import UUID

from benchyard.core.machine import Gpu
from benchyard_worker.harness.nvml import ask


def _uuid(start: bytes, bus: str) -> str:
    """Before 14.3, CuPy reads it as text, up to a zero byte. CUDA also knows a card by a prefix."""
    if len(start) == 16:
        return f"GPU-{UUID(bytes=start)}"
    ask("Init")
    handle = ask("DeviceGetHandleByPciBusId", bus)
    padded = str(UUID(start.hex().ljust(32, "0")))
    dashes = sum(len(start) > before for before in (4, 6, 8, 10))
    return (handle and ask("DeviceGetUUID", handle)) or f"GPU-{padded[: 2 * len(start) + dashes]}"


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
