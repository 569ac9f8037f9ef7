"""The torch backend on CuPy's arrays. On the stand-ins, torch computes on their host memory."""

from unittest import mock

import pytest

from benchmarks.gpu import table
from benchmarks.gpu.discovery import first_gpu
from benchmarks.gpu.timing import Comparison
from benchyard.core.errors import UserError
from benchyard_worker.kernels.cuda.tuning import Tuning
from tests.gpu.environment import ON_GPU, only_on_standins
from tests.support.kernels import prepared, problems

torch = pytest.importorskip("torch")

FLOATS = ["float32", "float64", "bfloat16", "float16"]
NETWORK = {"steps": 6, "batch": 4, "inputs": 24, "hidden": 16, "layers": 2, "bidirectional": True}
CASES = [
    *(("stream", {"elements": 5000, "dtype": dtype}) for dtype in FLOATS),
    *(("im2col", {"batch": 2, "height": 9, "width": 11, "dtype": dtype}) for dtype in FLOATS),
    *(
        ("fully-connected", {"batch": 7, "inputs": 301, "outputs": 45, "dtype": dtype, **more})
        for dtype in [*FLOATS, "int8"]
        for more in [{"cache": "warm", "clamp_min": 0}, {"inputs": 4096, "rotation": 1}]
    ),
    *(
        ("rnn", NETWORK | {"cell": cell, "dtype": dtype})
        for cell in ("lstm", "gru", "relu")
        for dtype in FLOATS
    ),
]


@pytest.fixture
def torch_on_card(monkeypatch, card):
    def from_dlpack(array):
        card.stream.synchronize()  # DLPack puts the consumer's work after the producer's.
        return torch.from_numpy(array._values)

    if not ON_GPU:
        monkeypatch.setattr(torch, "from_dlpack", from_dlpack)
        monkeypatch.setattr(torch, "cuda", mock.MagicMock())
    return card


@pytest.mark.parametrize(("workload", "params"), CASES)
def test_each_workload_passes_its_checks(torch_on_card, workload, params):
    assert problems(prepared(workload, "torch", torch_on_card, **params)) == {}
    assert "from Python" in torch_on_card.launch_modes


def test_float32_keeps_its_precision_unless_the_case_asks_for_tf32(torch_on_card):
    for tf32 in (True, False):
        torch_on_card.tf32 = tf32
        assert problems(prepared("rnn", "torch", torch_on_card, tf32=tf32, **NETWORK)) == {}
        assert torch.backends.cudnn.allow_tf32 == torch.backends.cuda.matmul.allow_tf32 == tf32


@only_on_standins
def test_a_torch_without_cuda_is_refused_in_plain_words(monkeypatch, card):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    with pytest.raises(UserError, match=r"^torch \S+ is built for CPUs only\.$"):
        prepared("rnn", "torch", card, **NETWORK)


@only_on_standins
def test_the_table_sets_a_low_precision_beside_float32_and_torch(
    torch_on_card, monkeypatch, capsys
):
    layer = {"batch": 2, "inputs": 8, "outputs": 8, "cache": "warm", "dtype": "bfloat16"}
    monkeypatch.setattr(table, "_cases", lambda workload: [layer])
    monkeypatch.setattr("benchmarks.gpu.timing._SAMPLE_SECONDS", 0)
    comparison = Comparison(first_gpu(), Tuning(), rounds=1)
    table.table(comparison, ["fully-connected"])
    printed = capsys.readouterr().out
    assert not comparison.has_failed, printed
    assert all(f"× {peer}" in printed for peer in ("our float32", "torch  ", "torch in a graph"))
