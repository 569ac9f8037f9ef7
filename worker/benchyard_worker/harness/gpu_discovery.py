"""Finds the NVIDIA GPUs that this worker may use."""

import json
import logging
import os
import subprocess
import sys
from importlib.util import find_spec
from typing import Any, NamedTuple

from benchyard.core.machine import Gpu
from benchyard_worker.harness.nvml import call_nvml, format_cuda_version

log = logging.getLogger(__name__)

# Only CUDA knows which GPUs are visible to it, and their cache sizes. It is asked in a separate
# process, so that an idle worker holds no CUDA context.
_CUDA_QUERY = """
import json
from cupy.cuda import runtime as cuda
numbers = range(cuda.getDeviceCount())
gpus = {cuda.deviceGetPCIBusId(n): cuda.getDeviceProperties(n) for n in numbers}
print(json.dumps({bus: [gpu["l2CacheSize"], gpu["totalGlobalMem"]] for bus, gpu in gpus.items()}))
"""
_CUDA_TIMEOUT_SECONDS = 120  # Without persistence mode, each GPU takes seconds to wake.


class _CudaFacts(NamedTuple):
    l2_cache_bytes: int | None = None
    memory_bytes: int | None = None


def probe_gpus(working_only: bool = False) -> list[Gpu] | None:
    """None means unknown: the driver is there but fails. A machine without GPUs gives [].

    With `working_only`, a GPU is listed only if CUDA can use it, where CuPy is there to ask.
    """
    if not find_spec("pynvml"):
        return []
    import pynvml

    try:
        pynvml.nvmlInit()
        try:
            return _list_gpus(pynvml, working_only)
        finally:
            pynvml.nvmlShutdown()
    except pynvml.NVMLError as error:
        if error.value == pynvml.NVML_ERROR_LIBRARY_NOT_FOUND:
            return []
        log.warning("The GPUs cannot be listed: %s", error)
        return None


def _list_gpus(nvml: Any, working_only: bool) -> list[Gpu]:
    whole, has_mig = {}, False
    for index in range(nvml.nvmlDeviceGetCount()):
        # A batch scheduler denies access to the GPUs of other users' jobs.
        if not (handle := call_nvml("DeviceGetHandleByIndex", index)):
            continue
        if (mig_mode := call_nvml("DeviceGetMigMode", handle)) and mig_mode[0]:
            log.warning("gpu%d is left out: it is split into MIG instances.", index)
            has_mig = True
        elif uuid := call_nvml("DeviceGetUUID", handle):
            whole[uuid] = index, handle
        else:
            log.warning("gpu%d is left out: it does not answer.", index)
    visible = _visible_to_cuda(list(whole), has_mig) if whole else {}
    # If CUDA fails, list every GPU, so that a job reports the error. With CUDA_VISIBLE_DEVICES set,
    # list none: they may be reserved for something else.
    needs_cuda = working_only and find_spec("cupy")
    lists_all = not (visible or needs_cuda or "CUDA_VISIBLE_DEVICES" in os.environ)
    gpus = (
        _describe(uuid, index, handle, visible.get(uuid, _CudaFacts()))
        for uuid, (index, handle) in whole.items()
        if lists_all or uuid in visible
    )
    return list(filter(None, gpus))


def _describe(uuid: str, index: int, handle: Any, cuda: _CudaFacts) -> Gpu | None:
    model, memory = call_nvml("DeviceGetName", handle), call_nvml("DeviceGetMemoryInfo", handle)
    # NVML gives no memory for a GPU that shares the host's, such as the GB10.
    if not (model and (memory_bytes := memory.total if memory else cuda.memory_bytes)):
        log.warning("gpu%d is left out: its model or its memory is unknown.", index)
        return None
    return Gpu(
        name=f"gpu{index}",
        uuid=uuid,
        model=model,
        memory_bytes=memory_bytes,
        l2_cache_bytes=cuda.l2_cache_bytes or None,
        driver=call_nvml("SystemGetDriverVersion"),
        cuda_version=format_cuda_version(call_nvml("SystemGetCudaDriverVersion")),
    )


def _visible_to_cuda(whole_uuids: list[str], has_mig: bool) -> dict[str, _CudaFacts]:
    """What CUDA knows of each GPU that it can use, by UUID.

    Before driver R570, CUDA hides all whole GPUs if it can see one MIG instance. So it is shown
    only the whole GPUs, or else each entry of CUDA_VISIBLE_DEVICES by itself.
    """
    given = os.environ.get("CUDA_VISIBLE_DEVICES")
    if given is None:
        selections = [",".join(whole_uuids)]
    else:
        selections = given.split(",") if has_mig else [given]
    return {
        call_nvml("DeviceGetUUID", handle): _CudaFacts(*facts)
        for selection in filter(None, selections)
        for bus, facts in _ask_cuda(selection).items()
        if (handle := call_nvml("DeviceGetHandleByPciBusId", bus))
    }


def _ask_cuda(selection: str) -> dict[str, list[int]]:
    try:
        reply = subprocess.run(
            [sys.executable, "-P", "-c", _CUDA_QUERY],
            env=os.environ | {"CUDA_VISIBLE_DEVICES": selection},
            capture_output=True,
            check=True,
            timeout=_CUDA_TIMEOUT_SECONDS,
        )
        return dict(json.loads(reply.stdout))
    except subprocess.CalledProcessError as error:
        last_line = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = last_line or f"the query ended with status {error.returncode}"
    except subprocess.TimeoutExpired:
        cause = f"it did not answer within {_CUDA_TIMEOUT_SECONDS} s"
    except (OSError, ValueError) as error:
        cause = str(error)
    log.warning("CUDA cannot use the GPUs %s: %s", selection, cause)
    return {}
