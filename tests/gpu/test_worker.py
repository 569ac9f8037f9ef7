"""A real server and worker, on the stand-ins."""

from tests.gpu.environment import only_on_standins

TRIAD = {"elements": 1000, "kernels": "triad", "repeats": 2, "processes": 1}


@only_on_standins
def test_a_cuda_error_fails_its_job_and_the_worker_goes_on(machine, processes):
    machine({"model": "Broken", "kernel_error": "cudaErrorIllegalAddress"}, {"model": "Sound"})
    _, server, _ = processes.up()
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
