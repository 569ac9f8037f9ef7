"""For each workload, a wrong kernel fails its check, and the right one passes."""

import numpy as np
import pytest

from benchyard_worker.kernels import operations_on_numba, operations_on_numpy
from benchyard_worker.kernels.fully_connected import on_numpy as layer_on_numpy
from benchyard_worker.kernels.graph.nodes import Operation
from benchyard_worker.kernels.im2col import on_numpy as im2col_on_numpy
from benchyard_worker.kernels.peak import on_numpy as peak_on_numpy
from benchyard_worker.kernels.rnn.network import Direction, Network
from benchyard_worker.kernels.tuned.gemm.planner import GemmPlanner
from benchyard_worker.kernels.tuned.program import Program
from tests.support.kernels import each_dtype, prepared, problems

LAYER = {"batch": 7, "inputs": 4608, "outputs": 20}
IMAGES = {"batch": 2, "channels": 2, "height": 9, "width": 9}
NETWORK = {"steps": 4, "batch": 3, "inputs": 5, "hidden": 17}


def nothing(right):
    return lambda *arguments: None


def drop_last_term(right):
    return lambda self, program, ranks, out, a, b, *rest: right(
        self, program, ranks, out, a[:, :-1], b[:-1], *rest
    )


def one_less(right):
    return lambda self, rank, step, *arguments: right(
        self, rank, step, *arguments[:-1], arguments[-1] - 1
    )


def nudge_one_pixel(right):
    def wrong(self, rank):
        right(self, rank)
        self._images.columns[3, 40] = np.nextafter(self._images.columns[3, 40], 2)

    return wrong


def no_repacking(right):
    return lambda self, rate: self.ops.sgd_update(self.weights.flat, self.gradients.flat, rate)


def slightly_off(right):
    return staticmethod(lambda x: right(x) * 1.001)


DYNAMIC = LAYER | {"weights": "dynamic"}
FAULTS = [
    ("fully-connected", "numba", DYNAMIC, GemmPlanner, "record", drop_last_term),
    ("fully-connected", "numba", DYNAMIC | {"clamp_max": 6}, GemmPlanner, "record", drop_last_term),
    ("fully-connected", "numpy", LAYER, layer_on_numpy.Kernel, "call", nothing),
    ("im2col", "numpy", IMAGES, im2col_on_numpy.Kernels, "unfold", nudge_one_pixel),
    ("im2col", "numpy", IMAGES, im2col_on_numpy.Kernels, "pad", nothing),
    ("im2col", "numba", IMAGES, Program, "add", one_less),
    ("rnn", "numpy", NETWORK, operations_on_numpy.ArrayMath, "sigmoid", slightly_off),
    ("rnn", "numpy", NETWORK, Direction, "backward_weights", nothing),
    ("rnn", "numba", NETWORK, operations_on_numba.Backend, "sgd_update", nothing),
    ("rnn", "numba", NETWORK, Network, "update", no_repacking),
    ("pi-lstm", "numba", {}, Network, "update", no_repacking),
    ("pi-lstm", "numpy", {"digits": 12}, operations_on_numpy.Backend, "sgd_update", nothing),
    ("graph", "numpy", {}, Operation, "reset", nothing),
    ("peak", "numpy", {}, peak_on_numpy.Peak, "multiply", nothing),
    ("peak", "numba", {}, Program, "add", one_less),
]


@each_dtype
@pytest.mark.parametrize(("workload", "backend", "params", "owner", "name", "corrupt"), FAULTS)
def test_a_planted_fault_is_caught(
    monkeypatch, dtype, workload, backend, params, owner, name, corrupt
):
    assert problems(prepared(workload, backend, dtype=dtype, **params)) == {}
    monkeypatch.setattr(owner, name, corrupt(getattr(owner, name)))
    with np.errstate(invalid="ignore"):
        assert problems(prepared(workload, backend, dtype=dtype, **params))
