"""The compiled loops of a product."""

from typing import Any

from benchyard_worker.kernels.tuned.compiler import inlined
from benchyard_worker.kernels.tuned.gemm.microkernel import (
    PANEL_VECTORS,
    PANELS_SPANNED,
    TILE_ROWS,
    tile,
)
from benchyard_worker.kernels.tuned.program import Pointer
from benchyard_worker.kernels.tuned.vectors import (
    advance,
    compiler_barrier,
    lanes,
    load,
    total,
    zeros,
)


def multiply(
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
    ahead: Pointer,
    ahead_step: int,
    ahead_jump: int,
) -> None:
    """One block of B, which stays in L2, under six rows of A at a time, which stay in L1.

    An `a_step` of zero means that A is packed. Meanwhile the next block is fetched from `ahead`:
    each tile moves through it in steps, and starts a jump after the tile before.
    """
    panel = PANEL_VECTORS * lanes(out)
    steps = (a_step, 1) if a_step else (1, TILE_ROWS)
    fetched = 0
    row = 0
    while row < rows:
        height = min(TILE_ROWS, rows - row)
        if a_step and TILE_ROWS < rows - row <= TILE_ROWS + 2:
            height = 4  # A last tile of one or two rows would wait for its loads.
        left = (advance(a, row * (a_step if a_step else depth)), steps[0], steps[1])
        widest = PANELS_SPANNED[height] * panel
        column = 0
        while column < columns:
            width = widest if column + widest <= columns else min(panel, columns - column)
            tile(
                (height, width, depth),
                (advance(out, row * out_step + column), out_step),
                (advance(add, row * add_step + column), add_step),
                left,
                advance(b, column * depth),
                (is_clamped, bounds),
                (advance(ahead, fetched), ahead_step),
            )
            fetched += ahead_jump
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
    r0, r1, r2, r3 = total(s0 + t0), total(s1 + t1), total(s2 + t2), total(s3 + t3)
    while k < depth:
        r0, r1 = r0 + x[k] * w[0][k], r1 + x[k] * w[1][k]
        r2, r3 = r2 + x[k] * w[2][k], r3 + x[k] * w[3][k]
        compiler_barrier()
        k += 1
    return r0, r1, r2, r3


def dot_columns(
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
) -> None:
    """For so few rows that packing B would cost more than the product: reads its columns in place.

    The four columns of a turn lie far apart, so each is part of one long run through memory.
    """
    quarter, last = (columns + 3) // 4, columns - 1
    for first in range(quarter):
        at = (first, first + quarter, first + 2 * quarter, first + 3 * quarter)
        w = (
            advance(b, at[0] * b_step),
            advance(b, min(at[1], last) * b_step),
            advance(b, min(at[2], last) * b_step),
            advance(b, min(at[3], last) * b_step),
        )
        for row in range(rows):
            sums = _four_dots(advance(a, row * a_step), w, depth)
            for index in range(4):
                if at[index] <= last:
                    value = sums[index] + add[row * add_step + at[index]]
                    out[row * out_step + at[index]] = clamped(value, is_clamped, bounds)
