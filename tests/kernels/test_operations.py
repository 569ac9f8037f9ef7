import ctypes
import mmap

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchyard_worker.kernels.benchmark import run_untimed
from benchyard_worker.kernels.operations import operations_on
from benchyard_worker.kernels.rnn.cells import tanh_forward
from tests.support.kernels import each_backend, each_dtype, unpinned_team

SIZES = st.integers(1, 70) | st.sampled_from([1, 97, 131, 523])


def activations(m, x):
    return m.sigmoid(x), m.tanh(x), m.relu(x)


def perform(ops, body):
    run_untimed(ops.routine(body)(1))


def before_a_guard_page(values):
    """A copy that ends just before an unreadable page, so that reading past its end crashes."""
    size = -(-values.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    guard_page = ctypes.c_void_p(pages.ctypes.data + size)
    assert ctypes.CDLL(None).mprotect(guard_page, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    copy = pages[size - values.nbytes : size].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@each_dtype
@settings(max_examples=150)
@given(
    shape=st.tuples(SIZES, SIZES, SIZES),
    flips=st.tuples(st.booleans(), st.booleans()),
    is_packed=st.booleans(),
    add=st.sampled_from([None, "row", "out"]),
    threads=st.integers(1, 3),
)
@example(shape=(7, 4201, 9), flips=(False, True), is_packed=True, add="row", threads=2)
@example(shape=(7, 1203, 10), flips=(False, True), is_packed=False, add="out", threads=1)
@example(shape=(29, 2111, 71), flips=(False, True), is_packed=False, add="row", threads=2)
@example(shape=(31, 2111, 523), flips=(False, True), is_packed=False, add="out", threads=2)
@example(shape=(63, 5003, 251), flips=(False, True), is_packed=False, add="row", threads=1)
@example(shape=(523, 2100, 33), flips=(True, False), is_packed=False, add="out", threads=1)
def test_the_tuned_product_is_right_for_any_layout(dtype, shape, flips, is_packed, add, threads):
    rows, depth, columns = shape
    random = np.random.default_rng(sum(shape))

    def drawn(*size, flip=False):  # Whole numbers, so that the product is exact.
        values = random.integers(-8, 9, size[::-1] if flip else size).astype(dtype)
        return before_a_guard_page(values).T if flip else before_a_guard_page(values)

    a, b = drawn(rows, depth, flip=flips[0]), drawn(depth, columns, flip=flips[1])
    out = drawn(rows, columns)
    added = {None: None, "row": drawn(columns), "out": out}[add]
    expected = a @ b + (0 if added is None else added)
    ops = operations_on("numba", unpinned_team(threads), dtype)
    right = ops.prepack(b) if is_packed else b
    if is_packed:
        perform(ops, lambda: ops.repack(right))
    perform(ops, lambda: ops.gemm(out, a, right, added))
    np.testing.assert_array_equal(out, expected)


@each_dtype
@pytest.mark.parametrize("columns", [1, 7, 16, 37])
def test_a_fused_formula_stays_inside_its_rows(dtype, columns):
    ops = operations_on("numba", unpinned_team(), dtype)
    x = before_a_guard_page(np.linspace(-1, 1, 3 * columns, dtype=dtype).reshape(3, columns))
    out = np.full((3, columns + 20), -7, dtype)
    perform(ops, lambda: ops.elementwise(tanh_forward, [x, x, x], [out[:, :columns]]))
    np.testing.assert_allclose(out[:, :columns], np.tanh(2 * x), atol=1e-6)
    assert (out[:, columns:] == -7).all()


@each_backend
@each_dtype
def test_activations_are_right_to_a_few_units_in_the_last_place(backend, dtype):
    sizes = np.concatenate([np.geomspace(1e-30, 1e30, 20_000), np.linspace(0, 760, 200_000)])
    x = np.concatenate([sizes, -sizes, [np.inf, -np.inf, np.nan]]).astype(dtype)[None]
    found = np.empty((3, *x.shape), dtype)
    ops = operations_on(backend, unpinned_team(), dtype)
    perform(ops, lambda: ops.elementwise(activations, [x], list(found)))
    wide = x.astype(np.longdouble)
    with np.errstate(over="ignore"):
        sigmoid = np.where(wide < 0, np.exp(np.minimum(wide, 0)), 1) / (1 + np.exp(-abs(wide)))
    for values, expected in zip(found, [sigmoid, np.tanh(wide), np.maximum(wide, 0)], strict=True):
        np.testing.assert_array_max_ulp(values[:, :-1], expected.astype(dtype)[:, :-1], maxulp=4)
        assert np.isnan(values[0, -1])
