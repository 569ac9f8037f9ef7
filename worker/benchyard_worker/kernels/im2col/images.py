"""im2col's arrays: the input images, their padded copy and the unfolded matrix."""

import numpy as np

from benchyard.core.catalogue.im2col import Im2colParameters
from benchyard_worker.kernels.memory import SEED, fill_uniform, numpy_dtype
from benchyard_worker.kernels.team import Team


class Images:
    def __init__(self, params: Im2colParameters, team: Team) -> None:
        self.params, self.team = params, team
        planes, dtype = (params.batch, params.channels), numpy_dtype(params.dtype)
        self.input = team.zeros((*planes, params.height, params.width), dtype)
        fill_uniform(self.input, np.random.default_rng(SEED), 0.01, 1)
        # These are not touched yet, so each page lands on the NUMA node of its writing thread.
        padded, columns = (team.empty(size, dtype) for size in params.sizes[1:])
        self.padded = padded.reshape(*planes, *params.padded_size)
        # `by_position` and `columns` are two views of the matrix.
        self.by_position = columns.reshape(
            params.channels, *params.kernel, params.batch, *params.output_size
        )
        self.columns = columns.reshape(params.channels * params.kernel[0] * params.kernel[1], -1)
