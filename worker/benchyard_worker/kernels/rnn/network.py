"""A stack of recurrent layers, written once for every backend.

Only the hidden state's GEMM and the cell run step by step. The input's GEMM, its gradient and the
weights' gradients are each one large GEMM over all time steps.
"""

import math

from benchyard.core.catalogue.rnn import RnnParameters
from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard_worker.kernels.memory import Array, round_up
from benchyard_worker.kernels.operations import Operations
from benchyard_worker.kernels.rnn.cells import CELLS
from benchyard_worker.kernels.team import blocks

KINDS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
_MAX_SUM_TERMS = 4096  # A longer running sum loses too much precision in float32.


def _flat(sequence: Array) -> Array:
    """[steps, batch, n] as a view of [steps·batch, n]."""
    return sequence.reshape(-1, sequence.shape[-1], copy=False)


class Weights:
    """Named views of one flat array, so that updating all weights is one operation."""

    def __init__(self, shapes: dict[str, tuple[int, ...]], ops: Operations) -> None:
        line = CACHE_LINE_BYTES // ops.dtype.itemsize
        self.flat = ops.zeros(sum(round_up(math.prod(s), line) for s in shapes.values()))
        self.named: dict[str, Array] = {}
        offset = 0
        for name, shape in shapes.items():
            self.named[name] = self.flat[offset : offset + math.prod(shape)].reshape(shape)
            offset += round_up(math.prod(shape), line)


class Direction:
    """One layer in one direction of time."""

    def __init__(self, network: "Network", layer: int, is_reverse: bool) -> None:
        ops = self.ops = network.ops
        shape = network.shape
        steps, batch, hidden = shape.steps, shape.batch, shape.hidden
        width = shape.gates * hidden
        self.cell, self.hidden = CELLS[shape.cell], hidden
        suffix = f"_l{layer}{'_reverse' * is_reverse}"
        w_ih, w_hh, self.b_ih, self.b_hh = (network.weights.named[kind + suffix] for kind in KINDS)
        self.gradients = [network.gradients.named[kind + suffix] for kind in KINDS]
        self.packed_weights = [ops.prepack(matrix) for matrix in (w_ih.T, w_hh.T, w_ih, w_hh)]
        zeros = ops.zeros

        # States have an extra step of zeros at each end, so the previous state is a shifted view.
        own_units = slice(is_reverse * hidden, (is_reverse + 1) * hidden)
        previous = slice(2, None) if is_reverse else slice(-2)
        outputs = network.states[layer][:, :, own_units]
        state = zeros(steps + 2, batch, hidden) if self.cell.has_cell_state else outputs
        self.times = range(steps)[:: -1 if is_reverse else 1]
        self.x, self.dx = network.activations[layer], network.activation_gradients[layer]
        self.y, self.dy = outputs[1:-1], network.activation_gradients[layer + 1][:, :, own_units]
        self.previous_y, self.previous_state = outputs[previous], state[previous]
        self.new_states = [self.y, state[1:-1]] if self.cell.has_cell_state else [self.y]
        self.saved = list(zeros(self.cell.saved, steps, batch, hidden))
        # The GEMM results of the input and of the hidden state. A `d_` marks a gradient.
        self.from_x, self.from_h = zeros(steps, batch, width), zeros(batch, width)
        self.d_from_x = zeros(steps, batch, width)
        self.d_from_h = zeros(steps, batch, width) if self.cell.gates_differ else self.d_from_x
        self.d_hidden, self.d_carried, self.zero_gradient = zeros(3, batch, hidden)
        self.adds_to_dx = is_reverse
        self.partial_sums = zeros(steps * batch // _MAX_SUM_TERMS + 2, width)

    def _gates(self, matrix: Array) -> list[Array]:
        return [matrix[:, gate] for gate in blocks(slice(0, matrix.shape[1]), self.hidden)]

    def forward(self) -> None:
        ops, (w_ih, w_hh, _, _) = self.ops, self.packed_weights
        ops.gemm(_flat(self.from_x), _flat(self.x), w_ih, self.b_ih)
        for rows in ops.row_groups(len(self.from_h), *w_hh.shape):
            from_h = self.from_h[rows]
            for t in self.times:
                ops.gemm(from_h, self.previous_y[t, rows], w_hh, self.b_hh)
                inputs = [*self._gates(self.from_x[t, rows]), *self._gates(from_h)]
                outputs = [each[t, rows] for each in (*self.new_states, *self.saved)]
                ops.elementwise(self.cell.forward, [*inputs, self.previous_state[t, rows]], outputs)

    def backward_data(self) -> None:
        ops, cell, (_, _, w_ih, w_hh) = self.ops, self.cell, self.packed_weights
        for rows in ops.row_groups(len(self.d_hidden), *w_hh.shape):
            recurrent = [self.d_hidden[rows], self.d_carried[rows]][: 1 + cell.carries_gradient]
            incoming = [self.zero_gradient[rows]] * len(recurrent)
            for t in reversed(self.times):
                saved = [each[t, rows] for each in (*(self.saved or [self.y]), self.previous_state)]
                outputs = self._gates(self.d_from_x[t, rows])
                if cell.gates_differ:
                    outputs += self._gates(self.d_from_h[t, rows])
                ops.elementwise(
                    cell.backward, [self.dy[t, rows], *incoming, *saved], outputs + recurrent[1:]
                )
                ops.gemm(recurrent[0], self.d_from_h[t, rows], w_hh)
                incoming = recurrent
        dx = _flat(self.dx)
        ops.gemm(dx, _flat(self.d_from_x), w_ih, dx if self.adds_to_dx else None)

    def backward_weights(self) -> None:
        dw_ih, dw_hh, db_ih, db_hh = self.gradients
        d_from_x, d_from_h = _flat(self.d_from_x), _flat(self.d_from_h)
        self.ops.gemm(dw_ih, d_from_x.T, _flat(self.x))
        self.ops.gemm(dw_hh, d_from_h.T, _flat(self.previous_y))
        self._sum_rows(db_ih, d_from_x)
        self._sum_rows(db_hh, d_from_h if self.cell.gates_differ else db_ih[None])

    def _sum_rows(self, out: Array, matrix: Array) -> None:
        """Sum the rows. Many rows are first reduced to a few interleaved partial sums."""
        if len(matrix) > _MAX_SUM_TERMS:
            lanes, rest = self.partial_sums[:-1], self.partial_sums[-1]
            whole = len(matrix) - len(matrix) % len(lanes)
            interleaved = matrix[:whole].reshape(-1, lanes.size, copy=False)
            self.ops.sum_rows(lanes.reshape(-1, copy=False), interleaved)
            if whole < len(matrix):
                self.ops.sum_rows(rest, matrix[whole:])
            matrix = self.partial_sums
        self.ops.sum_rows(out, matrix)


class Network:
    def __init__(self, ops: Operations, shape: RnnParameters) -> None:
        self.ops, self.shape = ops, shape
        self.weights = Weights(shape.weight_shapes(), ops)
        self.gradients = Weights(shape.weight_shapes(), ops)
        width = shape.directions * shape.hidden
        self.states = [ops.zeros(shape.steps + 2, shape.batch, width) for _ in range(shape.layers)]
        self.input = ops.zeros(shape.steps, shape.batch, shape.inputs)
        # The input of each layer, followed by the network's output.
        self.activations = [self.input, *(states[1:-1] for states in self.states)]
        self.activation_gradients = [ops.zeros(*a.shape) for a in self.activations]
        self.output = self.activations[-1]
        self.input_gradient = self.activation_gradients[0]
        self.output_gradient = self.activation_gradients[-1]
        self.layers = [
            [
                Direction(self, layer, bool(direction_index))
                for direction_index in range(shape.directions)
            ]
            for layer in range(shape.layers)
        ]
        self.directions = [direction for layer in self.layers for direction in layer]

    def repack(self) -> None:
        """Call this whenever the weights have changed."""
        for direction in self.directions:
            for packed in direction.packed_weights:
                self.ops.repack(packed)

    def forward(self) -> None:
        for direction in self.directions:
            direction.forward()

    def backward_data(self) -> None:
        for layer in reversed(self.layers):
            for direction in layer:
                direction.backward_data()

    def backward_weights(self) -> None:
        for direction in self.directions:
            direction.backward_weights()

    def update(self, rate: Array) -> None:
        self.ops.sgd_update(self.weights.flat, self.gradients.flat, rate)
        self.repack()
