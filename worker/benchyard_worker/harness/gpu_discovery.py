"""Finds the NVIDIA GPUs that this worker may use."""

import json
import logging
import os
import subprocess
import sys
from importlib.util import find_spec
from typing import Any

from benchyard.core.machine import Gpu
from benchyard_worker.harness.nvml import ask, cuda_name

log = logging.getLogger(__name__)

# Only CUDA knows which cards it will show, and their caches. It is asked in a process of its own,
# so that an idle worker holds nothing of a card.
_ASK_CUDA = """
import json
from cupy.cuda import runtime as cuda
cards, cache = range(cuda.getDeviceCount()), cuda.cudaDevAttrL2CacheSize
print(json.dumps({cuda.deviceGetPCIBusId(n): cuda.deviceGetAttribute(cache, n) for n in cards}))
"""
_CUDA_SECONDS = 120  # Without persistence mode, each card takes seconds to wake.


def probe_gpus() -> list[Gpu] | None:
    """None if the driver is there but fails: that is unknown, and not a machine without GPUs."""
    if not find_spec("pynvml"):
        return []
    import pynvml

    try:
        pynvml.nvmlInit()
        try:
            return _read_cards(pynvml)
        finally:
            pynvml.nvmlShutdown()
    except pynvml.NVMLError as error:
        if error.value == pynvml.NVML_ERROR_LIBRARY_NOT_FOUND:
            return []
        log.warning("The GPUs cannot be listed: %s", error)
        return None


def _read_cards(nvml: Any) -> list[Gpu]:
    shown = _shown_by_cuda() if nvml.nvmlDeviceGetCount() else {}
    caches = {
        ask("DeviceGetUUID", handle): size
        for bus, size in shown.items()
        if (handle := ask("DeviceGetHandleByPciBusId", bus))
    }
    # Where CUDA fails, every card is listed, and its jobs say why. Never one that is set aside.
    lists_all = not caches and "CUDA_VISIBLE_DEVICES" not in os.environ
    gpus = []
    for index in range(nvml.nvmlDeviceGetCount()):
        # A batch scheduler forbids the cards of other users' jobs.
        if not (handle := ask("DeviceGetHandleByIndex", index)):
            continue
        uuid, partitioning = nvml.nvmlDeviceGetUUID(handle), ask("DeviceGetMigMode", handle)
        if partitioning and partitioning[0]:
            log.warning("gpu%d is left out: it is split into MIG instances.", index)
        elif lists_all or uuid in caches:
            gpus.append(
                Gpu(
                    name=f"gpu{index}",
                    uuid=uuid,
                    model=nvml.nvmlDeviceGetName(handle),
                    memory_bytes=nvml.nvmlDeviceGetMemoryInfo(handle).total,
                    l2_cache_bytes=caches.get(uuid) or None,
                    driver=ask("SystemGetDriverVersion"),
                    cuda_version=cuda_name(ask("SystemGetCudaDriverVersion")),
                )
            )
    return gpus


def _shown_by_cuda() -> dict[str, int]:
    """The size of each card's L2 cache, by its PCI address."""
    command = [sys.executable, "-P", "-c", _ASK_CUDA]
    try:
        reply = subprocess.run(command, capture_output=True, check=True, timeout=_CUDA_SECONDS)
        return dict(json.loads(reply.stdout))
    except (OSError, ValueError, subprocess.SubprocessError):
        return {}
