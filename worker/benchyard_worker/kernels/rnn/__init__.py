"""Training a recurrent network, after zenu's cuDNN tests. The loss is the sum of the output."""

import math

import numpy as np

from benchyard.core.catalogue.rnn import RnnParameters
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, run_untimed
from benchyard_worker.kernels.checks import worst_of
from benchyard_worker.kernels.memory import SEED, fill_uniform, to_host
from benchyard_worker.kernels.operations import operations_on
from benchyard_worker.kernels.rnn.network import Network
from benchyard_worker.kernels.rnn.validation import PASSES, Expectation
from benchyard_worker.kernels.team import Team

# A summed loss soon blows weights up or kills ReLUs. Even a sample of thousands of steps at this
# rate, divided by the number of outputs in the sum, hardly moves them.
_TIMED_RATE = 1e-5
_CHECKED_CHANGE = 0.05  # Of the largest weight: enough to show a missed update or stale packing.


class Rnn(Benchmark):
    def __init__(self, params: RnnParameters, backend: str, team: Team) -> None:
        ops = operations_on(backend, team, params.dtype)
        network = self.network = Network(ops, params)
        random = np.random.default_rng(SEED)
        self._largest_weight = 1 / math.sqrt(params.hidden)  # PyTorch's own start.
        for weights in network.weights.named.values():
            fill_uniform(weights, random, -self._largest_weight, self._largest_weight)
        # Many inputs of size 1 would saturate the gates, which leaves gradients of pure rounding.
        largest_input = min(1, math.sqrt(params.hidden / params.inputs))
        fill_uniform(network.input, random, -largest_input, largest_input)
        network.output_gradient[...] = 1
        self._start = network.weights.flat.copy()
        self._rate = ops.zeros(1)
        self._rate[0] = _TIMED_RATE / (params.steps * params.batch)
        self._refresh = ops.routine(network.repack)
        self._routines = {
            "forward": ops.routine(network.forward),
            "backward-data": ops.routine(network.backward_data),
            "backward-weights": ops.routine(network.backward_weights),
            "train-step": ops.routine(self._train_step),
        }
        # In turn, so that each pass finds what the one before it leaves.
        self.groups = [PASSES, ["train-step"]]
        self._restore()

    def _train_step(self) -> None:
        self.network.forward()
        self.network.backward_data()
        self.network.backward_weights()
        self.network.update(self._rate)

    def _restore(self) -> None:
        self.network.weights.flat[:] = self._start
        run_untimed(self._refresh(1))

    def staged(self, name: str, calls: int) -> Staged:
        if name == "train-step":
            self._restore()
        return self._routines[name](calls)

    def details(self, name: str) -> dict[str, str | None]:
        return self.network.ops.details

    def _run_poisoned(self, *names: str) -> None:
        network = self.network
        outputs = [*network.activations[1:], *network.activation_gradients[:-1]]
        for array in (*outputs, *network.gradients.named.values()):
            array[...] = np.nan
        for name in names:
            run_untimed(self._routines[name](1))

    def check(self) -> dict[str, Check]:
        """After one large step, so that one reference covers the passes and the repacking too."""
        network, timed_rate = self.network, float(self._rate[0])
        run_untimed(self.staged("train-step", 1))
        steepest = float(np.abs(to_host(network.gradients.flat)).max())
        self._rate[0] = _CHECKED_CHANGE * self._largest_weight / (steepest or 1)
        run_untimed(self.staged("train-step", 1))

        self._run_poisoned(*PASSES)
        expected = Expectation(network, self._largest_weight)
        checks = expected.of_passes()
        self._run_poisoned("train-step")
        update = expected.of_update(float(self._rate[0]))
        checks["train-step"] = worst_of([*expected.of_passes().values(), update])
        self._rate[0] = timed_rate
        self._restore()
        return checks


prepare = Rnn
