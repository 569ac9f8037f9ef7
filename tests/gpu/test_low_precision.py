"""Layers and the peak in bfloat16, float16 and int8."""

import numpy as np
import pytest

from benchyard.core.cases import Case
from benchyard.core.errors import UserError
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard_worker.kernels.benchmark import run_untimed
from benchyard_worker.kernels.cuda.module import Module
from benchyard_worker.kernels.memory import assign, numpy_dtype, to_host
from benchyard_worker.kernels.team import Caches
from tests.gpu.environment import ON_GPU, GpuTeam, matmul, narrow_on_cupy, only_on_standins
from tests.support.kernels import prepared, problems

each_precision = pytest.mark.parametrize("dtype", LOW_PRECISIONS)
each_of_16_bits = pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
SHAPES = [(1, 1, 1), (1, 16, 8), (7, 1, 3), (5, 67, 1), (33, 131, 29), (18, 48, 68)]


def layer_of(shape, dtype, **params):
    card = GpuTeam()
    card.caches = Caches(2**7, 2**7)  # A real cache takes 400,000 copies of the smallest.
    sizes = dict(zip(("batch", "inputs", "outputs"), shape, strict=True))
    return prepared("fully-connected", "cupy", card, dtype=dtype, **sizes, **params)


def always_pick(monkeypatch, index):
    """The first form is the one that cuBLASLt rounds, and the last the one with a second kernel."""
    monkeypatch.setattr(narrow_on_cupy, "pick_fastest", lambda team, candidates: index)


@each_precision
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("bounds", [{}, {"clamp_min": -2, "clamp_max": 3}])
def test_a_layer_of_any_shape_is_right_in_every_copy(dtype, shape, bounds):
    benchmark = layer_of(shape, dtype, **bounds)
    assert len(benchmark.layer.copies) > 1
    assert problems(benchmark) == {}


@each_precision
@pytest.mark.parametrize("index", [0, -1])
def test_each_form_is_right_in_blocks_of_rows(monkeypatch, dtype, index):
    always_pick(monkeypatch, index)
    monkeypatch.setattr(narrow_on_cupy, "MAX_ROWS", 16)
    monkeypatch.setattr(narrow_on_cupy, "_MAX_SUMS_BYTES", 1500)
    benchmark = layer_of((37, 40, 30), dtype)
    assert problems(benchmark) == {}
    if not ON_GPU:  # The stand-in's first algorithm rounds twice, so it must have been left out.
        form = "by cuBLASLt" if index == 0 and dtype != "int8" else "by a second kernel"
        assert benchmark.details("fully-connected")["bias and rounding"] == form


@only_on_standins
def test_a_second_kernel_adds_the_bias_where_cublas_will_not(machine, monkeypatch):
    machine({}, cublas_adds_no_bias=True)
    always_pick(monkeypatch, 0)
    benchmark = layer_of((3, 41, 43), "float16")
    assert problems(benchmark) == {}
    assert benchmark.details("fully-connected")["bias and rounding"] == "by a second kernel"


@each_of_16_bits
def test_rounding_matches_numpy_at_ties_and_extremes(card, dtype):
    ties = [1 + odd * 2.0**-bits for odd in (1, 3) for bits in (8, 11)]
    values = np.array([*ties, 65519, 65520, 3.4e38, np.inf, 3e-8, 1e-6, 0, np.nan], np.float32)
    values = np.stack([values, -values])
    values.view(np.uint32)[0, -1] = 0x7FFFFFFF  # This is the NaN that a GPU makes.
    y, sums = card.zeros(values.shape, np.uint16), card.zeros(values.shape, np.float32)
    bias, constants = card.zeros((12,), np.float32), card.zeros((3,), np.float32)
    assign(sums, values)
    assign(constants, (1, -np.inf, np.inf))
    module = Module("float32", narrow_on_cupy._SOURCE)
    module.launch(f"round_to_{dtype}", 1, 32, y, sums, bias, constants, 2, 12, 12)()
    with np.errstate(over="ignore", invalid="ignore"):
        expected = values.astype(numpy_dtype(dtype))
        found = to_host(y).view(expected.dtype)
        np.testing.assert_array_equal(found.astype(float), expected.astype(float))


@each_precision
def test_the_peak_does_the_work_that_it_declares(card, short_peak, dtype):
    benchmark = prepared("peak", "cupy", card, dtype=dtype)
    assert problems(benchmark) == {}
    # Both factors have ones in their first row, so the first sum counts its own terms.
    multiply_adds = benchmark._sums.size * float(benchmark._sums[0, 0])
    assert Case.parse("peak", {"dtype": dtype}, "cupy").work()["peak"].flops == 2 * multiply_adds


def test_a_peak_that_multiplies_nothing_is_caught(card, short_peak, monkeypatch):
    benchmark = prepared("peak", "cupy", card, dtype="int8")
    run_untimed(benchmark.staged("peak", 1))
    monkeypatch.setattr(matmul.Matmul, "__call__", lambda self: None)
    benchmark._runner._graphs.clear()
    assert problems(benchmark)


@only_on_standins
@pytest.mark.parametrize(
    ("capability", "instructions"),
    [("80", "native (tensor cores)"), ("61", "emulated (CUDA cores)")],
)
def test_a_result_says_whether_tensor_cores_ran(machine, short_peak, capability, instructions):
    machine({"capability": capability})
    benchmarks = {
        "peak": prepared("peak", "cupy", GpuTeam(), dtype="float16"),
        "fully-connected": layer_of((4, 16, 4), "int8"),
    }
    assert {each.details(name)["instructions"] for name, each in benchmarks.items()} == {
        instructions
    }


def test_tf32_does_not_apply_to_16_bits():
    sizes = {"batch": 2, "inputs": 8, "outputs": 8, "cache": "warm", "dtype": "float16"}
    assert problems(prepared("fully-connected", "cupy", GpuTeam(tf32=True), **sizes)) == {}


@only_on_standins
def test_a_precision_that_the_card_lacks_fails_readably(machine):
    machine({}, cublas_lacks="bfloat16")
    with pytest.raises(UserError, match="no algorithm for a product of 2×99×7 in bfloat16"):
        layer_of((2, 99, 7), "bfloat16")


def test_int8_still_saturates_on_the_side_that_has_no_clamp():
    assert problems(layer_of((5, 64, 8), "int8", clamp_min=0)) == {}
