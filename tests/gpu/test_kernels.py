"""The CUDA kernels and the products, through each workload's own check."""

import numpy as np
import pytest

from benchyard_worker.kernels.benchmark import run_untimed
from benchyard_worker.kernels.cuda import elementwise, graphs
from benchyard_worker.kernels.cuda.tuning import Tuning
from benchyard_worker.kernels.memory import assign, to_host
from benchyard_worker.kernels.operations import operations_on
from benchyard_worker.kernels.team import Caches
from tests.gpu.environment import GpuTeam, gemm, only_on_standins
from tests.support.kernels import assert_convolution_matches, each_dtype, prepared, problems

IMAGE = ("batch", "channels", "height", "width", "kernel", "stride", "padding")


@each_dtype
@pytest.mark.parametrize("elements", [1, 3, 4, 2047, 2049, 70_003])
def test_stream_and_its_transfers_are_right_at_any_length(card, dtype, elements):
    benchmark = prepared("stream", "cupy", card, elements=elements, dtype=dtype)
    assert problems(benchmark) == {}
    assert benchmark.groups[-1] == ("host-to-device", "device-to-host")


@pytest.mark.parametrize("kernel", ["copy", "mul", "dot"])
def test_a_stream_kernel_touches_no_array_that_it_does_not_use(card, kernel):
    assert problems(prepared("stream", "cupy", card, elements=1001, kernels=kernel)) == {}


@each_dtype
@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 16, 8), (7, 1, 3), (5, 67, 1), (33, 131, 29)])
@pytest.mark.parametrize("bounds", [{}, {"clamp_min": 0.5, "clamp_max": 30}])
def test_fully_connected_is_right_in_every_copy(card, dtype, shape, bounds):
    card.caches = Caches(2**12, 2**12)  # A real cache takes 400,000 copies of the smallest.
    sizes = dict(zip(("batch", "inputs", "outputs"), shape, strict=True))
    benchmark = prepared("fully-connected", "cupy", card, dtype=dtype, **sizes, **bounds)
    assert problems(benchmark) == {}
    layer = benchmark.layer
    run_untimed(benchmark.staged("fully-connected", len(layer.copies)))
    expected = np.einsum("bi,oi", layer.x, layer.weights, dtype=float) + layer.bias
    clamped = expected.clip(bounds.get("clamp_min", -np.inf), bounds.get("clamp_max", np.inf))
    np.testing.assert_allclose(to_host(layer.outputs[-1]), clamped, rtol=1e-5)


def test_a_cold_layer_rotates_past_the_l2_cache_from_one_sample_to_the_next(card):
    benchmark = prepared("fully-connected", "cupy", card, batch=15, inputs=16, outputs=64)
    copies = benchmark.layer.copies
    assert copies[1:].nbytes >= 8 * card.caches.total_bytes
    for calls in (1, 2, 2):
        run_untimed(benchmark.staged("fully-connected", calls))
    written = to_host(benchmark.layer.outputs).any(axis=(1, 2))
    assert list(np.flatnonzero(written)) == [0, 1, 2, 3, 4]


def test_calls_beyond_one_graph_take_every_turn_once(card, monkeypatch):
    monkeypatch.setattr(graphs, "_LAUNCHES_PER_GRAPH", 4)
    counts, minus_one, rate = (card.zeros(shape, "float32") for shape in [(7, 1), (1,), (1,)])
    minus_one.fill(-1)
    rate.fill(1)
    calls = graphs.GraphRunner(
        card, lambda turn: [elementwise.sgd_update(counts[turn], minus_one, rate)], period=7
    )
    for count in (1, 9, 9, 100, 3):
        run_untimed(calls.staged(count))
    assert to_host(counts).ravel().tolist() == [18] * 3 + [17] * 4


def test_float32_keeps_all_its_bits_unless_the_case_asks_for_tf32():
    def error(tf32):
        sizes = {"batch": 256, "inputs": 64, "outputs": 256, "cache": "warm", "tf32": tf32}
        check = prepared("fully-connected", "cupy", GpuTeam(tf32), **sizes).check()[
            "fully-connected"
        ]
        assert check.passed
        return check

    exact, rounded = error(tf32=False), error(tf32=True)
    assert exact.error < exact.tolerance < rounded.error


@pytest.mark.parametrize(("dtype", "seed"), [("float32", 4), ("float64", 5)])
def test_a_product_is_right_for_any_layout(card, dtype, seed, monkeypatch):
    monkeypatch.setattr(gemm, "MAX_ROWS", 16)
    random, ops = np.random.default_rng(seed), operations_on("cupy", card, dtype)

    def drawn(rows, columns, may_flip=True):
        """Whole numbers, so that the product is exact, somewhere inside a larger matrix."""
        flip, (before, after) = may_flip and random.integers(2), random.integers(3, size=2).tolist()
        rows, columns = (columns, rows) if flip else (rows, columns)
        whole = ops.zeros(rows, before + columns + after)
        assign(whole, random.integers(-8, 9, whole.shape))
        part = whole[:, before : before + columns]
        return part.T if flip else part

    for _ in range(75):
        rows, depth, columns = random.choice([1, 2, 7, 16, 37], 3).tolist()
        a, b, out = drawn(rows, depth), drawn(depth, columns), drawn(rows, columns, False)
        adds = [None, drawn(1, columns, False)[0], out, drawn(rows, columns, False)]
        add = adds[random.integers(4)]
        expected = to_host(a) @ to_host(b) + (0 if add is None else to_host(add))
        run_untimed(ops.routine(lambda: ops.gemm(out, a, b, add))(1))  # noqa: B023
        np.testing.assert_array_equal(to_host(out), expected)


@only_on_standins
def test_the_bias_is_added_apart_where_cublas_will_not(machine):
    machine({}, cublas_adds_no_bias=True)
    sizes = {"batch": 3, "inputs": 41, "outputs": 43}  # No other test has planned these.
    assert problems(prepared("fully-connected", "cupy", GpuTeam(), **sizes)) == {}


@pytest.mark.parametrize(
    ("image", "dtype"),
    [
        ((1, 1, 1, 1, 1, 1, 0), "float32"),
        ((3, 2, 31, 29, 3, 1, 1), "float32"),
        ((2, 3, 45, 38, (2, 9), (3, 2), (0, 5)), "float64"),
        ((5, 2, 40, 23, (1, 2), (1, 4), (3, 0)), "float32"),
        ((1, 2, 3, 2, (11, 8), 1, 4), "float64"),
    ],
)
def test_im2col_is_exact(card, image, dtype):
    params = dict(zip(IMAGE, image, strict=True))
    assert problems(prepared("im2col", "cupy", card, dtype=dtype, **params)) == {}


@pytest.mark.parametrize("name", ["conv2d", "conv_bias"])
def test_im2col_and_a_product_match_the_outside_convolutions(card, network_fixture, name):
    assert_convolution_matches("cupy", card, network_fixture(name))


@each_dtype
def test_peak_does_every_multiply_add(card, short_peak, dtype):
    assert problems(prepared("peak", "cupy", card, dtype=dtype)) == {}


@pytest.mark.parametrize(
    ("workload", "params"),
    [
        ("stream", {"elements": 9001, "dtype": "float32"}),
        ("im2col", dict(zip(IMAGE, (3, 2, 31, 29, 3, 1, 1), strict=True))),
        ("fully-connected", {"batch": 33, "inputs": 131, "outputs": 29}),
    ],
)
def test_other_tunings_are_right_too(workload, params):
    stream = {"stream_threads": 128, "stream_vectors": 4, "dot_threads_per_multiprocessor": 128}
    tuning = Tuning(
        graphs=False, im2col_threads=64, im2col_elements=36, product_candidates=1, **stream
    )
    assert problems(prepared(workload, "cupy", GpuTeam(tuning=tuning), **params)) == {}
