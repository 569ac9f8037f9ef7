"""GEMM as dot products, for a B that has contiguous columns and is not worth packing.

Vectors run along the depth, so both matrices are read in place. A tile is a few rows of A by four
columns of B, with one accumulator register for each pair. The lanes of each accumulator are added
up only at the end.
"""

from functools import cache, partial
from typing import Any

from llvmlite import ir
from numba import types

from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES, VECTOR_REGISTERS, intrinsic
from benchyard_worker.kernels.tuned.emitter import I32, I64, Emitter
from benchyard_worker.kernels.tuned.gemm.arithmetic import ARITHMETIC, Arithmetic
from benchyard_worker.kernels.tuned.program import ColumnMajor, RowMajor, Step, named_step
from benchyard_worker.kernels.tuned.vectors import advance, lanes

# Each row of A takes a register and B takes one. The accumulators fill the rest.
DOT_ROWS, DOT_COLUMNS = 3 * VECTOR_REGISTERS // 16, 4
# The main loop is unrolled to one cache line.
_VECTORS_PER_LINE = max(1, CACHE_LINE_BYTES // VECTOR_BYTES)


@intrinsic
def _dot_tile(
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
    out, add, a: (pointer, row stride)
    b: (pointer, column stride)
    clamp: (enabled, pointer to the two bounds)
    prefetch: (offset from b, stride for each cache line of depth, stride for each column)
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(b[0].dtype))
        parts = [emit.unpack(arg) for arg in args[1:]]
        for rows in emit.cases(parts[0][0], range(1, DOT_ROWS + 1)):
            _DotTile(emit, ARITHMETIC[dtype.literal_value], rows).emit_tile(*parts)

    return types.void(dtype, shape, out, add, a, b, clamp, prefetch), generate


class _DotTile:
    def __init__(self, emit: Emitter, arithmetic: Arithmetic, rows: int) -> None:
        self.emit, self.builder, self.arithmetic = emit, emit.builder, arithmetic
        zero = emit.constant(0)
        self.sums = [[emit.variable(zero) for _ in range(DOT_COLUMNS)] for _ in range(rows)]

    def emit_tile(
        self, shape: Any, out: Any, add: Any, a: Any, b: Any, clamp: Any, prefetch: Any
    ) -> None:
        emit, builder = self.emit, self.builder
        _, columns, depth = shape
        last = builder.sub(columns, I64(1))
        # A column beyond the edge of B repeats the last column, and is never stored.
        indices = [emit.call("llvm.smin.i64", I64, I64(n), last) for n in range(DOT_COLUMNS)]
        a_rows = [emit.at(a[0], row, a[1]) for row in range(len(self.sums))]
        b_columns = [emit.at(b[0], index, b[1]) for index in indices]
        line_elements = I64(_VECTORS_PER_LINE * emit.lanes)
        with emit.loop(builder.udiv(depth, line_elements)) as loop:
            ahead = emit.at(emit.at(b[0], prefetch[0]), loop.index, prefetch[1])
            for column in range(DOT_COLUMNS):
                emit.prefetch(emit.at(ahead, column, prefetch[2]))
            first = builder.mul(loop.index, line_elements)
            for iteration in range(_VECTORS_PER_LINE):
                self._emit_iteration(
                    a_rows, b_columns, builder.add(first, I64(iteration * emit.lanes))
                )
        # The depth that is left after the whole cache lines is read with masked loads.
        rest = builder.urem(depth, line_elements)
        with emit.loop(
            builder.udiv(builder.add(rest, I64(emit.lanes - 1)), I64(emit.lanes))
        ) as loop:
            k = builder.add(builder.sub(depth, rest), builder.mul(loop.index, I64(emit.lanes)))
            self._emit_iteration(a_rows, b_columns, k, emit.mask_of_first(builder.sub(depth, k)))
        totals = [self._sum_lanes([builder.load(each) for each in row]) for row in self.sums]
        with builder.if_else(builder.icmp_signed("==", columns, I64(DOT_COLUMNS))) as (
            full_tile,
            partial_tile,
        ):
            with full_tile:
                self._emit_epilogue(totals, out, add, clamp, 0)
            with partial_tile, emit.loop(columns) as loop:
                scalars = [builder.extract_element(row, loop.index) for row in totals]
                self._emit_epilogue(scalars, out, add, clamp, loop.index)

    def _emit_iteration(
        self, a_rows: list[Any], b_columns: list[Any], k: Any, mask: Any = None
    ) -> None:
        emit, builder, arithmetic = self.emit, self.builder, self.arithmetic
        for part in range(arithmetic.parts):
            from_a = [
                arithmetic.a_operand(emit, emit.load(emit.at(row, k), mask), part) for row in a_rows
            ]
            for column, start in enumerate(b_columns):
                from_b = arithmetic.operand(emit, emit.load(emit.at(start, k), mask), part)
                for sums, factor in zip(self.sums, from_a, strict=True):
                    total = arithmetic.multiply_add(
                        emit, builder.load(sums[column]), factor, from_b
                    )
                    builder.store(total, sums[column])

    def _sum_lanes(self, vectors: list[Any]) -> Any:
        """One vector that holds the sum of each vector's lanes, by a tree of shuffles and adds."""
        emit, add = self.emit, partial(self.arithmetic.add, self.emit)
        sums_per_vector = 1  # How many of the final sums each vector contributes to.
        while len(vectors) > 1:
            count, pairs = emit.lanes, zip(vectors[::2], vectors[1::2], strict=True)
            if sums_per_vector == count:
                vectors = [emit.shuffle(x, y, list(range(2 * count))) for x, y in pairs]
                continue
            own = [lane + count * (lane // sums_per_vector % 2) for lane in range(count)]
            other = [
                (lane ^ sums_per_vector) + count * (lane // sums_per_vector % 2)
                for lane in range(count)
            ]
            vectors = [add(emit.shuffle(x, y, own), emit.shuffle(x, y, other)) for x, y in pairs]
            sums_per_vector *= 2
        [total] = vectors
        while (half := total.type.count // 2) >= DOT_COLUMNS:
            low, high = (list(range(first, first + half)) for first in (0, half))
            total = add(emit.shuffle(total, total, low), emit.shuffle(total, total, high))
        return total

    def _emit_epilogue(
        self, totals: list[Any], out: Any, add: Any, clamp: Any, column: Any
    ) -> None:
        """`totals` has an entry for each row: a vector of all its columns, or one scalar."""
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
            emit.variable(
                self.arithmetic.add(emit, total, builder.load(pointer(add, row), align=1))
            )
            for row, total in enumerate(totals)
        ]
        emit.clamp(slots, clamp, widened)
        for row, slot in enumerate(slots):
            builder.store(builder.load(slot), pointer(out, row), align=1)


@cache
def dot_tiles(dtype: str) -> Step:
    def step(
        out: RowMajor,
        out_stride: int,
        add: RowMajor,
        add_stride: int,
        a: RowMajor,
        a_stride: int,
        b: ColumnMajor,
        rows: int,
        columns: int,
        depth: int,
        is_clamped: int,
        bounds: RowMajor,
        b_stride: int,
        prefetch_columns: int,
    ) -> None:
        """Multiply four columns of B at a time, which stay in L1 while all rows of A pass.

        Meanwhile the four columns that lie `prefetch_columns` further on are prefetched.
        """
        tiles = (rows + DOT_ROWS - 1) // DOT_ROWS
        jump, prefetch_stride = (
            depth // tiles,
            (_VECTORS_PER_LINE * lanes(out) + tiles - 1) // tiles,
        )
        column_stride = b_stride
        if b_stride == depth:  # The columns are adjacent, and memory is fastest in order.
            column_stride = prefetch_stride
            jump, prefetch_stride = DOT_COLUMNS * jump, DOT_COLUMNS * prefetch_stride
        for column in range(0, columns, DOT_COLUMNS):
            prefetch_offset = prefetch_columns * b_stride
            for row in range(0, rows, DOT_ROWS):
                _dot_tile(
                    dtype,
                    (min(DOT_ROWS, rows - row), min(DOT_COLUMNS, columns - column), depth),
                    (advance(out, row * out_stride + column), out_stride),
                    (advance(add, row * add_stride + column), add_stride),
                    (advance(a, row * a_stride), a_stride),
                    (advance(b, column * b_stride), b_stride),
                    (is_clamped, bounds),
                    (prefetch_offset, prefetch_stride, column_stride),
                )
                prefetch_offset += jump

    return named_step(step, f"dot_tiles_{dtype}")
