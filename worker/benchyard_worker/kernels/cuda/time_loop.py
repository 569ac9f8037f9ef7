"""Joins the recorded steps of a time loop into one kernel, if its weights fit the registers.

See time_loop.cu, whose constants `_Tiling` works out.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchyard_worker.kernels.cuda.elementwise import Elementwise, rows_of
from benchyard_worker.kernels.cuda.gemm import Gemm
from benchyard_worker.kernels.cuda.module import VECTOR_BYTES, Launch, Module, blocks_for
from benchyard_worker.kernels.cuda.team import GpuTeam
from benchyard_worker.kernels.memory import assign, round_up

_SOURCE = Path(__file__).with_name("time_loop.cu")
_WARP = 32
_SHORTEST_PART = 16  # Of the depth. A shorter one is done sooner than the parts are added up.
_COUNTER_STRIDE = 16  # As in group_in_grid.cu.
_CLUSTER = 8  # Blocks: the most that every card with clusters allows.
# Of the multiprocessors. A cluster lies within one part of the card, which leaves some unused.
_SHARE_FOR_CLUSTERS = 0.85


class _Loop(NamedTuple):
    """The sizes of a step: batch × depth times depth × (gates · width)."""

    batch: int
    depth: int
    gates: int
    width: int
    operands: int  # Of the formula.
    item_bytes: int


class _Tiling(NamedTuple):
    is_direct: bool
    group: int
    units: int
    rows: int
    each: int
    parts: int
    share: int
    threads: int
    shared_bytes: int


def _tiling(card: GpuTeam, loop: _Loop, most_blocks: int, is_direct: bool) -> _Tiling | None:
    """For groups of up to this many blocks. None if a block would not fit a multiprocessor."""
    tuning, units = card.tuning, blocks_for(loop.width, most_blocks)
    group = blocks_for(loop.width, units)
    columns, each = loop.gates * units, tuning.loop_columns_per_thread
    slots = blocks_for(columns, each)
    parts = min(tuning.loop_threads // slots, blocks_for(loop.depth, _SHORTEST_PART))
    usable = card.multiprocessors * (_SHARE_FOR_CLUSTERS if is_direct and group > 1 else 1)
    rows = blocks_for(loop.batch, max(1, int(usable) // group))
    if group == 1:  # Such blocks never wait for each other, so they need not all run at once.
        rows = min(rows, tuning.loop_threads // units)
    if not (parts and 0 < rows * units <= tuning.loop_threads):
        return None
    share = blocks_for(loop.depth, parts * VECTOR_BYTES // loop.item_bytes)
    shared_bytes = (4 * (2 + loop.operands) + (1 + is_direct) * rows * parts * share) * VECTOR_BYTES
    shared_bytes += parts * rows * columns * loop.item_bytes
    if each * share * VECTOR_BYTES > tuning.loop_register_bytes or shared_bytes > card.shared_bytes:
        return None
    threads = round_up(max(slots * parts, rows * units), _WARP)
    return _Tiling(is_direct, group, units, rows, each, parts, share, threads, shared_bytes)


def _best_tiling(card: GpuTeam, loop: _Loop) -> _Tiling | None:
    """Threads wait least within one block, then within a cluster, then in the smallest group."""
    direct = [1, _CLUSTER] if card.has_clusters and card.tuning.loop_clusters else [1]
    in_grid = range(2, min(loop.width, card.multiprocessors) + 1)
    tilings = chain(
        (_tiling(card, loop, blocks, is_direct=True) for blocks in direct),
        (_tiling(card, loop, blocks, is_direct=False) for blocks in in_grid),
    )
    return next(filter(None, tilings), None)


def time_loop(card: GpuTeam, steps: Sequence[Gemm | Elementwise]) -> list[Launch] | None:
    """`steps` alternate between products by one matrix and maps of one formula.

    None if the loop is too large for one kernel.
    """
    products = [step for step in steps if isinstance(step, Gemm)]
    maps = [step for step in steps if isinstance(step, Elementwise)]
    weights, bias, formula = products[0].b, products[0].add, maps[-1]
    (depth, columns), (batch, width) = weights.shape, formula.outputs[0].shape
    loop = _Loop(batch, depth, columns // width, width, len(formula.operands), weights.itemsize)
    if not (tiling := _best_tiling(card, loop)):
        return None
    if len(products) == 1:
        return [launch for step in steps for launch in step.launches(card)]
    # The backward pass starts with a formula, and ends with a product that has none after it.
    leading = [maps.pop(0).launch()] if isinstance(steps[0], Elementwise) else []

    entries = np.zeros((len(products), 2 + loop.operands, 2), np.int64)
    entries[:, :2] = [[rows_of(product.a), rows_of(product.out)] for product in products]
    entries[: len(maps), 2:] = [each.operands for each in maps]
    table = card.zeros(entries.shape, np.int64)
    assign(table, entries)
    lanes = VECTOR_BYTES // weights.itemsize
    inputs, outputs = len(formula.inputs), maps[0].operands[len(formula.inputs) :]
    following = maps[1].operands[:inputs] if len(maps) > 1 else []
    states = [(at, outputs.index(each)) for at, each in enumerate(following) if each in outputs]
    state_in, state_out = states[0] if states else (-1, 0)
    kind = "of_one" if tiling.group == 1 else "in_cluster" if tiling.is_direct else "in_grid"
    module = Module(
        weights.dtype,
        formula.source,
        _SOURCE.with_name(f"group_{kind}.cu"),
        _SOURCE,
        BATCH=batch,
        DEPTH=depth,
        GATES=loop.gates,
        WIDTH=width,
        # The formula takes the product's gates as neighbouring inputs, from this one on.
        FIRST_GATE=maps[0].operands.index(rows_of(products[0].out)),
        IS_ALIGNED=not (depth % lanes or (entries[:, 0] % [VECTOR_BYTES, lanes]).any()),
        FIRST_LEFT=outputs.index(rows_of(products[1].a)),
        STATE_IN=state_in,
        STATE_OUT=state_out,
        **{name.upper(): value for name, value in tiling._asdict().items()},
    )
    row_groups = blocks_for(batch, tiling.rows)
    counters = None if tiling.is_direct else card.zeros((row_groups, _COUNTER_STRIDE), np.uint64)
    strides = [stride // weights.itemsize for stride in weights.strides]
    arguments = (table, len(products), len(maps), weights, *strides, bias, counters)
    grid = (row_groups * tiling.group, tiling.threads)
    launch = module.launch("time_loop", *grid, *arguments, shared_bytes=tiling.shared_bytes)
    return [*leading, launch]
