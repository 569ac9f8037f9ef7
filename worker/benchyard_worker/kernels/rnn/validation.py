"""Compares a network's outputs and gradients with the float64 reference, layer by layer."""

import math

import numpy as np

from benchyard.core.measurements import Check
from benchyard_worker.kernels.checks import TF32_EPSILON, compare_arrays, epsilon, worst_of
from benchyard_worker.kernels.memory import Array, to_host
from benchyard_worker.kernels.rnn.network import Network
from benchyard_worker.kernels.rnn.reference import RELU_MARGIN, LayerResult, run_layer

PASSES = ("forward", "backward-data", "backward-weights")
_TF32_TOLERANCE = 16 * TF32_EPSILON


class NetworkValidator:
    """Create it right after the network's forward and backward passes."""

    def __init__(self, network: Network, largest_weight: float) -> None:
        self._network, self._largest_weight = network, largest_weight
        self._weights = {name: to_host(each).copy() for name, each in network.weights.named.items()}
        self._references = list(map(self._reference, range(network.shape.layers)))

    def _reference(self, layer: int) -> LayerResult:
        """Use the layer's actual inputs, so that a deep stack cannot amplify or hide errors."""
        network = self._network
        x, y = map(to_host, network.activations[layer : layer + 2])
        relu_margin = _TF32_TOLERANCE if network.shape.tf32 else RELU_MARGIN
        _, backward = run_layer(network.shape.cell, self._weights, x, layer, y, relu_margin)
        is_top = layer + 1 == network.shape.layers
        dy = np.ones(y.shape) if is_top else to_host(network.activation_gradients[layer + 1])
        return backward(dy.astype(np.float64))

    def check_passes(self) -> dict[str, Check]:
        passes = zip(
            *(self._check_layer(*each) for each in enumerate(self._references)), strict=True
        )
        return dict(zip(PASSES, map(worst_of, passes), strict=True))

    def check_update(self, rate: float) -> Check:
        return worst_of(
            self._compare(
                f"after the update, {name}",
                self._network.weights.named[name],
                self._weights[name] - rate * gradient,
                self._largest_weight,
            )
            for reference in self._references
            for name, gradient in reference.gradients.items()
        )

    def _check_layer(self, layer: int, reference: LayerResult) -> tuple[Check, Check, Check]:
        network, compare, weight = self._network, self._compare, self._largest_weight
        # A small result may come from large terms that cancel, and its rounding error is theirs. So
        # errors are measured against the size of the terms.
        incoming = float(np.abs(to_host(network.activation_gradients[layer + 1])).max())
        summed_size = incoming * math.sqrt(network.shape.steps * network.shape.batch)
        scale = max(
            summed_size, *(float(np.abs(each).max()) for each in reference.gradients.values())
        )
        y, dx = network.activations[layer + 1], network.activation_gradients[layer]
        return (
            compare(f"layer {layer}'s output", y, reference.output, weight),
            compare(
                f"layer {layer}'s input gradient", dx, reference.input_gradient, incoming * weight
            ),
            worst_of(
                compare(f"the gradient of {name}", network.gradients.named[name], expected, scale)
                for name, expected in reference.gradients.items()
            ),
        )

    def _compare(self, subject: str, found: Array, expected: Array, scale: float) -> Check:
        shape, dtype = self._network.shape, self._network.ops.dtype
        # Rounding errors add up like a random walk over the longest sum.
        terms = max(shape.steps * shape.batch, shape.inputs, shape.gates * shape.hidden)
        tolerance = (64 + 8 * math.sqrt(terms)) * epsilon(dtype) + _TF32_TOLERANCE * shape.tf32
        # In a deep stack the gradients vanish. A GPU flushes subnormal numbers to zero, so every
        # term of a sum may lose up to the smallest normal number.
        floor = terms * float(np.finfo(dtype).tiny) / epsilon(dtype)
        return compare_arrays(subject, found, expected, tolerance, max(floor, scale))
