"""Refuses a case that does not fit the currently free memory, before anything is allocated."""

from benchyard.core.cases import Case
from benchyard.core.errors import Problem, UserError
from benchyard_worker.harness.hardware import free_memory, probe_capacity
from benchyard_worker.harness.nvml import Sensors


def check_free_memory(case: Case) -> None:
    if problem := _fit_problem(case, copies=1):
        ending = " free at the moment" if problem.field.startswith("params") else ""
        raise UserError(f"Nothing was allocated: {problem.message}{ending}.")


def fits_twice(case: Case) -> bool:
    """Whether two processes of this size can be alive at once, as the sides of a pair are."""
    if case.gpu and Sensors(case.gpu.uuid).admits_one_process():
        return False
    return not _fit_problem(case, copies=2)


def _fit_problem(case: Case, copies: int) -> Problem | None:
    free = probe_capacity().model_copy(update={"memory_bytes": free_memory() // copies})
    if gpu := case.gpu:
        sensors = Sensors(gpu.uuid)
        gpu_free_bytes = free_memory() if sensors.shares_host_memory() else sensors.free_bytes()
        if gpu_free_bytes is not None:
            gpu = gpu.model_copy(update={"memory_bytes": gpu_free_bytes // copies})
    return case.fit_problem(free, "this machine", gpu)
