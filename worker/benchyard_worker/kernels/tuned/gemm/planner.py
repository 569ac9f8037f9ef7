"""Plans a GEMM, out = clamp(A·B + add), and records it as steps of a program.

A is rows × depth and B is depth × columns. The output is cut into a grid with one rectangle for
each thread, and each rectangle takes one of three paths:

- Blocked, as in BLIS. B is packed into blocks that fit L2, and the microkernel runs over each.
- Transposed, for few rows and an unpacked B with contiguous columns. outᵀ = Bᵀ·Aᵀ reads the large B
  in place, and packs the small A.
- Dot products, for very few rows and such a B. Nothing is packed.

The depth is K in BLAS, and a rank is a thread's number. A tile is the part of the output that the
microkernel holds in registers, and a panel is a strip of packed B as wide as a full tile.

heuristics.py has the block sizes, and the estimates that choose the grid and the path.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from benchyard.core.catalogue.fully_connected import MAX_TRANSPOSED_INPUT_BYTES
from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard_worker.kernels.arguments import check_gemm_shapes
from benchyard_worker.kernels.memory import Array, round_up
from benchyard_worker.kernels.team import Team, blocks, split
from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES
from benchyard_worker.kernels.tuned.gemm import heuristics
from benchyard_worker.kernels.tuned.gemm.dot_tiles import DOT_COLUMNS, dot_tiles
from benchyard_worker.kernels.tuned.gemm.loops import dot_columns, multiply_block
from benchyard_worker.kernels.tuned.gemm.microkernel import (
    PANEL_VECTORS,
    PANELS_SPANNED,
    PREFETCH_EVERY,
    TILE_ROWS,
    UNROLL,
)
from benchyard_worker.kernels.tuned.gemm.packing import (
    pack_a,
    pack_b_by_columns,
    pack_b_by_rows,
    transpose_output,
)
from benchyard_worker.kernels.tuned.program import Program


def length_of(part: slice) -> int:
    return int(part.stop - part.start)


def stride_of(matrix: Array, axis: int = 0) -> int:
    """The stride along an axis, in elements."""
    return matrix.strides[axis] // matrix.itemsize


def _last_tile_rows(rows: int) -> int:
    """The height of the last tile. `multiply_block` splits 7 or 8 last rows as 4 + 3 or 4 + 4."""
    remainder = (rows - 1) % TILE_ROWS + 1
    return remainder + 2 if rows > TILE_ROWS and remainder <= 2 else remainder


def _depth_blocks(b: "Array | PackedMatrix", item_bytes: int) -> list[slice]:
    depth, columns = b.shape
    max_bytes = heuristics.DEPTH_BLOCK_BYTES * (2 if columns <= heuristics.NARROW_B_COLUMNS else 1)
    return split(depth, -(-depth * item_bytes // max_bytes), UNROLL)


def packed_length(depth: int, columns: int, dtype: np.dtype[Any]) -> int:
    return depth * round_up(columns, VECTOR_BYTES // dtype.itemsize)


@dataclass(frozen=True)
class PackedMatrix:
    """A matrix B and the storage for its packed panels, which lie in order of depth block."""

    matrix: Array
    storage: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    def block(self, depths: slice, columns: slice) -> Array:
        before = packed_length(depths.start, self.shape[1], self.storage.dtype)
        return self.storage[before + columns.start * length_of(depths) :]


class _Prefetch(NamedTuple):
    """The last three arguments of `multiply_block`."""

    start: Array
    stride: int  # From one prefetch to the next, within a tile.
    jump: int  # From one tile's first prefetch to the next tile's.


class GemmPlanner:
    def __init__(self, team: Team, dtype: np.dtype[Any]) -> None:
        self._team, self._dtype = team, dtype
        self._lanes = VECTOR_BYTES // dtype.itemsize
        self._panel_width = PANEL_VECTORS * self._lanes
        in_l2 = int(team.caches.l2_bytes * heuristics.B_BLOCK_L2_FRACTION)
        self._block_bytes = min(heuristics.MAX_B_BLOCK_BYTES, in_l2)
        self._scratch: dict[tuple[str, int], Array] = {}

    def _buffer(self, purpose: str, rank: int, length: int) -> Array:
        """A scratch buffer that one thread's steps share. It is replaced when it is too small."""
        if len(self._scratch.get((purpose, rank), ())) < length:
            power_of_two = 1 << (length - 1).bit_length()
            self._scratch[purpose, rank] = self._team.own_zeros(rank, power_of_two, self._dtype)
        return self._scratch[purpose, rank]

    def useful_threads(self, rows: int, columns: int, depth: int) -> int:
        return heuristics.useful_threads(rows, columns, depth, self._lanes)

    def pack(self, program: Program, ranks: Sequence[int], b: PackedMatrix) -> None:
        """Record the steps that fill `b.storage` from `b.matrix`."""
        depth, columns = b.shape
        ranks = ranks[: self.useful_threads(1, columns, depth)]
        program.begin_phase(ranks)
        for rank, part in zip(ranks, split(columns, len(ranks), self._panel_width), strict=True):
            for depths in _depth_blocks(b, self._dtype.itemsize) if length_of(part) else ():
                pack_block(program, rank, b.block(depths, part), b.matrix[depths, part])

    def _thread_parts(
        self, threads: int, rows: int, b: Array | PackedMatrix, depth: int
    ) -> list[tuple[slice, slice]]:
        """Each thread's rows and columns, from the grid whose slowest thread finishes first."""
        columns = b.shape[1]
        threads = min(threads, self.useful_threads(rows, columns, depth))
        grain = self._panel_width if isinstance(b, PackedMatrix) else self._lanes

        def grid(row_parts: int) -> list[tuple[slice, slice]]:
            splits_by_tiles = rows > heuristics.MIN_ROWS_FOR_TILE_SPLIT * row_parts
            return [
                (row_range, column_range)
                for row_range in split(rows, row_parts, TILE_ROWS if splits_by_tiles else 1)
                for column_range in split(columns, threads // row_parts, grain)
                if length_of(row_range) and length_of(column_range)
            ]

        def cost(row_parts: int) -> tuple[bool, int]:
            height = -(-rows // row_parts)
            width = min(columns, round_up(-(-columns // (threads // row_parts)), grain))
            is_even = heuristics.is_even_share(height, width, rows * columns / threads)
            return not is_even, heuristics.thread_cost(height, width)

        return grid(min(range(1, threads + 1), key=cost))

    def record(
        self,
        program: Program,
        ranks: Sequence[int],
        out: Array,
        a: Array,
        b: Array | PackedMatrix,
        add: Array | None = None,
        bounds: Array | None = None,
    ) -> None:
        """Record out = a·b + add, clamped to `bounds`.

        `add` is one row, or a matrix that may be `out` itself.
        """
        check_gemm_shapes(out, a, b, add)
        if add is None:
            add = self._buffer("zeros", 0, out.shape[1])[: out.shape[1]]
        add = np.broadcast_to(add, out.shape)
        depth = a.shape[1]
        is_a_transposed = stride_of(a, 1) != 1 and depth > 1
        parts = self._thread_parts(len(ranks), len(out), b, depth)
        program.begin_phase(ranks[: len(parts)])
        for rank, (rows, columns) in zip(ranks, parts, strict=False):
            # The other two paths need an unpacked B whose columns are contiguous.
            if isinstance(b, np.ndarray) and stride_of(b) == 1 and not is_a_transposed:
                operands = (out[rows, columns], a[rows], b[:, columns], add[rows, columns], bounds)
                fits = a[rows].nbytes <= MAX_TRANSPOSED_INPUT_BYTES
                height, width = length_of(rows), length_of(columns)
                if fits and heuristics.prefers_transposed(height, width, depth, self._lanes):
                    self._record_transposed(program, rank, *operands)
                    continue
                if heuristics.prefers_dots(height, depth, self._lanes):
                    record_dots(program, rank, "float32", *operands)
                    continue
            for part in blocks(rows, heuristics.PACKED_A_ROWS) if is_a_transposed else [rows]:
                part_operands = (out[part], a[part], b, add[part], bounds)
                self._record_blocks(program, rank, columns, is_a_transposed, *part_operands)

    def _record_transposed(
        self,
        program: Program,
        rank: int,
        out: Array,
        a: Array,
        b: Array,
        add: Array,
        bounds: Array | None,
    ) -> None:
        """Record outᵀ = Bᵀ·Aᵀ, which reads a large B in place and packs a small A instead.

        A few rows beyond the last whole vector take dot products, while B is still in the cache.
        """
        depth = a.shape[1]
        rows = len(a) - heuristics.rows_left_for_dots(len(a), depth, self._lanes)
        (a, last_a), (out, last_out), (add, last_add) = (np.split(x, [rows]) for x in (a, out, add))
        storage = self._buffer("transposed a", rank, packed_length(depth, rows, self._dtype))
        packed = PackedMatrix(a.T, storage)
        max_bytes = int(self._block_bytes * heuristics.TRANSPOSED_BLOCK_FACTOR)
        depth_blocks = split(depth, -(-a.nbytes // max_bytes), UNROLL)
        packed_blocks = [packed.block(depths, slice(0, rows)) for depths in depth_blocks]
        for depths, pack in zip(depth_blocks, packed_blocks, strict=True):
            pack_block(program, rank, pack, a.T[depths])
        stride, b_stride = round_up(rows, self._lanes), stride_of(b, 1)
        width = (
            heuristics.TRANSPOSED_COLUMNS_BEFORE_DOTS
            if len(last_a)
            else heuristics.TRANSPOSED_BLOCK_COLUMNS
        )
        for part in blocks(slice(0, b.shape[1]), width):
            size = length_of(part) * stride
            out_t = self._buffer("transposed out", rank, size)[:size].reshape(-1, stride)[:, :rows]
            addend = np.broadcast_to(self._buffer("zeros", 0, rows)[:rows], out_t.shape)
            for index, depths in enumerate(depth_blocks):
                b_t, a_t, length = b.T[part, depths], packed_blocks[index], length_of(depths)
                prefetch: _Prefetch | None
                if len(packed_blocks) == 1:
                    # While six columns of B are multiplied, prefetch the next six.
                    jump = TILE_ROWS * b_stride // -(-rows // self._panel_width)
                    next_columns = b_t[min(TILE_ROWS, len(b_t) - 1) :]
                    prefetch = _Prefetch(next_columns, -(-jump * PREFETCH_EVERY // length), jump)
                else:
                    next_block = depth_blocks[(index + 1) % len(packed_blocks)], slice(0, rows)
                    prefetch = self._prefetch(packed, next_block, max(TILE_ROWS, len(b_t)), length)
                arguments = _step_arguments(out_t, addend, b_t, b_stride, a_t, length, None)
                program.add(rank, multiply_block, *arguments, *(prefetch or (b_t, 0, 0)))
                addend = out_t
            clamp = (0, out) if bounds is None else (1, bounds)
            out_and_add = (out[:, part], stride_of(out), add[:, part], stride_of(add))
            program.add(
                rank, transpose_output, *out_and_add, out_t, stride, rows, length_of(part), *clamp
            )
            if len(last_a):
                operands = last_out[:, part], last_a, b[:, part], last_add[:, part], bounds
                record_dots(program, rank, "float32", *operands)

    def _record_blocks(
        self,
        program: Program,
        rank: int,
        columns: slice,
        is_a_transposed: bool,
        out: Array,
        a: Array,
        b: Array | PackedMatrix,
        add: Array,
        bounds: Array | None,
    ) -> None:
        """Record the blocked path for one thread. `out`, `b` and `add` still have all columns."""
        rows, whole_depth = a.shape
        depth_blocks = _depth_blocks(b, self._dtype.itemsize)
        column_blocks = self._column_blocks(columns, rows, length_of(depth_blocks[0]), b)
        order = [(depths, part) for depths in depth_blocks for part in column_blocks]
        for (depths, part), next_block in zip(order, [*order[1:], None], strict=True):
            depth = length_of(depths)
            a_block, a_stride = a[:, depths], stride_of(a) or depth
            if is_a_transposed:
                a_block, a_stride = self._buffer("a", rank, round_up(rows, TILE_ROWS) * depth), 0
                if part is column_blocks[0]:
                    program.add(rank, pack_a, a_block, a[:, depths], stride_of(a, 1), depth, rows)
            if isinstance(b, PackedMatrix):
                packed = b.block(depths, part)
            else:
                packed = self._buffer("b", rank, packed_length(depth, length_of(part), self._dtype))
                pack_block(program, rank, packed, b[depths, part])
            prefetch = self._prefetch(b, next_block, rows, depth) if rows > TILE_ROWS else None
            arguments = _step_arguments(
                out[:, part],
                (out if depths.start else add)[:, part],
                a_block,
                a_stride,
                packed,
                depth,
                bounds if depths.stop == whole_depth else None,
            )
            program.add(rank, multiply_block, *arguments, *(prefetch or (packed, 0, 0)))

    def _column_blocks(
        self, columns: slice, rows: int, depth: int, b: Array | PackedMatrix
    ) -> list[slice]:
        """Cut the columns into blocks that fit L2, in multiples of the widest tile."""
        tile_width = self._panel_width * PANELS_SPANNED[_last_tile_rows(rows)]
        is_halved = not isinstance(b, PackedMatrix) and rows <= heuristics.MAX_ROWS_FOR_HALF_BLOCKS
        max_bytes = self._block_bytes // (2 if is_halved else 1)
        max_columns = max_bytes // (depth * self._dtype.itemsize)
        widest = max(tile_width, max_columns // tile_width * tile_width)
        first, start = [], columns.start
        is_wait_noticeable = TILE_ROWS < rows <= heuristics.MAX_ROWS_FOR_SMALL_FIRST_BLOCK
        if (
            is_wait_noticeable
            and not isinstance(b, PackedMatrix)
            and length_of(columns) > tile_width
        ):
            first, start = [slice(start, start + tile_width)], start + tile_width
        parts = split(columns.stop - start, -(-(columns.stop - start) // widest), tile_width)
        return first + [slice(start + part.start, start + part.stop) for part in parts]

    def _prefetch(
        self, b: Array | PackedMatrix, block: tuple[slice, slice] | None, rows: int, depth: int
    ) -> _Prefetch | None:
        """Spread the prefetching of the next block of B evenly over the work on this block."""
        if block is None:
            return None
        start = b.block(*block) if isinstance(b, PackedMatrix) else b[block]
        if isinstance(b, PackedMatrix) or start.T.flags.c_contiguous:
            even_stride = -(-PREFETCH_EVERY * self._panel_width // (rows // TILE_ROWS))
            stride = min(even_stride, CACHE_LINE_BYTES // self._dtype.itemsize)
            return _Prefetch(start, stride, depth // PREFETCH_EVERY * stride)
        # The block's columns are not adjacent in memory, so each tile prefetches one of them.
        has_enough_columns = rows // TILE_ROWS <= 2 * self._panel_width
        if stride_of(start) == 1 and has_enough_columns:
            return _Prefetch(start, PREFETCH_EVERY, stride_of(start, 1))
        return None


def record_dots(
    program: Program,
    rank: int,
    dtype: str,
    out: Array,
    a: Array,
    b: Array,
    add: Array,
    bounds: Array | None,
) -> None:
    """Record dot products, which read B's columns in place."""
    rows, depth = a.shape
    if rows <= heuristics.MAX_ROWS_FOR_STREAMING and dtype not in LOW_PRECISIONS:
        arguments = _step_arguments(out, add, a, stride_of(a), b, depth, bounds)
        program.add(rank, dot_columns, *arguments, stride_of(b, 1))
        return
    max_bytes = heuristics.DEPTH_BLOCK_BYTES // (2 if rows <= heuristics.MAX_DOT_ROWS_IN_L1 else 1)
    if len(a) <= heuristics.MAX_ROWS_FOR_STREAMING:
        max_bytes = a[0].nbytes  # Whole columns of B make one sequential stream.
    for depths in split(depth, -(-a[0].nbytes // max_bytes), CACHE_LINE_BYTES // a.itemsize):
        a_block, addend = a[:, depths], out if depths.start else add
        clamp = bounds if depths.stop == depth else None
        arguments = _step_arguments(
            out, addend, a_block, stride_of(a), b[depths], length_of(depths), clamp
        )
        prefetch_columns = DOT_COLUMNS * max(1, heuristics.DOT_PREFETCH_BYTES // a_block[0].nbytes)
        program.add(rank, dot_tiles(dtype), *arguments, stride_of(b, 1), prefetch_columns)


def _step_arguments(
    out: Array, add: Array, a: Array, a_stride: int, b: Array, depth: int, bounds: Array | None
) -> tuple[Array | int, ...]:
    """The first arguments of every multiplying step. Without bounds, `out` fills their place."""
    clamp = (0, out) if bounds is None else (1, bounds)
    return (out, stride_of(out), add, stride_of(add), a, a_stride, b, *out.shape, depth, *clamp)


def pack_block(program: Program, rank: int, target: Array, block: Array) -> None:
    # A single column counts as having contiguous rows, whatever its stride is.
    if stride_of(block, 1) == 1 or block.shape[1] == 1:
        program.add(rank, pack_b_by_rows, target, block, stride_of(block), *block.shape)
    else:
        program.add(rank, pack_b_by_columns, target, block, stride_of(block, 1), *block.shape)
