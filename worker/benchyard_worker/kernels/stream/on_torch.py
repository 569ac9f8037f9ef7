"""STREAM as torch's own operations, in place, on whole arrays. torch shares them among threads."""

from collections.abc import Callable
from functools import partial

import torch

from benchyard_worker.kernels.benchmark import Staged, Timeable
from benchyard_worker.kernels.stream.arrays import DOT_CHUNK, Arrays
from benchyard_worker.kernels.torch_device import Tensor, TorchDevice, as_tensor


def _dot(a: Tensor, b: Tensor, result: Tensor) -> Callable[[], object]:
    """One `torch.dot` of whole arrays is too inexact, so each chunk is a product of its own."""
    chunks, whole = len(a) // DOT_CHUNK, len(a) - len(a) % DOT_CHUNK
    rows, columns = (each[:whole].view(chunks, 1, DOT_CHUNK) for each in (a, b))
    sums = a.new_zeros(chunks + 1)
    of_chunks = partial(torch.bmm, rows, columns.mT, out=sums[:-1].view(chunks, 1, 1))
    of_rest = partial(torch.dot, a[whole:], b[whole:], out=sums[-1])

    def dot() -> None:
        of_chunks()
        of_rest()
        torch.sum(sums, 0, dtype=torch.float64, out=result)

    return dot


class Kernels(Timeable):
    def __init__(self, arrays: Arrays) -> None:
        self._arrays, self._device = arrays, TorchDevice(arrays.team)
        tensors = {name: as_tensor(array) for name, array in arrays.whole.items()}
        a, b, c = (tensors.get(name, torch.empty(0)) for name in "abc")
        s = float(arrays.scalar)
        self._calls: dict[str, Callable[[], object]] = {
            "copy": partial(c.copy_, a),
            "mul": partial(torch.mul, c, s, out=b),
            "add": partial(torch.add, a, b, out=c),
            "triad": partial(torch.add, b, c, alpha=s, out=a),
            "nstream": lambda: a.add_(b).add_(c, alpha=s),
        }
        if "dot" in arrays.kernels:
            self._calls["dot"] = _dot(a, b, as_tensor(arrays.shares[0].dot)[0])

    def staged(self, name: str, calls: int) -> Staged:
        for share in self._arrays.shares[1:]:  # The first share gets the whole dot.
            share.dot[0] = 0
        return self._device.staged(self._calls[name], calls)

    def details(self, name: str) -> dict[str, str | None]:
        return self._device.details
