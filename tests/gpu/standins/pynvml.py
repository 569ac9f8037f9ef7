"""Stands in for nvidia-ml-py. It has no function that sets anything."""

from types import SimpleNamespace

from _machine import machine

NVML_ERROR_UNINITIALIZED, NVML_ERROR_NOT_SUPPORTED, NVML_ERROR_NO_PERMISSION = 1, 3, 4
NVML_ERROR_NOT_FOUND, NVML_ERROR_LIBRARY_NOT_FOUND = 6, 12
NVML_ERROR_GPU_IS_LOST = 15
nvmlMemory_v2 = 0x02000028
_RESERVED_BYTES = 2**29
_users = 0


class NVMLError(Exception):
    def __init__(self, value):
        super().__init__(f"NVML error {value}")
        self.value = value


def _cards():
    if not _users:
        raise NVMLError(NVML_ERROR_UNINITIALIZED)
    return machine()["cards"]


def _fact(handle, name):
    if _cards()[handle.index].get("is_lost"):
        raise NVMLError(NVML_ERROR_GPU_IS_LOST)
    if (value := _cards()[handle.index].get(name)) is None:
        raise NVMLError(NVML_ERROR_NOT_SUPPORTED)
    return value


def _find(name, value):
    for index, card in enumerate(_cards()):
        if card[name] == value:
            return nvmlDeviceGetHandleByIndex(index)
    raise NVMLError(NVML_ERROR_NOT_FOUND)


def nvmlInit():
    global _users
    if error := machine().get("nvml_error"):
        raise NVMLError(error)
    _users += 1


def nvmlShutdown():
    global _users
    _users -= 1


def nvmlSystemGetDriverVersion():
    return "570.1.2"


def nvmlSystemGetCudaDriverVersion():
    return 12080


def nvmlDeviceGetCount():
    return len(_cards())


def nvmlDeviceGetHandleByIndex(index):
    if _cards()[index].get("forbidden"):
        raise NVMLError(NVML_ERROR_NO_PERMISSION)
    return SimpleNamespace(index=index)


def nvmlDeviceGetHandleByUUID(uuid):
    return _find("uuid", uuid)


def nvmlDeviceGetHandleByPciBusId(pciBusId):
    return _find("bus", pciBusId)


def nvmlDeviceGetUUID(handle):
    return _fact(handle, "uuid")


def nvmlDeviceGetName(handle):
    return _fact(handle, "model")


def nvmlDeviceGetMemoryInfo(handle, version=None):
    if _cards()[handle.index].get("shares_host_memory"):
        raise NVMLError(NVML_ERROR_NOT_SUPPORTED)
    total, used = _fact(handle, "memory"), _fact(handle, "used")
    reserved = 0 if version == nvmlMemory_v2 else _RESERVED_BYTES
    return SimpleNamespace(total=total, free=total - used, used=used + reserved)


def nvmlDeviceGetMigMode(device):
    return [_fact(device, "mig")] * 2


def nvmlDeviceGetEccMode(handle):
    return [_fact(handle, "ecc")] * 2


def nvmlDeviceGetVbiosVersion(handle):
    return _fact(handle, "bios")


def nvmlDeviceGetCpuAffinity(handle, cpuSetSize):
    return _fact(handle, "cpu_masks")[:cpuSetSize]


def nvmlDeviceGetEnforcedPowerLimit(handle):
    return _fact(handle, "enforced_milliwatts")


def nvmlDeviceGetPowerManagementLimit(handle):
    return _fact(handle, "milliwatts")


def nvmlDeviceGetClockInfo(handle, type):
    return _fact(handle, "clocks")[type]


def nvmlDeviceGetMaxClockInfo(handle, type):
    return _fact(handle, "max_clocks")[type]


def nvmlDeviceGetApplicationsClock(handle, type):
    return _fact(handle, "application_clocks")[type]


def nvmlDeviceGetCurrentClocksEventReasons(handle):
    return _fact(handle, "reasons")


def nvmlDeviceGetCurrentClocksThrottleReasons(handle):
    return _fact(handle, "old_reasons")


def _processes(handle, first_pid, count):
    size = _cards()[handle.index]["process_bytes"]
    return [SimpleNamespace(pid=first_pid + n, usedGpuMemory=size) for n in range(count)]


def nvmlDeviceGetComputeRunningProcesses(handle):
    return _processes(handle, 100, _fact(handle, "processes"))


def nvmlDeviceGetGraphicsRunningProcesses(handle):
    return _processes(handle, 200, _fact(handle, "displays"))
