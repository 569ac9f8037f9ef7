import json

from tests.compare.reading import finding
from tests.support.api import SimulatedNode, expire_all_leases
from tests.support.pairs import progress, report_pair

PAIR = {"workload": "stream", "params": {"kernels": "triad"}, "b": {"backend": "numpy"}}


def test_a_pair_is_one_job_that_narrows_survives_a_lost_node_and_is_exported_whole(
    app, api, get, pages, node, sessions, either_database
):
    key = {"Idempotency-Key": "once"}
    assert api.post("/pairs/estimate", json=PAIR).json()["jobs"] == 1
    queued, repeated = (api.post("/pairs", json=PAIR, headers=key).json() for _ in range(2))
    assert (queued["id"], queued["outcome"], queued["counts"]["queued"]) == (1, "waiting", 1)
    assert repeated["id"] == 1

    claimed = node.claim()
    assert node.renew(claimed, progress=progress(claimed, 0.8, rounds=3))
    running = get("/pairs/1")
    assert running["sentence"] == "Round 3: so far, B is 25.0% slower (23.6 to 26.3%) than A."
    assert (running["verdict"], running["where"], running["progress"]) == (None, "alpha", 3 / 60)
    assert "No difference: within 2%" in pages.get("/pairs/1").text

    expire_all_leases(sessions)
    other = SimulatedNode(app, hostname="beta")
    claimed = other.claim()
    assert get("/pairs/1")["results"] == []
    assert other.report(claimed).status_code == 422  # It lacks the pair's rounds.
    assert report_pair(other, claimed, 0.8).is_success
    found = get("/pairs/1")
    assert (found["outcome"], found["verdict"], found["where"]) == ("decided", "slower", "beta")
    assert found["sentence"].startswith("backend=numpy is 25.0% slower (2")
    for path in ("/pairs", "/pairs/1", "/runs/1", "/jobs/1"):
        assert found["sentence"] in pages.get(path).text
    assert get("/comparisons")["sides"] == []  # Its results are no node's latest.
    side_a, _ = get("/runs/1")["results"]
    assert "only in pairs" in pages.get("/series").text
    assert "/imports/" not in pages.get(f"/series/{side_a['series_id']}").text
    assert get(f"/series/{side_a['series_id']}/analysis")["point_count"] == 0
    assert api.patch(f"/results/{side_a['id']}", json={"is_excluded": True}).status_code == 422

    exported = api.get("/exports", params={"format": "jsonl"}).text
    lines = [json.loads(line) for line in exported.splitlines()]
    sides = [(each["details"]["side"], each["backend"], each["is_repeat"]) for each in lines]
    assert sides == [("A", "numba", True), ("B", "numpy", True)]
    api.post("/projects", json={"name": "copy"})
    elsewhere = {"project": "copy"}
    assert api.post("/imports", params=elsewhere, files={"files": ("all", exported)}).is_success
    [copy] = get("/pairs", **elsewhere)["items"]
    assert get(f"/pairs/{copy['id']}")["results"] == found["results"]
    assert found["sentence"] in pages.get(f"/pairs/{copy['id']}").text

    api.patch("/runs/1", json={"is_excluded": True})
    assert get("/pairs/1")["verdict"] is None


def test_a_suite_goes_to_the_one_node_that_has_both_runtimes(app, api, get, either_database):
    backends = {"stream": ["numba", "numpy"], "peak": ["numba"]}
    old_only, new_only = (
        SimulatedNode(app, hostname=name, backends=backends, runtimes={name: {}})
        for name in ("old", "new")
    )
    cases = [{"workload": "stream", "backend": ["numba", "numpy"]}, {"workload": "peak"}]
    request = {"cases": cases, "a": {"runtime": "old"}, "b": {"runtime": "new"}, "threshold": 5}
    assert "no node can run both sides" in api.post("/pairs", json=request).json()["detail"]
    both = SimulatedNode(app, hostname="both", backends=backends, runtimes={"old": {}, "new": {}})
    assert api.post("/pairs", json=request).json()["b"] == "runtime=new"
    assert not old_only.register().json()["has_work"]
    behind = api.post("/jobs", json={"workload": "stream"}).json()["id"]
    assert (old_only.claim()["job_id"], new_only.claim()) == (behind, None)

    claimed = both.claim()
    assert (len(claimed["pair"]["cases"]), claimed["pair"]["threshold"]) == (3, 0.05)
    assert report_pair(both, claimed, 1.01).is_success
    assert get("/pairs/1")["sentence"].startswith("No difference of 5% or more between runtime=old")

    again = api.post("/jobs/1/rerun").json()["id"]
    assert report_pair(both, both.claim(), 2, is_b_wrong=True).is_success
    failed = get(f"/pairs/{again}")
    assert (failed["outcome"], failed["verdict"]) == ("failed", None)
    assert failed["error"].startswith("Side B of stream failed. Wrong result")
    assert {result["verdict"] for result in failed["results"]} == {"inconclusive"}

    cancelled = api.post(f"/runs/{again}/rerun").json()["id"]
    claimed = both.claim()
    api.post(f"/runs/{cancelled}/cancel")
    assert not both.renew(claimed, progress=progress(claimed, 2))
    assert get(f"/pairs/{cancelled}")["outcome"] == "inconclusive"


def test_a_pair_on_a_gpu_never_meets_a_cpu_and_leaves_the_history_alone(app, api, get, node):
    card = {"name": "gpu0", "uuid": "GPU-0", "model": "NVIDIA A10", "memory_bytes": 2**36}
    gpu_node = SimulatedNode(app, hostname="g", backends={"stream": ["cupy"]}, gpus=[card])
    own, *_ = gpu_node.run(api, backend="cupy", params={"kernels": "triad"})["results"]
    cases = [{"workload": "stream", "params": {"kernels": "triad"}}, {"workload": "graph"}]
    request = {"cases": cases, "b": {"params": {"dtype": "float32"}}, "on": "gpu"}
    assert api.post("/pairs", json=request).json()["where"] == "any GPU"
    assert node.claim() is None
    claimed = gpu_node.claim()
    [case] = claimed["pair"]["cases"]
    assert {(side["backend"], side["gpu"]["name"]) for side in case.values()} == {("cupy", "gpu0")}
    report_pair(gpu_node, claimed, 2)
    assert get("/pairs/2")["where"] == "g:gpu0"
    assert get("/runs/2")["results"][0]["series_id"] == own["series_id"]
    assert get(f"/series/{own['series_id']}")["latest"]["id"] == own["id"]


def test_a_pair_that_cannot_run_is_refused_by_field(api, get, node):
    for change, field in [
        ({"on": "all"}, "on"),
        ({"on": "gpu"}, "on"),
        ({"rounds": 1}, "rounds"),
        ({"threshold": 0}, "threshold"),
        ({"time": 1e9}, "time"),
        ({"suite": "quick"}, "workload"),
        ({"b": {"runtime": "../x"}}, "b.runtime"),
        ({"b": {"runtime": "absent"}}, "runtime"),
        ({"a": {"backend": "cupy"}}, "b.backend"),
        ({"params": {"processes": 3}}, "params.processes"),
        ({"a": {"params": {"elements": 0}}}, "a.params.elements"),
        ({"b": {"params": {"kernels": "dot"}}}, "b.params"),
        ({"b": {"params": {"threads": 64}}}, "params.threads"),
    ]:
        assert api.post("/pairs", json=PAIR | change).json()["errors"][0]["field"] == field
    assert get("/runs")["items"] == []


def test_the_form_keeps_its_input_beside_an_error_and_then_submits(api, pages, node):
    form = {
        "workload": "stream",
        "params": "kernels=triad",
        "b_params": "elements=lots",
        "rounds": "4",
    }
    refused = pages.post("/pairs", data=form)
    assert refused.status_code == 422
    assert 'value="elements=lots"' in refused.text
    assert 'id="b_params-error">elements: must be' in refused.text
    form |= {"b_params": "", "b_backend": "numpy", "form_id": "1" * 32, "threshold": "3 %"}
    form |= {"params": "kernels = triad, threads=1,dtype=float32", "time": "30s"}
    for _click in range(2):
        waiting = pages.post("/pairs", data=form)
        assert (waiting.url.path, "<progress" in waiting.text) == ("/pairs/1", True)
    report_pair(node, node.claim(), 0.5)
    assert ">slower<" in pages.get("/pairs/1").text
    assert len(pages.get("/pairs/1/rounds.csv").text.splitlines()) == 5
    listed = pages.get("/pairs")
    assert "pair 1, of stream. backend=numpy is 2.00× slower" in finding(listed)
    for cell in (">B is slower<", "<code>backend=auto</code>", "<code>backend=numpy</code>"):
        assert cell in listed.text
    api.patch("/runs/1", json={"is_excluded": True})
    for page in (pages.get("/pairs"), pages.get("/pairs/1")):
        assert "is excluded, so there is no verdict" in finding(page)
        assert ">excluded<" in page.text
