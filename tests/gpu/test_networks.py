"""The shared networks, with their time loops in one kernel and step by step."""

import math

import pytest

from benchyard_worker.kernels.cuda.tuning import Tuning
from benchyard_worker.kernels.operations import operations_on
from tests.gpu.environment import ON_GPU, ROOT, GpuTeam
from tests.support.kernels import FIXTURES, assert_network_matches, each_dtype, prepared, problems

FORMS = {"in one kernel": Tuning(), "step by step": Tuning(loop_register_bytes=0)}
SIZES = ("steps", "batch", "inputs", "hidden", "layers", "bidirectional")
each_form = pytest.mark.parametrize("form", FORMS)


@each_form
@pytest.mark.parametrize("dtype", ["float32", "float64"] if ON_GPU else ["float32"])
@pytest.mark.parametrize("name", FIXTURES)
def test_outputs_and_gradients_match_the_outside_fixtures(network_fixture, form, dtype, name):
    ops = operations_on("cupy", GpuTeam(tuning=FORMS[form]), dtype)
    assert_network_matches(ops, name, network_fixture(name))
    assert ops.details == {"time loops": form}


@each_form
@pytest.mark.parametrize(
    ("cell", "sizes", "dtype"),
    [
        ("lstm", (1, 1, 1, 1, 1, False), "float32"),
        ("lstm", (3, 2, 5, 128, 1, False), "float32"),  # More weights than one block holds.
        ("gru", (4, 3, 7, 37, 2, True), "float64"),
        ("relu", (5, 9, 3, 70, 3, True), "float32"),
        ("tanh", (2, 2, 19, 255, 1, True), "float64"),
    ],
)
def test_a_network_passes_its_check(form, cell, sizes, dtype):
    params = dict(zip(SIZES, sizes, strict=True)) | {"cell": cell, "dtype": dtype}
    benchmark = prepared("rnn", "cupy", GpuTeam(tuning=FORMS[form]), **params)
    assert problems(benchmark) == {}
    assert benchmark.details("train-step") == {"time loops": form}


@pytest.mark.parametrize(
    ("cell", "sizes", "dtype"),
    [
        ("lstm", (5, 7, 3, 20, 1, True), "float32"),  # Rows and units fill the last blocks in part.
        ("gru", (4, 3, 2, 19, 1, False), "float64"),  # Rows that are not aligned to vectors.
    ],
)
def test_blocks_that_share_the_weights_wait_for_each_other(cell, sizes, dtype):
    params = dict(zip(SIZES, sizes, strict=True)) | {"cell": cell, "dtype": dtype}
    small_blocks = Tuning(loop_threads=32, loop_register_bytes=256)
    benchmark = prepared("rnn", "cupy", GpuTeam(tuning=small_blocks), **params)
    assert problems(benchmark) == {}
    assert benchmark.details("train-step") == {"time loops": "in one kernel"}


def test_a_deep_network_passes_although_its_vanishing_gradients_are_flushed_to_zero(card):
    sizes = {"layers": 64, "hidden": 8, "inputs": 8, "steps": 2, "batch": 256}
    checks = prepared("rnn", "cupy", card, **sizes).check()
    assert [check.problem for check in checks.values() if not check.passed] == []


@pytest.mark.parametrize("cell", ["lstm", "relu"])
def test_a_network_in_tf32_passes_its_wider_check(cell):
    params = {"steps": 12, "batch": 8, "inputs": 64, "hidden": 64, "layers": 2, "tf32": True}
    card = GpuTeam(tf32=True, tuning=FORMS["step by step"])
    assert problems(prepared("rnn", "cupy", card, cell=cell, **params)) == {}


def test_the_docs_give_the_tolerance_that_tf32_adds():
    def added_exponent(workload, name, **sizes):
        exact, rounded = (
            prepared(workload, "cupy", GpuTeam(tf32), tf32=tf32, **sizes).check()[name].tolerance
            for tf32 in (False, True)
        )
        return f"2^{math.log2(rounded - exact):.3g}"

    layer = added_exponent("fully-connected", "fully-connected", batch=1, cache="warm")
    network = added_exponent("rnn", "forward", steps=1, batch=1, inputs=1, hidden=1, layers=2)
    docs = " ".join((ROOT / "docs/gpu.md").read_text().split())
    assert f"by {layer} for `fully-connected` and by {network} for `rnn`." in docs


@each_dtype
def test_pi_lstm_matches_its_reference_and_learns(card, dtype):
    benchmark = prepared("pi-lstm", "cupy", card, digits=100 if ON_GPU else 12, dtype=dtype)
    assert problems(benchmark) == {}
    assert benchmark.curve("epoch")[-1] < benchmark.curve("epoch")[0]
