"""The torch backend on CPUs. torch is an optional extra, so these tests skip without it."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.kernels import guarded_memory, prepared, problems, unpinned_team

torch = pytest.importorskip("torch")

each_float = pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16", "float16"])
LAYER = {"batch": 7, "inputs": 301, "outputs": 45}
IMAGES = {"batch": 3, "channels": 2, "height": 9, "width": 11, "kernel": "2x3", "padding": "1x2"}
NETWORK = {"steps": 6, "batch": 4, "inputs": 32, "hidden": 16}


@each_float
@pytest.mark.parametrize(("elements", "threads"), [(5, 1), (70_001, 3)])
def test_stream_passes_its_checks_over_many_rounds(dtype, elements, threads):
    stream = prepared("stream", "torch", unpinned_team(threads), dtype=dtype, elements=elements)
    for name in 7 * list(stream.groups[0]):
        with stream.staged(name, 2) as run:
            run()
    assert problems(stream) == {}


@each_float
def test_a_dot_that_drops_one_element_fails(monkeypatch, dtype):
    dot = torch.dot
    monkeypatch.setattr(torch, "dot", lambda a, b, out: dot(a[1:], b[1:], out=out))
    assert problems(prepared("stream", "torch", dtype=dtype, elements=70_001)).keys() == {"dot"}


@each_float
def test_a_triad_whose_scalar_is_a_tenth_off_fails(monkeypatch, dtype):
    add = torch.add
    monkeypatch.setattr(
        torch, "add", lambda a, b, out, alpha=1: add(a, b, out=out, alpha=1.1 * alpha)
    )
    assert problems(prepared("stream", "torch", dtype=dtype, elements=999, kernels="triad"))


@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16", "float16", "int8"])
@pytest.mark.parametrize(
    "params",
    [
        LAYER,
        LAYER | {"clamp_min": 0, "weights": "dynamic"},
        {"batch": 1, "inputs": 1, "outputs": 1},
    ],
)
def test_a_layer_is_right_in_every_copy(dtype, params):
    with guarded_memory():
        layer = prepared("fully-connected", "torch", dtype=dtype, rotation=1, **params)
        assert len(layer.layer.copies) > 1
        assert problems(layer) == {}


def test_a_bound_beyond_float16_clamps_nothing():
    layer = prepared("fully-connected", "torch", dtype="float16", clamp_max=1e30, **LAYER)
    assert problems(layer) == {}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16", "int8"])
def test_a_layer_that_drops_one_product_fails(dtype):
    layer = prepared("fully-connected", "torch", dtype=dtype, **LAYER)
    layer.layer.stored_weights[-1, 5] = 0
    assert problems(layer)


@each_float
def test_im2col_matches_bit_for_bit_and_a_wrong_order_fails(monkeypatch, dtype):
    assert problems(prepared("im2col", "torch", dtype=dtype, stride="1x2", **IMAGES)) == {}
    unfold = torch.nn.functional.unfold
    monkeypatch.setattr(torch.nn.functional, "unfold", lambda *given: unfold(*given).flip(1))
    assert problems(prepared("im2col", "torch", dtype=dtype, **IMAGES)).keys() == {"im2col"}


@each_float
@pytest.mark.parametrize("cell", ["lstm", "gru", "relu", "tanh"])
def test_a_stack_in_both_directions_passes_its_checks(dtype, cell):
    shape = NETWORK | {"cell": cell, "layers": 3, "bidirectional": True}
    assert problems(prepared("rnn", "torch", dtype=dtype, **shape)) == {}


def _drop_an_input(network, monkeypatch):
    kept = torch.arange(NETWORK["inputs"]) > 0
    network.module.register_forward_pre_hook(lambda module, given: given[0] * kept)


def _lose_a_step_of_the_gradient(network, monkeypatch):
    kept = (torch.arange(NETWORK["steps"]) > 0)[:, None, None]

    def cut(module, given, output):
        output[0].register_hook(lambda gradient: gradient * kept)

    network.module.register_forward_hook(cut)


def _shift_a_weights_gradient(network, monkeypatch):
    network.module.weight_hh_l0.register_hook(lambda gradient: gradient.roll(1, 1))


def _skip_the_update(network, monkeypatch):
    monkeypatch.setattr(torch, "_foreach_add_", lambda *given, alpha: None)


@each_float
@pytest.mark.parametrize(
    ("plant", "failing"),
    [
        (_drop_an_input, "forward"),
        (_lose_a_step_of_the_gradient, "backward-data"),
        (_shift_a_weights_gradient, "backward-weights"),
        (_skip_the_update, "train-step"),
    ],
)
def test_a_planted_fault_in_a_network_fails_its_pass(monkeypatch, dtype, plant, failing):
    network = prepared("rnn", "torch", dtype=dtype, **NETWORK)
    plant(network, monkeypatch)
    assert next(iter(problems(network))) == failing


_MEASURE_AND_LIST_BUSY_THREADS = """
import json, os, psutil
from benchyard.core.cases import Case
from benchyard_worker.harness.measuring import measure
params = {"threads": 2, "batch": 2048, "cache": "warm", "repeats": 30}
outcome = measure(Case.parse("fully-connected", params, "torch"))
busiest = sorted(psutil.Process().threads(), key=lambda thread: -thread.user_time)[:2]
cpus = [sorted(os.sched_getaffinity(thread.id)) for thread in busiest]
print(json.dumps([outcome.failure, outcome.environment["torch"], cpus]))
"""


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="no CPUs")
def test_a_job_pins_each_thread_to_its_own_cpu_and_records_the_version():
    one_thread = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    command = [sys.executable, "-c", _MEASURE_AND_LIST_BUSY_THREADS]
    failure, version, [[first], [second]] = json.loads(
        subprocess.check_output(command, env=one_thread)
    )
    assert (failure, version) == (None, torch.__version__)
    assert first != second
