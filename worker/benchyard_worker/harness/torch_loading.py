"""Loads torch so that its OpenMP threads run on the CPUs of a team.

oneDNN and MKL change their number of threads from call to call, and OpenMP then ends threads and
starts new ones. Only OpenMP itself can pin those, and it reads its places once, when it loads.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from benchyard.core.errors import UserError
from benchyard.core.runtimes import HOW_TO_GET_TORCH
from benchyard.core.workload import TORCH
from benchyard_worker.harness.topology import allow_cpus

_places: list[int | None] = []  # The CPUs of OpenMP's threads, in their order.


def import_torch() -> None:
    try:
        import_module(TORCH)
    except (ImportError, OSError) as error:
        raise UserError(f"torch cannot be loaded ({error}); {HOW_TO_GET_TORCH}.") from error


def import_torch_on(cpus: Sequence[int | None], threads: int) -> None:
    """A team has the first `threads` of the CPUs. A later team of this process may have more."""
    if TORCH not in sys.modules and None not in cpus:
        _places[:] = cpus
        os.environ.update(OMP_PLACES=",".join(f"{{{cpu}}}" for cpu in cpus), OMP_PROC_BIND="close")
        allow_cpus(cpus)  # OpenMP drops the places that this thread may not run on.
    if _places and _places[:threads] != list(cpus[:threads]):
        raise UserError("torch cannot move to another NUMA node; make a pair for each NUMA node.")
    import_torch()
