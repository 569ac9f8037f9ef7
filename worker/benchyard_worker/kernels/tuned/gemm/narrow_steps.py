"""The compiled steps of a GEMM in a low precision. See arithmetic.py for its 32-bit words.

The microkernel leaves a tile's raw sums in L1. From there they get their bias and are scaled,
clamped and narrowed. Six rows of A at a time are widened into L1, so that the microkernel only has
to broadcast them.
"""

from functools import cache
from typing import Any

from llvmlite import ir
from numba import types

from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES, intrinsic
from benchyard_worker.kernels.tuned.emitter import I64, Emitter
from benchyard_worker.kernels.tuned.gemm import heuristics
from benchyard_worker.kernels.tuned.gemm.arithmetic import ARITHMETIC, WORD_BYTES
from benchyard_worker.kernels.tuned.gemm.loops import tile_height
from benchyard_worker.kernels.tuned.gemm.microkernel import (
    PANEL_VECTORS,
    PANELS_SPANNED,
    TILE_ROWS,
    tile,
)
from benchyard_worker.kernels.tuned.program import (
    AnyLayout,
    Bytes,
    Contiguous,
    RowMajor,
    Step,
    named_step,
)
from benchyard_worker.kernels.tuned.vectors import advance, copy_elements

LANES = VECTOR_BYTES // WORD_BYTES
PANEL = PANEL_VECTORS * LANES
IS_FIRST, IS_LAST = 1, 2  # The bits of `stage`: which block along the depth this is.
# A thread's scratch memory has these parts, in this order. The partial sums take the rest.
_PART_STRIDE = heuristics.DEPTH_BLOCK_BYTES // WORD_BYTES // 2 + LANES
_A_STRIDE = 2 * _PART_STRIDE + LANES  # It is no multiple of a page, so rows use other cache sets.
_TILE_WIDTH = max(PANELS_SPANNED) * PANEL
_ZEROS, _TILE_SUMS = 0, _TILE_WIDTH
_WIDE_A = _TILE_SUMS + TILE_ROWS * _TILE_WIDTH
PARTIAL_SUMS = _WIDE_A + TILE_ROWS * _A_STRIDE


def max_depth(dtype: str) -> int:
    """Of one block, in words. Both parts of a widened row must fit `_A_STRIDE`."""
    return heuristics.DEPTH_BLOCK_BYTES // WORD_BYTES // ARITHMETIC[dtype].parts


def _each_vector(emit: Emitter, count: Any) -> Any:
    """Yields the offset of each whole vector and None, and then that of the rest and its length."""
    builder = emit.builder
    whole, rest = builder.udiv(count, I64(LANES)), builder.urem(count, I64(LANES))
    with emit.loop(whole) as loop:
        yield builder.mul(loop.index, I64(LANES)), None
    with builder.if_then(builder.icmp_signed("!=", rest, I64(0))):
        yield builder.sub(count, rest), rest


@intrinsic
def _widen_row(typing: Any, dtype: Any, target: Any, source: Any, depth: Any) -> Any:
    arithmetic = ARITHMETIC[dtype.literal_value]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, ir.FloatType())
        for at, rest in _each_vector(emit, args[3]):
            words = emit.load(emit.at(args[2], at), rest and emit.mask_of_first(rest))
            words = arithmetic.arrange(emit, words)
            for part in range(arithmetic.parts):
                to = emit.at(emit.at(args[1], part * _PART_STRIDE), at)
                emit.store(arithmetic.a_operand(emit, words, part), to)

    return types.void(dtype, target, source, types.intp), generate


@intrinsic
def _write_outputs(
    typing: Any, dtype: Any, shape: Any, out: Any, sums: Any, terms: Any, constants: Any
) -> Any:
    """out = narrow(clamp(scale · (sums + bias − corrections))).

    shape: (rows, columns)
    out, sums: (pointer, row stride)
    terms: (bias, corrections), which like `sums` are padded to whole vectors
    constants: the scale, the lowest output and the highest
    """
    arithmetic = ARITHMETIC[dtype.literal_value]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, ir.FloatType())
        (rows, columns), out, sums, (bias, corrections) = map(emit.unpack, args[1:5])
        scale, *bounds = (emit.splat(builder.load(emit.at(args[5], n))) for n in range(3))
        element = ir.IntType(8 * arithmetic.output_bytes).as_pointer()
        for at, rest in _each_vector(emit, columns):
            term = emit.load(emit.at(bias, at))
            if arithmetic.offsets_a:
                both = (
                    emit.as_integers(x, 32) for x in (term, emit.load(emit.at(corrections, at)))
                )
                term = emit.as_vector(builder.sub(*both))
            with emit.loop(rows) as row:
                total = emit.load(emit.at(emit.at(sums[0], row.index, sums[1]), at))
                value = arithmetic.scaled(emit, arithmetic.add(emit, total, term), scale)
                for comparison, bound in zip("<>", bounds, strict=True):
                    value = builder.select(
                        builder.fcmp_ordered(comparison, value, bound), bound, value
                    )
                to = emit.at(builder.bitcast(emit.at(out[0], row.index, out[1]), element), at)
                if rest:
                    emit.store_first([(arithmetic.narrow(emit, value), to)], rest)
                else:
                    emit.store(arithmetic.narrow(emit, value), to)

    return types.void(dtype, shape, out, sums, terms, constants), generate


@intrinsic
def _finish_panel(
    typing: Any, dtype: Any, panel: Any, vectors: Any, depth: Any, corrections: Any, is_first: Any
) -> Any:
    arithmetic = ARITHMETIC[dtype.literal_value]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, ir.FloatType())
        _, panel, vectors, depth, corrections, is_first = args
        if arithmetic.arranges:
            with emit.loop(builder.mul(vectors, depth)) as loop:
                at = emit.at(panel, loop.index, LANES)
                emit.store(arithmetic.arrange(emit, emit.load(at)), at)
        for count in (
            emit.cases(vectors, range(1, PANEL_VECTORS + 1)) if arithmetic.offsets_a else ()
        ):
            zero, places = emit.constant(0), [emit.at(corrections, n * LANES) for n in range(count)]
            sums = [emit.variable(builder.select(is_first, zero, emit.load(at))) for at in places]
            with emit.loop(depth) as loop:
                for n, slot in enumerate(sums):
                    words = emit.load(emit.at(emit.at(panel, loop.index, count * LANES), n * LANES))
                    offset = arithmetic.a_operand(emit, zero, 0)
                    builder.store(
                        arithmetic.multiply_add(emit, builder.load(slot), offset, words), slot
                    )
            for slot, at in zip(sums, places, strict=True):
                emit.store(builder.load(slot), at)

    return types.void(dtype, panel, types.intp, types.intp, corrections, types.boolean), generate


@cache
def finish_packing(dtype: str) -> Step:
    def step(b: Contiguous, corrections: Contiguous, depth: int, columns: int, stage: int) -> None:
        """Arrange a packed block, and add up what a row of zeros in A would give with it."""
        for first in range(0, columns, PANEL):
            vectors = (min(PANEL, columns - first) + LANES - 1) // LANES
            own = advance(b, first * depth), advance(corrections, first)
            _finish_panel(dtype, own[0], vectors, depth, own[1], stage & IS_FIRST != 0)

    return named_step(step, f"finish_packing_{dtype}")


@cache
def multiply_narrow_block(dtype: str) -> Step:
    widens, item_bytes = ARITHMETIC[dtype].changes_a, ARITHMETIC[dtype].output_bytes

    def step(
        out: Bytes,
        out_stride: int,
        bias: Contiguous,
        corrections: Contiguous,
        constants: Contiguous,
        a: RowMajor,
        a_stride: int,
        b: Contiguous,
        rows: int,
        columns: int,
        depth: int,
        stage: int,
        scratch: Contiguous,
        prefetch: AnyLayout,
        prefetch_stride: int,
        prefetch_jump: int,
    ) -> None:
        """As `multiply_block`. Between blocks along the depth, the sums wait in `scratch`."""
        padded_columns = (columns + LANES - 1) // LANES * LANES
        tile_sums = advance(scratch, _TILE_SUMS), _TILE_WIDTH
        prefetch_offset = row = 0
        while row < rows:
            height = tile_height(rows - row)
            a_rows = advance(a, row * a_stride), a_stride, _PART_STRIDE
            if widens:
                for n in range(height):
                    to = advance(scratch, _WIDE_A + n * _A_STRIDE)
                    _widen_row(dtype, to, advance(a, (row + n) * a_stride), depth)
                a_rows = advance(scratch, _WIDE_A), _A_STRIDE, _PART_STRIDE
            widest = PANELS_SPANNED[height] * PANEL
            column = 0
            while column < columns:
                width = widest if column + widest <= columns else min(PANEL, columns - column)
                waiting = (
                    advance(scratch, PARTIAL_SUMS + row * padded_columns + column),
                    padded_columns,
                )
                tile(
                    dtype,
                    (height, width, depth),
                    tile_sums if stage & IS_LAST else waiting,
                    (advance(scratch, _ZEROS), 0) if stage & IS_FIRST else waiting,
                    a_rows,
                    advance(b, column * depth),
                    (0, constants),
                    (advance(prefetch, prefetch_offset), prefetch_stride),
                )
                if stage & IS_LAST:
                    target = advance(out, row * out_stride + column * item_bytes), out_stride
                    terms = advance(bias, column), advance(corrections, column)
                    _write_outputs(dtype, (height, width), target, tile_sums, terms, constants)
                prefetch_offset += prefetch_jump
                column += width
            row += height

    return named_step(step, f"multiply_block_{dtype}")


@cache
def write_outputs(dtype: str) -> Step:
    def step(
        out: Bytes,
        out_stride: int,
        bias: Contiguous,
        corrections: Contiguous,
        constants: Contiguous,
        sums: RowMajor,
        sums_stride: int,
        rows: int,
        columns: int,
    ) -> None:
        matrices = (out, out_stride), (sums, sums_stride)
        _write_outputs(
            dtype, (rows, columns), matrices[0], matrices[1], (bias, corrections), constants
        )

    return named_step(step, f"write_outputs_{dtype}")


def copy_rows(
    target: RowMajor,
    target_stride: int,
    source: RowMajor,
    source_stride: int,
    rows: int,
    length: int,
) -> None:
    for row in range(rows):
        copy_elements(
            advance(target, row * target_stride), advance(source, row * source_stride), length
        )
