"""Fuses the recorded steps of a time loop into one kernel, if its weights fit in registers.

time_loop.cu explains the kernel. This module chooses its compile-time constants.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchyard_worker.kernels.cuda.elementwise import Elementwise, matrix_view
from benchyard_worker.kernels.cuda.gemm import Gemm
from benchyard_worker.kernels.cuda.module import Launch, Module, blocks_for
from benchyard_worker.kernels.cuda.signatures import VECTOR_BYTES
from benchyard_worker.kernels.cuda.team import GpuTeam
from benchyard_worker.kernels.memory import assign, round_up

_SOURCE = Path(__file__).with_name("time_loop.cu")
_WARP = 32
# With less depth in a part, adding the parts up takes longer than computing them.
_MIN_PART_DEPTH = 16
_COUNTER_STRIDE = 16  # As in group_in_grid.cu.
_CLUSTER_BLOCKS = 8  # The largest cluster that every GPU with clusters allows.
# The fraction of multiprocessors that clusters can use. A cluster must lie within one section of
# the GPU, which leaves some multiprocessors over.
_CLUSTER_SM_FRACTION = 0.85


class _LoopShape(NamedTuple):
    """The shape of one step's GEMM: batch × depth times depth × (gates · width)."""

    batch: int
    depth: int
    gates: int
    width: int
    operands: int  # The formula's inputs and outputs together.
    item_bytes: int


class _Tiling(NamedTuple):
    """Each field becomes the constant of time_loop.cu that has its name in capitals."""

    via_shared: bool
    group: int
    units: int
    rows: int
    thread_columns: int
    parts: int
    part_vectors: int
    threads: int
    shared_bytes: int


def _tiling(team: GpuTeam, loop: _LoopShape, max_blocks: int, via_shared: bool) -> _Tiling | None:
    """The tiling for groups of up to `max_blocks`. None if a block would be too large."""
    tuning, units = team.tuning, blocks_for(loop.width, max_blocks)
    group = blocks_for(loop.width, units)
    columns, thread_columns = loop.gates * units, tuning.loop_columns_per_thread
    slots = blocks_for(columns, thread_columns)
    parts = min(tuning.loop_threads // slots, blocks_for(loop.depth, _MIN_PART_DEPTH))
    usable = team.multiprocessors * (_CLUSTER_SM_FRACTION if via_shared and group > 1 else 1)
    rows = blocks_for(loop.batch, max(1, int(usable) // group))
    if group == 1:  # Such blocks never wait for each other, so they need not all run at once.
        rows = min(rows, tuning.loop_threads // units)
    if not (parts and 0 < rows * units <= tuning.loop_threads):
        return None
    part_vectors = blocks_for(loop.depth, parts * VECTOR_BYTES // loop.item_bytes)
    shared_bytes = (
        4 * (2 + loop.operands) + (1 + via_shared) * rows * parts * part_vectors
    ) * VECTOR_BYTES
    shared_bytes += parts * rows * columns * loop.item_bytes
    if (
        thread_columns * part_vectors * VECTOR_BYTES > tuning.loop_register_bytes
        or shared_bytes > team.shared_bytes
    ):
        return None
    threads = round_up(max(slots * parts, rows * units), _WARP)
    return _Tiling(
        via_shared, group, units, rows, thread_columns, parts, part_vectors, threads, shared_bytes
    )


def _best_tiling(team: GpuTeam, loop: _LoopShape) -> _Tiling | None:
    """Take the first tiling that fits, in order of the cost of synchronising.

    That order is one block, a cluster, and then ever larger groups that meet in global memory.
    """
    shared_groups = [1, _CLUSTER_BLOCKS] if team.has_clusters and team.tuning.loop_clusters else [1]
    in_grid = range(2, min(loop.width, team.multiprocessors) + 1)
    tilings = chain(
        (_tiling(team, loop, blocks, via_shared=True) for blocks in shared_groups),
        (_tiling(team, loop, blocks, via_shared=False) for blocks in in_grid),
    )
    return next(filter(None, tilings), None)


def time_loop(team: GpuTeam, steps: Sequence[Gemm | Elementwise]) -> list[Launch] | None:
    """Return the launches for the loop, or None if it is too large for one kernel.

    `steps` must alternate between GEMMs with the same weights and uses of the same formula.
    """
    gemms = [step for step in steps if isinstance(step, Gemm)]
    formulas = [step for step in steps if isinstance(step, Elementwise)]
    weights, bias, formula = gemms[0].b, gemms[0].add, formulas[-1]
    (depth, columns), (batch, width) = weights.shape, formula.outputs[0].shape
    loop = _LoopShape(
        batch, depth, columns // width, width, len(formula.operands), weights.itemsize
    )
    if not (tiling := _best_tiling(team, loop)):
        return None
    if len(gemms) == 1:
        return [launch for step in steps for launch in step.launches(team)]
    # The backward pass starts with a formula, which gets its own launch, and ends with a GEMM.
    leading = [formulas.pop(0).launch()] if isinstance(steps[0], Elementwise) else []

    entries = np.zeros((len(gemms), 2 + loop.operands, 2), np.int64)
    entries[:, :2] = [[matrix_view(gemm.a), matrix_view(gemm.out)] for gemm in gemms]
    entries[: len(formulas), 2:] = [each.operands for each in formulas]
    table = team.zeros(entries.shape, np.int64)
    assign(table, entries)
    lanes = VECTOR_BYTES // weights.itemsize
    inputs, outputs = len(formula.inputs), formulas[0].operands[len(formula.inputs) :]
    next_inputs = formulas[1].operands[:inputs] if len(formulas) > 1 else []
    states = [(at, outputs.index(each)) for at, each in enumerate(next_inputs) if each in outputs]
    state_in, state_out = states[0] if states else (-1, 0)
    kind = "of_one" if tiling.group == 1 else "in_cluster" if tiling.via_shared else "in_grid"
    module = Module(
        weights.dtype,
        formula.source,
        _SOURCE.with_name(f"group_{kind}.cu"),
        _SOURCE,
        BATCH=batch,
        DEPTH=depth,
        GATES=loop.gates,
        WIDTH=width,
        # The GEMM's gates are consecutive inputs of the formula, from this one on.
        FIRST_GATE=formulas[0].operands.index(matrix_view(gemms[0].out)),
        IS_ALIGNED=not (depth % lanes or (entries[:, 0] % [VECTOR_BYTES, lanes]).any()),
        FIRST_LEFT=outputs.index(matrix_view(gemms[1].a)),
        STATE_IN=state_in,
        STATE_OUT=state_out,
        **{name.upper(): value for name, value in tiling._asdict().items()},
    )
    row_groups = blocks_for(batch, tiling.rows)
    counters = None if tiling.via_shared else team.zeros((row_groups, _COUNTER_STRIDE), np.uint64)
    strides = [stride // weights.itemsize for stride in weights.strides]
    arguments = (table, len(gemms), len(formulas), weights, *strides, bias, counters)
    grid = (row_groups * tiling.group, tiling.threads)
    launch = module.launch("time_loop", *grid, *arguments, shared_bytes=tiling.shared_bytes)
    return [*leading, launch]
