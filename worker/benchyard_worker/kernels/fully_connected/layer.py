"""The layer's data: one input, and copies of the weights, bias and output.

Each row of `copies` holds one of each. With a cold cache, successive calls use successive copies.
"""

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
        """`weights_length` is the number of elements that the backend's weight layout needs."""
        self.params, self.team = params, team
        random = np.random.default_rng(SEED)

        def random_array(*shape: int) -> Array:
            return fill_uniform(aligned_zeros(shape, params.dtype), random, 0.01, 1)

        # These stay on the host, for the reference.
        self.x = random_array(params.batch, params.inputs)
        self.weights = random_array(params.outputs, params.inputs)
        self.bias = random_array(params.outputs)
        self.bounds = None
        if params.bounds:
            self.bounds = team.zeros((2,), params.dtype)
            assign(self.bounds, params.bounds)

        alignment = team.alignment_bytes // self.x.itemsize
        bias_start = round_up(weights_length, alignment)
        output_start = bias_start + round_up(params.outputs, alignment)
        output_end = output_start + params.batch * params.outputs
        length = round_up(output_end, alignment)
        rotated_bytes = params.cache_multiple * team.caches.total_bytes
        count = 1 + -(-rotated_bytes // (length * self.x.itemsize))
        self.copies = team.zeros((count, length), params.dtype)
        self.stored_weights = self.copies[:, :weights_length]
        self.biases = self.copies[:, bias_start : bias_start + params.outputs]
        self.outputs = self.copies[:, output_start:output_end].reshape(count, params.batch, -1)
        assign(self.biases, self.bias)

    def store_weights(self, weights: Array) -> Array:
        """Store the weights in every copy, in the given layout. Return them, indexed by copy."""
        stored = self.stored_weights.reshape(-1, *weights.shape)
        # Copying a transposed array is fast only in strips.
        for index in range(0, len(weights), 64):
            assign(stored[:, index : index + 64], weights[index : index + 64])
        return stored
