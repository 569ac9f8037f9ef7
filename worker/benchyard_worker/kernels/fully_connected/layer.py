"""The layer's data: one input, and copies of weights, bias and output to rotate over."""

import numpy as np

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard_worker.kernels.memory import (
    SEED,
    Array,
    aligned_zeros,
    assign,
    fill_uniform,
    round_up,
)
from benchyard_worker.kernels.team import Team


class Layer:
    def __init__(self, params: FullyConnectedParameters, team: Team, weights_length: int) -> None:
        """`weights_length` is what the weights take in the backend's layout."""
        self.params, self.team = params, team
        random = np.random.default_rng(SEED)

        def drawn(*shape: int) -> Array:
            return fill_uniform(aligned_zeros(shape, params.dtype), random, 0.01, 1)

        # These stay on the host, for the reference.
        self.x = drawn(params.batch, params.inputs)
        self.weights = drawn(params.outputs, params.inputs)
        self.bias = drawn(params.outputs)
        self.bounds = None
        if params.bounds:
            self.bounds = team.zeros((2,), params.dtype)
            assign(self.bounds, params.bounds)

        line = team.line_bytes // self.x.itemsize
        bias_at = round_up(weights_length, line)
        output_at = bias_at + round_up(params.outputs, line)
        output_end = output_at + params.batch * params.outputs
        length = round_up(output_end, line)
        rotated = params.cache_multiple * team.caches.total_bytes
        count = 1 + -(-rotated // (length * self.x.itemsize))
        self.copies = team.zeros((count, length), params.dtype)
        self.stored_weights = self.copies[:, :weights_length]
        self.biases = self.copies[:, bias_at : bias_at + params.outputs]
        self.outputs = self.copies[:, output_at:output_end].reshape(count, params.batch, -1)
        assign(self.biases, self.bias)

    def store_weights(self, laid_out: Array) -> Array:
        """Put the weights into every copy as they are given, and return them by copy."""
        stored = self.stored_weights.reshape(-1, *laid_out.shape)
        for index in range(0, len(laid_out), 64):  # A transpose is quick only in strips.
            assign(stored[:, index : index + 64], laid_out[index : index + 64])
        return stored
