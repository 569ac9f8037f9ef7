import time

from benchyard_worker.agent.gpu_watch import GpuWatch
from benchyard_worker.harness.gpu_discovery import probe_gpus
from tests.gpu.environment import only_on_standins

pytestmark = only_on_standins


def test_a_lost_card_is_withdrawn_until_it_comes_back(machine, monkeypatch, tmp_path):
    machine({}, {})
    watch = GpuWatch(both := probe_gpus(), marker := tmp_path / "lost")
    assert not watch.is_due
    machine({"is_lost": True}, {})
    watch.probe()
    assert (watch.offered, marker.read_text(), watch.is_due) == (both[1:], "gpu0\n", False)

    clock = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 60)
    assert watch.is_due
    machine({}, {})
    watch.probe()
    assert (watch.offered, marker.exists(), watch.is_due) == (both, False, False)


def test_a_failed_job_casts_doubt_only_on_a_node_that_may_have_gpus(tmp_path):
    for found, is_due in [([], False), (None, True)]:
        watch = GpuWatch(found, tmp_path / "lost")
        watch.suspect_loss()
        assert watch.is_due == is_due
