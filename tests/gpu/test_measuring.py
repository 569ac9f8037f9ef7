"""The harness on a GPU: its clock, what it records, and how it fails."""

import os
import sys
import time
from subprocess import PIPE, Popen

import pytest

from benchmarks.gpu.discovery import first_gpu
from benchyard.core.cases import Case
from benchyard.core.errors import UserError
from benchyard.core.job_results import summarise
from benchyard_worker.harness import gpu_device
from benchyard_worker.harness.measuring import measure
from benchyard_worker.harness.nvml import GpuMonitor, Sensors
from tests.gpu.environment import SECOND_UUID, cupy, only_on_gpu, only_on_standins

GIB = 2**30
LAYER = {"batch": 33, "inputs": 131, "outputs": 29}


@pytest.fixture(autouse=True)
def short_warm_up(monkeypatch):
    monkeypatch.setattr(gpu_device, "_WARM_UP_SECONDS", 0.001)


def resolved(workload="fully-connected", gpu=None, **params):
    gpu = gpu or first_gpu()
    params = (LAYER if workload == "fully-connected" else {}) | params
    case = Case.parse(workload, {"repeats": 3, "processes": 1} | params)
    return case.resolve(gpu.capacity, [], gpu)


def in_a_child(case):
    pytest.importorskip("psutil")
    from benchyard_worker.agent.supervision import run_case

    return run_case(case, lambda done: None, 200)


@pytest.mark.parametrize(
    ("workload", "params"),
    [
        ("stream", {"elements": 4099}),
        ("fully-connected", {}),
        ("im2col", {"batch": 3, "channels": 2, "height": 31, "width": 29}),
        ("rnn", {"steps": 4, "batch": 3, "inputs": 5, "hidden": 37}),
        ("pi-lstm", {"digits": 7}),
        ("peak", {}),
        ("peak", {"dtype": "int8"}),
    ],
)
def test_each_workload_is_timed_by_events_and_checked(short_peak, workload, params):
    case = resolved(workload, **params)
    outcome = measure(case)
    assert outcome.failure is None
    assert [each.name for each in outcome.measurements] == list(case.work())
    assert {each.samples[0].clock for each in outcome.measurements} == {"CUDA events"}
    assert all(outcome.environment[name] for name in ("cupy", "cublas", "cuda_driver", "nvrtc"))
    assert "numba" not in outcome.environment
    for each in outcome.measurements:
        launches = "from Python" if "-to-" in each.name else "from CUDA graphs"
        assert each.details["launches"] == launches


@only_on_standins
def test_products_that_cannot_be_captured_are_launched_from_python_and_say_so(machine):
    machine({}, cublas_is_never_captured=True)
    outcome = in_a_child(resolved())
    assert outcome.failure is None
    assert outcome.measurements[0].details["launches"] == "from Python"
    assert "CUBLASError" in outcome.log


@only_on_standins
def test_a_result_says_so_when_only_a_later_process_could_not_capture(machine):
    from benchyard_worker.agent.merging import merge_outcomes

    first = measure(resolved())
    machine({}, cublas_is_never_captured=True)
    (joined,) = merge_outcomes([first, measure(resolved())], 2).measurements
    assert joined.details["launches"] == "from CUDA graphs and from Python"


@only_on_gpu
def test_the_host_s_delay_in_launching_is_not_timed():
    def delay():
        until = time.perf_counter() + 50e-6
        while time.perf_counter() < until:
            pass

    with gpu_device.open_gpu(resolved()) as device:
        assert min(device.clock.time(delay) for _ in range(20)) < 25e-6


def test_transfers_are_results_of_their_own_in_a_fresh_process():
    case = resolved("stream", elements=1000, kernels="triad")
    outcome = in_a_child(case)
    assert outcome.failure is None
    results = [summarise(case, each) for each in outcome.measurements]
    sizes = {"triad": 24_000, "host-to-device": 8000, "device-to-host": 8000}
    assert {result.name: result.bytes for result in results} == sizes
    assert [("in-cache" in result.flags) for result in results] == [True, False, False]


@only_on_standins
def test_clocks_and_the_power_limit_are_recorded():
    outcome = measure(resolved())
    (measurement,) = outcome.measurements
    assert measurement.flags == []
    state = {"GPU clock": "1200 MHz", "GPU memory clock": "2000 MHz", "GPU power limit": "280 W"}
    assert state.items() <= measurement.details.items()
    settings = {"gpu_driver": "570.1.2", "gpu_power_limit": "300 W", "gpu_max_clock": "1500 MHz"}
    assert (settings | {"gpu_ecc": "on", "gpu_bios": None}).items() <= outcome.environment.items()


@only_on_standins
@pytest.mark.parametrize(
    ("state", "flags", "cause"),
    [
        ({"reasons": 0x1 | 0x2}, [], None),  # Idle, and at clocks that an admin chose.
        ({"reasons": 0x4}, ["throttled"], "the power limit"),
        ({"reasons": 0x8 | 0x40}, ["throttled"], "a hardware slowdown and heat"),
        ({"reasons": None, "old_reasons": 0x20}, ["throttled"], "heat"),
        ({"processes": 2}, ["contended"], None),
        ({"reasons": None, "clocks": None, "processes": None}, [], None),
    ],
)
def test_the_state_of_the_card_raises_flags(machine, state, flags, cause):
    machine(state)
    (measurement,) = measure(resolved()).measurements
    assert (measurement.flags, measurement.details.get("throttled by")) == (flags, cause)


@only_on_standins
@pytest.mark.parametrize(
    ("state", "flags", "others"),
    [
        ({"used": 2 * GIB + 2**26, "process_bytes": 2 * GIB}, [], None),
        ({"used": 2 * GIB + 2**28, "process_bytes": 2 * GIB}, ["contended"], None),
        ({"used": 2 * GIB, "process_bytes": GIB, "displays": 1}, [], None),
        ({"used": GIB, "process_bytes": None}, [], "unknown"),
        ({"used": GIB, "processes": 0}, [], "unknown"),
    ],
)
def test_a_process_that_nvml_hides_shows_by_its_memory(machine, state, flags, others):
    machine(state)
    found, details = GpuMonitor(Sensors(first_gpu().uuid)).finish()
    assert (found, details.get("other GPU processes")) == (flags, others)


@only_on_gpu
def test_a_real_process_shows_by_its_memory_when_nvml_hides_it(monkeypatch):
    pynvml = pytest.importorskip("pynvml")
    cupy.zeros(2**20, "float32").get()
    sensors = Sensors(first_gpu().uuid)
    ours = sensors.read("ComputeRunningProcesses") or []
    if len(ours) != 1:
        pytest.skip("NVML must list this process, and no other")
    monkeypatch.setattr(pynvml, "nvmlDeviceGetComputeRunningProcesses", lambda handle: ours)
    assert sensors.has_other_processes(1) is False
    script = "import cupy, sys; print(cupy.zeros(1).get(), flush=True); sys.stdin.read()"
    with Popen([sys.executable, "-c", script], stdin=PIPE, stdout=PIPE) as other:
        other.stdout.readline()
        assert sensors.has_other_processes(1) is True


@only_on_standins
def test_only_a_changed_setting_fails_the_job(machine):
    from benchyard_worker.agent.merging import merge_outcomes

    def failure_with(state):
        machine(state)
        return merge_outcomes([first, measure(resolved())], 2).failure

    first = measure(resolved())
    assert failure_with({"enforced_milliwatts": 115_000}) is None  # It follows the load.
    assert failure_with({"milliwatts": None}) is None  # The sensor did not answer.
    assert "gpu_power_limit from 300 W to 200 W" in failure_with({"milliwatts": 200_000})


@only_on_standins
def test_a_job_runs_on_the_card_that_it_names_and_on_cpus_near_it(machine):
    cpu = min(os.sched_getaffinity(0))
    masks = [0] * (cpu // 64) + [1 << cpu % 64]
    machine({}, {"l2": 2**17, "enforced_milliwatts": 250_500, "cpu_masks": masks}, {})
    gpu = first_gpu().model_copy(update={"name": "gpu1", "uuid": SECOND_UUID})
    (measurement,) = measure(resolved(gpu=gpu)).measurements
    assert measurement.details["GPU power limit"] == "250.5 W"
    assert measurement.details["copies"] == "55"  # One more than 8 × 2^17 ÷ 19,456, rounded up.
    assert os.sched_getaffinity(0) == {cpu}


def test_the_environment_cannot_change_precision_or_the_kind_of_memory():
    names = ("NVIDIA_TF32_OVERRIDE", "CUPY_TF32", "CUPY_ENABLE_UMP")
    case = resolved()
    os.environ.update(dict.fromkeys(names, "1"))
    with gpu_device.open_gpu(case):
        assert not set(names) & set(os.environ)


def test_a_gpu_case_never_falls_back_to_the_cpu():
    with pytest.raises(UserError, match="names no GPU"):
        measure(Case.parse("peak", {"threads": 1}, "cupy"))


def test_exhausted_memory_fails_readably():
    with pytest.raises(UserError, match=r"gpu0 \(.+\) ran out of memory: Out of memory allocating"):
        measure(resolved("stream", elements=2**38))


def test_a_card_that_is_gone_fails_the_job_readably():
    gone = "GPU-00000000-0000-0000-0000-000000000000"
    outcome = in_a_child(resolved(gpu=first_gpu().model_copy(update={"uuid": gone})))
    assert outcome.error.startswith("CUDA no longer finds gpu0")


@only_on_standins
@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"cuda_error": "cudaErrorInsufficientDriver: too old"}, "The NVIDIA driver is missing"),
        (
            {"kernel_error": "cudaErrorECCUncorrectable"},
            "CUDA failed on gpu0 (Stand-in card): cudaErrorECC",
        ),
    ],
)
def test_a_cuda_error_fails_the_job_with_its_cause_and_its_trace(machine, facts, message):
    case = resolved("stream", elements=8, kernels="copy")
    machine({}, **facts)
    outcome = in_a_child(case)
    assert outcome.error.startswith(message)
    assert (outcome.measurements, "CUDARuntimeError" in outcome.log) == ([], True)


@only_on_standins
def test_a_missing_cupy_fails_readably(monkeypatch):
    case = resolved()
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(UserError, match="install Benchyard with its gpu extra"):
        measure(case)


@only_on_standins
def test_a_case_is_refused_while_another_program_holds_the_memory(machine):
    machine({"used": 15 * 2**30})
    assert in_a_child(resolved("stream", elements=2**27)).error == (
        "Nothing was allocated: elements=134217728 needs 3.948 GiB of GPU memory; "
        "gpu0 of this machine has 1 GiB free at the moment."
    )
