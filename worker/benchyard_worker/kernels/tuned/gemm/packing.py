"""Packs matrices into the layout that the microkernel reads, so that its loads are sequential.

B is cut into panels of PANEL_VECTORS vectors' width, stored one after another. Each panel is
`depth` contiguous rows. The last panel has only as many vectors as its columns need, and what its
padding gives is never stored. A transposed A is packed in the same way, into panels of TILE_ROWS
elements' width.
"""

from typing import Any

from numba import types

from benchyard.core.machine import CACHE_LINE_BYTES
from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES, inlined, intrinsic
from benchyard_worker.kernels.tuned.emitter import I64, Emitter
from benchyard_worker.kernels.tuned.gemm.loops import clamped
from benchyard_worker.kernels.tuned.gemm.microkernel import PANEL_VECTORS, TILE_ROWS
from benchyard_worker.kernels.tuned.program import ColumnMajor, Contiguous, RowMajor
from benchyard_worker.kernels.tuned.vectors import advance, compiler_barrier, copy_elements, lanes

_CHUNKS = VECTOR_BYTES // 16  # Shuffles are cheap only within a 16-byte chunk of a vector.
_ROWS_PER_PASS = 8  # Few enough source rows for the prefetchers to follow.


def _transposed(emit: Emitter, source: Any, stride: Any, last_row: Any = None) -> list[Any]:
    """Load 16 bytes from each of `lanes` source rows, and return them transposed, as vectors.

    Rows beyond `last_row` repeat it.
    """
    chunk = emit.lanes // _CHUNKS
    vectors = []
    for first in range(chunk):
        rows = [I64(row) for row in range(first, emit.lanes, chunk)]
        if last_row is not None:
            rows = [emit.call("llvm.smin.i64", I64, row, last_row) for row in rows]
        parts = [emit.load(emit.at(source, row, stride), lanes=chunk) for row in rows]
        while len(parts) > 1:
            both = list(range(2 * parts[0].type.count))
            parts = [emit.shuffle(x, y, both) for x, y in zip(parts[::2], parts[1::2], strict=True)]
        vectors += parts
    half = chunk // 2
    # Interleaves the low halves of two vectors' chunks, like x86's unpacklo.
    interleave_low = [
        start + index // 2 + index % 2 * emit.lanes
        for start in range(0, emit.lanes, chunk)
        for index in range(chunk)
    ]
    for _ in range(half):  # One round of interleaving transposes 2×2 blocks, and two rounds 4×4.
        vectors = [
            emit.shuffle(
                vectors[index],
                vectors[index + half],
                [lane + shift for lane in interleave_low],
            )
            for index in range(half)
            for shift in (0, half)
        ]
    return vectors


@intrinsic
def _transpose(
    typing: Any, target: Any, target_stride: Any, source: Any, source_stride: Any, last_row: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(target.dtype))
        for row, vector in enumerate(_transposed(emit, *args[2:])):
            emit.store(vector, emit.at(args[0], row, args[1]))

    return types.void(target, types.intp, target, types.intp, types.intp), generate


@intrinsic
def _add_transposed(typing: Any, out: Any, add: Any, source: Any, clamp: Any) -> Any:
    """out = clamp(add + sourceᵀ) for one block. Each matrix is (pointer, row stride)."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(out[0].dtype))
        (to, to_stride), (added, add_stride), transposed, bounds = map(emit.unpack, args)
        sums = [
            emit.variable(builder.fadd(vector, emit.load(emit.at(added, row, add_stride))))
            for row, vector in enumerate(_transposed(emit, *transposed))
        ]
        emit.clamp(sums, bounds, emit.splat)
        for row, total in enumerate(sums):
            emit.store(builder.load(total), emit.at(to, row, to_stride))

    return types.void(out, add, source, clamp), generate


@inlined
def _pack_scalars(
    panel: Any, width: int, source: Any, strides: Any, depths: Any, columns: Any
) -> None:
    """Pack an edge, one element at a time.

    `columns` is (the first column, the end of the source's columns, the end of the zero padding).
    """
    for k in range(depths[0], depths[1]):
        for column in range(columns[0], columns[2]):
            is_in_source = column < columns[1]
            panel[k * width + column] = (
                source[k * strides[0] + column * strides[1]] if is_in_source else 0
            )
            compiler_barrier()  # The loop is too short to be worth vectorising.


def pack_b_by_columns(
    target: Contiguous, source: ColumnMajor, column_stride: int, depth: int, columns: int
) -> None:
    """Pack a B whose columns are contiguous, such as the transpose of a weight matrix."""
    vector = lanes(target)
    chunk = vector // _CHUNKS
    line = chunk * CACHE_LINE_BYTES // 16
    full_line_depth, full_chunk_depth = depth // line * line, depth // chunk * chunk
    for first in range(0, columns, PANEL_VECTORS * vector):
        count = min(PANEL_VECTORS * vector, columns - first)
        whole, width = count // vector * vector, (count + vector - 1) // vector * vector
        panel, start = advance(target, first * depth), advance(source, first * column_stride)
        # Take one cache line of each column at a time, so that no line of the source or the target
        # is visited twice.
        for first_k in range(0, full_line_depth, line):
            for column in range(0, whole, vector):
                for k in range(0, line, chunk):
                    to = advance(panel, (first_k + k) * width + column)
                    at = column * column_stride + first_k + k
                    _transpose(to, width, advance(start, at), column_stride, vector)
        for k in range(full_line_depth, full_chunk_depth, chunk):
            for column in range(0, whole, vector):
                to = advance(panel, k * width + column)
                _transpose(
                    to, width, advance(start, column * column_stride + k), column_stride, vector
                )
        for k in range(0, full_chunk_depth if whole < count else 0, chunk):
            to, at = advance(panel, k * width + whole), advance(start, whole * column_stride + k)
            _transpose(to, width, at, column_stride, count - whole - 1)
        _pack_scalars(
            panel, width, start, (1, column_stride), (full_chunk_depth, depth), (0, count, width)
        )


@inlined
def _pack_rows(
    target: Any, source: Any, stride: int, depth: int, columns: int, widths: Any
) -> None:
    """`widths` is (a panel's width, the multiple to which the last panel is padded)."""
    width, last_multiple = widths
    whole = columns // width * width
    for first_k in range(0, depth, _ROWS_PER_PASS):
        for first in range(0, whole, width):
            for k in range(first_k, min(depth, first_k + _ROWS_PER_PASS)):
                to = advance(target, first * depth + k * width)
                copy_elements(to, advance(source, k * stride + first), width)
    rest = columns - whole
    if rest:
        last = (rest + last_multiple - 1) // last_multiple * last_multiple
        panel, start = advance(target, whole * depth), advance(source, whole)
        _pack_scalars(panel, last, start, (stride, 1), (0, depth), (0, rest, last))


def pack_b_by_rows(
    target: Contiguous, source: RowMajor, row_stride: int, depth: int, columns: int
) -> None:
    """Pack a B whose rows are contiguous."""
    vector = lanes(target)
    _pack_rows(target, source, row_stride, depth, columns, (PANEL_VECTORS * vector, vector))


def pack_a(
    target: Contiguous, source: ColumnMajor, depth_stride: int, depth: int, rows: int
) -> None:
    """Pack a transposed A. Unpacked, each iteration of a tile would touch a new cache line."""
    _pack_rows(target, source, depth_stride, depth, rows, (TILE_ROWS, TILE_ROWS))


def transpose_output(
    out: RowMajor,
    out_stride: int,
    add: RowMajor,
    add_stride: int,
    transposed: RowMajor,
    transposed_stride: int,
    rows: int,
    columns: int,
    is_clamped: int,
    bounds: RowMajor,
) -> None:
    """out = clamp(add + transposedᵀ)."""
    vector = lanes(out)
    chunk = vector // _CHUNKS
    full_rows, full_columns = rows // chunk * chunk, columns // vector * vector
    for row in range(0, full_rows, chunk):
        for column in range(0, full_columns, vector):
            _add_transposed(
                (advance(out, row * out_stride + column), out_stride),
                (advance(add, row * add_stride + column), add_stride),
                (advance(transposed, column * transposed_stride + row), transposed_stride),
                (is_clamped, bounds),
            )
    for row in range(rows):
        for column in range(full_columns if row < full_rows else 0, columns):
            value = transposed[column * transposed_stride + row] + add[row * add_stride + column]
            out[row * out_stride + column] = clamped(value, is_clamped, bounds)
            compiler_barrier()
