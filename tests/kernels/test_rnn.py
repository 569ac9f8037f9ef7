import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchyard.core.catalogue.rnn import RnnParameters
from benchyard_worker.kernels.benchmark import run_untimed
from benchyard_worker.kernels.operations import operations_on
from benchyard_worker.kernels.pi_lstm.digits import decimals_of_pi
from benchyard_worker.kernels.rnn.network import Network
from tests.support.kernels import (
    FIXTURES,
    assert_network_matches,
    each_backend,
    each_dtype,
    guarded_memory,
    prepared,
    problems,
    routine,
    unpinned_team,
)

CELLS = ["lstm", "gru", "relu", "tanh"]


@each_backend
@each_dtype
@pytest.mark.parametrize("name", FIXTURES)
def test_outputs_and_gradients_match_the_outside_fixtures(network_fixture, backend, dtype, name):
    ops = operations_on(backend, unpinned_team(), dtype)
    assert_network_matches(ops, name, network_fixture(name))


@each_backend
@pytest.mark.parametrize("cell", CELLS)
def test_gradients_match_finite_differences(backend, cell):
    shape = RnnParameters(
        cell=cell, steps=3, batch=2, inputs=3, hidden=2, layers=2, bidirectional=True
    )
    network = Network(operations_on(backend, unpinned_team(), "float64"), shape)
    random = np.random.default_rng(1)
    for array in (*network.weights.named.values(), network.input, network.output_gradient):
        array[:] = random.uniform(-1, 1, array.shape)
    forward = routine(network, "repack", "forward")
    forward()
    routine(network, "backward_data", "backward_weights")()

    def loss_with(array, index, change):
        array[index] += change
        forward()
        array[index] -= change
        return (network.output * network.output_gradient).sum()

    pairs = zip(network.weights.named.values(), network.gradients.named.values(), strict=True)
    for array, gradient in [*pairs, (network.input, network.input_gradient)]:
        for index in np.ndindex(array.shape):
            slope = (loss_with(array, index, 1e-6) - loss_with(array, index, -1e-6)) / 2e-6
            assert gradient[index] == pytest.approx(slope, abs=1e-7)


@each_backend
@each_dtype
@settings(max_examples=30)
@given(
    cell=st.sampled_from(CELLS),
    sizes=st.tuples(st.integers(1, 5), st.integers(1, 19), st.integers(1, 37), st.integers(1, 70)),
    layers=st.integers(1, 3),
    bidirectional=st.booleans(),
    threads=st.integers(1, 2),
)
@example(cell="lstm", sizes=(1, 1, 1, 1), layers=1, bidirectional=False, threads=2)
@example(cell="lstm", sizes=(2, 2, 3, 8), layers=120, bidirectional=False, threads=1)
@example(cell="tanh", sizes=(5, 3, 2, 1), layers=2, bidirectional=True, threads=1)
@example(cell="gru", sizes=(3, 2, 5, 211), layers=2, bidirectional=True, threads=2)
@example(cell="relu", sizes=(9, 67, 131, 139), layers=2, bidirectional=True, threads=2)
def test_any_shape_passes_its_check(backend, dtype, cell, sizes, layers, bidirectional, threads):
    params = dict(zip(("steps", "batch", "inputs", "hidden"), sizes, strict=True))
    params |= {"cell": cell, "layers": layers, "bidirectional": bidirectional, "dtype": dtype}
    with guarded_memory():
        assert problems(prepared("rnn", backend, unpinned_team(threads), **params)) == {}


@each_backend
@pytest.mark.parametrize(
    ("cell", "dtype", "sizes", "layers"),
    [
        ("tanh", "float32", (1, 1, 256, 1), 1),  # Inputs that could saturate the gates.
        ("lstm", "float64", (1, 1, 4096, 4), 1),
        ("lstm", "float32", (3, 1, 3, 1), 40),  # Depth that could magnify roundings.
        ("relu", "float32", (64, 16_385, 1, 2), 1),  # Sums that could drift.
        ("gru", "float64", (7, 1171, 2, 3), 1),
    ],
)
def test_an_ill_conditioned_shape_passes_too(backend, cell, dtype, sizes, layers):
    params = dict(zip(("steps", "batch", "inputs", "hidden"), sizes, strict=True))
    with guarded_memory():
        benchmark = prepared("rnn", backend, cell=cell, dtype=dtype, layers=layers, **params)
        assert problems(benchmark) == {}


def test_a_wrong_gradient_is_caught_above_layers_that_none_reaches(monkeypatch):
    right = Network.backward_data

    def doubled_at_the_top(network):
        right(network)
        network.activation_gradients[-2][...] *= 2

    monkeypatch.setattr(Network, "backward_data", doubled_at_the_top)
    benchmark = prepared("rnn", "numpy", steps=8, batch=8, inputs=32, hidden=32, layers=64)
    assert "input gradient" in problems(benchmark)["backward-data"]
    assert not benchmark.network.input_gradient.any()


def test_each_sample_of_a_training_step_starts_from_the_same_weights():
    benchmark = prepared("rnn", "numba", steps=2, batch=2, inputs=3, hidden=4, dtype="float64")
    start, ends = benchmark.network.weights.flat.copy(), []
    for _ in range(2):
        run_untimed(benchmark.staged("train-step", 5))
        ends.append(benchmark.network.weights.flat.copy())
    assert (ends[0] == ends[1]).all()
    assert (ends[0] != start).any()


def test_the_decimals_of_pi_are_computed():
    digits = "".join(map(str, decimals_of_pi(1000)))
    assert (digits[:10], digits[761:767], digits[-4:]) == ("1415926535", "999999", "1989")


@each_backend
@each_dtype
@pytest.mark.parametrize(("digits", "window", "windows"), [(100, 4, 95), (3, 1, 1), (20, 7, 12)])
def test_pi_lstm_matches_its_reference_and_learns(backend, dtype, digits, window, windows):
    with guarded_memory():
        benchmark = prepared("pi-lstm", backend, digits=digits, window=window, dtype=dtype)
        assert problems(benchmark) == {}
    assert len(benchmark.examples) == windows
    assert benchmark.curve("epoch")[-1] < benchmark.curve("epoch")[0]
