"""Training a recurrent network, after zenu's cuDNN tests. The loss is the sum of the output."""

import numpy as np

from benchyard.core.catalogue.rnn import RnnParameters
from benchyard.core.measurements import Check
from benchyard.core.workload import TORCH
from benchyard_worker.kernels.benchmark import Benchmark, Staged, backend_module, run_untimed
from benchyard_worker.kernels.checks import worst_of
from benchyard_worker.kernels.memory import to_host
from benchyard_worker.kernels.operations import operations_on
from benchyard_worker.kernels.rnn import training
from benchyard_worker.kernels.rnn.network import Network
from benchyard_worker.kernels.rnn.validation import PASSES, NetworkValidator
from benchyard_worker.kernels.team import Team


class Rnn(Benchmark):
    def __init__(self, params: RnnParameters, backend: str, team: Team) -> None:
        ops = operations_on(backend, team, params.dtype)
        network = self.network = Network(ops, params)
        training.fill_start(params, network.weights.named.values(), network.input)
        network.output_gradient[...] = 1
        self._initial_weights = network.weights.flat.copy()
        self._rate = ops.zeros(1)
        self._rate[0] = training.timed_rate(params)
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
        self._rate[0] = training.checked_rate(network.shape, largest_gradient)
        run_untimed(self.staged("train-step", 1))

        self._run_poisoned(*PASSES)
        validator = NetworkValidator(network, training.largest_weight(network.shape))
        checks = validator.check_passes()
        self._run_poisoned("train-step")
        update = validator.check_update(float(self._rate[0]))
        checks["train-step"] = worst_of([*validator.check_passes().values(), update])
        self._rate[0] = timed_rate
        self._restore()
        return checks


def prepare(params: RnnParameters, backend: str, team: Team) -> Benchmark:
    """torch has whole networks. The other backends have the operations that ours is written in."""
    if backend == TORCH:
        return backend_module(__name__, backend).TorchRnn(params, team)  # type: ignore[no-any-return]
    return Rnn(params, backend, team)
