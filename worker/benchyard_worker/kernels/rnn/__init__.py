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
from benchyard_worker.kernels.rnn.validation import PASSES, NetworkValidator
from benchyard_worker.kernels.team import Team

# Training on a summed loss soon blows the weights up or kills the ReLUs. This learning rate,
# divided by steps × batch, hardly moves the weights even in a sample of thousands of updates.
_TIMED_RATE = 1e-5
# The check's update changes a weight by up to this fraction of the largest weight. That is enough
# to reveal a missed update, or packed weights that are out of date.
_CHECKED_CHANGE = 0.05


class Rnn(Benchmark):
    def __init__(self, params: RnnParameters, backend: str, team: Team) -> None:
        ops = operations_on(backend, team, params.dtype)
        network = self.network = Network(ops, params)
        random = np.random.default_rng(SEED)
        self._largest_weight = 1 / math.sqrt(params.hidden)  # As PyTorch initialises them.
        for weights in network.weights.named.values():
            fill_uniform(weights, random, -self._largest_weight, self._largest_weight)
        # Many inputs near 1 would saturate the gates, and the gradients would be only rounding.
        largest_input = min(1, math.sqrt(params.hidden / params.inputs))
        fill_uniform(network.input, random, -largest_input, largest_input)
        network.output_gradient[...] = 1
        self._initial_weights = network.weights.flat.copy()
        self._rate = ops.zeros(1)
        self._rate[0] = _TIMED_RATE / (params.steps * params.batch)
        self._repack = ops.routine(network.repack)
        self._routines = {
            "forward": ops.routine(network.forward),
            "backward-data": ops.routine(network.backward_data),
            "backward-weights": ops.routine(network.backward_weights),
            "train-step": ops.routine(self._train_step),
        }
        # The passes are sampled alternately, because each needs the previous one's outputs.
        self.groups = [PASSES, ["train-step"]]
        self._restore()

    def _train_step(self) -> None:
        self.network.forward()
        self.network.backward_data()
        self.network.backward_weights()
        self.network.update(self._rate)

    def _restore(self) -> None:
        self.network.weights.flat[:] = self._initial_weights
        run_untimed(self._repack(1))

    def staged(self, name: str, calls: int) -> Staged:
        if name == "train-step":
            self._restore()
        return self._routines[name](calls)

    def details(self, name: str) -> dict[str, str | None]:
        return self.network.ops.details

    def _run_poisoned(self, *names: str) -> None:
        """Fill the outputs with NaN first, so that one that is never written fails the check."""
        network = self.network
        outputs = [*network.activations[1:], *network.activation_gradients[:-1]]
        for array in (*outputs, *network.gradients.named.values()):
            array[...] = np.nan
        for name in names:
            run_untimed(self._routines[name](1))

    def check(self) -> dict[str, Check]:
        """Check after one large update, so that one reference covers the passes and repacking."""
        network, timed_rate = self.network, float(self._rate[0])
        run_untimed(self.staged("train-step", 1))
        largest_gradient = float(np.abs(to_host(network.gradients.flat)).max())
        self._rate[0] = _CHECKED_CHANGE * self._largest_weight / (largest_gradient or 1)
        run_untimed(self.staged("train-step", 1))

        self._run_poisoned(*PASSES)
        validator = NetworkValidator(network, self._largest_weight)
        checks = validator.check_passes()
        self._run_poisoned("train-step")
        update = validator.check_update(float(self._rate[0]))
        checks["train-step"] = worst_of([*validator.check_passes().values(), update])
        self._rate[0] = timed_rate
        self._restore()
        return checks


prepare = Rnn
