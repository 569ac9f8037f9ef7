"""A product as dot products, for a B whose columns are contiguous and not worth packing.

Vectors run along the depth, so both matrices are read in place. A tile is four columns under a few
rows, with a register for each pair, and its lanes are added up only at the end.
"""

from typing import Any

from llvmlite import ir
from numba import types

from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES, VECTOR_REGISTERS, primitive
from benchyard_worker.kernels.tuned.emitter import I32, I64, Emitter
from benchyard_worker.kernels.tuned.program import Pointer
from benchyard_worker.kernels.tuned.vectors import advance, lanes

# With a register for each row of A and one for B, the sums fill the rest.
DOT_ROWS, DOT_COLUMNS = 3 * VECTOR_REGISTERS // 16, 4
_TURNS = max(1, 64 // VECTOR_BYTES)  # In a round, which covers one cache line.


@primitive
def _dot_tile(
    typing: Any, shape: Any, out: Any, add: Any, a: Any, b: Any, clamp: Any, ahead: Any
) -> Any:
    """out = clamp(add + a·b).

    shape: (rows, columns, depth)         out, add, a: (pointer, row step)
    b: (pointer, column step)             clamp: (is on, pointer to bounds)
    ahead: (offset, step) at which each column is prefetched, once a round
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(b[0].dtype))
        parts = [emit.unpack(arg) for arg in args]
        for rows in emit.cases(parts[0][0], range(1, DOT_ROWS + 1)):
            _DotTile(emit, rows).emit_all(*parts)

    return types.void(shape, out, add, a, b, clamp, ahead), generate


class _DotTile:
    def __init__(self, emit: Emitter, rows: int) -> None:
        self.emit, self.builder = emit, emit.builder
        zero = emit.constant(0)
        self.sums = [[emit.variable(zero) for _ in range(DOT_COLUMNS)] for _ in range(rows)]

    def emit_all(
        self, shape: Any, out: Any, add: Any, a: Any, b: Any, clamp: Any, ahead: Any
    ) -> None:
        emit, builder = self.emit, self.builder
        _, columns, depth = shape
        last = builder.sub(columns, I64(1))
        # A column beyond the edge repeats the last, and is never stored.
        numbers = [emit.call("llvm.smin.i64", I64, I64(n), last) for n in range(DOT_COLUMNS)]
        left = [emit.at(a[0], row, a[1]) for row in range(len(self.sums))]
        right = [emit.at(b[0], number, b[1]) for number in numbers]
        in_round = I64(_TURNS * emit.lanes)
        with emit.loop(builder.udiv(depth, in_round)) as loop:
            for column in right:
                emit.prefetch(emit.at(emit.at(column, ahead[0]), loop.index, ahead[1]))
            first = builder.mul(loop.index, in_round)
            for turn in range(_TURNS):
                self._turn(left, right, builder.add(first, I64(turn * emit.lanes)))
        rest = builder.urem(depth, in_round)
        with emit.loop(
            builder.udiv(builder.add(rest, I64(emit.lanes - 1)), I64(emit.lanes))
        ) as loop:
            k = builder.add(builder.sub(depth, rest), builder.mul(loop.index, I64(emit.lanes)))
            self._turn(left, right, k, emit.first_lanes(builder.sub(depth, k)))
        totals = [self._totals([builder.load(each) for each in row]) for row in self.sums]
        with builder.if_else(builder.icmp_signed("==", columns, I64(DOT_COLUMNS))) as (whole, cut):
            with whole:
                self._finish(totals, out, add, clamp, 0)
            with cut, emit.loop(columns) as loop:
                singles = [builder.extract_element(row, loop.index) for row in totals]
                self._finish(singles, out, add, clamp, loop.index)

    def _turn(self, left: list[Any], right: list[Any], k: Any, mask: Any = None) -> None:
        emit, builder = self.emit, self.builder
        from_a = [emit.load(emit.at(row, k), mask) for row in left]
        for column, start in enumerate(right):
            from_b = emit.load(emit.at(start, k), mask)
            for sums, factor in zip(self.sums, from_a, strict=True):
                total = sums[column]
                builder.store(emit.math("fmuladd", factor, from_b, builder.load(total)), total)

    def _totals(self, vectors: list[Any]) -> Any:
        """The sum of each vector's lanes, side by side. Each step halves the vectors or lanes."""
        emit, builder = self.emit, self.builder
        run = 1  # How many of the sums a vector holds parts of.
        while len(vectors) > 1:
            count, pairs = emit.lanes, zip(vectors[::2], vectors[1::2], strict=True)
            if run == count:
                vectors = [emit.shuffle(x, y, list(range(2 * count))) for x, y in pairs]
                continue
            own = [lane + count * (lane // run % 2) for lane in range(count)]
            other = [(lane ^ run) + count * (lane // run % 2) for lane in range(count)]
            vectors = [
                builder.fadd(emit.shuffle(x, y, own), emit.shuffle(x, y, other)) for x, y in pairs
            ]
            run *= 2
        [total] = vectors
        while (half := total.type.count // 2) >= DOT_COLUMNS:
            low, high = (list(range(first, first + half)) for first in (0, half))
            total = builder.fadd(emit.shuffle(total, total, low), emit.shuffle(total, total, high))
        return total

    def _finish(self, totals: list[Any], out: Any, add: Any, clamp: Any, column: Any) -> None:
        """`totals` are vectors of a whole row of the tile, or single numbers."""
        emit, builder = self.emit, self.builder
        kind = totals[0].type

        def pointer(matrix: Any, row: int) -> Any:
            start = emit.at(emit.at(matrix[0], row, matrix[1]), column)
            return builder.bitcast(start, kind.as_pointer())

        def widened(bound: Any) -> Any:
            if not isinstance(kind, ir.VectorType):
                return bound
            first = builder.insert_element(kind(ir.Undefined), bound, I32(0))
            return emit.shuffle(first, first, [0] * DOT_COLUMNS)

        slots = [
            emit.variable(builder.fadd(total, builder.load(pointer(add, row), align=1)))
            for row, total in enumerate(totals)
        ]
        emit.clamp(slots, clamp, widened)
        for row, slot in enumerate(slots):
            builder.store(builder.load(slot), pointer(out, row), align=1)


def dot_tiles(
    out: Pointer,
    out_step: int,
    add: Pointer,
    add_step: int,
    a: Pointer,
    a_step: int,
    b: Pointer,
    rows: int,
    columns: int,
    depth: int,
    is_clamped: int,
    bounds: Pointer,
    b_step: int,
    lead: int,
) -> None:
    """Four columns stay in L1 while the rows pass, and those `lead` columns on are fetched."""
    tiles = (rows + DOT_ROWS - 1) // DOT_ROWS
    share, step = depth // tiles, (_TURNS * lanes(out) + tiles - 1) // tiles
    for column in range(0, columns, DOT_COLUMNS):
        fetched = lead * b_step
        for row in range(0, rows, DOT_ROWS):
            _dot_tile(
                (min(DOT_ROWS, rows - row), min(DOT_COLUMNS, columns - column), depth),
                (advance(out, row * out_step + column), out_step),
                (advance(add, row * add_step + column), add_step),
                (advance(a, row * a_step), a_step),
                (advance(b, column * b_step), b_step),
                (is_clamped, bounds),
                (fetched, step),
            )
            fetched += share
