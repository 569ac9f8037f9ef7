"""fully-connected and im2col, against formulas written out here."""

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from benchyard_worker.kernels.benchmark import run_untimed
from tests.support.kernels import (
    assert_convolution_matches,
    each_backend,
    each_dtype,
    guarded_memory,
    prepared,
    problems,
    unpinned_team,
)

SIZES = st.integers(1, 40) | st.sampled_from([1, 67, 131, 1031])


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@each_backend
@each_dtype
@settings(max_examples=60)
@given(
    shape=st.tuples(st.integers(1, 50), SIZES, SIZES),
    weights=st.sampled_from(["packed", "dynamic"]),
    cache=st.sampled_from(["cold", "warm"]),
    is_clamped=st.booleans(),
    threads=st.integers(1, 2),
)
@example(shape=(31, 700, 203), weights="dynamic", cache="cold", is_clamped=True, threads=1)
def test_fully_connected_is_right_in_every_copy(
    backend, dtype, shape, weights, cache, is_clamped, threads
):
    params = dict(zip(("batch", "inputs", "outputs"), shape, strict=True))
    low, high = (shape[1] / 4, shape[1] / 4 + 1) if is_clamped else (-np.inf, np.inf)
    params |= {"clamp_min": low, "clamp_max": high} if is_clamped else {}
    params |= {"weights": weights, "cache": cache, "dtype": dtype}
    with guarded_memory():
        benchmark = prepared("fully-connected", backend, unpinned_team(threads), **params)
        layer = benchmark.layer
        run_untimed(benchmark.staged("fully-connected", len(layer.copies)))
        expected = (np.einsum("bi,oi", layer.x, layer.weights, dtype=float) + layer.bias).clip(
            low, high
        )
        np.testing.assert_allclose(layer.outputs, [expected] * len(layer.copies), rtol=1e-5)
        assert problems(benchmark) == {}


@each_backend
def test_a_cold_layer_moves_to_the_next_copy_with_each_call_and_sample(backend):
    team = unpinned_team(cache=12_500)
    benchmark = prepared("fully-connected", backend, team, batch=15, inputs=48, outputs=64)
    assert len(benchmark.layer.copies) == 1 + 7  # 8 × 12,500 / 16,384 bytes, rounded up.
    for calls in (2, 3):
        run_untimed(benchmark.staged("fully-connected", calls))
    assert list(benchmark.layer.outputs.any(axis=(1, 2))) == [True] * 5 + [False] * 3


@each_backend
@each_dtype
@settings(max_examples=120)
@given(
    planes=pairs(1, 4),
    size=pairs(1, 45),
    kernel=pairs(1, 7),
    stride=pairs(1, 4),
    padding=pairs(0, 5),
    threads=st.integers(1, 2),
    cache=st.sampled_from([0, 2**40]),
)
@example((2, 3), (301, 157), (3, 5), (2, 1), (1, 2), 2, 0)
@example((131, 2), (13, 13), (1, 1), (1, 1), (0, 0), 2, 0)
@example((3, 2), (150, 211), (2, 2), (5, 3), (3, 0), 1, 0)
@example((3, 2), (37, 79), (1, 1), (3, 2), (0, 0), 2, 2**40)
def test_im2col_is_exact(backend, dtype, planes, size, kernel, stride, padding, threads, cache):
    assume(all(size[i] + 2 * padding[i] >= kernel[i] for i in (0, 1)))
    params = dict(zip(("batch", "channels", "height", "width"), planes + size, strict=True))
    params |= {"kernel": kernel, "stride": stride, "padding": padding, "dtype": dtype}
    with guarded_memory():
        benchmark = prepared("im2col", backend, unpinned_team(threads, cache), **params)
        assert problems(benchmark) == {}
    images = benchmark.images
    padded = np.pad(images.input, [(0, 0), (0, 0), (padding[0],) * 2, (padding[1],) * 2])
    out = [(padded.shape[2 + i] - kernel[i]) // stride[i] + 1 for i in (0, 1)]
    c, i, j, n, y, x = np.indices((planes[1], *kernel, planes[0], *out), sparse=True)
    expected = padded[n, c, y * stride[0] + i, x * stride[1] + j]
    assert np.array_equal(images.columns, expected.reshape(planes[1] * kernel[0] * kernel[1], -1))


@each_backend
@pytest.mark.parametrize("name", ["conv2d", "conv_bias"])
def test_im2col_and_a_product_match_the_outside_convolutions(network_fixture, backend, name):
    assert_convolution_matches(backend, unpinned_team(), network_fixture(name))
