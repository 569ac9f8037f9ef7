"""Zero padding and im2col of NCHW images, after zenu."""

from itertools import product

import numpy as np

from benchyard.core.catalogue.im2col import Im2colParameters
from benchyard.core.measurements import Check
from benchyard_worker.kernels.benchmark import Benchmark, Staged, backend_module, run_untimed
from benchyard_worker.kernels.checks import compare_bits, worst_of
from benchyard_worker.kernels.im2col.images import Images
from benchyard_worker.kernels.memory import Array, to_host
from benchyard_worker.kernels.team import Team, blocks

_CHECK_ELEMENTS = 2**19


class Im2col(Benchmark):
    def __init__(self, params: Im2colParameters, backend: str, team: Team) -> None:
        self.groups = [["padding"], ["im2col"]]
        self.images = Images(params, team)
        self._kernels = backend_module(__name__, backend).Kernels(self.images)

    def staged(self, name: str, calls: int) -> Staged:
        return self._kernels.staged(name, calls)  # type: ignore[no-any-return]

    def details(self, name: str) -> dict[str, str | None]:
        return self._kernels.details(name)  # type: ignore[no-any-return]

    def check(self) -> dict[str, Check]:
        images, params = self.images, self.images.params
        images_per_block = max(1, _CHECK_ELEMENTS // images.padded[0, 0].size)
        all_blocks = list(
            product(blocks(slice(0, params.batch), images_per_block), range(params.channels))
        )
        checks = {}
        for name, output, check_block in [
            ("padding", images.padded, self._check_padding),
            ("im2col", images.columns, self._check_columns),
        ]:
            output.fill(np.nan)
            run_untimed(self.staged(name, 1))
            checks[name] = worst_of(images.team.map(check_block, all_blocks))
        return checks

    def _padded(self, block: tuple[slice, int]) -> Array:
        rows, columns = self.images.params.padding
        return np.pad(to_host(self.images.input[block]), [(0, 0), (rows, rows), (columns, columns)])

    def _check_padding(self, block: tuple[slice, int]) -> Check:
        subject = f"channel {block[1]} of the padded images from {block[0].start}"
        return compare_bits(subject, self.images.padded[block], self._padded(block))

    def _check_columns(self, block: tuple[slice, int]) -> Check:
        params, (batch, channel) = self.images.params, block
        padded, (height, width) = self._padded(block), params.output_size
        checks = []
        for i, j in np.ndindex(params.kernel):
            expected = padded[:, i :: params.stride[0], j :: params.stride[1]][:, :height, :width]
            subject = (
                f"channel {channel} at kernel position {i},{j} of the images from {batch.start}"
            )
            found = self.images.by_position[channel, i, j, batch]
            checks.append(compare_bits(subject, found, expected))
        return worst_of(checks)


prepare = Im2col
