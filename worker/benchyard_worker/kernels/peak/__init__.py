"""The peak arithmetic rate, the roofline's compute roof. Each thread does equal work."""

from benchyard.core.catalogue.peak import PeakParameters
from benchyard_worker.kernels.benchmark import Benchmark, backend_module
from benchyard_worker.kernels.team import Team


def prepare(params: PeakParameters, backend: str, team: Team) -> Benchmark:
    return backend_module(__name__, backend).Peak(params, team)  # type: ignore[no-any-return]
