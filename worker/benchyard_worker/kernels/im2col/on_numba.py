"""im2col, tuned.

A unit of work is a few images, or a band of one, in one channel. It is copied once into a small
padded buffer, with its columns sorted by their phase under the stride. Every row of the output is
then a plain run of that buffer. Runs are joined in a register, so whatever the width, the output is
written in whole aligned vectors, and beyond the caches with streaming stores. Padding is the same
thing with a kernel of one.
"""

from typing import Any, NamedTuple

import numpy as np

from benchyard_worker.kernels.benchmark import Staged
from benchyard_worker.kernels.im2col.images import Images
from benchyard_worker.kernels.memory import Array, aligned_zeros
from benchyard_worker.kernels.team import split
from benchyard_worker.kernels.tuned.compiler import TARGET, VECTOR_BYTES, inlined
from benchyard_worker.kernels.tuned.program import Integers, Pointer, Program
from benchyard_worker.kernels.tuned.vectors import (
    advance,
    blend,
    fence,
    forget_memory,
    lanes,
    load,
    store,
    store_lanes,
    store_streaming,
    zeros,
)

_BUFFER_BYTES = 2**15
_BYTES_FOR_A_THREAD = 2**16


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
    unit_rows: int  # Of the output. Fewer than all only with one image to a unit.
    line: int  # The length of one phase of one row in the buffer.
    streaming: int


@inlined
def _fill_line(line: Any, row: Any, first: int, count: int, stride: int) -> None:
    if stride > 2:
        for x in range(count):
            line[x] = row[first + x * stride]
    elif stride == 2:  # A constant, so that the compiler can use shuffles.
        for x in range(count):
            line[x] = row[first + 2 * x]
    elif count < lanes(line):
        for x in range(count):
            line[x] = row[first + x]
            forget_memory()
    else:
        last = count - lanes(line)
        for x in range(0, last, lanes(line)):
            store(line, x, load(row, first + x))
        store(line, last, load(row, first + last))


@inlined
def _fill(buffer: Any, source: Any, g: Any, images: int, first_row: int, rows: int) -> None:
    """The buffer is [phase, image, row, line]. Its side margins are zero, and stay so."""
    for phase in range(min(g.column_stride, g.kernel_columns)):
        start = max(0, (g.left - phase + g.column_stride - 1) // g.column_stride)
        first = start * g.column_stride + phase - g.left
        count = min(g.line - start, (g.width - first + g.column_stride - 1) // g.column_stride)
        for image in range(images):
            line = advance(
                buffer, (phase * g.unit_images + image) * _buffer_rows(g) * g.line + start
            )
            for row in range(rows):
                y = first_row + row
                if g.row_stride > g.kernel_rows and row % g.row_stride >= g.kernel_rows:
                    continue  # The kernel steps over it.
                if 0 <= y < g.height:
                    pixels = advance(source, (image * g.channels * g.height + y) * g.width)
                    _fill_line(advance(line, row * g.line), pixels, first, count, g.column_stride)
                else:
                    for x in range(count):
                        line[row * g.line + x] = 0


@inlined
def _buffer_rows(g: Any) -> int:
    return (g.unit_rows - 1) * g.row_stride + g.kernel_rows  # type: ignore[no-any-return]


@inlined
def _put(streaming: bool, out: Any, at: int, vector: Any) -> None:
    if streaming:
        store_streaming(out, at, vector)
    else:
        store(out, at, vector)


@inlined
def _join_runs(streaming: bool, out: Any, start: int, source: Any, counts: Any, steps: Any) -> None:
    """Write [images, runs, length] of `source` from out[start] on. `out` is aligned."""
    images, runs, length = counts
    vector = lanes(out)
    filled = skipped = start % vector
    at, pending = start - filled, zeros(out)
    for image in range(images):
        for index in range(runs):
            run = advance(source, image * steps[0] + index * steps[1])
            pending = blend(filled, pending, load(run, -filled))
            x = vector - filled
            if length < x:
                filled += length
                continue
            if skipped:
                store_lanes(out, at, pending, skipped, vector)
                skipped = 0
            else:
                _put(streaming, out, at, pending)
            at += vector
            while x + vector <= length:
                _put(streaming, out, at, load(run, x))
                forget_memory()  # Runs are short: unrolling would cost more than it saves.
                at, x = at + vector, x + vector
            pending, filled = load(run, x), length - x
    if filled:
        store_lanes(out, at, pending, skipped, filled)


def unfold(
    out: Pointer, source: Pointer, buffer: Pointer, geometry: Integers, first: int, end: int
) -> None:
    n = geometry
    g = Geometry(
        n[0],
        n[1],
        n[2],
        n[3],
        n[4],
        n[5],
        n[6],
        n[7],
        n[8],
        n[9],
        n[10],
        n[11],
        n[12],
        n[13],
        n[14],
        n[15],
    )
    bands = (g.out_height + g.unit_rows - 1) // g.unit_rows
    groups = (g.batch + g.unit_images - 1) // g.unit_images
    plane = _buffer_rows(g) * g.line
    for unit in range(first, end):
        channel, image = unit // bands // groups, unit // bands % groups * g.unit_images
        row = unit % bands * g.unit_rows
        images, rows = min(g.unit_images, g.batch - image), min(g.unit_rows, g.out_height - row)
        pixels = advance(source, (image * g.channels + channel) * g.height * g.width)
        needed = (rows - 1) * g.row_stride + g.kernel_rows
        _fill(buffer, pixels, g, images, row * g.row_stride - g.top, needed)
        steps = (plane, g.row_stride * g.line)
        # Rows that follow each other in the buffer are one run.
        counts = (
            (images, 1, rows * g.line) if steps[1] == g.out_width else (images, rows, g.out_width)
        )
        for i in range(g.kernel_rows):
            for j in range(g.kernel_columns):
                out_row = (channel * g.kernel_rows + i) * g.kernel_columns + j
                start = ((out_row * g.batch + image) * g.out_height + row) * g.out_width
                phase, shift = j % g.column_stride, j // g.column_stride
                runs = advance(buffer, phase * g.unit_images * plane + i * g.line + shift)
                if g.streaming:
                    _join_runs(True, out, start, runs, counts, steps)
                else:
                    _join_runs(False, out, start, runs, counts, steps)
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

    def _streams(self, out: Array) -> bool:
        return out.nbytes + self._images.input.nbytes > self._images.team.caches.reachable

    def _record(self, out: Array, *shape: int) -> Program:
        team = self._images.team
        g = Geometry(*shape, 0, 0, 0, self._streams(out))  # type: ignore[call-arg]
        threads = min(team.size, max(1, out.nbytes // _BYTES_FOR_A_THREAD))
        line = g.out_width + (g.kernel_columns - 1) // g.column_stride
        phases = min(g.column_stride, g.kernel_columns)
        fitting = _BUFFER_BYTES // (out.itemsize * phases * line * g.row_stride)
        # Enough rows to outweigh those that bands share, and enough units for every thread.
        fitting = max(fitting, 2 * g.kernel_rows)
        fitting = min(fitting, -(-g.channels * g.batch * g.out_height // threads))
        bands = -(-g.out_height // fitting)
        groups = -(-g.batch // max(1, fitting // g.out_height))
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
        stores = "streaming" if self._streams(out) else "cached"
        return TARGET | {"stores": stores, "threads used": str(self._programs[name].threads_used)}
