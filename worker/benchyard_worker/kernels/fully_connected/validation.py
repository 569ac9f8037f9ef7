"""Checks every copy of a layer's output against a reference in float64.

float64 holds every sum of int8 products exactly, so that reference is exact too.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from benchyard.core.measurements import Check
from benchyard.core.precisions import PRECISIONS
from benchyard_worker.kernels.checks import TF32_EPSILON, compare_arrays, compare_each, worst_of
from benchyard_worker.kernels.fully_connected.layer import INT8_RANGE, Layer
from benchyard_worker.kernels.memory import Array, assign, to_host
from benchyard_worker.kernels.team import blocks

_CHECK_ELEMENTS = 2**20  # The reference is computed in blocks of this size.


class LayerValidation:
    def __init__(self, layer: Layer, run: Callable[[int], None]) -> None:
        """`run(calls)` runs the timed kernel, with the layer's present scale, bounds and biases."""
        self._layer, self._run = layer, run
        self._largest_difference = self._largest_output = 0.0
        self.error_against_float64: float | None = None  # As a share of the largest output.

    def check(self) -> Check:
        layer = self._layer
        checks = [self._check_copies()]
        self.error_against_float64 = self._largest_difference / (self._largest_output or 1)
        if layer.bounds is not None:
            # If every output is clamped, errors are hidden. So also check with bounds that clamp
            # only a few outputs.
            original_bounds = layer.bounds.copy()
            typical = self._sums(slice(-1, None), slice(256)) * layer.scale
            bounds = np.quantile(typical, [0.05, 0.95])
            assign(layer.bounds, bounds.round() if layer.dtype == np.int8 else bounds)
            checks.append(self._check_copies())
            layer.bounds[:] = original_bounds
        if layer.dtype == np.int8:
            # Rounding hides a small error in a sum, and clamping any error in an extreme one. With
            # a scale of one and a bias that cancels a row's sums, that row shows every bit.
            for row in sorted({0, min(1, len(layer.x) - 1), len(layer.x) - 1}):
                with self._cancelling(row):
                    checks.append(self._check_copies(slice(row, row + 1)))
        return worst_of(checks)

    @contextmanager
    def _cancelling(self, row: int) -> Iterator[None]:
        layer = self._layer
        bias, scale, bounds = layer.bias, layer.scale, layer.bounds
        bounds = None if bounds is None else bounds.copy()
        columns = blocks(slice(0, len(bias)), max(1, _CHECK_ELEMENTS // layer.x.shape[1]))
        sums = np.concatenate([self._sums(slice(row, row + 1), part)[0] for part in columns])
        # The outputs count up, so that one in the wrong column shows.
        layer.bias = (bias - sums + np.arange(len(bias)) % 100).astype(np.int32)
        layer.scale = 1.0
        assign(layer.biases, layer.bias)
        if layer.bounds is not None:
            assign(layer.bounds, INT8_RANGE)
        yield
        layer.bias, layer.scale = bias, scale
        assign(layer.biases, bias)
        if layer.bounds is not None:
            layer.bounds[:] = bounds

    def _sums(self, rows: slice, columns: slice) -> Array:
        layer = self._layer
        weights = layer.weights[columns].astype(np.float64, copy=False)
        products: Array = layer.x[rows].astype(np.float64, copy=False) @ weights.T
        products += layer.bias[columns]
        return products

    def _check_copies(self, all_rows: slice | None = None) -> Check:
        layer = self._layer
        layer.outputs[...] = -99 if layer.dtype == np.int8 else np.nan
        self._run(len(layer.copies))
        side = max(1, min(512, _CHECK_ELEMENTS // layer.x.shape[1]))
        return worst_of(
            self._check_block(rows, columns)
            for columns in blocks(slice(0, len(layer.bias)), side)
            for rows in blocks(all_rows or slice(0, len(layer.x)), side)
        )

    def _check_block(self, rows: slice, columns: slice) -> Check:
        layer, sums = self._layer, self._sums(rows, columns)
        low, high = (-np.inf, np.inf) if layer.bounds is None else to_host(layer.bounds).tolist()
        if layer.dtype == np.int8:
            low, high = max(low, INT8_RANGE[0]), min(high, INT8_RANGE[1])
        exact = expected = (sums * layer.scale).clip(low, high)
        if layer.dtype == np.int8:  # As XNNPACK requantises.
            expected = np.rint(sums.astype(np.float32) * np.float32(layer.scale)).clip(low, high)
        subject = f"from row {rows.start} and column {columns.start}, the copies' output"
        checks = []
        for copies in blocks(slice(0, len(layer.copies)), _CHECK_ELEMENTS // sums.size):
            found = to_host(layer.outputs[copies, rows, columns])
            if layer.is_low_precision:
                found = found.astype(np.float32)
            checks.append(self._compare(subject, found, expected))
        difference = float(np.abs(found[0] - exact).max())
        self._largest_difference = max(self._largest_difference, difference)
        self._largest_output = max(self._largest_output, float(np.abs(exact).max()))
        return worst_of(checks)

    def _compare(self, subject: str, found: Array, expected: Array) -> Check:
        layer, inputs = self._layer, self._layer.x.shape[1]
        if layer.dtype == np.int8:
            return compare_arrays(subject, found, expected, 0.0)
        # Rounding errors add up like a random walk. A dropped term would show as about 1 / inputs.
        of_sums = (8 + 2 * math.sqrt(inputs)) * PRECISIONS[layer.sum_dtype.name].epsilon
        if not layer.is_low_precision:
            # TF32 may truncate both factors of each term.
            return compare_arrays(
                subject, found, expected, of_sums + 2 * TF32_EPSILON * layer.params.tf32
            )
        if not isinstance(layer.outputs, np.ndarray):  # Tensor cores truncate every 16 products.
            of_sums += inputs / 16 * PRECISIONS["float32"].epsilon
        # Each output may be rounded once. Sums in 16 bits, or a second rounding, fail.
        rounding = PRECISIONS[layer.params.dtype].epsilon / 2
        return compare_each(subject, found, expected, rounding, of_sums * math.sqrt(inputs))
