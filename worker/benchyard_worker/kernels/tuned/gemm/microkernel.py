"""The GEMM microkernel: one tile of the output, held in registers for the whole sum.

Each iteration loads one row of a packed panel of B (see packing.py), broadcasts one element from
each row of A, and does one multiply-add for each register of the tile. Six rows by two vectors fill
the 16 registers of AVX2; six by four fill the 32 of AVX-512 and NEON. Each smaller shape gets code
of its own, so edges waste no work. A tile of few rows spans several panels, so that it still has
enough independent accumulators.
"""

from functools import partial
from typing import Any

from numba import types

from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES, VECTOR_REGISTERS, intrinsic
from benchyard_worker.kernels.tuned.emitter import I64, Emitter
from benchyard_worker.kernels.tuned.gemm.arithmetic import ARITHMETIC, FULL, Arithmetic
from benchyard_worker.kernels.tuned.vectors import inline_assembly

TILE_ROWS = 6
PANEL_VECTORS = VECTOR_REGISTERS // 8
UNROLL = 4
PREFETCH_EVERY = 2  # Iterations. That fetches a whole block of B ahead during 48 rows of A.
# It takes this many to keep two multiply-add units busy, each with a latency of four cycles.
_MIN_ACCUMULATORS = 8
# Indexed by a tile's rows: how many panels the widest tile of that height spans.
PANELS_SPANNED = tuple(
    -(-_MIN_ACCUMULATORS // (max(rows, 1) * PANEL_VECTORS)) for rows in range(TILE_ROWS + 1)
)
# Each (rows, vectors) that gets code of its own.
_SHAPES = sorted(
    {
        (rows, vectors)
        for rows in range(1, TILE_ROWS + 1)
        for vectors in (*range(1, PANEL_VECTORS + 1), PANELS_SPANNED[rows] * PANEL_VECTORS)
    }
)
_MAX_STREAMING_ROWS, _STREAM_AHEAD_BYTES = 3, 2048
_VECTORS_PER_LINE = max(1, CACHE_LINE_BYTES // VECTOR_BYTES)


@intrinsic
def tile(
    typing: Any,
    dtype: Any,
    shape: Any,
    out: Any,
    add: Any,
    a: Any,
    b: Any,
    clamp: Any,
    prefetch: Any,
) -> Any:
    """out = clamp(add + a·b).

    dtype: a constant that names the arithmetic
    shape: (rows, columns, depth)
    out, add: (pointer, row stride)
    a: (pointer, row stride, depth stride)
    b: a pointer to packed panels
    clamp: (enabled, pointer to the two bounds)
    prefetch: (pointer, stride), of which one line is fetched every PREFETCH_EVERY iterations

    In a low precision, `out` gets the raw sums of whole vectors, and nothing is clamped. A has been
    widened already, and its depth stride leads from one part to the next.
    """
    arithmetic = ARITHMETIC[dtype.literal_value]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(b.dtype))
        parts = [emit.unpack(arg) for arg in args[1:]]
        rows, columns, _ = parts[0]
        vectors = builder.udiv(builder.add(columns, I64(emit.lanes - 1)), I64(emit.lanes))
        # One switch selects the code for the tile's shape, by the key vectors × 8 + rows.
        shapes = {each[1] * 8 + each[0]: each for each in _SHAPES}
        for number in emit.cases(builder.add(builder.mul(vectors, I64(8)), rows), shapes):
            write = partial(_emit_tile_function, arithmetic, shapes[number])
            if shapes[number] != (TILE_ROWS, PANEL_VECTORS) or arithmetic is not FULL:
                emit.call_outlined(partial(write, None), parts)
                continue
            # Full tiles do nearly all the work, so for them A's depth stride is compiled in.
            for depth_stride in emit.cases(parts[3][2], (1, TILE_ROWS)):
                emit.call_outlined(partial(write, depth_stride), parts)

    return types.void(dtype, shape, out, add, a, b, clamp, prefetch), generate


def _emit_tile_function(
    arithmetic: Arithmetic,
    size: tuple[int, int],
    depth_stride: int | None,
    emit: Emitter,
    parts: Any,
) -> None:
    shape, out, add, (start, row_stride, given_stride), *rest = parts
    a = (start, 1 if depth_stride == TILE_ROWS else row_stride, depth_stride or given_stride)
    _Tile(emit, arithmetic, *size).emit_tile(shape, out, add, a, *rest)


class _Tile:
    def __init__(self, emit: Emitter, arithmetic: Arithmetic, rows: int, vectors: int) -> None:
        self.emit, self.builder, self.arithmetic = emit, emit.builder, arithmetic
        self.rows, self.vectors = rows, vectors
        self.positions = [(row, vector) for row in range(rows) for vector in range(vectors)]
        self.accumulators = {
            position: emit.variable(emit.constant(0)) for position in self.positions
        }

    def _pointer(self, matrix: Any, row: int, vector: int) -> Any:
        return self.emit.at(self.emit.at(matrix[0], row, matrix[1]), vector * self.emit.lanes)

    def emit_tile(
        self, shape: Any, out: Any, add: Any, a: Any, b: Any, clamp: Any, prefetch: Any
    ) -> None:
        emit, builder = self.emit, self.builder
        _, columns, depth = shape
        for row, vector in self.positions:
            if vector % _VECTORS_PER_LINE == 0 and self.arithmetic is FULL:
                emit.prefetch(self._pointer(out, row, vector))
        unroll = UNROLL // self.arithmetic.parts
        unrolled_count = builder.udiv(depth, I64(unroll))
        with emit.loop(unrolled_count) as loop:
            first = builder.mul(loop.index, I64(unroll))
            for iteration in range(unroll):
                if iteration % PREFETCH_EVERY == 0:
                    count = builder.mul(loop.index, I64(unroll // PREFETCH_EVERY))
                    count = builder.add(count, I64(iteration // PREFETCH_EVERY))
                    emit.prefetch(emit.at(prefetch[0], count, prefetch[1]), into_l1=False)
                self._emit_iteration(builder.add(first, I64(iteration)), a, b, depth)
        with emit.loop(builder.urem(depth, I64(unroll))) as loop:
            self._emit_iteration(
                builder.add(builder.mul(unrolled_count, I64(unroll)), loop.index), a, b, depth
            )

        last_lanes = builder.sub(columns, I64((self.vectors - 1) * emit.lanes))
        if self.vectors > PANEL_VECTORS or self.arithmetic is not FULL:
            self._emit_epilogue(out, add, clamp, None)
            return
        with builder.if_else(builder.icmp_signed("==", last_lanes, I64(emit.lanes))) as (
            full_vector,
            partial_vector,
        ):
            with full_vector:
                self._emit_epilogue(out, add, clamp, None)
            with partial_vector:
                self._emit_epilogue(out, add, clamp, last_lanes)

    def _emit_iteration(self, k: Any, a: Any, b: Any, depth: Any) -> None:
        for part in range(self.arithmetic.parts):
            if self.arithmetic is FULL:
                self._emit_products(k, 0, self.emit.at(a[0], k, a[2]), a[1], b, depth)
                continue
            if self.arithmetic.parts > 1:  # Keeping B's words for the next part would spill.
                inline_assembly(self.builder, "")
            start = self.emit.at(self.emit.at(a[0], part, a[2]), k)
            self._emit_products(k, part, start, a[1], b, depth)

    def _emit_products(self, k: Any, part: int, a: Any, a_stride: Any, b: Any, depth: Any) -> None:
        emit, builder, arithmetic = self.emit, self.builder, self.arithmetic
        width = min(self.vectors, PANEL_VECTORS) * emit.lanes
        from_a: dict[int, Any] = {}
        from_b: dict[int, Any] = {}
        # Operands are loaded at their first use, in the order that keeps fewest of them alive.
        by_column = self.rows < self.vectors
        for row, vector in sorted(self.positions, key=lambda p: p[::-1] if by_column else p):
            if vector not in from_b:
                panel, within = divmod(vector, PANEL_VECTORS)
                start = emit.at(emit.at(b, panel * width, depth), within * emit.lanes)
                address = emit.at(start, k, width)
                from_b[vector] = arithmetic.operand(emit, emit.load(address), part)
                # A tile of few rows streams B from memory, and reads each line only once.
                if self.rows <= _MAX_STREAMING_ROWS and not part and not vector % _VECTORS_PER_LINE:
                    emit.prefetch(emit.at(address, _STREAM_AHEAD_BYTES * 8 // emit.bits))
            if row not in from_a:
                from_a[row] = emit.splat(builder.load(emit.at(a, row, a_stride)))
            accumulator = self.accumulators[row, vector]
            builder.store(
                arithmetic.multiply_add(
                    emit, builder.load(accumulator), from_a[row], from_b[vector]
                ),
                accumulator,
            )

    def _emit_epilogue(self, out: Any, add: Any, clamp: Any, last_lanes: Any) -> None:
        """Add, clamp and store. `last_lanes` is the width of a partial last vector, or None."""
        emit, builder = self.emit, self.builder
        masks = {} if last_lanes is None else {self.vectors - 1: emit.mask_of_first(last_lanes)}
        for position, accumulator in self.accumulators.items():
            added = emit.load(self._pointer(add, *position), masks.get(position[1]))
            builder.store(self.arithmetic.add(emit, builder.load(accumulator), added), accumulator)
        if self.arithmetic is FULL:
            emit.clamp(self.accumulators.values(), clamp, emit.splat)
        edge_stores = []
        for position, accumulator in self.accumulators.items():
            if position[1] in masks:
                edge_stores.append((builder.load(accumulator), self._pointer(out, *position)))
            else:
                emit.store(builder.load(accumulator), self._pointer(out, *position))
        if edge_stores:
            emit.store_first(edge_stores, last_lanes)
