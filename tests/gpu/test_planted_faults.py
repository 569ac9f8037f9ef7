"""A fault in the CUDA source, or in what launches it, fails the workload's check."""

import numpy as np
import pytest

from benchyard_worker.kernels.cuda import graphs
from benchyard_worker.kernels.cuda import module as cuda_module
from tests.gpu.environment import GpuTeam, gemm, only_on_standins
from tests.support.kernels import prepared, problems

STREAM = {"elements": 4099}
LAYER = {"batch": 64, "inputs": 64, "outputs": 64}
IMAGES = {"batch": 3, "channels": 2, "height": 31, "width": 29}
NETWORK = {"steps": 4, "batch": 3, "inputs": 5, "hidden": 37}
FAULTS = [
    ("stream", STREAM, "x + s * y", "y + s * x"),
    ("stream", STREAM, "if (first < n % LANES)\n", "if (false)\n"),
    ("stream", STREAM, "half > 0", "half > 1"),
    ("fully-connected", LAYER | {"clamp_max": 16}, "value > high ? high : value", "value"),
    ("fully-connected", LAYER | {"dtype": "int8"}, "__float2int_rn(", "int("),
    ("fully-connected", LAYER | {"dtype": "bfloat16", "clamp_min": -99}, "bits + 0x7FFF", "bits"),
    ("im2col", IMAGES, "< unsigned(WIDTH)", "< unsigned(WIDTH - 1)"),
    ("peak", {}, "int round = 0", "int round = 1"),
    ("rnn", NETWORK, "int p = 0", "int p = 1"),
    ("rnn", NETWORK, "(1 + exp(", "(real(1.001) + exp("),
    ("rnn", NETWORK, "values[i] -= *rate", "values[i] += *rate"),
    ("pi-lstm", {"digits": 7}, "- (i == target)", ""),
    # On a card the outcome of a race is left to chance.
    *(
        pytest.param("rnn", params, right, wrong, marks=only_on_standins)
        for params, right, wrong in [
            (NETWORK, "void wait() { __syncthreads(); }", "void wait() {}"),
            (NETWORK | {"hidden": 128}, "arrivals() < expected", "false"),
        ]
    ),
]


def found(workload, params, tf32=False):
    with np.errstate(invalid="ignore"):
        return problems(prepared(workload, "cupy", GpuTeam(tf32), **params))


@pytest.mark.parametrize(("workload", "params", "right", "wrong"), FAULTS)
def test_a_fault_in_the_source_is_caught(monkeypatch, short_peak, workload, params, right, wrong):
    assert found(workload, params) == {}
    compiled = cuda_module.compiled
    monkeypatch.setattr(
        cuda_module, "compiled", lambda source, name: compiled(source.replace(right, wrong), name)
    )
    assert found(workload, params)


def test_tf32_that_was_not_asked_for_is_caught():
    assert found("fully-connected", LAYER | {"batch": 256, "outputs": 256}, tf32=True)


def test_a_product_without_its_bias_is_caught(monkeypatch):
    right = gemm._launches
    monkeypatch.setattr(gemm, "_launches", lambda *given: right(*given[:-1], None))
    assert found("fully-connected", LAYER)


def test_a_graph_that_drops_a_call_is_caught(monkeypatch):
    capture = graphs.GraphRunner._capture
    monkeypatch.setattr(
        graphs.GraphRunner,
        "_capture",
        lambda self, turns: capture(self, turns[: max(1, len(turns) - 1)]),
    )
    assert found("fully-connected", LAYER)


@pytest.mark.parametrize("name", ["host-to-device", "device-to-host"])
def test_a_transfer_that_copies_nothing_is_caught(card, name):
    benchmark = prepared("stream", "cupy", card, **STREAM)
    benchmark.copies[name] = lambda: None
    assert list(problems(benchmark)) == [name]
