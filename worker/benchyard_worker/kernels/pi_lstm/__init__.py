"""A small LSTM learns the next decimal of π, after wyrm. It shows the cost of tiny operations."""

import math

import numpy as np

from benchyard.core.catalogue.pi_lstm import PiLstmParameters
from benchyard.core.catalogue.rnn import RnnParameters
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, run_untimed
from benchyard_worker.kernels.checks import compare, compare_arrays, epsilon, worst_of
from benchyard_worker.kernels.memory import SEED, assign
from benchyard_worker.kernels.operations import copy, operations_on
from benchyard_worker.kernels.pi_lstm.digits import decimals_of_pi
from benchyard_worker.kernels.pi_lstm.reference import train_epoch
from benchyard_worker.kernels.rnn.network import Network
from benchyard_worker.kernels.team import Team

DIGITS, EMBEDDING, HIDDEN = 10, 16, 32
RATE = 0.05
_CURVE_EPOCHS = 20
_TOLERANCE_IN_EPSILONS = 1000


class PiLstm(Benchmark):
    def __init__(self, params: PiLstmParameters, backend: str, team: Team) -> None:
        ops = self._ops = operations_on(backend, team, params.dtype)
        self.groups = [["epoch"]]
        digits, size = decimals_of_pi(params.digits), params.window
        self.examples = [
            (digits[at : at + size], digits[at + size]) for at in range(params.windows)
        ]
        shape = RnnParameters(steps=size, batch=1, inputs=EMBEDDING, hidden=HIDDEN)
        self._lstm = Network(ops, shape)
        self._embedding = ops.zeros(DIGITS, EMBEDDING)
        self._readout = ops.zeros(HIDDEN, DIGITS)
        self._readout_gradient = ops.zeros(HIDDEN, DIGITS)
        self._logits = ops.zeros(1, DIGITS)
        self._loss, self._rate = ops.zeros(1), ops.zeros(1)
        self._rate[0] = RATE
        self.weights = {
            **self._lstm.weights.named,
            "embedding": self._embedding,
            "readout": self._readout,
        }
        random = np.random.default_rng(SEED)
        self.start = {name: np.zeros(w.shape, w.dtype) for name, w in self.weights.items()}
        for array in self.start.values():
            if array.ndim == 2:  # Xavier-normal matrices, and biases of zero.
                array[:] = random.normal(0, math.sqrt(2 / sum(array.shape)), array.shape)
        self._repack = ops.routine(self._lstm.repack)
        self._epoch = ops.routine(self._train_epoch)
        self._losses: list[float] = []

    def _train_epoch(self) -> None:
        ops, lstm, logits = self._ops, self._lstm, self._logits
        for window, target in self.examples:
            for t, digit in enumerate(window):
                ops.elementwise(copy, [self._embedding[digit]], [lstm.input[t]])
            lstm.forward()
            ops.gemm(logits, lstm.output[-1], self._readout)
            ops.cross_entropy(self._loss, logits[0], target)
            ops.gemm(lstm.output_gradient[-1], logits, self._readout.T)
            ops.gemm(self._readout_gradient, lstm.output[-1].T, logits)
            lstm.backward_data()
            lstm.backward_weights()
            lstm.update(self._rate)
            ops.sgd_update(self._readout.ravel(), self._readout_gradient.ravel(), self._rate)
            for t, digit in enumerate(window):
                ops.sgd_update(self._embedding[digit], lstm.input_gradient[t, 0], self._rate)

    def _restore(self) -> None:
        for name, array in self.weights.items():
            assign(array, self.start[name])
        run_untimed(self._repack(1))

    def staged(self, name: str, calls: int) -> Staged:
        self._restore()
        return self._epoch(calls)

    def details(self, name: str) -> dict[str, str | None]:
        return self._ops.details

    def _next_loss(self) -> float:
        self._loss[0] = 0
        run_untimed(self._epoch(1))
        return float(self._loss[0]) / len(self.examples)

    def check(self) -> dict[str, Check]:
        self._restore()
        loss, weights = train_epoch(self.start, self.examples, RATE)
        tolerance = _TOLERANCE_IN_EPSILONS * epsilon(self._ops.dtype)
        first = self._next_loss()
        checks = [compare("the first epoch's loss", first, loss, tolerance)]
        for name, array in self.weights.items():
            checks.append(
                compare_arrays(f"after one epoch, {name}", array, weights[name], tolerance)
            )
        losses = [first, *(self._next_loss() for _ in range(_CURVE_EPOCHS - 1))]
        if not losses[-1] < first:
            problem = f"the loss went from {first} to {losses[-1]}, not down"
            checks.append(Check(error=None, tolerance=tolerance, problem=problem))
        self._losses = [each for each in losses if math.isfinite(each)]
        return {"epoch": worst_of(checks)}

    def curve(self, name: str) -> list[float]:
        return self._losses


prepare = PiLstm
