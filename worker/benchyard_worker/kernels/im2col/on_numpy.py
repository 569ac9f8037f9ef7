"""im2col as a copy from a sliding window view. The threads split the images or the channels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchyard_worker.kernels.benchmark import Staged, Timeable, in_python
from benchyard_worker.kernels.im2col.images import Images
from benchyard_worker.kernels.team import split

_MIN_PARALLEL_BYTES = 2**20  # Below this, waking threads costs more than they save.


class Kernels(Timeable):
    def __init__(self, images: Images) -> None:
        self._images = images
        params, team = images.params, images.team
        source = images.padded if any(params.padding) else images.input
        windows = sliding_window_view(source, params.kernel, axis=(2, 3))
        self._windows = windows[:, :, :: params.stride[0], :: params.stride[1]]
        self._targets = images.by_position.transpose(3, 0, 4, 5, 1, 2)
        threads = team.size if images.columns.nbytes >= _MIN_PARALLEL_BYTES else 1
        if params.channels >= params.batch:
            self._shares = [(slice(None), part) for part in split(params.channels, threads)]
        else:
            self._shares = [(part, slice(None)) for part in split(params.batch, threads)]

    def pad(self, rank: int) -> None:
        images, share = self._images, self._shares[rank]
        padded, (top, left) = images.padded[share], images.params.padding
        bottom, right = top + images.params.height, left + images.params.width
        padded[:, :, :top] = padded[:, :, bottom:] = 0
        padded[:, :, :, :left] = padded[:, :, :, right:] = 0
        padded[:, :, top:bottom, left:right] = images.input[share]

    def unfold(self, rank: int) -> None:
        if any(self._images.params.padding):
            self.pad(rank)
        np.copyto(self._targets[self._shares[rank]], self._windows[self._shares[rank]])

    def staged(self, name: str, calls: int) -> Staged:
        task = self.pad if name == "padding" else self.unfold
        if len(self._shares) == 1:
            return in_python(lambda: task(0), calls)
        return in_python(lambda: self._images.team.each(task), calls)
