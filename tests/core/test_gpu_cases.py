import pytest

from benchyard.core.cases import Case
from benchyard.core.errors import BadInput
from benchyard.core.machine import Capacity, Gpu, Hardware

GIB = 2**30
NODE = Capacity(threads=8, memory_bytes=64 * GIB, last_level_cache_bytes=2**29)
CARD = Gpu(name="gpu1", uuid="GPU-1", model="A card", memory_bytes=16 * GIB, l2_cache_bytes=2**27)
BACKENDS = ["cupy", "numpy"]


def on_card(workload, card=CARD, **params):
    return Case.parse(workload, params).resolve(NODE, BACKENDS, card)


def test_auto_is_cupy_on_a_gpu_and_never_on_a_cpu():
    assert (on_card("rnn").backend, on_card("rnn").gpu) == ("cupy", CARD)
    assert Case.parse("rnn", {}).resolve(NODE, BACKENDS).backend == "numpy"
    assert Hardware(gpu_model=CARD.model).name == "A card"


def test_sizes_resolve_for_the_card_and_not_for_its_host():
    assert on_card("stream").params.elements == 4 * 2**27 // 8
    small = on_card("stream", CARD.model_copy(update={"memory_bytes": 2 * GIB}))
    assert small.params.elements == 2**25
    assert small.gpu_memory_needed < 2 * GIB


def test_threads_do_not_split_a_gpu_s_series_and_tf32_does():
    def key(**params):
        return on_card("fully-connected", **params).series_key("fully-connected")

    assert key() == key(threads=64) == key(tf32=False) != key(tf32=True)
    assert Case.parse("peak", {"threads": 64}).fit_problem(NODE, "it", CARD) is None


@pytest.mark.parametrize(
    ("params", "backend"), [({}, "numba"), ({}, "numpy"), ({"dtype": "float64"}, "cupy")]
)
def test_tf32_is_refused_where_it_would_do_nothing(params, backend):
    with pytest.raises(BadInput, match="tf32: needs dtype float32 and backend cupy"):
        Case.parse("rnn", params | {"tf32": True}, backend)


def test_tf32_asks_for_a_gpu():
    assert "needs a GPU" in Case.parse("rnn", {"tf32": True}).fit_problem(NODE, "it").message


@pytest.mark.parametrize("workload", ["stream", "peak", "im2col"])
def test_the_work_of_a_resolved_case_is_known_without_its_card(workload):
    case = on_card(workload)
    assert Case.parse(workload, case.params.model_dump(), "cupy").work() == case.work()


def test_a_transfer_is_one_array_and_at_most_256_mib():
    assert on_card("stream", elements=1000).work()["host-to-device"].bytes == 8000
    assert on_card("stream", elements=2**29).work()["device-to-host"].bytes == 2**28
    assert "host-to-device" not in Case.parse("stream", {"elements": 1000}, "numpy").work()


def test_a_misfit_states_both_figures_for_the_card_or_for_its_host():
    case = Case.parse("stream", {"elements": 2**31 + 1, "dtype": "float32"})
    assert case.fit_problem(NODE, "node a", CARD) == (
        "params.elements",
        "elements=2147483649 needs 24.95 GiB of GPU memory; gpu1 of node a has 16 GiB",
    )
    roomy = CARD.model_copy(update={"memory_bytes": 40 * GIB})
    assert case.fit_problem(Capacity(threads=1, memory_bytes=4 * GIB), "node a", roomy) is None
    cramped = case.fit_problem(Capacity(threads=1, memory_bytes=GIB), "node a", roomy)
    assert cramped.message.endswith("needs 2.147 GiB of host memory; node a has 1 GiB")
