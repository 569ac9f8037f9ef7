import pytest

from tests.support.api import GIB, HARDWARE, SimulatedNode, job, submit

WITH_CUPY = {"stream": ["numba", "numpy", "cupy"], "graph": ["numpy"]}


def card(index, model, memory=80 * GIB):
    return {"name": f"gpu{index}", "uuid": f"GPU-{index}", "model": model, "memory_bytes": memory}


@pytest.fixture
def fleet(app, api):
    cards = [card(0, "NVIDIA A10", 24 * GIB), card(1, "NVIDIA A100-SXM4-80GB")]
    nodes = {
        "a": SimulatedNode(app, hostname="a"),
        "b": SimulatedNode(app, hostname="b", hardware=HARDWARE | {"cpu_model": "Other CPU"}),
        "g": SimulatedNode(app, hostname="g", backends=WITH_CUPY, gpus=cards),
    }
    for name in "bg":
        api.patch(f"/nodes/{name}", json={"labels": ["rack=2"]})
    return nodes


def takers(api, fleet, **request):
    """Each device that takes a job of the run, were it the first to ask."""
    found = []
    for name, node in fleet.items():
        run = api.post("/runs", json={"workload": "stream", **request})
        assert run.status_code == 202, run.text
        while claimed := node.claim():
            found.append(f"{name}:{job(api, claimed['job_id'])['device']}")
            api.post(f"/jobs/{claimed['job_id']}/cancel")
        api.post(f"/runs/{run.json()['id']}/cancel")
    return " ".join(found)


def test_each_target_reaches_exactly_its_devices(api, fleet):
    for request, expected in [
        ({"on": "any"}, "a:cpu b:cpu g:cpu"),
        ({"on": "cpu"}, "a:cpu b:cpu g:cpu"),
        ({"on": "gpu"}, "g:gpu0"),
        ({"backend": "cupy"}, "g:gpu0"),
        ({"on": "gpu", "params": {"elements": 2**31}}, "g:gpu1"),
        ({"on": "gpu:a10"}, "g:gpu0"),
        ({"on": "gpu:A100"}, "g:gpu1"),
        ({"on": "class:other cpu, 4 cores"}, "b:cpu"),
        ({"on": "class:NVIDIA A10"}, "g:gpu0"),
        ({"on": "label:rack=2"}, "b:cpu g:cpu"),
        ({"on": "g"}, "g:cpu"),
        ({"on": "g:gpu1"}, "g:gpu1"),
        ({"on": "all:gpu"}, "g:gpu0 g:gpu1"),
        ({"on": "all:label:rack=2", "backend": ["numba", "cupy"]}, "b:cpu g:cpu g:gpu0 g:gpu1"),
    ]:
        assert takers(api, fleet, **request) == expected, request


def test_a_target_that_nothing_could_serve_is_refused_with_the_reason(api, fleet):
    for request, reason in [
        ({"on": "gpu:H100"}, "no node has a GPU of the model 'H100'; the fleet has NVIDIA A10"),
        ({"on": "gpu:nvidia"}, "could mean NVIDIA A10 or NVIDIA A100"),
        ({"on": "a", "backend": "cupy"}, "no node of this target has a GPU"),
        ({"on": "cpu", "backend": "cupy"}, "the target is a CPU"),
        ({"on": "gpu", "backend": "numba"}, "must be auto, cupy or torch on a GPU"),
        ({"on": "gpu", "workload": "graph"}, "graph does not run on a GPU"),
        ({"on": "g:gpu2"}, "has the devices cpu, gpu0, gpu1"),
        ({"on": "gpu", "params": {"elements": 2**33}}, "gpu1 of the best-suited node g has 80 GiB"),
        ({"on": "label:rack=3"}, "the fleet has rack=2"),
        ({"on": "class:9"}, "there is no hardware class '9'"),
    ]:
        assert reason in api.post("/runs", json={"workload": "stream"} | request).json()["detail"]
    assert api.get("/runs").json()["items"] == []


def test_a_gpu_job_is_refused_in_a_fleet_without_one(api, node):
    refusal = api.post("/jobs", json={"workload": "stream", "on": "gpu"})
    assert refusal.json()["detail"] == "on: no node in the fleet has a GPU"


def test_a_gpu_job_waits_for_its_card_and_never_falls_back(api, fleet):
    job_id = submit(api, on="gpu")
    fleet["g"].http.delete("/worker")
    assert job(api, job_id)["waiting"] == "Every node that can run it is offline."
    fleet["g"].register(gpus=[])
    assert [node.claim() for node in fleet.values()] == [None] * 3
    assert job(api, job_id)["waiting"] == "No node matches the job's target any longer."


def test_each_card_has_its_own_series_which_a_failed_probe_keeps(api, fleet):
    def series(device):
        job_id = submit(api, on=f"g:{device}", params={"kernels": "triad"})
        claimed = fleet["g"].claim()
        assert claimed["case"]["gpu"]["uuid"] == f"GPU-{device[-1]}"
        fleet["g"].report(claimed)
        return api.get(f"/series/{job(api, job_id)['results'][0]['series_id']}").json()

    first, second = series("gpu0"), series("gpu1")
    assert (first["device"], first["hardware_name"]) == ("gpu0", "NVIDIA A10")
    assert first["id"] != second["id"]
    fleet["g"].register(gpus=None)
    assert series("gpu0")["id"] == first["id"]
    fleet["g"].register(gpus=[card(0, "NVIDIA H100")])
    assert series("gpu0")["hardware_name"] == "NVIDIA H100"


def test_a_suite_on_a_gpu_leaves_out_what_cannot_run_there(api, fleet):
    cases = [{"workload": "graph"}, {"workload": "stream", "backend": ["numba", "numpy"]}]
    run = api.post("/runs", json={"cases": cases, "on": "gpu"}).json()
    assert [(each["workload"], each["backend"], each["target"]) for each in run["jobs"]] == [
        ("stream", "cupy", "any GPU")
    ]


def test_a_card_that_was_missing_for_a_while_returns_to_the_class_it_was_split_into(api, fleet):
    cards = fleet["g"].profile["gpus"]
    whole = api.get("/nodes/g").json()["devices"][1]["hardware_id"]
    api.post(f"/hardware/{whole}/split", json={"name": "Cooled", "nodes": ["g"]})
    fleet["g"].register(gpus=[])
    assert len(api.get("/nodes/g").json()["devices"]) == 1
    fleet["g"].register(gpus=cards)
    assert api.get("/nodes/g").json()["devices"][1]["hardware_name"] == "Cooled"
