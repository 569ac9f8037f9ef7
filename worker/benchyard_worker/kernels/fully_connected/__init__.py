"""y = x·Wᵀ + bias, after XNNPACK's operator benchmark."""

import math

import numpy as np

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, backend_module, run_untimed
from benchyard_worker.kernels.checks import TF32_EPSILON, compare_arrays, epsilon, worst_of
from benchyard_worker.kernels.fully_connected.layer import Layer
from benchyard_worker.kernels.memory import Array, assign, to_host
from benchyard_worker.kernels.team import Team, blocks

NAME = "fully-connected"
_CHECK_ELEMENTS = 2**20  # The float64 reference is computed in blocks of this size.


class FullyConnected(Benchmark):
    def __init__(self, params: FullyConnectedParameters, backend: str, team: Team) -> None:
        module = backend_module(__name__, backend)
        self.groups = [[NAME]]
        self.layer = Layer(params, team, module.weights_length(params))
        self._kernel = module.Kernel(self.layer)

    def staged(self, name: str, calls: int) -> Staged:
        return self._kernel.staged(name, calls)  # type: ignore[no-any-return]

    def details(self, name: str) -> dict[str, str | None]:
        return {**self._kernel.details(name), "copies": str(len(self.layer.copies))}

    def check(self) -> dict[str, Check]:
        layer = self.layer
        checks = [self._check_every_copy()]
        if layer.bounds is not None:
            # If every output is clamped, errors are hidden. So also check with bounds that clamp
            # only a few outputs.
            original_bounds = layer.bounds.copy()
            assign(layer.bounds, np.quantile(self._reference(slice(1), slice(256)), [0.05, 0.95]))
            checks.append(self._check_every_copy())
            layer.bounds[:] = original_bounds
        return {NAME: worst_of(checks)}

    def _reference(self, rows: slice, columns: slice) -> Array:
        layer = self.layer
        weights = layer.weights[columns].astype(np.float64, copy=False)
        return layer.x[rows].astype(np.float64, copy=False) @ weights.T + layer.bias[columns]

    def _check_every_copy(self) -> Check:
        layer = self.layer
        layer.outputs[...] = np.nan
        run_untimed(self.staged(NAME, len(layer.copies)))
        batch, inputs = layer.x.shape
        # Rounding errors add up like a random walk. A dropped term would show as about 1 / inputs.
        tolerance = (8 + 2 * math.sqrt(inputs)) * epsilon(layer.x.dtype)
        if layer.params.tf32:  # TF32 may truncate both factors of each term.
            tolerance += 2 * TF32_EPSILON
        bounds = None if layer.bounds is None else to_host(layer.bounds)
        side = max(1, min(512, _CHECK_ELEMENTS // inputs))

        def check_block(block: tuple[slice, slice]) -> Check:
            rows, columns = block
            expected = self._reference(rows, columns)
            if bounds is not None:
                expected = expected.clip(*bounds)
            subject = f"from row {rows.start} and column {columns.start}, the copies' output"
            return worst_of(
                compare_arrays(subject, layer.outputs[copies, rows, columns], expected, tolerance)
                for copies in blocks(slice(0, len(layer.copies)), _CHECK_ELEMENTS // expected.size)
            )

        all_blocks = [
            (rows, columns)
            for columns in blocks(slice(0, len(layer.bias)), side)
            for rows in blocks(slice(0, batch), side)
        ]
        return worst_of(map(check_block, all_blocks))


prepare = FullyConnected
