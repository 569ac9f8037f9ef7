"""What a network's passes should have given, layer by layer, and how near they came."""

import math

import numpy as np

from benchyard.core.measurements import Check
from benchyard_worker.kernels.checks import TF32_EPSILON, compare_arrays, epsilon, worst_of
from benchyard_worker.kernels.memory import Array, to_host
from benchyard_worker.kernels.rnn.network import Network
from benchyard_worker.kernels.rnn.reference import KINK, Answer, run_layer

PASSES = ("forward", "backward-data", "backward-weights")
_TF32_TOLERANCE = 16 * TF32_EPSILON


class Expectation:
    """Of a network that has just made its passes."""

    def __init__(self, network: Network, largest_weight: float) -> None:
        self._network, self._largest_weight = network, largest_weight
        self._weights = {name: to_host(each).copy() for name, each in network.weights.named.items()}
        self._answers = list(map(self._answer, range(network.shape.layers)))

    def _answer(self, layer: int) -> Answer:
        """From what the layer was really given, so that depth can neither magnify nor hide."""
        network = self._network
        x, y = map(to_host, network.activations[layer : layer + 2])
        kink = _TF32_TOLERANCE if network.shape.tf32 else KINK
        _, backward = run_layer(network.shape.cell, self._weights, x, layer, y, kink)
        is_top = layer + 1 == network.shape.layers
        dy = np.ones(y.shape) if is_top else to_host(network.activation_gradients[layer + 1])
        return backward(dy.astype(np.float64))

    def of_passes(self) -> dict[str, Check]:
        passes = zip(*(self._of_layer(*each) for each in enumerate(self._answers)), strict=True)
        return dict(zip(PASSES, map(worst_of, passes), strict=True))

    def of_update(self, rate: float) -> Check:
        return worst_of(
            self._compare(
                f"after the update, {name}",
                self._network.weights.named[name],
                self._weights[name] - rate * gradient,
                self._largest_weight,
            )
            for answer in self._answers
            for name, gradient in answer.gradients.items()
        )

    def _of_layer(self, layer: int, answer: Answer) -> tuple[Check, Check, Check]:
        network, compare, weight = self._network, self._compare, self._largest_weight
        # A small value is what is left of larger terms, and it is these that were rounded.
        given = float(np.abs(to_host(network.activation_gradients[layer + 1])).max())
        summed = given * math.sqrt(network.shape.steps * network.shape.batch)
        scale = max(summed, *(float(np.abs(each).max()) for each in answer.gradients.values()))
        y, dx = network.activations[layer + 1], network.activation_gradients[layer]
        return (
            compare(f"layer {layer}'s output", y, answer.output, weight),
            compare(f"layer {layer}'s input gradient", dx, answer.input_gradient, given * weight),
            worst_of(
                compare(f"the gradient of {name}", network.gradients.named[name], expected, scale)
                for name, expected in answer.gradients.items()
            ),
        )

    def _compare(self, subject: str, found: Array, expected: Array, scale: float) -> Check:
        shape, dtype = self._network.shape, self._network.ops.dtype
        # Roundings add up like a random walk over the longest sum.
        terms = max(shape.steps * shape.batch, shape.inputs, shape.gates * shape.hidden)
        tolerance = (64 + 8 * math.sqrt(terms)) * epsilon(dtype) + _TF32_TOLERANCE * shape.tf32
        # Far down a deep stack the gradients vanish, and numbers this small lose their digits.
        floor = float(np.finfo(dtype).tiny) / epsilon(dtype)
        return compare_arrays(subject, found, expected, tolerance, max(floor, scale))
