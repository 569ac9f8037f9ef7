"""Refuses a case that does not fit the currently free memory, before anything is allocated."""

from benchyard.core.cases import Case
from benchyard.core.errors import UserError
from benchyard_worker.harness.hardware import free_memory, probe_capacity
from benchyard_worker.harness.nvml import Sensors


def check_free_memory(case: Case) -> None:
    free = probe_capacity().model_copy(update={"memory_bytes": free_memory()})
    gpu = case.gpu
    if gpu and (gpu_free_bytes := Sensors(gpu.uuid).free_bytes()) is not None:
        gpu = gpu.model_copy(update={"memory_bytes": gpu_free_bytes})
    if problem := case.fit_problem(free, "this machine", gpu):
        ending = " free at the moment" if problem.field.startswith("params") else ""
        raise UserError(f"Nothing was allocated: {problem.message}{ending}.")
