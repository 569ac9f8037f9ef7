"""What only a card can run: the defaults, larger shapes, and arrays of 2^31 + 1 elements."""

import pytest

from benchmarks.gpu.discovery import first_gpu
from benchyard.core.cases import Case
from benchyard.core.precisions import LOW_PRECISIONS
from benchyard_worker.harness.measuring import measure
from tests.gpu.environment import cupy, only_on_gpu

pytestmark = only_on_gpu
HUGE = 2**31 + 1
CASES = [
    *(
        (workload, {"dtype": dtype})
        for workload in ("stream", "fully-connected", "im2col", "rnn", "pi-lstm", "peak")
        for dtype in ("float32", "float64")
    ),
    *(
        (workload, params | {"dtype": dtype})
        for workload, params in [
            ("fully-connected", {}),
            (
                "fully-connected",
                {"batch": 1, "inputs": 4608, "outputs": 1001},
            ),  # It invites split-K.
            ("fully-connected", {"batch": 2049, "inputs": 1024, "outputs": 8192, "cache": "warm"}),
            ("fully-connected", {"batch": 2**19 + 1, "inputs": 3, "outputs": 5, "cache": "warm"}),
        ]
        for dtype in LOW_PRECISIONS
    ),
    ("fully-connected", {"batch": 128, "inputs": 4096, "outputs": 11008, "tf32": True}),
    ("fully-connected", {"batch": 2**21 + 1, "inputs": 3, "outputs": 5}),
    ("rnn", {"cell": "gru", "hidden": 512, "batch": 64, "layers": 2, "bidirectional": True}),
    ("rnn", {"cell": "relu", "hidden": 64, "batch": 700}),
    ("rnn", {"tf32": True}),
]
HUGE_CASES = [
    ("stream", {"elements": HUGE, "dtype": "float32", "kernels": "triad,dot"}),
    ("im2col", {"batch": 57, "channels": 16, "height": 512, "width": 512}),
    ("fully-connected", {"batch": 2**16 + 1, "inputs": 4, "outputs": 2**15, "cache": "warm"}),
]


def assert_measured(workload, params):
    """Returns the first result's measurement and its work."""
    gpu = first_gpu()
    case = Case.parse(workload, params | {"repeats": 3}).resolve(gpu.capacity, [], gpu)
    cupy.get_default_memory_pool().free_all_blocks()
    if case.gpu_memory_needed > cupy.cuda.Device().mem_info[0]:
        pytest.skip("it does not fit this card")
    outcome = measure(case)
    assert outcome.failure is None
    first = outcome.measurements[0]
    return first, case.work()[first.name]


@pytest.mark.parametrize(("workload", "params"), CASES, ids=str)
def test_a_case_of_full_size_passes_its_check(workload, params):
    assert_measured(workload, params)


@pytest.mark.parametrize("dtype", LOW_PRECISIONS)
def test_tensor_cores_run_a_large_layer_and_the_peak_is_its_roof(dtype):
    if int(cupy.cuda.Device().compute_capability) < 80:
        pytest.skip("only Ampere and later have tensor cores for all of these")
    layer = {"batch": 4096, "inputs": 4096, "outputs": 4096, "cache": "warm"}
    rates = []
    for workload, params in [("fully-connected", layer), ("peak", {})]:
        measurement, work = assert_measured(workload, params | {"dtype": dtype})
        assert measurement.details["instructions"] == "native (tensor cores)"
        rates.append(work.flops / min(measurement.samples[0].seconds))
    assert rates[0] <= 1.02 * rates[1]  # This allows for noise in the clocks.


@pytest.mark.parametrize(("workload", "params"), HUGE_CASES, ids=str)
def test_a_huge_array_is_right_to_its_end(workload, params):
    assert_measured(workload, params)
