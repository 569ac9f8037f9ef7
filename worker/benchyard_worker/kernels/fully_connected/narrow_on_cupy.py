"""The layer in bfloat16, float16 or int8 on cuBLASLt. The faster of two forms is taken.

- cuBLASLt writes 32-bit sums, and rounding.cu turns them into the output. This suits every case.
- cuBLASLt adds the bias and rounds by itself. This suits 16 bits without a clamp.

Tensor cores need aligned operands, so x and the weights are padded with zeros. Each copy's weights
are followed by the bias in 16 bits, which is the only type that cuBLASLt takes for it.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchyard.core.catalogue.fully_connected import FullyConnectedParameters
from benchyard.core.precisions import PRECISIONS
from benchyard_worker.kernels.cuda.autotune import pick_fastest
from benchyard_worker.kernels.cuda.matmul import (
    MAX_ROWS,
    Matmul,
    instruction_details,
    matmuls,
    no_algorithm,
)
from benchyard_worker.kernels.cuda.module import Launch, Module, blocks_for
from benchyard_worker.kernels.cuda.signatures import VECTOR_BYTES
from benchyard_worker.kernels.cuda.team import GpuTeam, as_gpu_team
from benchyard_worker.kernels.fully_connected.layer import INT8_RANGE, Layer
from benchyard_worker.kernels.memory import Array, assign, round_up, to_host
from benchyard_worker.kernels.team import blocks

_SOURCE = Path(__file__).with_name("rounding.cu")
_ROW_MULTIPLE = 4  # cuBLASLt's int8 kernels take no other number of rows.
_MAX_SUMS_BYTES = 2**26  # A larger output is computed in blocks of rows.
_THREADS, _OUTPUTS_PER_THREAD = 256, 4
_PROBE_FACTOR = 16  # With it, the probe's result is no subnormal float16.
# Each candidate computes the same rows: a product, and any launch that must follow it.
_Candidates = list[tuple[Matmul] | tuple[Matmul, Launch]]


def _padded_shape(params: FullyConnectedParameters, rows: int) -> tuple[int, int]:
    return round_up(rows, _ROW_MULTIPLE), round_up(params.inputs, VECTOR_BYTES // params.item_bytes)


def _bias_start(params: FullyConnectedParameters) -> int:
    rows, columns = _padded_shape(params, params.outputs)
    return round_up(rows * columns, GpuTeam.alignment_bytes // params.item_bytes)


def _may_fuse(params: FullyConnectedParameters) -> bool:
    return params.dtype != "int8" and params.bounds is None


def narrow_weights_length(params: FullyConnectedParameters) -> int:
    return _bias_start(params) + params.outputs * _may_fuse(params)


class NarrowProduct:
    """`launches` compute the first copy. They hold only addresses, so keep this object alive."""

    def __init__(self, layer: Layer) -> None:
        self._layer, self._team, params = layer, as_gpu_team(layer.team), layer.params
        self._x = self._team.zeros(_padded_shape(params, params.batch), layer.dtype)
        rows, columns = _padded_shape(params, params.outputs)
        self._weights = layer.stored_weights[:, : rows * columns].reshape(-1, rows, columns)
        self._narrow_biases = layer.stored_weights[:, _bias_start(params) :]
        self._constants = self._team.zeros((3,), np.float32)
        block_rows = round_up(blocks_for(_MAX_SUMS_BYTES, 4 * rows), _ROW_MULTIPLE)
        sums_shape = (min(block_rows, MAX_ROWS, len(self._x)), rows)
        self._sums = self._team.zeros(sums_shape, layer.sum_dtype)

        # The probe overwrites the operands, and the timing needs their real values.
        fused = self._fused_candidates() if _may_fuse(params) else []
        self._store_operands()
        self.update_constants()
        usable = (form for form in (fused, self._unfused_candidates()) if form and all(form))
        forms = list(map(self._fastest, usable))
        if not forms:
            raise no_algorithm(layer.x, layer.weights.T)
        self.launches = forms[pick_fastest(self._team, forms)]

    def update_constants(self) -> None:
        """The check changes the scale and the bounds between runs."""
        layer = self._layer
        limits = INT8_RANGE if layer.dtype == np.int8 else (-np.inf, np.inf)
        bounds = limits if layer.bounds is None else to_host(layer.bounds).clip(*limits)
        assign(self._constants, (layer.scale, *bounds))

    def details(self) -> dict[str, str | None]:
        is_fused = all(isinstance(launch, Matmul) for launch in self.launches)
        rounding = "by cuBLASLt" if is_fused else "by a second kernel"
        return instruction_details(self.launches) | {"bias and rounding": rounding}

    def _store_operands(self) -> None:
        layer, params = self._layer, self._layer.params
        assign(self._x[: params.batch, : params.inputs], layer.x)
        assign(self._weights[:, : params.outputs, : params.inputs], layer.weights)
        if _may_fuse(params):
            assign(self._narrow_biases, layer.bias)

    def _fastest(self, candidates_by_block: Sequence[_Candidates]) -> list[Launch]:
        """Blocks of one shape have the same algorithms, so only the first of them is timed."""
        choices: dict[tuple[int, ...], int] = {}
        launches: list[Launch] = []
        for candidates in candidates_by_block:
            kind = tuple(candidate[0].algorithm for candidate in candidates)
            if kind not in choices:
                choices[kind] = pick_fastest(self._team, candidates)
            launches += candidates[choices[kind]]
        return launches

    def _unfused_candidates(self) -> list[_Candidates]:
        """For each block of rows, the candidates that round in a second kernel."""
        layer, module = self._layer, Module("float32", _SOURCE)
        candidates: list[_Candidates] = []
        outputs = layer.outputs[0] if layer.dtype == np.int8 else layer.outputs[0].view(np.uint16)
        for rows in blocks(slice(0, len(self._x)), len(self._sums)):
            x, y = self._x[rows], outputs[rows]
            sums = self._sums[: len(x)]
            grid = (blocks_for(sums.size, _THREADS * _OUTPUTS_PER_THREAD), _THREADS)
            arguments = (y, sums, layer.biases[0], self._constants, *y.shape, sums.shape[1])
            rounding = module.launch(f"round_to_{layer.params.dtype}", *grid, *arguments)
            products = matmuls(self._team, sums, x, self._weights[0].T)
            candidates.append([(product, rounding) for product in products])
        return candidates

    def _fused_candidates(self) -> list[_Candidates]:
        """For each block of rows, the algorithms that add the bias before they round.

        cuBLASLt does not say which those are, so each computes (1 + ε)² − (1 + 2ε). That is ε², or
        zero if the product was rounded first.
        """
        layer, params = self._layer, self._layer.params
        epsilon = PRECISIONS[params.dtype].epsilon
        weights, bias = self._weights[0, : params.outputs], self._narrow_biases[0]
        for matrix in (self._x[: params.batch], weights):
            assign(matrix[:, :1], _PROBE_FACTOR * (1 + epsilon))
        assign(bias, -(_PROBE_FACTOR**2) * (1 + 2 * epsilon))

        def rounds_once(product: Matmul, y: Array) -> bool:
            product()
            return bool((to_host(y[0]).astype(np.float32) == (_PROBE_FACTOR * epsilon) ** 2).all())

        candidates: list[_Candidates] = []
        for rows in blocks(slice(0, params.batch), MAX_ROWS):
            y = layer.outputs[0, rows]
            products = matmuls(self._team, y, self._x[rows], weights.T, bias)
            candidates.append([(product,) for product in products if rounds_once(product, y)])
        return candidates
