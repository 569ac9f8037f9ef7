"""Past 2^31 elements. On the host, only the ends of the arrays and of the grids exist."""

import numpy as np
import pytest

from benchyard.core.cases import Case
from benchyard.core.catalogue.im2col import Im2colParameters
from benchyard_worker.kernels.benchmark import run_untimed
from benchyard_worker.kernels.cuda import elementwise
from benchyard_worker.kernels.im2col.on_cupy import unfold
from benchyard_worker.kernels.memory import assign, to_host
from benchyard_worker.kernels.operations import copy
from benchyard_worker.kernels.stream.arrays import Arrays
from benchyard_worker.kernels.stream.on_cupy import Kernels
from tests.gpu.environment import GpuTeam, cupy, only_on_standins

pytestmark = only_on_standins  # test_full_size.py does the whole of it on a card.
LENGTH = 2**32 + 5
END = np.arange(1, 10, dtype=np.float32)


@pytest.fixture
def card(machine, monkeypatch):
    machine({"memory": 2**37})
    monkeypatch.setattr(cupy._kernels, "only_ends", True)
    return GpuTeam()


def test_triad_reaches_the_last_element(card, monkeypatch):
    monkeypatch.setattr(Arrays, "fill", lambda self, values: None)
    params = {"elements": LENGTH, "dtype": "float32", "kernels": "triad"}
    arrays = Arrays(Case.parse("stream", params).params, card)
    assign(arrays.whole["b"][-9:], END)
    assign(arrays.whole["c"][-9:], 10 * END)
    run_untimed(Kernels(arrays).staged("triad", 1))
    np.testing.assert_allclose(to_host(arrays.whole["a"][-9:]), 5 * END, rtol=1e-6)


def test_the_small_steps_reach_the_last_element(card):
    values, gradient = (card.empty(LENGTH, "float32") for _ in range(2))
    numbers = card.empty(3, "float32")
    assign(gradient[-9:], END)
    assign(numbers, [-2, 0, 20])
    elementwise.Elementwise(copy, [gradient.reshape(-1, 3)], [values.reshape(-1, 3)]).launch()()
    elementwise.sgd_update(values, gradient, numbers)()
    elementwise.clamp(values, numbers[1:])()
    np.testing.assert_array_equal(to_host(values[-9:]), (3 * END).clip(0, 20))


@pytest.mark.parametrize(("batch", "channels"), [(2**16 + 1, 1), (1, 2**16)])
def test_im2col_reaches_the_last_window(card, batch, channels):
    params = Im2colParameters(
        batch=batch, channels=channels, height=257, width=256, kernel=(1, 2), padding=0
    )
    images, matrix = (card.empty(size, "float32") for size in params.sizes[::2])
    assign(images[-9:], END)
    unfold(card, params, matrix, images)()
    left, right = to_host(matrix.reshape(2 * channels, -1)[-2:, -8:])
    np.testing.assert_array_equal([left, right], [END[:-1], END[1:]])
