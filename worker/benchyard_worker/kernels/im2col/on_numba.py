"""im2col on numba.

The work is cut into units: a few images, or a band of rows of one image, in one channel. Each unit
is copied once into a small zero-padded buffer, with its columns grouped by phase (the column modulo
the stride). Every row of the output is then a contiguous run of that buffer, so the rest is plain
vector copies.

When the output is larger than the caches, consecutive runs are joined in a register. Whatever the
width, the output is then written in whole aligned vectors, with streaming stores. Padding is the
same operation with a 1×1 kernel.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from benchyard_worker.kernels.benchmark import Staged
from benchyard_worker.kernels.im2col.images import Images
from benchyard_worker.kernels.memory import Array, aligned_zeros
from benchyard_worker.kernels.team import split
from benchyard_worker.kernels.tuned.compiler import TARGET_DETAILS, VECTOR_BYTES, inlined, intrinsic
from benchyard_worker.kernels.tuned.program import Contiguous, Integers, Program
from benchyard_worker.kernels.tuned.vectors import (
    advance,
    blend,
    compiler_barrier,
    fence,
    lanes,
    load,
    load_strided,
    prefetch,
    store,
    store_lanes,
    store_streaming,
    zeros,
)

_BUFFER_BYTES = 2**15
_MIN_BYTES_PER_THREAD = 2**16
# The prefetch rate is input elements per output element, in fixed point with this many bits.
_RATE_BITS = 10


class Geometry(NamedTuple):
    batch: int
    channels: int
    height: int
    width: int
    kernel_rows: int
    kernel_columns: int
    row_stride: int
    column_stride: int
    top: int
    left: int
    out_height: int
    out_width: int
    unit_images: int
    unit_rows: int  # Output rows in a unit. They are fewer than all only if a unit is one image.
    line: int  # The length of one phase of one row in the buffer.
    streaming: int


@intrinsic
def _read_geometry(typing: Any, numbers: Any) -> Any:
    record = types.NamedUniTuple(types.int64, len(Geometry._fields), Geometry)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.bitcast(args[0], context.get_value_type(record).as_pointer()))

    return record(numbers), generate


@inlined
def _load_strided(row: Any, at: int, stride: int) -> Any:
    if stride == 1:
        return load(row, at)
    if stride == 2:
        return load_strided(row, at, 2)
    return load_strided(row, at, 3) if stride == 3 else load_strided(row, at, 4)


@inlined
def _copy_lines(
    target: Any, source: Any, lines: int, strides: Any, count: int, stride: int
) -> None:
    """`count` must be at least a vector. A line's last vector overlaps the previous one."""
    last = count - lanes(target)
    for line in range(lines):
        to, row = advance(target, line * strides[0]), advance(source, line * strides[1])
        x = 0
        while x < last:
            store(to, x, _load_strided(row, x * stride, stride))
            compiler_barrier()  # Lines are short: unrolling would cost more than it saves.
            x += lanes(target)
        store(to, last, _load_strided(row, last * stride, stride))


@inlined
def _gather_lines(
    target: Any, source: Any, lines: int, strides: Any, count: int, stride: int, may_overrun: bool
) -> None:
    """Copy every `stride`-th element of each line. Strides up to 4 get loops of their own.

    With `may_overrun`, a short line is read as a whole vector, and written with zeros after it.
    """
    if may_overrun and 0 < count < lanes(target) and stride <= 4:
        for line in range(lines):
            whole = _load_strided(source, line * strides[1], stride)
            store(target, line * strides[0], blend(count, whole, zeros(target)))
    elif count < lanes(target) or stride > 4:
        for line in range(lines):
            for x in range(count):
                target[line * strides[0] + x] = source[line * strides[1] + x * stride]
                compiler_barrier()
    elif stride == 1:
        _copy_lines(target, source, lines, strides, count, 1)
    elif stride == 2:
        _copy_lines(target, source, lines, strides, count, 2)
    elif stride == 3:
        _copy_lines(target, source, lines, strides, count, 3)
    else:
        _copy_lines(target, source, lines, strides, count, 4)


@inlined
def _fill_buffer(
    buffer: Any, source: Any, g: Any, images: int, first_row: int, rows: int, may_overread: bool
) -> None:
    """Copy a unit's input into the buffer, whose axes are [phase, image, row, column].

    The padding to the left and right is zero from the start, and stays zero.
    """
    top = min(rows, max(0, -first_row))
    bottom = max(top, min(rows, g.height - first_row))
    # If the stride skips input rows, only the used rows are copied, in a pass for each kernel row.
    passes, row_skip = (g.kernel_rows, g.row_stride) if g.kernel_rows < g.row_stride else (1, 1)
    for phase in range(min(g.column_stride, g.kernel_columns)):
        start = max(0, (g.left - phase + g.column_stride - 1) // g.column_stride)
        first = start * g.column_stride + phase - g.left
        count = min(g.line - start, (g.width - first + g.column_stride - 1) // g.column_stride)
        for image in range(images):
            plane = advance(buffer, (phase * g.unit_images + image) * _buffer_rows(g) * g.line)
            pixels = advance(source, (image * g.channels * g.height + first_row) * g.width + first)
            for row in range(passes):
                row = top + (row - top) % row_skip
                _gather_lines(
                    advance(plane, row * g.line + start),
                    advance(pixels, row * g.width),
                    (bottom - row + row_skip - 1) // row_skip,
                    (row_skip * g.line, row_skip * g.width),
                    count,
                    g.column_stride,
                    # With one pass, lines are written in address order.
                    may_overread and passes == 1,
                )
            if g.unit_rows < g.out_height:  # The previous band left data in the padding rows.
                for x in range(top * g.line):
                    plane[x] = 0
                for x in range(bottom * g.line, rows * g.line):
                    plane[x] = 0


@inlined
def _buffer_rows(g: Any) -> int:
    return (g.unit_rows - 1) * g.row_stride + g.kernel_rows  # type: ignore[no-any-return]


@inlined
def _stream_runs(
    out: Any, start: int, source: Any, counts: Any, strides: Any, next_input: Any
) -> None:
    """Write [images, runs, length] of `source` from out[start] on, with streaming stores.

    `out` must be aligned to a vector. `pending` collects `filled` lanes until it is a whole vector.
    Meanwhile the next unit's input is prefetched: `next_input` is (pointer, image stride, rate).
    """
    images, runs, length = counts
    vector = lanes(out)
    filled = skipped = start % vector
    at, pending = start - filled, zeros(out)
    for image in range(images):
        upcoming, image_start = advance(next_input[0], image * next_input[1]), at
        for index in range(runs):
            prefetch(upcoming, (at - image_start) * next_input[2] >> _RATE_BITS)
            run = advance(source, image * strides[0] + index * strides[1])
            pending = blend(filled, pending, load(run, -filled))
            x = vector - filled
            if length < x:
                filled += length
                continue
            if skipped:
                store_lanes(out, at, pending, skipped, vector)
                skipped = 0
            else:
                store_streaming(out, at, pending)
            at += vector
            while x + vector <= length:
                prefetch(upcoming, (at - image_start) * next_input[2] >> _RATE_BITS)
                store_streaming(out, at, load(run, x))
                compiler_barrier()  # Runs are short: unrolling would cost more than it saves.
                at, x = at + vector, x + vector
            pending, filled = load(run, x), length - x
    if filled:
        store_lanes(out, at, pending, skipped, filled)


@inlined
def _copy_runs(out: Any, source: Any, counts: Any, strides: Any) -> None:
    """Write [images, runs, length] of `source` with plain, unaligned stores."""
    images, runs, length = counts
    for image in range(images):
        to, plane = advance(out, image * runs * length), advance(source, image * strides[0])
        if length >= lanes(out):
            _copy_lines(to, plane, runs, (length, strides[1]), length, 1)
            continue
        # A short run is stored as a whole vector. The next run overwrites the excess.
        room = (images - image) * runs * length
        for run in range(runs):
            if run * length + lanes(out) <= room:
                store(to, run * length, load(plane, run * strides[1]))
                continue
            for x in range(length):
                to[run * length + x] = plane[run * strides[1] + x]
                compiler_barrier()


@inlined
def _locate_unit(g: Any, unit: int) -> Any:
    """A unit's channel, first image and first output row, and the offset of its input plane."""
    bands = (g.out_height + g.unit_rows - 1) // g.unit_rows
    groups = (g.batch + g.unit_images - 1) // g.unit_images
    channel, image = unit // bands // groups, unit // bands % groups * g.unit_images
    offset = (image * g.channels + channel) * g.height * g.width
    return channel, image, unit % bands * g.unit_rows, offset


def unfold(
    out: Contiguous,
    source: Contiguous,
    buffer: Contiguous,
    geometry: Integers,
    first: int,
    end: int,
) -> None:
    g = _read_geometry(geometry)
    image_stride, plane = g.channels * g.height * g.width, _buffer_rows(g) * g.line
    positions = g.kernel_rows * g.kernel_columns
    for unit in range(first, end):
        channel, image, row, offset = _locate_unit(g, unit)
        images, rows = min(g.unit_images, g.batch - image), min(g.unit_rows, g.out_height - row)
        top_row, input_rows = row * g.row_stride - g.top, (rows - 1) * g.row_stride + g.kernel_rows
        lowest = offset + top_row * g.width
        highest = lowest + (images - 1) * image_stride + input_rows * g.width
        is_unpadded = g.top + g.left == 0
        if (
            is_unpadded
            and positions == 1
            and g.column_stride > 1
            and not g.streaming
            and g.out_width >= lanes(out)
        ):
            for each in range(images):  # Each pixel is used once, so a buffer would only cost.
                start = ((channel * g.batch + image + each) * g.out_height + row) * g.out_width
                to, pixels = advance(out, start), advance(source, lowest + each * image_stride)
                strides = (g.out_width, g.row_stride * g.width)
                _gather_lines(to, pixels, rows, strides, g.out_width, g.column_stride, False)
            continue
        # With no padding and a stride of 1, the input is read in place. Its very ends are not,
        # because a vector load could run past them.
        is_direct = is_unpadded and g.column_stride == 1
        if is_direct and lowest >= lanes(out) and highest + lanes(out) <= g.batch * image_stride:
            pixels, strides = advance(source, lowest), (image_stride, g.row_stride * g.line)
        else:
            may_overread = highest + lanes(out) * g.column_stride <= g.batch * image_stride
            _fill_buffer(
                buffer, advance(source, offset), g, images, top_row, input_rows, may_overread
            )
            pixels, strides = advance(buffer, 0), (plane, g.row_stride * g.line)
        # Rows that are adjacent in memory form one run.
        runs = (1, rows * g.line) if strides[1] == g.out_width else (rows, g.out_width)
        counts = (images, runs[0], runs[1])
        _, _, next_row, next_offset = _locate_unit(g, unit + 1)
        upcoming = next_offset + max(0, next_row * g.row_stride - g.top) * g.width
        prefetch_elements = min(input_rows, g.height) * g.width // positions + 1
        prefetch_rate = (prefetch_elements << _RATE_BITS) // (rows * g.out_width) + 1
        for position in range(positions):
            i, j = divmod(position, g.kernel_columns)
            start = (
                ((channel * positions + position) * g.batch + image) * g.out_height + row
            ) * g.out_width
            shift, phase = divmod(j, g.column_stride)
            window = advance(pixels, phase * g.unit_images * plane + i * g.line + shift)
            next_input = (
                advance(source, upcoming + position * prefetch_elements),
                image_stride,
                prefetch_rate,
            )
            if g.streaming:
                _stream_runs(out, start, window, counts, strides, next_input)
            else:
                _copy_runs(advance(out, start), window, counts, strides)
    fence()


class Kernels:
    def __init__(self, images: Images) -> None:
        self._images = images
        params = images.params
        size = (params.height, params.width)
        planes = (params.batch * params.channels, 1, *size)
        windows = (*params.kernel, *params.stride, *params.padding, *params.output_size)
        self._programs = {
            "padding": self._record(
                images.padded, *planes, 1, 1, 1, 1, *params.padding, *params.padded_size
            ),
            "im2col": self._record(images.columns, params.batch, params.channels, *size, *windows),
        }

    def _uses_streaming_stores(self, out: Array) -> bool:
        return out.nbytes + self._images.input.nbytes > self._images.team.caches.total_bytes

    def _record(self, out: Array, *shape: int) -> Program:
        team = self._images.team
        g = Geometry(*shape, 0, 0, 0, self._uses_streaming_stores(out))  # type: ignore[call-arg]
        threads = min(team.size, max(1, out.nbytes // _MIN_BYTES_PER_THREAD))
        line = g.out_width + (g.kernel_columns - 1) // g.column_stride
        phases = min(g.column_stride, g.kernel_columns)
        max_rows = _BUFFER_BYTES // (out.itemsize * phases * line * g.row_stride)
        # A unit needs enough rows to outweigh the overlap between bands, and there must be enough
        # units for every thread.
        max_rows = max(max_rows, 2 * g.kernel_rows)
        max_rows = min(max_rows, -(-g.channels * g.batch * g.out_height // threads))
        bands = -(-g.out_height // max_rows)
        groups = -(-g.batch // max(1, max_rows // g.out_height))
        g = g._replace(
            unit_images=-(-g.batch // groups), unit_rows=-(-g.out_height // bands), line=line
        )
        units = g.channels * -(-g.batch // g.unit_images) * -(-g.out_height // g.unit_rows)
        length = phases * g.unit_images * _buffer_rows.py_func(g) * line  # type: ignore[attr-defined]
        margin = VECTOR_BYTES // out.itemsize  # Joining runs reads a little past both their ends.
        program = Program(team, out.dtype)
        for rank, part in enumerate(split(units, min(threads, units))):
            buffer = aligned_zeros((length + 2 * margin,), out.dtype)[margin:]
            operands = (out, self._images.input, buffer, np.array(g, np.int64))
            program.add(rank, unfold, *operands, part.start, part.stop)
        program.finish()
        return program

    def staged(self, name: str, calls: int) -> Staged:
        return self._programs[name].staged(calls)

    def details(self, name: str) -> dict[str, str | None]:
        out = self._images.padded if name == "padding" else self._images.columns
        stores = "streaming" if self._uses_streaming_stores(out) else "cached"
        return TARGET_DETAILS | {
            "stores": stores,
            "threads used": str(self._programs[name].threads_used),
        }
