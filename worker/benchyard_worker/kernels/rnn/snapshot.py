"""Checks a network that another library has run, from copies of its arrays on the host."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import NamedTuple, cast

import numpy as np

from benchyard.core.catalogue.rnn import RnnParameters
from benchyard.core.measurements import Check
from benchyard.core.precisions import HALF_PRECISIONS, PRECISIONS
from benchyard_worker.kernels.checks import compare_arrays, worst_of
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.rnn.network import Network
from benchyard_worker.kernels.rnn.reference import LayerResult, run_layer
from benchyard_worker.kernels.rnn.training import largest_weight
from benchyard_worker.kernels.rnn.validation import PASSES, NetworkValidator

# In 16 bits, each operation of a cell may round. An output stays within this many ε. A gradient
# also has the errors of the forward pass, and stays within twice as many.
_CELL_ROUNDINGS = 4
_MAX_TOLERANCE = 0.25  # A gradient that is further off is of no use, whatever the cause.
_SMALLEST_SCALE = 2.0**-12  # Not far below this, float16 is subnormal and loses precision.


class Named(NamedTuple):
    named: dict[str, Array]


@dataclass
class Snapshot:
    """What `NetworkValidator` reads of a `Network`. 16-bit values are widened to float32."""

    shape: RnnParameters
    weights: Named
    gradients: Named
    activations: list[Array]
    activation_gradients: list[Array]

    @property
    def ops(self) -> SimpleNamespace:
        return SimpleNamespace(dtype=self.activations[0].dtype)


class HalfPrecisionValidator:
    """Sums are in float32, so the tolerances follow the roundings to 16 bits between them.

    They are a few percent, so each array is measured against its own size, and never against a
    larger one beside it.
    """

    def __init__(self, network: Snapshot) -> None:
        self._network, self._weights = network, network.weights.named
        self._epsilon = PRECISIONS[network.shape.dtype].epsilon

    def check_passes(self) -> dict[str, Check]:
        passes = zip(*map(self._check_layer, range(self._network.shape.layers)), strict=True)
        return dict(zip(PASSES, map(worst_of, passes), strict=True))

    def check_update(self, rate: float) -> Check:
        """It starts from the network's own gradients, whose error could hide a missed update."""
        network = self._network
        return worst_of(
            compare_arrays(
                f"after the update, {name}",
                network.weights.named[name],
                self._weights[name] - rate * gradient.astype(np.float64),
                self._epsilon,
                largest_weight(network.shape),
            )
            for name, gradient in network.gradients.named.items()
        )

    def _reference(self, layer: int) -> LayerResult:
        network = self._network
        x, y = network.activations[layer : layer + 2]
        relu_margin = _CELL_ROUNDINGS * self._epsilon * max(1, float(np.abs(y).max()))
        _, backward = run_layer(network.shape.cell, self._weights, x, layer, y, relu_margin)
        return backward(network.activation_gradients[layer + 1].astype(np.float64))

    def _check_layer(self, layer: int) -> tuple[Check, Check, Check]:
        network, reference, shape = self._network, self._reference(layer), self._network.shape
        y, dx = network.activations[layer + 1], network.activation_gradients[layer]
        # A small result may come from terms that cancel, and its rounding error is theirs.
        weight = largest_weight(shape)
        incoming = float(np.abs(network.activation_gradients[layer + 1]).max())
        of_cells = _CELL_ROUNDINGS * self._epsilon
        # A weight's gradient may be rounded again whenever a time step's share is added to it.
        of_steps = min(_MAX_TOLERANCE, 2 * of_cells + math.sqrt(shape.steps) * self._epsilon)

        def compare(subject: str, found: Array, expected: Array, *limits: float) -> Check:
            tolerance, scale = limits
            return compare_arrays(subject, found, expected, tolerance, max(scale, _SMALLEST_SCALE))

        subject, gradients = f"layer {layer}'s", network.gradients.named
        return (
            compare(f"{subject} output", y, reference.output, of_cells, weight / 2),
            compare(
                f"{subject} input gradient",
                *(dx, reference.input_gradient, 2 * of_cells, incoming / 4),
            ),
            worst_of(
                compare(f"the gradient of {name}", gradients[name], expected, of_steps, incoming)
                for name, expected in reference.gradients.items()
            ),
        )


def validator_of(network: Snapshot) -> NetworkValidator | HalfPrecisionValidator:
    """Replace the snapshot's weights by the updated ones before `check_update`."""
    if network.shape.dtype in HALF_PRECISIONS:
        return HalfPrecisionValidator(network)
    return NetworkValidator(cast(Network, network), largest_weight(network.shape))
