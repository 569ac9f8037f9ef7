"""Helpers for running kernels inside the test process."""

import json
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from benchyard.core.cases import Case
from benchyard.core.catalogue.rnn import RnnParameters
from benchyard_worker.kernels import memory
from benchyard_worker.kernels.benchmark import prepare_case, run_untimed
from benchyard_worker.kernels.rnn.network import Network
from benchyard_worker.kernels.team import Caches, Team

NETWORKS = Path(__file__).parents[3] / "shared/data/networks"
GUARD, GUARD_LENGTH = -7, 1024
FIXTURES = [
    "gru_small",
    "lstm_bidirectional",
    "lstm_fwd_bkwd_medium",
    "lstm_fwd_bkwd_small",
    "rnn_fwd_bkwd_bidirectional_2_layers",
    "rnn_fwd_bkwd_single",
    "rnn_fwd_bkwd_single_seq_len_1",
    "rnn_fwd_bkwd_single_seq_len_3",
]
each_backend = pytest.mark.parametrize("backend", ["numpy", "numba"])
each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64"])


def unpinned_team(threads=1, cache=2**16, l2_bytes=2**15):
    """A thread team with small caches, so that small shapes are cut into blocks too."""
    return Team([None] * threads, Caches(cache, l2_bytes))


def prepared(workload, backend, team=None, **params):
    team = team or unpinned_team()
    case = Case.parse(workload, params | {"threads": team.size}, backend)
    return prepare_case(case, team)


def problems(benchmark):
    """Run each kernel, and return the problems that the check finds, by kernel."""
    for name in (name for group in benchmark.groups for name in group):
        run_untimed(benchmark.staged(name, 2))
    return {name: check.problem for name, check in benchmark.check().items() if not check.passed}


@contextmanager
def guarded_memory():
    """Put guard values on both sides of each array that kernels allocate, and check them after."""
    guards, allocate = [], memory.aligned_empty

    def guarded(length, dtype, page_offset=0):
        whole = allocate(length + 2 * GUARD_LENGTH, dtype, page_offset)
        whole[:] = GUARD
        guards.extend([whole[:GUARD_LENGTH], whole[-GUARD_LENGTH:]])
        return whole[GUARD_LENGTH:-GUARD_LENGTH]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "aligned_empty", guarded)
        yield
    assert guards
    assert all((guard == GUARD).all() for guard in guards)


def routine(network, *passes):
    staged = network.ops.routine(lambda: [getattr(network, name)() for name in passes])
    return lambda: run_untimed(staged(1))


def network_fixture_reader(folder):
    """Reads the network fixtures of the zenu project, which are not part of this repository."""
    if not folder.is_dir():
        pytest.skip("the outside network fixtures are not beside this checkout")

    def read(name):
        arrays = json.loads((folder / f"{name}.json").read_text())
        return {
            k.removeprefix("rnn."): np.reshape(v["data"], v["shape"]) for k, v in arrays.items()
        }

    return read


def assert_network_matches(ops, name, arrays):
    steps, batch, inputs = arrays["input"].shape
    shape = RnnParameters(
        cell=name.split("_")[0].replace("rnn", "relu"),
        steps=steps,
        batch=batch,
        inputs=inputs,
        hidden=arrays["weight_hh_l0"].shape[1],
        layers=sum(f"bias_ih_l{layer}" in arrays for layer in range(9)),
        bidirectional="bias_ih_l0_reverse" in arrays,
    )
    network = Network(ops, shape)
    for key, weights in network.weights.named.items():
        memory.assign(weights, arrays[key])
    memory.assign(network.input, arrays["input"])
    network.output_gradient.fill(1)
    routine(network, "repack", "forward", "backward_data", "backward_weights")()
    found = {f"{key}_grad": gradient for key, gradient in network.gradients.named.items()}
    found |= {"output": network.output, "input_grad": network.input_gradient}
    found = {key: memory.to_host(values) for key, values in found.items()}
    if "hidden" in arrays:
        found["hidden"] = [memory.to_host(layer[-1]) for layer in network.activations[1:]]
    assert set(arrays) - set(found) <= {*network.weights.named, "input", "output_grad"}
    for key, values in found.items():
        np.testing.assert_allclose(values, arrays[key], rtol=0, atol=1e-5, err_msg=key)


def assert_convolution_matches(backend, team, arrays):
    benchmark = prepared("im2col", backend, team, batch=1, channels=3, height=32, width=32)
    memory.assign(benchmark.images.input, arrays["input"])
    run_untimed(benchmark.staged("im2col", 1))
    output = arrays["filter"].reshape(16, -1) @ memory.to_host(benchmark.images.columns)
    output += arrays.get("bias", np.zeros(16))[:, None]
    np.testing.assert_allclose(output.reshape(1, 16, 32, 32), arrays["output"], rtol=0, atol=1e-4)
