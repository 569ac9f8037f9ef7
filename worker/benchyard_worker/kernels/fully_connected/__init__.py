"""y = x·Wᵀ + bias, after XNNPACK's operator benchmark."""

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, backend_module, run_untimed
from benchyard_worker.kernels.fully_connected.layer import Layer
from benchyard_worker.kernels.fully_connected.validation import LayerValidation
from benchyard_worker.kernels.team import Team

NAME = "fully-connected"


class FullyConnected(Benchmark):
    def __init__(self, params: FullyConnectedParameters, backend: str, team: Team) -> None:
        module = backend_module(__name__, backend)
        self.groups = [[NAME]]
        self.layer = Layer(params, team, module.weights_length(params))
        self._kernel = module.Kernel(self.layer)
        self._validation = LayerValidation(
            self.layer, lambda calls: run_untimed(self.staged(NAME, calls))
        )

    def staged(self, name: str, calls: int) -> Staged:
        return self._kernel.staged(name, calls)  # type: ignore[no-any-return]

    def details(self, name: str) -> dict[str, str | None]:
        details = {**self._kernel.details(name), "copies": str(len(self.layer.copies))}
        error = self._validation.error_against_float64
        if self.layer.is_low_precision and error is not None:
            details["error against float64"] = f"{error:.2g}"
        return details

    def check(self) -> dict[str, Check]:
        return {NAME: self._validation.check()}


prepare = FullyConnected
