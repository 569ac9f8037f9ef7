"""Refuses a case that will not fit the memory that is free now, before anything is allocated."""

from benchyard.core.cases import Case
from benchyard.core.errors import UserError
from benchyard_worker.harness.hardware import free_memory, probe_capacity
from benchyard_worker.harness.nvml import Sensors


def check_free_memory(case: Case) -> None:
    free = probe_capacity().model_copy(update={"memory_bytes": free_memory()})
    gpu = case.gpu
    if gpu and (on_card := Sensors(gpu.uuid).free_bytes()) is not None:
        gpu = gpu.model_copy(update={"memory_bytes": on_card})
    if misfit := case.fit_problem(free, "this machine", gpu):
        ending = " free at the moment" if misfit.field.startswith("params") else ""
        raise UserError(f"Nothing was allocated: {misfit.message}{ending}.")
