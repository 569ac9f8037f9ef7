"""Training a recurrent network, after zenu's cuDNN tests."""

import math
from typing import Literal

from pydantic import Field

from benchyard.core.parameters import HALVES_NEED_TORCH, Integer, Parameters, Tf32, Work
from benchyard.core.precisions import HALF_PRECISIONS, FloatDtype
from benchyard.core.workload import ALL_BACKENDS, TORCH, Workload

_GATES = {"lstm": 4, "gru": 3, "relu": 1, "tanh": 1}
# The numba backend's program takes this for each time step, on each thread with its own rows.
_PROGRAM_BYTES = 20_000


class RnnParameters(Parameters):
    dtype: FloatDtype = Field("float32", title="Precision", description=HALVES_NEED_TORCH)
    cell: Literal["lstm", "gru", "relu", "tanh"] = Field(
        "lstm", description="The kind of recurrent cell. relu and tanh are plain RNNs."
    )
    steps: Integer = Field(32, ge=1, le=2**14, description="The length of each sequence.")
    batch: Integer = Field(32, ge=1, le=2**20, description="The number of sequences.")
    inputs: Integer = Field(256, ge=1, le=2**16, description="The number of input features.")
    hidden: Integer = Field(
        256, ge=1, le=2**16, description="The number of hidden units in each layer."
    )
    layers: Integer = Field(1, ge=1, le=256, description="The number of stacked layers.")
    bidirectional: bool = Field(False, description="Also run each layer backwards in time.")
    tf32: Tf32 = False

    @property
    def gates(self) -> int:
        return _GATES[self.cell]

    @property
    def directions(self) -> int:
        return 1 + self.bidirectional

    def weight_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each weight and bias, under PyTorch's name for it."""
        shapes: dict[str, tuple[int, ...]] = {}
        rows = self.gates * self.hidden
        for layer in range(self.layers):
            inputs = self.directions * self.hidden if layer else self.inputs
            for name in (f"l{layer}", f"l{layer}_reverse")[: self.directions]:
                shapes[f"weight_ih_{name}"] = (rows, inputs)
                shapes[f"weight_hh_{name}"] = (rows, self.hidden)
                shapes[f"bias_ih_{name}"] = shapes[f"bias_hh_{name}"] = (rows,)
        return shapes

    def _memory(self) -> tuple[int, int]:
        """The bytes of the network, and of its float64 reference, which takes the larger part."""
        weights = sum(map(math.prod, self.weight_shapes().values()))
        cells = (self.steps + 2) * self.layers * self.directions
        states = cells * self.batch * self.hidden
        inputs = self.steps * self.batch * self.inputs
        network = 6 * weights + (3 * self.gates + 6) * states + 2 * inputs
        reference = 6 * weights + (4 * self.gates + 8) * states + 6 * inputs
        program = cells * _PROGRAM_BYTES * min(self.batch, int(self.threads))
        return network * self.item_bytes + program, reference * 8

    def array_bytes(self, cache_bytes: int) -> int:
        return sum(self._memory())

    def gpu_bytes(self, cache_bytes: int) -> int:
        return self._memory()[0]

    def torch_bytes(self) -> int:
        """autograd keeps more of each step, and the check runs the layers a second time."""
        return self._memory()[0]

    def work(self) -> dict[str, Work]:
        matrices = (shape for shape in self.weight_shapes().values() if len(shape) == 2)
        one_pass = 2 * self.steps * self.batch * sum(map(math.prod, matrices))
        passes = {"forward": 1, "backward-data": 1, "backward-weights": 1, "train-step": 3}
        return {name: Work(None, count * one_pass) for name, count in passes.items()}


RNN = Workload(
    name="rnn",
    title="RNN",
    description="Measures the training of an LSTM, a GRU or a plain RNN: the forward pass, the "
    "backward passes, and a whole training step.",
    parameters=RnnParameters,
    metric="flops",
    backends=(*ALL_BACKENDS, TORCH),
    low_precisions={TORCH: HALF_PRECISIONS},
    uses_blas_threads=True,
)
