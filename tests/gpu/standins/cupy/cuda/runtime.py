from _machine import machine, shown_to_cuda


class CUDARuntimeError(RuntimeError):
    pass


def _cards():
    if error := machine().get("cuda_error"):
        raise CUDARuntimeError(error)
    if not (cards := shown_to_cuda()):
        raise CUDARuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")
    return cards


def getDeviceCount():
    return len(_cards())


def deviceGetPCIBusId(device):
    return _cards()[device]["bus"]


def getDeviceProperties(device):
    card = _cards()[device]
    return {
        "name": card["model"].encode(),
        "uuid": bytes.fromhex(card["uuid"].removeprefix("GPU-").replace("-", "")),
        "totalGlobalMem": card["memory"],
        "l2CacheSize": card["l2"],
    }


def driverGetVersion():
    return 12080


def runtimeGetVersion():
    return 12090
