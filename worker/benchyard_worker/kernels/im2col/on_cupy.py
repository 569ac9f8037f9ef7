"""im2col on a GPU. See unfold.cu."""

import math
from pathlib import Path

from benchyard.core.catalogue.im2col import Im2colParameters
from benchyard_worker.kernels.benchmark import Staged, Timeable
from benchyard_worker.kernels.cuda.graphs import GraphRunner
from benchyard_worker.kernels.cuda.module import Launch, Module, blocks_for
from benchyard_worker.kernels.cuda.team import GpuTeam, as_gpu_team
from benchyard_worker.kernels.im2col.images import Images
from benchyard_worker.kernels.memory import Array


def unfold(team: GpuTeam, params: Im2colParameters, matrix: Array, images: Array) -> Launch:
    threads = team.tuning.im2col_threads
    thread_positions = blocks_for(team.tuning.im2col_elements, math.prod(params.kernel))
    tiles = blocks_for(params.batch * math.prod(params.output_size), threads * thread_positions)
    module = Module(
        params.dtype,
        Path(__file__).with_name("unfold.cu"),
        THREADS=threads,
        THREAD_POSITIONS=thread_positions,
        TILES=tiles,
        BATCH=params.batch,
        CHANNELS=params.channels,
        HEIGHT=params.height,
        WIDTH=params.width,
        KERNEL_HEIGHT=params.kernel[0],
        KERNEL_WIDTH=params.kernel[1],
        ROW_STRIDE=params.stride[0],
        COLUMN_STRIDE=params.stride[1],
        PADDING_TOP=params.padding[0],
        PADDING_LEFT=params.padding[1],
        OUT_HEIGHT=params.output_size[0],
        OUT_WIDTH=params.output_size[1],
    )
    return module.launch("unfold", params.channels * tiles, threads, matrix, images)


class Kernels(Timeable):
    def __init__(self, images: Images) -> None:
        team, params = as_gpu_team(images.team), images.params
        # Padding is im2col with a 1×1 kernel, where every plane counts as a one-channel image.
        planes = {"batch": params.batch * params.channels, "channels": 1}
        padding = params.model_copy(update=planes | {"kernel": (1, 1), "stride": (1, 1)})
        self._runners = {
            "padding": GraphRunner.of(team, unfold(team, padding, images.padded, images.input)),
            "im2col": GraphRunner.of(team, unfold(team, params, images.columns, images.input)),
        }

    def staged(self, name: str, calls: int) -> Staged:
        return self._runners[name].staged(calls)
