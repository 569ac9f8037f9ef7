"""A kernel gets bare addresses, so wrong arguments must be refused before any launch."""

import numpy as np
import pytest

from benchyard_worker.kernels.cuda.module import Module
from benchyard_worker.kernels.memory import to_host
from benchyard_worker.kernels.operations import copy, operations_on

SOURCE = """
extern "C" __global__ void __launch_bounds__(32)
scale(Vector* __restrict__ out, const double* unused,
      real factor, Index lane) {
    out->lane[lane] = factor;
}
"""


def launch(*arguments, kernel="scale"):
    return Module("float32", SOURCE).launch(kernel, 1, 1, *arguments)


def test_suitable_arguments_reach_the_kernel(card):
    out = card.zeros((4,), "float32")
    launch(out, None, np.float32(3), 2)()
    assert to_host(out).tolist() == [0, 0, 3, 0]


def test_a_kernel_flushes_subnormal_numbers_to_zero(card):
    source = SOURCE.replace("= factor", "= factor * factor")
    out = card.zeros((4,), "float32")
    for lane, factor in enumerate(np.float32([2.0**-63, 2.0**-64])):
        Module("float32", source).launch("scale", 1, 1, out, None, factor, lane)()
    assert to_host(out).tolist() == [2.0**-126, 0, 0, 0]


def test_unsuitable_arguments_are_refused_by_name(card):
    out, doubles, three = card.zeros((8,), "float32"), card.zeros((8,), "float64"), np.float32(3)
    for arguments, message in [
        ((out, doubles, three), r"scale takes 4 arguments \(out, unused, factor, lane\); got 3"),
        ((doubles, doubles, three, 2), "out of the kernel scale .* float32; got float64"),
        ((out, out, three, 2), "unused .* float64; got float32"),
        ((to_host(out), doubles, three, 2), "out .* got numpy.ndarray"),
        ((out[::2], doubles, three, 2), "out .* must be contiguous"),
        ((out[1:], doubles, three, 2), "out .* aligned to 16 bytes"),
        ((out, doubles, 3.0, 2), "factor .* numpy.float32; got float"),
        ((out, doubles, three, 2.0), "lane .* an integer; got float"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            launch(*arguments)
    with pytest.raises(ValueError, match="declares no kernel shift"):
        launch(kernel="shift")


def test_an_operation_on_unsuitable_matrices_is_refused_while_recording(card):
    ops = operations_on("cupy", card, "float32")
    square, doubles = ops.zeros(4, 4), card.zeros((4, 4), "float64")
    for body, message in [
        (lambda: ops.gemm(square, square, square[:3]), "cannot give the shape"),
        (lambda: ops.gemm(square, doubles, square), "operand a .* float32; got float64"),
        (lambda: ops.gemm(square.T, square, square), "operand out .* contiguous rows"),
        (lambda: ops.gemm(square, square, ops.zeros(4, 8)[:, ::2]), "operand b .* contiguous"),
        (lambda: ops.elementwise(copy, [square], [square, square]), "got 1 and 2"),
        (lambda: ops.elementwise(copy, [square.T], [square]), "operand 0 .* contiguous rows"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            ops.routine(body)
