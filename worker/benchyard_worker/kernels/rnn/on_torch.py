"""The network as torch's LSTM, GRU or RNN with autograd, which use oneDNN and cuDNN where they can.

autograd cannot keep the gates' gradients from one call to the next. So `backward-weights` goes back
through time again, and oneDNN computes all gradients in both backward passes.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from benchyard.core.catalogue.rnn import RnnParameters
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, run_untimed
from benchyard_worker.kernels.checks import worst_of
from benchyard_worker.kernels.memory import Array, numpy_dtype
from benchyard_worker.kernels.rnn import training
from benchyard_worker.kernels.rnn.snapshot import Named, Snapshot, validator_of
from benchyard_worker.kernels.rnn.validation import PASSES
from benchyard_worker.kernels.team import Team
from benchyard_worker.kernels.torch_device import Tensor, TorchDevice, as_tensor

_SMALLEST_FLOAT16_EXPONENT = -24


def _module(shape: RnnParameters, x: Tensor, layers: int) -> Any:
    kind = {"lstm": torch.nn.LSTM, "gru": torch.nn.GRU}.get(shape.cell, torch.nn.RNN)
    options = {"nonlinearity": shape.cell} if kind is torch.nn.RNN else {}
    sizes = x.shape[-1], shape.hidden, layers
    return kind(
        *sizes, bidirectional=shape.bidirectional, device=x.device, dtype=x.dtype, **options
    )


def _to_host(tensor: Tensor) -> Array:
    """A copy, with 16 bits widened to float32."""
    wide = torch.promote_types(tensor.dtype, torch.float32)
    return tensor.detach().to("cpu", wide, copy=True).numpy()  # type: ignore[no-any-return]


class TorchRnn(Benchmark):
    def __init__(self, params: RnnParameters, team: Team) -> None:
        self.shape, self._device, dtype = params, TorchDevice(team), numpy_dtype(params.dtype)
        start = {name: team.zeros(size, dtype) for name, size in params.weight_shapes().items()}
        x = team.zeros((params.steps, params.batch, params.inputs), dtype)
        training.fill_start(params, start.values(), x)
        self._start = {name: as_tensor(array) for name, array in start.items()}
        self._x = as_tensor(x).requires_grad_()
        self.module = _module(params, self._x, params.layers)
        self._weights = dict(self.module.named_parameters())
        self._ones = self._x.new_ones(*x.shape[:2], params.directions * params.hidden)
        self._rate = training.timed_rate(params)
        self._calls: dict[str, Callable[[], None]] = {
            "forward": self._forward,
            "backward-data": self._backward_data,
            "backward-weights": self._backward_weights,
            "train-step": self._train_step,
        }
        self.groups = [PASSES, ["train-step"]]
        self._restore()

    def _forward(self) -> None:
        self._y: Tensor = None  # This frees the former pass's graph first.
        self._y = self.module(self._x)[0]

    def _backward_data(self) -> None:
        [self._dx] = torch.autograd.grad(self._y, self._x, self._ones, retain_graph=True)

    def _backward_weights(self) -> None:
        weights = list(self._weights.values())
        self._gradients = torch.autograd.grad(self._y, weights, self._ones, retain_graph=True)

    def _train_step(self) -> None:
        weights = list(self._weights.values())
        self._forward()
        self._dx, *self._gradients = torch.autograd.grad(self._y, [self._x, *weights], self._ones)
        with torch.no_grad():  # This is the step of torch.optim.SGD, which takes seconds to import.
            torch._foreach_add_(weights, self._gradients, alpha=-self._rate)

    def _restore(self) -> None:
        self.module.load_state_dict(self._start)

    def staged(self, name: str, calls: int) -> Staged:
        if name == "train-step":
            self._restore()
        elif name != "forward":  # An update may have outdated the latest forward pass's graph.
            self._forward()
        return self._device.staged(self._calls[name], calls)

    def details(self, name: str) -> dict[str, str | None]:
        return self._device.details

    def _run(self, *names: str) -> None:
        for name in names:
            run_untimed(self._device.staged(self._calls[name], 1))

    def _between_layers(self) -> tuple[list[Array], list[Array]]:
        """The inner layers' inputs and their gradients, from the same layers run one at a time.

        torch does not show those of a stack. The check then covers the stack's own results.
        """
        if self.shape.layers == 1:
            return [], []
        values = [self._x]
        for layer in range(self.shape.layers):
            single = _module(self.shape, values[-1], 1)
            names = single.state_dict()
            single.load_state_dict(
                {n: self._weights[n.replace("_l0", f"_l{layer}")] for n in names}
            )
            values.append(single(values[-1])[0])
        gradients = torch.autograd.grad(values[-1], values[1:-1], self._ones)
        return list(map(_to_host, values[1:-1])), list(map(_to_host, gradients))

    def _named(self, tensors: Any) -> Named:
        return Named(dict(zip(self._weights, map(_to_host, tensors), strict=True)))

    def _snapshot_of(self, *names: str) -> Snapshot:
        """Run these, and return their results with the weights that they started from."""
        weights = self._named(self._weights.values())
        inner, inner_gradients = self._between_layers()
        self._run(*names)
        return Snapshot(
            self.shape,
            weights,
            self._named(self._gradients),
            [_to_host(self._x), *inner, _to_host(self._y)],
            [_to_host(self._dx), *inner_gradients, _to_host(self._ones)],
        )

    def check(self) -> dict[str, Check]:
        """Check after one large update, which shows weights that a library has kept too long."""
        run_untimed(self.staged("train-step", 1))
        largest = max(float(each.abs().max()) for each in self._gradients)
        # torch may round the rate to the weights' precision, which holds a power of two exactly.
        exponent = np.frexp(training.checked_rate(self.shape, largest))[1] - 1
        if self.shape.dtype == "float16":
            exponent = max(exponent, _SMALLEST_FLOAT16_EXPONENT)
        self._rate = math.ldexp(1, int(exponent))
        run_untimed(self.staged("train-step", 1))

        checks = validator_of(self._snapshot_of(*PASSES)).check_passes()
        stepped = self._snapshot_of("train-step")
        validator = validator_of(stepped)
        stepped.weights = self._named(self._weights.values())
        update = validator.check_update(self._rate)
        checks["train-step"] = worst_of([*validator.check_passes().values(), update])
        self._rate = training.timed_rate(self.shape)
        self._restore()
        return checks
