"""Plans a GEMM in a low precision, on the grid and with the blocks of planner.py.

Its matrices A and B are float32 views, whose elements are the words of arithmetic.py.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from benchyard.core.catalogue.fully_connected import MAX_PARTIAL_SUMS_BYTES
from benchyard_worker.kernels.arguments import check_gemm_shapes
from benchyard_worker.kernels.memory import Array, aligned_zeros, round_up
from benchyard_worker.kernels.team import Team, blocks, split
from benchyard_worker.kernels.tuned.gemm import heuristics, narrow_steps
from benchyard_worker.kernels.tuned.gemm.arithmetic import ARITHMETIC, WORD_BYTES
from benchyard_worker.kernels.tuned.gemm.microkernel import TILE_ROWS, UNROLL
from benchyard_worker.kernels.tuned.gemm.narrow_steps import IS_FIRST, IS_LAST, LANES, PANEL
from benchyard_worker.kernels.tuned.gemm.planner import (
    GemmPlanner,
    PackedMatrix,
    length_of,
    pack_block,
    packed_length,
    record_dots,
    stride_of,
)
from benchyard_worker.kernels.tuned.program import Program

WORD = np.dtype(np.float32)
_MAX_SUMS = MAX_PARTIAL_SUMS_BYTES // 2 // WORD_BYTES  # A buffer is rounded up to a power of two.


class Epilogue(NamedTuple):
    out: Array  # In the low precision.
    bias: Array  # As words. It may be read up to the end of its last vector.
    constants: Array  # The scale, the lowest output and the highest.

    def arguments(self, rows: slice, columns: slice, corrections: Array) -> tuple[Array | int, ...]:
        out = self.out[rows, columns].view(np.uint8)
        return out, self.out.strides[0], self.bias[columns], corrections, self.constants


class NarrowPlanner(GemmPlanner):
    def __init__(self, team: Team, dtype: str) -> None:
        super().__init__(team, WORD)
        self._name, self._arithmetic = dtype, ARITHMETIC[dtype]

    @staticmethod
    def storage_length(dtype: str, depth: int, columns: int) -> int:
        """Of a packed B, in words. A row of corrections may follow the panels."""
        return packed_length(depth + ARITHMETIC[dtype].offsets_a, columns, WORD)

    def _depth_blocks(self, depth: int) -> list[tuple[slice, int]]:
        """Each with its stage."""
        return [
            (part, IS_FIRST * (part.start == 0) + IS_LAST * (part.stop == depth))
            for part in split(depth, -(-depth // narrow_steps.max_depth(self._name)), UNROLL)
        ]

    def _corrections(self, b: PackedMatrix, columns: slice) -> Array:
        start = packed_length(b.shape[0], b.shape[1], WORD) if self._arithmetic.offsets_a else 0
        return b.storage[start + columns.start :]

    def _pack(
        self,
        program: Program,
        rank: int,
        target: Array,
        block: Array,
        corrections: Array,
        stage: int,
    ) -> None:
        pack_block(program, rank, target, block)
        if self._arithmetic.arranges or self._arithmetic.offsets_a:
            step = narrow_steps.finish_packing(self._name)
            program.add(rank, step, target, corrections, *block.shape, stage)

    def pack(self, program: Program, ranks: Sequence[int], b: PackedMatrix) -> None:
        depth, columns = b.shape
        ranks = ranks[: self.useful_threads(1, columns, depth)]
        program.begin_phase(ranks)
        for rank, part in zip(ranks, split(columns, len(ranks), PANEL), strict=True):
            for depths, stage in self._depth_blocks(depth) if length_of(part) else ():
                operands = b.block(depths, part), b.matrix[depths, part], self._corrections(b, part)
                self._pack(program, rank, *operands, stage)

    def record_narrow(
        self,
        program: Program,
        ranks: Sequence[int],
        a: Array,
        b: Array | PackedMatrix,
        end: Epilogue,
    ) -> None:
        """An unpacked B must have contiguous columns."""
        check_gemm_shapes(end.out, a, b, end.bias)
        depth = a.shape[1]
        parts = self._thread_parts(len(ranks), len(a), b, depth * self._arithmetic.parts)
        program.begin_phase(ranks[: len(parts)])
        for rank, (rows, columns) in zip(ranks, parts, strict=False):
            if isinstance(b, np.ndarray) and heuristics.prefers_dots(length_of(rows), depth, LANES):
                self._record_dots(program, rank, rows, columns, a, b, end)
            else:
                self._record_tiles(program, rank, rows, columns, a, b, end)

    def _record_dots(
        self,
        program: Program,
        rank: int,
        rows: slice,
        columns: slice,
        a: Array,
        b: Array,
        end: Epilogue,
    ) -> None:
        height, own = length_of(rows), a[rows]
        if self._arithmetic.offsets_a:  # A further row of zeros gives the corrections.
            own = aligned_zeros((height + 1, round_up(a.shape[1], LANES)), WORD)[:, : a.shape[1]]
            matrices = own, stride_of(own), a[rows], stride_of(a)
            program.add(rank, narrow_steps.copy_rows, *matrices, *a[rows].shape)
        for part in blocks(columns, heuristics.NARROW_DOT_COLUMNS):
            width = length_of(part)
            stride = round_up(width, LANES)
            sums = self._buffer("sums", rank, len(own) * stride)[: len(own) * stride]
            sums = sums.reshape(-1, stride)[:, :width]
            zeros = np.broadcast_to(self._buffer("zeros", 0, width)[:width], sums.shape)
            record_dots(program, rank, self._name, sums, own, b[:, part], zeros, None)
            arguments = (*end.arguments(rows, part, sums[-1]), sums, stride, height, width)
            program.add(rank, narrow_steps.write_outputs(self._name), *arguments)

    def _record_tiles(
        self,
        program: Program,
        rank: int,
        all_rows: slice,
        columns: slice,
        a: Array,
        b: Array | PackedMatrix,
        end: Epilogue,
    ) -> None:
        depth_blocks, height = self._depth_blocks(a.shape[1]), length_of(all_rows)
        column_blocks = self._column_blocks(columns, height, length_of(depth_blocks[0][0]), b)
        widest = round_up(max(map(length_of, column_blocks)), LANES)
        row_blocks, sums = [all_rows], 0
        if len(depth_blocks) > 1:
            most_rows = (
                max(1, (_MAX_SUMS - narrow_steps.PARTIAL_SUMS) // widest // TILE_ROWS) * TILE_ROWS
            )
            row_blocks, sums = blocks(all_rows, most_rows), min(height, most_rows) * widest
        scratch = self._buffer("scratch", rank, narrow_steps.PARTIAL_SUMS + sums)
        order = [(r, c, *d) for r in row_blocks for c in column_blocks for d in depth_blocks]
        for (rows, part, depths, stage), following in zip(order, [*order[1:], None], strict=True):
            height, width, depth = map(length_of, (rows, part, depths))
            if isinstance(b, PackedMatrix):
                packed, corrections = b.block(depths, part), self._corrections(b, part)
            else:
                packed = self._buffer("b", rank, packed_length(depth, width, WORD))
                corrections = self._buffer("corrections", rank, widest)
                self._pack(program, rank, packed, b[depths, part], corrections, stage)
            next_block = following and (following[2], following[1])
            prefetch = self._prefetch(b, next_block, height, depth) if height > TILE_ROWS else None
            program.add(
                rank,
                narrow_steps.multiply_narrow_block(self._name),
                *end.arguments(rows, part, corrections),
                *(a[rows, depths], stride_of(a), packed, height, width, depth, stage, scratch),
                *(prefetch or (packed, 0, 0)),
            )
