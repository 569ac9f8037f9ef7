"""bfloat16, float16 and int8 on numba, against formulas written out here."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchyard.core.cases import Case
from benchyard.core.errors import BadInput
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard_worker.kernels.benchmark import run_untimed
from tests.support.kernels import guarded_memory, prepared, problems, unpinned_team

each_low_precision = pytest.mark.parametrize("dtype", LOW_PRECISIONS)
SIZES = st.integers(1, 40) | st.sampled_from([1, 67, 131, 1031])


def layer_of(dtype, shape, team=None, **params):
    sizes = dict(zip(("batch", "inputs", "outputs"), shape, strict=True))
    return prepared("fully-connected", "numba", team, dtype=dtype, **sizes, **params)


@each_low_precision
@settings(max_examples=50)
@given(
    shape=st.tuples(st.integers(1, 50), SIZES, SIZES),
    weights=st.sampled_from(["packed", "dynamic"]),
    cache=st.sampled_from(["cold", "warm"]),
    is_clamped=st.booleans(),
    threads=st.integers(1, 2),
)
@example(shape=(43, 9001, 70), weights="dynamic", cache="warm", is_clamped=True, threads=1)
@example(shape=(7, 9001, 1030), weights="dynamic", cache="warm", is_clamped=False, threads=1)
@example(shape=(2000, 4200, 70), weights="packed", cache="cold", is_clamped=False, threads=1)
def test_a_layer_is_right_in_every_copy(dtype, shape, weights, cache, is_clamped, threads):
    bounds = {"clamp_min": -1, "clamp_max": 2} if is_clamped else {}
    with guarded_memory():
        benchmark = layer_of(
            dtype, shape, unpinned_team(threads), weights=weights, cache=cache, **bounds
        )
        layer = benchmark.layer
        run_untimed(benchmark.staged("fully-connected", len(layer.copies)))
        found = layer.outputs.astype(float)
        assert problems(benchmark) == {}
    sums = layer.x.astype(float) @ layer.weights.astype(float).T + layer.bias
    if dtype == "int8":
        expected = np.rint(np.float32(sums) * np.float32(layer.scale)).clip(-128, 127)
        tolerances = {"rtol": 0}
    else:
        expected, tolerances = (
            sums,
            {"rtol": 2**-8 if dtype == "bfloat16" else 2**-11, "atol": 1e-3},
        )
    expected = expected.clip(*bounds.values()) if bounds else expected
    np.testing.assert_allclose(found, np.broadcast_to(expected, found.shape), **tolerances)


@pytest.mark.parametrize("weights", ["packed", "dynamic"])
def test_the_longest_int8_sum_of_extremes_is_exact(weights):
    benchmark = layer_of("int8", (3, 130_000, 3), weights=weights, cache="warm")
    assert (benchmark.layer.x[0] == -128).all()
    assert (benchmark.layer.weights[0] == -128).all()
    assert problems(benchmark) == {}


@pytest.mark.parametrize(("dtype", "fault"), [("int8", 1), ("bfloat16", 0.25), ("float16", 0.03)])
def test_one_slightly_wrong_weight_fails_the_check(dtype, fault):
    benchmark = layer_of(dtype, (9, 2000, 40), weights="dynamic", cache="warm")
    stored = benchmark.layer.stored_weights
    stored[0, 77] = float(stored[0, 77]) + fault
    assert problems(benchmark)


@each_low_precision
def test_a_result_names_its_instructions_and_its_error(dtype):
    layer, peak = layer_of(dtype, (20, 300, 40)), prepared("peak", "numba", dtype=dtype)
    assert problems(layer) == problems(peak) == {}
    details = layer.details("fully-connected")
    assert details["instructions"] == peak.details("peak")["instructions"]
    assert details["instructions"].startswith(("native (", "emulated ("))
    half_a_step = {"bfloat16": 2**-8, "float16": 2**-11, "int8": 0.5 / 127}[dtype]
    assert half_a_step / 4 < float(details["error against float64"]) < 1.02 * half_a_step


@pytest.mark.parametrize(
    ("params", "backend", "cause"),
    [
        ({"inputs": 130_001}, "auto", "overflow"),
        ({"clamp_max": 0.5}, "auto", "whole number"),
        ({}, "numpy", "numpy has no int8"),
    ],
)
def test_an_impossible_int8_case_is_refused(params, backend, cause):
    with pytest.raises(BadInput, match=cause):
        Case.parse("fully-connected", params | {"dtype": "int8"}, backend)
