import os
import sys

import pytest

from benchmarks.gpu.discovery import first_gpu
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput, UserError
from benchyard.core.machine import Gpu
from benchyard_worker.harness.gpu_discovery import probe_gpus
from tests.gpu.environment import SECOND_UUID, only_on_gpu, only_on_standins


def names():
    return [gpu.name for gpu in probe_gpus()]


@only_on_gpu
def test_nvml_finds_the_card_that_cuda_finds():
    pytest.importorskip("pynvml")
    card = first_gpu()
    (found,) = [gpu for gpu in probe_gpus() if gpu.uuid == card.uuid]
    assert (found.model, found.l2_cache_bytes) == (card.model, card.l2_cache_bytes)
    assert None not in (found.driver, found.cuda_version)


@only_on_standins
class TestOnStandins:
    def test_each_card_is_found_with_its_own_facts(self, machine):
        machine({}, {"model": "Other card", "memory": 2**35, "l2": 2**20})
        first, second = probe_gpus()
        assert (first.name, first.l2_cache_bytes) == ("gpu0", 2**16)
        assert second == Gpu(
            name="gpu1",
            uuid=SECOND_UUID,
            model="Other card",
            memory_bytes=2**35,
            l2_cache_bytes=2**20,
            driver="570.1.2",
            cuda_version="12.8",
        )

    @pytest.mark.parametrize(
        ("visible", "found"), [(SECOND_UUID, ["gpu1"]), ("0", ["gpu2"]), ("", [])]
    )
    def test_only_the_cards_given_to_the_worker_are_offered(self, machine, visible, found):
        machine({}, {}, {})
        os.environ["CUDA_VISIBLE_DEVICES"] = visible
        assert names() == found

    @pytest.mark.parametrize("visible", [None, "0,1"])
    def test_a_forbidden_partitioned_or_lost_card_hides_no_other(self, machine, visible):
        machine({"forbidden": True}, {"is_lost": True}, {"mig": 1}, {"mig": 0})
        if visible:
            os.environ["CUDA_VISIBLE_DEVICES"] = visible
        assert [(gpu.name, gpu.l2_cache_bytes) for gpu in probe_gpus()] == [("gpu3", 2**16)]

    def test_a_card_that_shares_the_host_s_memory_is_found_and_cannot_exhaust_it(self, machine):
        from benchyard_worker.harness.memory_check import check_free_memory

        machine({"shares_host_memory": True, "memory": 2**50})
        (gpu,) = probe_gpus()
        assert gpu.memory_bytes == 2**50
        case = Case.parse("stream", {"elements": 2**38}).resolve(gpu.capacity, [], gpu)
        with pytest.raises(UserError, match=r"Nothing was allocated.* of GPU memory"):
            check_free_memory(case)

    def test_a_failed_probe_logs_its_cause(self, machine, caplog):
        machine({}, cuda_error="cudaErrorInsufficientDriver")
        os.environ["CUDA_VISIBLE_DEVICES"] = "0"
        assert names() == []
        assert "cudaErrorInsufficientDriver" in caplog.text

    def test_a_card_is_listed_where_cuda_fails_with_its_cache_unknown(self, machine):
        machine({}, cuda_error="cudaErrorInsufficientDriver")
        assert [gpu.l2_cache_bytes for gpu in probe_gpus()] == [None]
        assert probe_gpus(working_only=True) == []

    def test_a_failing_driver_is_unknown_and_a_missing_one_is_no_gpus(self, machine, monkeypatch):
        machine({}, nvml_error=18)  # The driver and its library do not match.
        assert probe_gpus() is None
        machine({}, nvml_error=12)
        assert probe_gpus() == []
        monkeypatch.setitem(sys.modules, "pynvml", None)
        assert probe_gpus() == []

    def test_a_profile_offers_cupy_only_with_a_card(self, machine):
        from benchyard_worker.agent.identity import probe_profile

        profile = probe_profile()
        assert (len(profile.gpus), profile.backends["rnn"][-1]) == (1, "cupy")
        assert profile.backends["graph"] == ["numpy"]
        machine()
        assert "cupy" not in probe_profile().backends["rnn"]

    def test_bench_takes_the_first_card_that_fits(self, machine):
        from benchyard.cli.local import measure_here

        machine({"memory": 2**29}, {"model": "Roomy card"})
        [job] = measure_here(
            [Case.parse("fully-connected", {"repeats": 2, "processes": 1}, "cupy")]
        )
        assert (job["error"], job["device"], job["hardware_name"]) == (None, "gpu1", "Roomy card")

    @pytest.mark.parametrize(
        ("cards", "workload", "backend", "device", "message"),
        [
            (0, "peak", "cupy", None, "backend: no GPU was found on this machine"),
            (0, "peak", "auto", "gpu0", "--device: no GPU was found on this machine"),
            (0, "peak", "auto", "tpu", "this machine has cpu; got 'tpu'"),
            (1, "peak", "auto", "gpu1", "this machine has cpu, gpu0; got 'gpu1'"),
            (1, "peak", "cupy", "cpu", "cupy needs a GPU"),
            (1, "peak", "numba", "gpu0", "must be auto or cupy on a GPU"),
            (1, "graph", "auto", "gpu", "graph does not run on a GPU"),
        ],
    )
    def test_bench_refuses_a_device_that_cannot_run_the_case(
        self, machine, cards, workload, backend, device, message
    ):
        from benchyard.cli.local import measure_here

        machine(*[{}] * cards)
        with pytest.raises(BadInput, match=message):
            measure_here([Case.parse(workload, {}, backend)], device)
