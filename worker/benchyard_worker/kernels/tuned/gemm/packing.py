"""Lays matrices out for the tile.

B becomes panels, one after another. A panel is `depth` rows of PANEL_VECTORS vectors each; the last
has only as many vectors as its columns need, filled up with zeros.
"""

from typing import Any

from numba import types

from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES, inlined, primitive
from benchyard_worker.kernels.tuned.emitter import Emitter
from benchyard_worker.kernels.tuned.gemm.loops import clamped
from benchyard_worker.kernels.tuned.gemm.microkernel import PANEL_VECTORS, TILE_ROWS
from benchyard_worker.kernels.tuned.program import Pointer
from benchyard_worker.kernels.tuned.vectors import advance, compiler_barrier, copy_elements, lanes

_PIECES = VECTOR_BYTES // 16  # Shuffles are cheap only within 16-byte pieces of a vector.
_ROWS_AT_ONCE = 8  # Few enough source rows for the prefetchers to follow.


def _transposed(emit: Emitter, source: Any, step: Any) -> list[Any]:
    """16 bytes from each of a vector's worth of source rows become whole vectors."""
    piece = emit.lanes // _PIECES
    vectors = []
    for first in range(piece):
        rows = range(first, emit.lanes, piece)
        parts = [emit.load(emit.at(source, row, step), lanes=piece) for row in rows]
        while len(parts) > 1:
            both = list(range(2 * parts[0].type.count))
            parts = [emit.shuffle(x, y, both) for x, y in zip(parts[::2], parts[1::2], strict=True)]
        vectors += parts
    half = piece // 2
    low = [
        start + index // 2 + index % 2 * emit.lanes
        for start in range(0, emit.lanes, piece)
        for index in range(piece)
    ]
    for _ in range(half):  # Interleaving once transposes 2 by 2, and twice 4 by 4.
        vectors = [
            emit.shuffle(vectors[index], vectors[index + half], [pick + shift for pick in low])
            for index in range(half)
            for shift in (0, half)
        ]
    return vectors


@primitive
def _transpose(typing: Any, target: Any, target_step: Any, source: Any, source_step: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(target.dtype))
        for row, vector in enumerate(_transposed(emit, args[2], args[3])):
            emit.store(vector, emit.at(args[0], row, args[1]))

    return types.void(target, types.intp, target, types.intp), generate


@primitive
def _add_transposed(typing: Any, out: Any, add: Any, source: Any, clamp: Any) -> Any:
    """The first three are (pointer, row step)."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(out[0].dtype))
        (to, to_step), (added, add_step), turned, bounds = map(emit.unpack, args)
        sums = [
            emit.variable(builder.fadd(vector, emit.load(emit.at(added, row, add_step))))
            for row, vector in enumerate(_transposed(emit, *turned))
        ]
        emit.clamp(sums, bounds, emit.splat)
        for row, total in enumerate(sums):
            emit.store(builder.load(total), emit.at(to, row, to_step))

    return types.void(out, add, source, clamp), generate


@inlined
def _pack_rest(panel: Any, width: int, source: Any, steps: Any, depths: Any, columns: Any) -> None:
    """One number at a time. `columns` is (first, end of the source's, end of the zeros)."""
    for k in range(depths[0], depths[1]):
        for column in range(columns[0], columns[2]):
            is_real = column < columns[1]
            panel[k * width + column] = source[k * steps[0] + column * steps[1]] if is_real else 0
            compiler_barrier()  # Too few turns to be worth the compiler's vectorising.


def pack_columns(
    target: Pointer, source: Pointer, column_step: int, depth: int, columns: int
) -> None:
    """For a B whose columns are contiguous, such as the transpose of a weight matrix."""
    vector = lanes(target)
    piece = vector // _PIECES
    line = piece * CACHE_LINE_BYTES // 16
    lined_depth, even_depth = depth // line * line, depth // piece * piece
    for first in range(0, columns, PANEL_VECTORS * vector):
        count = min(PANEL_VECTORS * vector, columns - first)
        whole, width = count // vector * vector, (count + vector - 1) // vector * vector
        panel, start = advance(target, first * depth), advance(source, first * column_step)
        # A cache line of each column at a time, so that no line of either side is visited twice.
        for first_k in range(0, lined_depth, line):
            for column in range(0, whole, vector):
                for k in range(0, line, piece):
                    to = advance(panel, (first_k + k) * width + column)
                    at = column * column_step + first_k + k
                    _transpose(to, width, advance(start, at), column_step)
        for k in range(lined_depth, even_depth, piece):
            for column in range(0, whole, vector):
                to = advance(panel, k * width + column)
                _transpose(to, width, advance(start, column * column_step + k), column_step)
        _pack_rest(panel, width, start, (1, column_step), (even_depth, depth), (0, whole, whole))
        if whole < count:
            _pack_rest(panel, width, start, (1, column_step), (0, depth), (whole, count, width))


@inlined
def _pack_rows(target: Any, source: Any, step: int, depth: int, columns: int, grain: Any) -> None:
    width, last_multiple = grain
    whole = columns // width * width
    for first_k in range(0, depth, _ROWS_AT_ONCE):
        for first in range(0, whole, width):
            for k in range(first_k, min(depth, first_k + _ROWS_AT_ONCE)):
                to = advance(target, first * depth + k * width)
                copy_elements(to, advance(source, k * step + first), width)
    rest = columns - whole
    if rest:
        last = (rest + last_multiple - 1) // last_multiple * last_multiple
        panel, start = advance(target, whole * depth), advance(source, whole)
        _pack_rest(panel, last, start, (step, 1), (0, depth), (0, rest, last))


def pack_rows(target: Pointer, source: Pointer, row_step: int, depth: int, columns: int) -> None:
    """For a B whose rows are contiguous."""
    vector = lanes(target)
    _pack_rows(target, source, row_step, depth, columns, (PANEL_VECTORS * vector, vector))


def pack_left(target: Pointer, source: Pointer, depth_step: int, depth: int, rows: int) -> None:
    """For a transposed A, of which a tile would otherwise touch a new cache line with each turn."""
    _pack_rows(target, source, depth_step, depth, rows, (TILE_ROWS, TILE_ROWS))


def turn_back(
    out: Pointer,
    out_step: int,
    add: Pointer,
    add_step: int,
    turned: Pointer,
    turned_step: int,
    rows: int,
    columns: int,
    is_clamped: int,
    bounds: Pointer,
) -> None:
    """out = clamp(add + turnedᵀ)."""
    vector = lanes(out)
    piece = vector // _PIECES
    even_rows, even_columns = rows // piece * piece, columns // vector * vector
    for row in range(0, even_rows, piece):
        for column in range(0, even_columns, vector):
            _add_transposed(
                (advance(out, row * out_step + column), out_step),
                (advance(add, row * add_step + column), add_step),
                (advance(turned, column * turned_step + row), turned_step),
                (is_clamped, bounds),
            )
    for row in range(rows):
        for column in range(even_columns if row < even_rows else 0, columns):
            value = turned[column * turned_step + row] + add[row * add_step + column]
            out[row * out_step + column] = clamped(value, is_clamped, bounds)
            compiler_barrier()
