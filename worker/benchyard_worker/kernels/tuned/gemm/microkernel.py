"""The heart of every product: a tile of the output, held in registers for the whole sum.

Each turn loads one row of a packed panel of B, broadcasts one number from each row of A, and does
one multiply-add for each register of the tile. Six rows by two vectors fill the 16 registers of
AVX2; six by four fill the 32 of AVX-512 and NEON. Each smaller shape gets code of its own, so edges
waste no work, and tiles of few rows span several panels so that enough sums are in flight.
"""

from functools import partial
from typing import Any

from numba import types

from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES, VECTOR_REGISTERS, primitive
from benchyard_worker.kernels.tuned.emitter import I64, Emitter

TILE_ROWS = 6
PANEL_VECTORS = VECTOR_REGISTERS // 8
UNROLL = 4
# Two multiply-add units, each with a latency of four cycles.
_SUMS_IN_FLIGHT = 8
# For each count of rows, the panels that its widest tile spans.
PANELS_SPANNED = tuple(
    -(-_SUMS_IN_FLIGHT // (max(rows, 1) * PANEL_VECTORS)) for rows in range(TILE_ROWS + 1)
)
_SHAPES = sorted(
    {
        (rows, vectors)
        for rows in range(1, TILE_ROWS + 1)
        for vectors in (*range(1, PANEL_VECTORS + 1), PANELS_SPANNED[rows] * PANEL_VECTORS)
    }
)
_VECTORS_IN_LINE = max(1, 64 // VECTOR_BYTES)


@primitive
def tile(
    typing: Any, shape: Any, out: Any, add: Any, a: Any, b: Any, clamp: Any, ahead: Any
) -> Any:
    """out = clamp(add + a·b).

    shape: (rows, columns, depth)         out, add: (pointer, row step)
    a: (pointer, row step, depth step)    b: pointer to packed panels
    clamp: (is on, pointer to bounds)     ahead: (pointer, step) to prefetch, every UNROLL turns
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(b.dtype))
        parts = [emit.unpack(arg) for arg in args]
        rows, columns, _ = parts[0]
        vectors = builder.udiv(builder.add(columns, I64(emit.lanes - 1)), I64(emit.lanes))
        shapes = {each[1] * 8 + each[0]: each for each in _SHAPES}
        for number in emit.cases(builder.add(builder.mul(vectors, I64(8)), rows), shapes):
            write = partial(_write_tile, shapes[number])
            if shapes[number] != (TILE_ROWS, PANEL_VECTORS):
                emit.apart(partial(write, None), parts)
                continue
            # Nearly all the work is here, so A's step along the depth is made a constant.
            for depth_step in emit.cases(parts[3][2], (1, TILE_ROWS)):
                emit.apart(partial(write, depth_step), parts)

    return types.void(shape, out, add, a, b, clamp, ahead), generate


def _write_tile(size: tuple[int, int], depth_step: int | None, emit: Emitter, parts: Any) -> None:
    shape, out, add, (start, row_step, given_step), *rest = parts
    a = (start, 1 if depth_step == TILE_ROWS else row_step, depth_step or given_step)
    _Tile(emit, *size).emit_all(shape, out, add, a, *rest)


class _Tile:
    def __init__(self, emit: Emitter, rows: int, vectors: int) -> None:
        self.emit, self.builder = emit, emit.builder
        self.rows, self.vectors = rows, vectors
        self.places = [(row, vector) for row in range(rows) for vector in range(vectors)]
        self.sums = {place: emit.variable(emit.constant(0)) for place in self.places}

    def _pointer(self, matrix: Any, row: int, vector: int) -> Any:
        return self.emit.at(self.emit.at(matrix[0], row, matrix[1]), vector * self.emit.lanes)

    def emit_all(
        self, shape: Any, out: Any, add: Any, a: Any, b: Any, clamp: Any, ahead: Any
    ) -> None:
        emit, builder = self.emit, self.builder
        _, columns, depth = shape
        for row, vector in self.places:
            if vector % _VECTORS_IN_LINE == 0:
                emit.prefetch(self._pointer(out, row, vector))
        rounds = builder.udiv(depth, I64(UNROLL))
        with emit.loop(rounds) as loop:
            emit.prefetch(emit.at(ahead[0], loop.index, ahead[1]), into_l1=False)
            first = builder.mul(loop.index, I64(UNROLL))
            for turn in range(UNROLL):
                self._turn(builder.add(first, I64(turn)), a, b, depth)
        with emit.loop(builder.urem(depth, I64(UNROLL))) as loop:
            self._turn(builder.add(builder.mul(rounds, I64(UNROLL)), loop.index), a, b, depth)

        last_lanes = builder.sub(columns, I64((self.vectors - 1) * emit.lanes))
        if self.vectors > PANEL_VECTORS:
            self._finish(out, add, clamp, None)
            return
        with builder.if_else(builder.icmp_signed("==", last_lanes, I64(emit.lanes))) as (
            whole,
            cut,
        ):
            with whole:
                self._finish(out, add, clamp, None)
            with cut:
                self._finish(out, add, clamp, last_lanes)

    def _turn(self, k: Any, a: Any, b: Any, depth: Any) -> None:
        emit, builder = self.emit, self.builder
        width = min(self.vectors, PANEL_VECTORS) * emit.lanes
        from_a: dict[int, Any] = {}
        from_b: dict[int, Any] = {}
        # Operands are loaded at their first use, in the order that keeps fewest of them alive.
        by_column = self.rows < self.vectors
        for row, vector in sorted(self.places, key=lambda p: p[::-1] if by_column else p):
            if vector not in from_b:
                panel, within = divmod(vector, PANEL_VECTORS)
                start = emit.at(emit.at(b, panel * width, depth), within * emit.lanes)
                from_b[vector] = emit.load(emit.at(start, k, width))
            if row not in from_a:
                from_a[row] = emit.splat(builder.load(emit.at(emit.at(a[0], row, a[1]), k, a[2])))
            total = self.sums[row, vector]
            builder.store(
                emit.math("fmuladd", from_a[row], from_b[vector], builder.load(total)), total
            )

    def _finish(self, out: Any, add: Any, clamp: Any, last_lanes: Any) -> None:
        emit, builder = self.emit, self.builder
        masks = {} if last_lanes is None else {self.vectors - 1: emit.first_lanes(last_lanes)}
        for place, total in self.sums.items():
            added = emit.load(self._pointer(add, *place), masks.get(place[1]))
            builder.store(builder.fadd(builder.load(total), added), total)
        emit.clamp(self.sums.values(), clamp, emit.splat)
        cut = []
        for place, total in self.sums.items():
            if place[1] in masks:
                cut.append((builder.load(total), self._pointer(out, *place)))
            else:
                emit.store(builder.load(total), self._pointer(out, *place))
        if cut:
            emit.store_first(cut, last_lanes)
