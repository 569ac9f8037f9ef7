"""Plans a matrix product: which thread does which blocks, and what is packed when."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchyard.core.catalogue.fully_connected import MAX_TRANSPOSED_INPUT_BYTES
from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard_worker.kernels.memory import Array, aligned_zeros, round_up
from benchyard_worker.kernels.team import Team, blocks, split
from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES
from benchyard_worker.kernels.tuned.gemm.dot_tiles import DOT_COLUMNS, dot_tiles
from benchyard_worker.kernels.tuned.gemm.loops import dot_columns, multiply
from benchyard_worker.kernels.tuned.gemm.microkernel import (
    PANEL_VECTORS,
    PANELS_SPANNED,
    TILE_ROWS,
    UNROLL,
)
from benchyard_worker.kernels.tuned.gemm.packing import (
    pack_columns,
    pack_left,
    pack_rows,
    turn_back,
)
from benchyard_worker.kernels.tuned.program import Program

# Six rows of this length still fit a 32 KiB L1, and the output is revisited seldom.
_DEPTH_BYTES = 4096
# Under so few columns A is hardly reused, and longer runs of it come faster from memory.
_NARROW_COLUMNS = 24
_L2_SHARE = 0.375  # For one block of B; the next block, A and the output need room too.
_LARGEST_BLOCK_BYTES = 2**19
_LEFT_ROWS = 80 * TILE_ROWS  # Of a transposed A, packed at once.
_MOST_ROWS_STREAMED = 3  # Up to here, the time is that of reading B.
_MOST_ROWS_FOR_DOTS = 32
_LEAD_BYTES = 1024  # How far along each column the dot products fetch ahead.
# In multiply-adds of whole vectors: about a microsecond, which is what involving a thread costs.
_WORK_FOR_A_THREAD = 8000
# What fetching an element of B or of A costs, in multiply-adds. B is often cold, or to be packed.
_COST_OF_B, _COST_OF_A = 12, 4
# What packing B costs, in rows of A. Wider vectors speed up the product, but not the packing.
_COST_OF_PACKING = 20 if VECTOR_BYTES == 64 else 5
_FEWEST_ROWS_TURNED = 12
_TURNED_COLUMNS = 40 * TILE_ROWS  # Of B, at a time.


def _length(part: slice) -> int:
    return int(part.stop - part.start)


def stride_of(matrix: Array, axis: int = 0) -> int:
    return matrix.strides[axis] // matrix.itemsize


def _depth_blocks(b: "Array | Packed", item_bytes: int) -> list[slice]:
    depth, columns = b.shape
    longest = _DEPTH_BYTES * (2 if columns <= _NARROW_COLUMNS else 1)
    return split(depth, -(-depth * item_bytes // longest), UNROLL)


def packed_length(depth: int, columns: int, dtype: np.dtype[Any]) -> int:
    return depth * round_up(columns, VECTOR_BYTES // dtype.itemsize)


@dataclass(frozen=True)
class Packed:
    """A matrix B, and the storage of its panels: all those of one depth block, then the next's."""

    matrix: Array
    storage: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    def block(self, depths: slice, columns: slice) -> Array:
        before = packed_length(depths.start, self.shape[1], self.storage.dtype)
        return self.storage[before + columns.start * _length(depths) :]


class GemmPlanner:
    def __init__(self, team: Team, dtype: np.dtype[Any]) -> None:
        self._dtype = dtype
        self._lanes = VECTOR_BYTES // dtype.itemsize
        self._panel = PANEL_VECTORS * self._lanes
        self._block_bytes = min(_LARGEST_BLOCK_BYTES, int(team.caches.l2_bytes * _L2_SHARE))
        self._scratch: dict[tuple[str, int], Array] = {}

    def _buffer(self, use: str, rank: int, length: int) -> Array:
        """Steps of one thread share it. A larger one replaces it for the steps that follow."""
        if len(self._scratch.get((use, rank), ())) < length:
            self._scratch[use, rank] = aligned_zeros((1 << (length - 1).bit_length(),), self._dtype)
        return self._scratch[use, rank]

    def threads_for(self, rows: int, columns: int, depth: int) -> int:
        # With few rows the time goes into loading B, not into arithmetic.
        return max(1, max(rows, 4) * columns * depth // self._lanes // _WORK_FOR_A_THREAD)

    def pack(self, program: Program, ranks: Sequence[int], b: Packed) -> None:
        depth, columns = b.shape
        ranks = ranks[: self.threads_for(1, columns, depth)]
        program.begin(ranks)
        for rank, part in zip(ranks, split(columns, len(ranks), self._panel), strict=True):
            for depths in _depth_blocks(b, self._dtype.itemsize) if _length(part) else ():
                _pack(program, rank, b.block(depths, part), b.matrix[depths, part])

    def shares(
        self, threads: int, rows: int, columns: int, depth: int
    ) -> list[tuple[slice, slice]]:
        """The rows and columns for each thread: the grid whose slowest thread is quickest."""
        threads = min(threads, self.threads_for(rows, columns, depth))

        def grid(down: int) -> list[tuple[slice, slice]]:
            return [
                (some_rows, some_columns)
                for some_rows in split(rows, down, TILE_ROWS if rows > 16 * TILE_ROWS * down else 1)
                for some_columns in split(columns, threads // down, self._panel)
                if _length(some_rows) and _length(some_columns)
            ]

        def cost(down: int) -> int:
            height = -(-rows // down)
            width = min(columns, round_up(-(-columns // (threads // down)), self._panel))
            return height * width + _COST_OF_B * width + _COST_OF_A * height

        return grid(min(range(1, threads + 1), key=cost))

    def record(
        self,
        program: Program,
        ranks: Sequence[int],
        out: Array,
        a: Array,
        b: Array | Packed,
        add: Array | None = None,
        bounds: Array | None = None,
    ) -> None:
        """out = a·b + add, clamped to `bounds`. `add` is one row, or a matrix that may be `out`."""
        if add is None:
            add = self._buffer("zeros", 0, out.shape[1])[: out.shape[1]]
        add = np.broadcast_to(add, out.shape)
        shares = self.shares(len(ranks), len(out), out.shape[1], a.shape[1])
        program.begin(ranks[: len(shares)])
        for rank, (rows, columns) in zip(ranks, shares, strict=False):
            is_transposed = stride_of(a, 1) != 1 and a.shape[1] > 1
            if isinstance(b, np.ndarray) and stride_of(b) == 1 and not is_transposed:
                share = (out[rows, columns], a[rows], b[:, columns], add[rows, columns], bounds)
                if self._suits_turning(a[rows], _length(columns)):
                    self._record_turned(program, rank, *share)
                    continue
                if self._suits_dots(_length(rows), a.shape[1]):
                    _record_dots(program, rank, *share)
                    continue
            for part in blocks(rows, _LEFT_ROWS) if is_transposed else [rows]:
                operands = (out[part], a[part], b, add[part], bounds)
                self._record_blocks(program, rank, columns, is_transposed, *operands)

    def _suits_dots(self, rows: int, depth: int) -> bool:
        """Packing costs in step with the depth, and adding up lanes in step with the rows."""
        is_deep = depth >= 2 * rows * self._lanes
        return rows <= _MOST_ROWS_STREAMED or (rows <= _MOST_ROWS_FOR_DOTS and is_deep)

    def _suits_turning(self, a: Array, columns: int) -> bool:
        """Turned, rows fill whole vectors, A is packed, and the output takes one more pass."""
        rows, depth = a.shape
        vectors = -(-rows // self._lanes)
        wait = 0.35 * (vectors % PANEL_VECTORS == 1)  # A tile of one vector waits for its loads.
        cost = (vectors + wait) * self._lanes / rows + _COST_OF_PACKING * (1 / columns + 2 / depth)
        is_allowed = rows >= _FEWEST_ROWS_TURNED and a.nbytes <= MAX_TRANSPOSED_INPUT_BYTES
        return bool(is_allowed and cost < 1 + _COST_OF_PACKING / rows)

    def _record_turned(
        self,
        program: Program,
        rank: int,
        out: Array,
        a: Array,
        b: Array,
        add: Array,
        bounds: Array | None,
    ) -> None:
        """As outᵀ = Bᵀ·Aᵀ, which reads a large B in place and packs a small A instead."""
        rows, depth = a.shape
        right = Packed(a.T, self._buffer("turned a", rank, packed_length(depth, rows, self._dtype)))
        room = self._block_bytes * 3 // 2  # B only passes through L2.
        depth_blocks = split(depth, -(-a.nbytes // room), UNROLL)
        packs = [right.block(depths, slice(0, rows)) for depths in depth_blocks]
        for depths, pack in zip(depth_blocks, packs, strict=True):
            _pack(program, rank, pack, a.T[depths])
        step, b_step = round_up(rows, self._lanes), stride_of(b, 1)
        for part in blocks(slice(0, b.shape[1]), _TURNED_COLUMNS):
            size = _length(part) * step
            turned = self._buffer("turned out", rank, size)[:size].reshape(-1, step)[:, :rows]
            so_far = np.broadcast_to(self._buffer("zeros", 0, rows)[:rows], turned.shape)
            for index, depths in enumerate(depth_blocks):
                left, length = b.T[part, depths], _length(depths)
                ahead: tuple[Array, int, int] | None
                if len(packs) == 1:  # The tiles of six columns of B fetch the next six.
                    jump = TILE_ROWS * b_step // -(-rows // self._panel)
                    ahead = left[min(TILE_ROWS, len(left) - 1) :], -(-jump * UNROLL // length), jump
                else:
                    following = depth_blocks[(index + 1) % len(packs)], slice(0, rows)
                    ahead = self._ahead(right, following, max(TILE_ROWS, len(left)), length)
                arguments = _arguments(turned, so_far, left, b_step, packs[index], length, None)
                program.add(rank, multiply, *arguments, *(ahead or (left, 0, 0)))
                so_far = turned
            clamp = (0, out) if bounds is None else (1, bounds)
            ends = (out[:, part], stride_of(out), add[:, part], stride_of(add))
            program.add(rank, turn_back, *ends, turned, step, rows, _length(part), *clamp)

    def _record_blocks(
        self,
        program: Program,
        rank: int,
        columns: slice,
        is_transposed: bool,
        out: Array,
        a: Array,
        b: Array | Packed,
        add: Array,
        bounds: Array | None,
    ) -> None:
        rows, whole_depth = a.shape
        depth_blocks = _depth_blocks(b, self._dtype.itemsize)
        column_blocks = self._column_blocks(columns, rows, _length(depth_blocks[0]), b)
        order = [(depths, part) for depths in depth_blocks for part in column_blocks]
        for (depths, part), following in zip(order, [*order[1:], None], strict=True):
            depth = _length(depths)
            left, left_step = a[:, depths], stride_of(a) or depth
            if is_transposed:
                left, left_step = self._buffer("a", rank, round_up(rows, TILE_ROWS) * depth), 0
                if part is column_blocks[0]:
                    program.add(rank, pack_left, left, a[:, depths], stride_of(a, 1), depth, rows)
            if isinstance(b, Packed):
                right = b.block(depths, part)
            else:
                right = self._buffer("b", rank, packed_length(depth, _length(part), self._dtype))
                _pack(program, rank, right, b[depths, part])
            ahead = self._ahead(b, following, rows, depth) if rows > TILE_ROWS else None
            arguments = _arguments(
                out[:, part],
                (out if depths.start else add)[:, part],
                left,
                left_step,
                right,
                depth,
                bounds if depths.stop == whole_depth else None,
            )
            program.add(rank, multiply, *arguments, *(ahead or (right, 0, 0)))

    def _column_blocks(
        self, columns: slice, rows: int, depth: int, b: Array | Packed
    ) -> list[slice]:
        last_height = rows if rows <= TILE_ROWS else (rows - 3) % TILE_ROWS + 3
        grain = self._panel * PANELS_SPANNED[last_height - 4 * (last_height > TILE_ROWS)]
        # A block that is packed here shares L2 with its source; many rows pay for that anyway.
        room = self._block_bytes // (1 if isinstance(b, Packed) or rows > 16 * TILE_ROWS else 2)
        widest = max(grain, room // (depth * self._dtype.itemsize) // grain * grain)
        parts = split(_length(columns), -(-_length(columns) // widest), grain)
        return [slice(columns.start + part.start, columns.start + part.stop) for part in parts]

    def _ahead(
        self, b: Array | Packed, block: tuple[slice, slice] | None, rows: int, depth: int
    ) -> tuple[Array, int, int] | None:
        """Spreads the fetching of the next block over all the work on this one."""
        if block is None:
            return None
        start = b.block(*block) if isinstance(b, Packed) else b[block]
        if isinstance(b, Packed) or start.T.flags.c_contiguous:
            even = -(-UNROLL * self._panel // (rows // TILE_ROWS))
            step = min(even, CACHE_LINE_BYTES // self._dtype.itemsize)
            return start, step, depth // UNROLL * step
        # Its columns lie apart, so each tile fetches one, for as long as there are any.
        enough = rows // TILE_ROWS <= 2 * self._panel
        return (start, UNROLL, stride_of(start, 1)) if stride_of(start) == 1 and enough else None


def _record_dots(
    program: Program, rank: int, out: Array, a: Array, b: Array, add: Array, bounds: Array | None
) -> None:
    """Reads B's columns in place."""
    rows, depth = a.shape
    if rows <= _MOST_ROWS_STREAMED:
        arguments = _arguments(out, add, a, stride_of(a), b, depth, bounds)
        program.add(rank, dot_columns, *arguments, stride_of(b, 1))
        return
    # With shorter runs, a few rows fit in L1 beside the columns and their successors.
    longest = _DEPTH_BYTES // (2 if rows <= 2 * DOT_COLUMNS else 1)
    for depths in split(depth, -(-a[0].nbytes // longest), CACHE_LINE_BYTES // a.itemsize):
        left, so_far = a[:, depths], out if depths.start else add
        clamp = bounds if depths.stop == depth else None
        arguments = _arguments(out, so_far, left, stride_of(a), b[depths], _length(depths), clamp)
        lead = DOT_COLUMNS * max(1, _LEAD_BYTES // left[0].nbytes)
        program.add(rank, dot_tiles, *arguments, stride_of(b, 1), lead)


def _arguments(
    out: Array, add: Array, a: Array, a_step: int, b: Array, depth: int, bounds: Array | None
) -> tuple[Array | int, ...]:
    clamp = (0, out) if bounds is None else (1, bounds)
    return (out, stride_of(out), add, stride_of(add), a, a_step, b, *out.shape, depth, *clamp)


def _pack(program: Program, rank: int, target: Array, block: Array) -> None:
    # A single column has contiguous rows whatever its stride says.
    if stride_of(block, 1) == 1 or block.shape[1] == 1:
        program.add(rank, pack_rows, target, block, stride_of(block), *block.shape)
    else:
        program.add(rank, pack_columns, target, block, stride_of(block, 1), *block.shape)
