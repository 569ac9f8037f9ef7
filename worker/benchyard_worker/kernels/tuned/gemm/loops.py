"""The compiled loops of a GEMM: one around the microkernel, and one for an A of very few rows."""

from typing import Any

from benchyard_worker.kernels.tuned.compiler import inlined
from benchyard_worker.kernels.tuned.gemm.microkernel import (
    PANEL_VECTORS,
    PANELS_SPANNED,
    TILE_ROWS,
    tile,
)
from benchyard_worker.kernels.tuned.program import AnyLayout, ColumnMajor, Contiguous, RowMajor
from benchyard_worker.kernels.tuned.vectors import (
    advance,
    compiler_barrier,
    lanes,
    load,
    sum_lanes,
    zeros,
)


@inlined
def tile_height(rows_left: int) -> int:
    """The last 7 or 8 rows become 4 + 3 or 4 + 4. A tile of one or two would stall on its loads."""
    return 4 if TILE_ROWS < rows_left <= TILE_ROWS + 2 else min(TILE_ROWS, rows_left)


def multiply_block(
    out: RowMajor,
    out_stride: int,
    add: RowMajor,
    add_stride: int,
    a: RowMajor,
    a_stride: int,
    b: Contiguous,
    rows: int,
    columns: int,
    depth: int,
    is_clamped: int,
    bounds: RowMajor,
    prefetch: AnyLayout,
    prefetch_stride: int,
    prefetch_jump: int,
) -> None:
    """Multiply by one packed block of B, which stays in L2, six rows of A at a time in L1.

    An `a_stride` of zero means that A is packed too. Meanwhile the next block of B is prefetched,
    from `prefetch` on. Each tile walks through it by `prefetch_stride`, and starts `prefetch_jump`
    elements after the previous tile.
    """
    panel = PANEL_VECTORS * lanes(out)
    a_strides = (a_stride, 1) if a_stride else (1, TILE_ROWS)
    prefetch_offset = 0
    row = 0
    while row < rows:
        height = tile_height(rows - row) if a_stride else min(TILE_ROWS, rows - row)
        a_rows = (advance(a, row * (a_stride if a_stride else depth)), a_strides[0], a_strides[1])
        widest = PANELS_SPANNED[height] * panel
        column = 0
        while column < columns:
            width = widest if column + widest <= columns else min(panel, columns - column)
            tile(
                "float32",  # It stands for float64 too, which has the same arithmetic.
                (height, width, depth),
                (advance(out, row * out_stride + column), out_stride),
                (advance(add, row * add_stride + column), add_stride),
                a_rows,
                advance(b, column * depth),
                (is_clamped, bounds),
                (advance(prefetch, prefetch_offset), prefetch_stride),
            )
            prefetch_offset += prefetch_jump
            column += width
        row += height


@inlined
def clamped(value: Any, is_clamped: int, bounds: Any) -> Any:
    if is_clamped:
        value = bounds[0] if value < bounds[0] else value
        value = bounds[1] if value > bounds[1] else value
    return value


@inlined
def _four_dots(x: Any, w: Any, depth: int) -> Any:
    """The dot products of `x` with the four columns `w`, each summed in two accumulators."""
    zero = zeros(x)
    s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = zero
    k, vector = 0, lanes(x)
    while k + 2 * vector <= depth:
        u, v, m = load(x, k), load(x, k + vector), k + vector
        s0, t0 = s0 + u * load(w[0], k), t0 + v * load(w[0], m)
        s1, t1 = s1 + u * load(w[1], k), t1 + v * load(w[1], m)
        s2, t2 = s2 + u * load(w[2], k), t2 + v * load(w[2], m)
        s3, t3 = s3 + u * load(w[3], k), t3 + v * load(w[3], m)
        k += 2 * vector
    r0, r1, r2, r3 = sum_lanes(s0 + t0), sum_lanes(s1 + t1), sum_lanes(s2 + t2), sum_lanes(s3 + t3)
    while k < depth:
        r0, r1 = r0 + x[k] * w[0][k], r1 + x[k] * w[1][k]
        r2, r3 = r2 + x[k] * w[2][k], r3 + x[k] * w[3][k]
        compiler_barrier()
        k += 1
    return r0, r1, r2, r3


def dot_columns(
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
) -> None:
    """Read B's columns in place, for an A of so few rows that packing would dominate.

    Four columns are read at once, each from another quarter of B. That makes four long sequential
    streams through memory.
    """
    quarter, last = (columns + 3) // 4, columns - 1
    for first in range(quarter):
        at = (first, first + quarter, first + 2 * quarter, first + 3 * quarter)
        w = (
            advance(b, at[0] * b_stride),
            advance(b, min(at[1], last) * b_stride),
            advance(b, min(at[2], last) * b_stride),
            advance(b, min(at[3], last) * b_stride),
        )
        for row in range(rows):
            sums = _four_dots(advance(a, row * a_stride), w, depth)
            for index in range(4):
                if at[index] <= last:
                    value = sums[index] + add[row * add_stride + at[index]]
                    out[row * out_stride + at[index]] = clamped(value, is_clamped, bounds)
