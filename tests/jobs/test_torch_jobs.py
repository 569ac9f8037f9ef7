"""torch jobs go to a device of the right kind, in a runtime that has torch."""

from benchyard.db.tables.fleet import Node
from benchyard.fleet.former_software import runtimes_for
from tests.alerts.yard import sqlite_only
from tests.support.api import GIB, SimulatedNode, job, submit

CARD = {"name": "gpu0", "uuid": "GPU-0", "model": "NVIDIA A10", "memory_bytes": 24 * GIB}
WITHOUT_TORCH = {"stream": ["numba", "numpy", "cupy"]}
WITH_TORCH = {"stream": [*WITHOUT_TORCH["stream"], "torch"]}
TRIAD = {"workload": "stream", "params": {"kernels": ["triad"]}}


def versions(**by_runtime):
    return {name: {"environment": {"numpy": "2.4", "torch": v}} for name, v in by_runtime.items()}


def run_all(node):
    while claimed := node.claim():
        assert node.report(claimed).status_code == 204


def test_a_torch_job_keeps_its_kind_of_device(app, api):
    node = SimulatedNode(app, backends=WITH_TORCH, gpus=[CARD])
    for target, device, results in [("any", "cpu", 1), ("gpu", "gpu0", 3)]:
        first = submit(api, **TRIAD, backend="torch", on=target)
        again = api.post(f"/jobs/{first}/rerun").json()["jobs"][0]["id"]
        run_all(node)
        for done in (job(api, first), job(api, again)):
            found = done["state"], done["resolved_backend"], done["device"], len(done["results"])
            assert found == ("succeeded", "torch", device, results)
    waiting = submit(api, backend="torch", on="gpu")
    node.register(gpus=[])
    assert node.claim() is None
    assert job(api, waiting)["waiting"] == "No node matches the job's target any longer."


@sqlite_only
def test_torch_that_only_runtimes_have_is_paired_and_else_refused(app, api, sessions):
    runtimes = versions(old="2.12.0", new="2.13.0", lean="2.13.1+cpu")
    runtimes["default"] = runtimes["bare"] = {"environment": {"numpy": "2.4"}}
    node = SimulatedNode(app, backends=WITHOUT_TORCH, gpus=[CARD], runtimes=runtimes)
    for request, reason in [
        ({"backend": "torch"}, "node alpha has no torch; install Benchyard's torch extra"),
        ({"params": {"dtype": "float16"}}, "node alpha has no torch"),
        ({"backend": "torch", "runtime": "bare"}, "the runtime bare of node alpha has no torch"),
        ({"backend": "torch", "runtime": "lean", "on": "gpu"}, "is built without CUDA"),
    ]:
        assert reason in api.post("/jobs", json=TRIAD | request).json()["detail"]

    sides = {"a": {"runtime": "old"}, "b": {"runtime": "new"}}
    assert api.post("/pairs", json=TRIAD | sides | {"backend": "torch", "on": "gpu"}).is_success
    [case] = node.claim()["pair"]["cases"]
    found = [(side["backend"], side["runtime"], side["gpu"]["name"]) for side in case.values()]
    assert found == [("torch", "old", "gpu0"), ("torch", "new", "gpu0")]

    before, after = (runtimes[name]["environment"] for name in ("old", "new"))
    with sessions() as session:
        both = runtimes_for(session.get(Node, node.id), before, after, "stream", "torch")
    assert (both.a, both.b) == ("old", "new")


@sqlite_only
def test_accept_and_compare_tell_torch_on_a_gpu_from_torch_on_a_cpu(app, api):
    node = SimulatedNode(app, backends=WITH_TORCH, gpus=[CARD])
    cases = [
        TRIAD | {"backend": ["numba", "torch"], "expect": {"triad": ">= 1 MB/s"}},
        TRIAD | {"backend": "torch", "device": "gpu", "expect": {"triad": ">= 900 TB/s"}},
        TRIAD | {"backend": "cupy"},
    ]
    run_id = api.post("/runs", json={"cases": cases}).json()["id"]
    run_all(node)
    judged = api.post("/acceptance", json={"run_ids": [run_id]}).json()
    [missed] = judged["nodes"][0]["problems"]
    assert missed["text"].startswith("stream triad on torch with CUDA, gpu0: ")

    compared = api.get("/comparisons", params={"by": "backend"}).json()
    triads = [sorted(row["cells"]) for row in compared["items"] if row["name"] == "triad"]
    assert sorted(triads) == [["cupy", "torch"], ["numba", "torch"]]
