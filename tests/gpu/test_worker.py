"""A real server and worker, on the stand-ins."""

from tests.gpu.environment import only_on_standins

TRIAD = {"elements": 1000, "kernels": "triad", "repeats": 2, "processes": 1}


def devices(server):
    (node,) = server.api.get("/nodes").json()["items"]
    return [device["name"] for device in node["devices"]]


@only_on_standins
def test_a_worker_goes_on_after_a_cuda_error_and_withdraws_lost_cards(machine, processes, tmp_path):
    from tests.support.programs import wait_until  # It needs more than a card's tests may.

    cards = {"model": "Broken", "kernel_error": "cudaErrorIllegalAddress"}, {"model": "Sound"}
    machine(*cards, outage_file=str(outage := tmp_path / "outage"))
    worker, server, _ = processes.up()
    broken, sound = (server.submit(TRIAD, on=f"gpu:{model}") for model in ("Broken", "Sound"))
    failed = server.job_in_state(broken, "succeeded", "failed")
    assert failed["error"] == "CUDA failed on gpu0 (Broken): cudaErrorIllegalAddress"
    job = server.succeeded(sound)
    assert (job["resolved_backend"], job["device"]) == ("cupy", "gpu1")
    assert [each["name"] for each in job["results"]] == [
        "triad",
        "host-to-device",
        "device-to-host",
    ]
    assert all(each["series_id"] for each in job["results"])

    outage.touch()
    failed = server.job_in_state(server.submit(TRIAD, on="gpu"), "succeeded", "failed")
    assert failed["error"].startswith("CUDA no longer finds gpu")
    worker.wait_for("this node has lost gpu0, gpu1")
    wait_until(lambda: devices(server) == ["cpu"], "the cards to be withdrawn")
