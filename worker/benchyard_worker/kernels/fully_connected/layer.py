"""The layer's data: one input, and copies of the weights, bias and output.

Each row of `copies` holds one of each. With a cold cache, successive calls use successive copies.
"""

import math

import numpy as np

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard_worker.kernels.memory import (
    SEED,
    Array,
    aligned_zeros,
    assign,
    fill_uniform,
    numpy_dtype,
    round_up,
)
from benchyard_worker.kernels.team import Team, blocks

INT8_RANGE = (-128, 127)
_ELEMENTS_AT_ONCE = 2**20
# A product of two random bytes has this standard deviation. The scale maps that of a sum to 32.
_INT8_PRODUCT_DEVIATION, _INT8_OUTPUT_DEVIATION = 2**16 / 12, 32


class Layer:
    def __init__(self, params: FullyConnectedParameters, team: Team, weights_length: int) -> None:
        """`weights_length` is the number of elements that the backend's weight layout needs."""
        self.params, self.team = params, team
        self.dtype = dtype = numpy_dtype(params.dtype)
        self.is_low_precision = params.dtype in LOW_PRECISIONS
        # The type of the sums and of the bias, and that of the bounds and of the scale.
        real = np.dtype(np.float32) if self.is_low_precision else dtype
        self.sum_dtype = np.dtype(np.int32) if params.dtype == "int8" else real
        self._random = np.random.default_rng(SEED)

        # These stay on the host, for the reference.
        self.x = self._random_matrix(params.batch, params.inputs)
        self.weights = self._random_matrix(params.outputs, params.inputs)
        self.bias = self._random_matrix(1, params.outputs)[0].astype(self.sum_dtype)
        self.bounds = None
        if params.bounds:
            self.bounds = team.zeros((2,), real)
            assign(self.bounds, params.bounds)
        # For int8, y = clamp(round(scale · (x·Wᵀ + bias))), with the product taken in float32.
        self.scale = 1.0
        if params.dtype == "int8":
            self._add_extremes()
            self.bias *= round(math.sqrt(params.inputs)) * 16
            deviation = _INT8_PRODUCT_DEVIATION * math.sqrt(params.inputs)
            self.scale = float(np.float32(_INT8_OUTPUT_DEVIATION / deviation))

        alignment = team.alignment_bytes // dtype.itemsize
        bias_start = round_up(weights_length, alignment)
        bias_end = bias_start + self.bias.nbytes // dtype.itemsize
        output_start = round_up(bias_end, alignment)
        output_end = output_start + params.batch * params.outputs
        length = round_up(output_end, alignment)
        rotated_bytes = params.cache_multiple * team.caches.total_bytes
        count = 1 + -(-rotated_bytes // (length * dtype.itemsize))
        self.copies = team.zeros((count, length), dtype)
        self.stored_weights = self.copies[:, :weights_length]
        self.biases = self.copies[:, bias_start:bias_end].view(self.sum_dtype)
        self.outputs = self.copies[:, output_start:output_end].reshape(count, params.batch, -1)
        assign(self.biases, self.bias)

    def _random_matrix(self, rows: int, columns: int) -> Array:
        """A low precision gets both signs. Its small sums then show a single missing product."""
        matrix = aligned_zeros((rows, columns), self.dtype)
        if not self.is_low_precision:
            return fill_uniform(matrix, self._random, 0.01, 1)
        flat = matrix.reshape(-1)
        for part in blocks(slice(0, len(flat)), _ELEMENTS_AT_ONCE):
            count = part.stop - part.start
            if self.dtype == np.int8:
                flat[part] = self._random.integers(*INT8_RANGE, count, np.int8, endpoint=True)
            else:
                flat[part] = fill_uniform(np.empty(count, np.float32), self._random, -1, 1)
        return matrix

    def _add_extremes(self) -> None:
        """The first rows are all −128 and all 127, where a sum that saturates would show.

        A single row of x stays random in its second half, so that it tells the inputs apart.
        """
        for matrix in (self.x, self.weights):
            columns = slice(None if len(matrix) > 2 else matrix.shape[1] // 2)
            for row, value in zip(matrix, INT8_RANGE, strict=False):
                row[columns] = value

    def store_weights(self, weights: Array) -> Array:
        """Store the weights in every copy, in the given layout. Return them, indexed by copy."""
        stored = self.stored_weights.reshape(-1, *weights.shape)
        # Copying a transposed array is fast only in strips.
        for index in range(0, len(weights), 64):
            assign(stored[:, index : index + 64], weights[index : index + 64])
        return stored
