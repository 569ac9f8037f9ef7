"""The workloads. Each is one module here and one folder in `benchyard_worker.kernels`."""

from benchyard.core.catalogue.stream import STREAM
from benchyard.core.errors import BadInput, quote
from benchyard.core.workload import Workload

WORKLOADS = {workload.name: workload for workload in [STREAM]}


def find_workload(name: str) -> Workload:
    if name not in WORKLOADS:
        raise BadInput.at("workload", f"must be one of {', '.join(WORKLOADS)}; got {quote(name)}")
    return WORKLOADS[name]
