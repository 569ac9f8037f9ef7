"""Finds the NVIDIA GPUs that this worker may use."""

import json
import logging
import os
import subprocess
import sys
from importlib.util import find_spec
from typing import Any

from benchyard.core.machine import Gpu
from benchyard_worker.harness.nvml import call_nvml, format_cuda_version

log = logging.getLogger(__name__)

# Only CUDA knows which GPUs are visible to it, and their cache sizes. It is asked in a separate
# process, so that an idle worker holds no CUDA context.
_CUDA_QUERY = """
import json
from cupy.cuda import runtime as cuda
gpus, cache = range(cuda.getDeviceCount()), cuda.cudaDevAttrL2CacheSize
print(json.dumps({cuda.deviceGetPCIBusId(n): cuda.deviceGetAttribute(cache, n) for n in gpus}))
"""
_CUDA_TIMEOUT_SECONDS = 120  # Without persistence mode, each GPU takes seconds to wake.


def probe_gpus() -> list[Gpu] | None:
    """None means unknown: the driver is there but fails. A machine without GPUs gives []."""
    if not find_spec("pynvml"):
        return []
    import pynvml

    try:
        pynvml.nvmlInit()
        try:
            return _list_gpus(pynvml)
        finally:
            pynvml.nvmlShutdown()
    except pynvml.NVMLError as error:
        if error.value == pynvml.NVML_ERROR_LIBRARY_NOT_FOUND:
            return []
        log.warning("The GPUs cannot be listed: %s", error)
        return None


def _list_gpus(nvml: Any) -> list[Gpu]:
    visible = _visible_to_cuda() if nvml.nvmlDeviceGetCount() else {}
    caches = {
        call_nvml("DeviceGetUUID", handle): size
        for bus, size in visible.items()
        if (handle := call_nvml("DeviceGetHandleByPciBusId", bus))
    }
    # If CUDA fails, list every GPU, so that its jobs report the error. With CUDA_VISIBLE_DEVICES
    # set, list none: they may be reserved for something else.
    lists_all = not caches and "CUDA_VISIBLE_DEVICES" not in os.environ
    gpus = []
    for index in range(nvml.nvmlDeviceGetCount()):
        # A batch scheduler denies access to the GPUs of other users' jobs.
        if not (handle := call_nvml("DeviceGetHandleByIndex", index)):
            continue
        uuid, mig_mode = nvml.nvmlDeviceGetUUID(handle), call_nvml("DeviceGetMigMode", handle)
        if mig_mode and mig_mode[0]:
            log.warning("gpu%d is left out: it is split into MIG instances.", index)
        elif lists_all or uuid in caches:
            gpus.append(
                Gpu(
                    name=f"gpu{index}",
                    uuid=uuid,
                    model=nvml.nvmlDeviceGetName(handle),
                    memory_bytes=nvml.nvmlDeviceGetMemoryInfo(handle).total,
                    l2_cache_bytes=caches.get(uuid) or None,
                    driver=call_nvml("SystemGetDriverVersion"),
                    cuda_version=format_cuda_version(call_nvml("SystemGetCudaDriverVersion")),
                )
            )
    return gpus


def _visible_to_cuda() -> dict[str, int]:
    """The L2 cache size of each GPU that CUDA can see, by PCI address."""
    command = [sys.executable, "-P", "-c", _CUDA_QUERY]
    try:
        reply = subprocess.run(
            command, capture_output=True, check=True, timeout=_CUDA_TIMEOUT_SECONDS
        )
        return dict(json.loads(reply.stdout))
    except (OSError, ValueError, subprocess.SubprocessError):
        return {}
