"""im2col as torch's `pad` and `unfold`. Both allocate their output, which is therefore timed.

`unfold` makes a matrix for each image. They are rearranged for the check, outside the timer.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from torch.nn import functional

from benchyard_worker.kernels.benchmark import Timeable
from benchyard_worker.kernels.im2col.images import Images
from benchyard_worker.kernels.torch_device import Tensor, TorchDevice, as_tensor


class Kernels(Timeable):
    def __init__(self, images: Images) -> None:
        self._device = TorchDevice(images.team)
        params, x = images.params, as_tensor(images.input)
        rows, columns = params.padding
        self._operations = {
            "padding": partial(functional.pad, x, (columns, columns, rows, rows)),
            "im2col": partial(
                functional.unfold, x, params.kernel, 1, params.padding, params.stride
            ),
        }
        by_image = as_tensor(images.columns).unflatten(1, (params.batch, -1)).transpose(0, 1)
        self._targets = {"padding": as_tensor(images.padded), "im2col": by_image}

    @contextmanager
    def staged(self, name: str, calls: int) -> Iterator[Callable[[], object]]:
        operation = self._operations[name]
        latest: list[Tensor] = []

        def call() -> None:
            latest.clear()  # The next output can then reuse the memory.
            latest.append(operation())

        with self._device.staged(call, calls) as run:
            yield run
            self._targets[name].copy_(latest.pop())

    def details(self, name: str) -> dict[str, str | None]:
        return self._device.details
