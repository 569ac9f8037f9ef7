"""Reruns, tags and exclusions."""

from tests.support.api import SimulatedNode, job, submit

TRIAD_AND_DOT = {"kernels": ["triad", "dot"]}


def charted(api, series_id=1):
    return [point["job_id"] for point in api.get(f"/series/{series_id}/history").json()["items"]]


def exclude(api, path, is_excluded=True):
    return api.patch(path, json={"is_excluded": is_excluded})


def test_a_rerun_has_the_same_cases_targets_tags_and_limit(app, api, node):
    other = SimulatedNode(app, hostname="beta")
    request = {"workload": "stream", "on": "all", "tags": {"a": "1"}, "time_limit_seconds": 7}
    api.post("/runs", json=request)
    node.report(node.claim())
    other.report(other.claim(), measurements=[], error="It broke.")
    again = api.post("/runs/1/rerun").json()
    assert ([each["target"] for each in again["jobs"]], again["tags"]) == (
        ["alpha", "beta"],
        {"a": "1"},
    )
    assert node.claim()["time_limit_seconds"] == 7
    failures = api.post("/runs/1/rerun", json={"only_failed": True}).json()
    assert [each["target"] for each in failures["jobs"]] == ["beta"]
    assert api.post("/runs/2/rerun", json={"only_failed": True}).status_code == 409
    api.patch("/nodes/beta", json={"duty": "retired"})
    assert [each["target"] for each in api.post("/runs/1/rerun").json()["jobs"]] == ["alpha"]
    assert api.post("/jobs/2/rerun").status_code == 409


def test_tags_are_merged_removed_and_found_exactly(api):
    odd = {'a"b.c': "50%", "Ü": "x"}
    submit(api, tags={"keep": "1", "drop": "2"})
    submit(api, tags={"keep": "10", "also keep": "1"})
    changed = api.patch("/runs/1", json={"name": "new", "tags": {"drop": None, **odd}}).json()
    assert (changed["name"], changed["tags"]) == ("new", {"keep": "1", **odd})
    for tag, ids in [
        ("keep=1", [1]),
        ('a"b.c=50%', [1]),
        ("Ü=x", [1]),
        ("KEEP=1", []),
        ("drop=2", []),
    ]:
        assert [run["id"] for run in api.get("/runs", params={"tag": tag}).json()["items"]] == ids
    assert api.patch("/runs/1", json={"tags": {str(n): "x" for n in range(30)}}).status_code == 422


def test_an_excluded_result_leaves_its_history_and_can_come_back(api, node):
    results = [node.run(api, params=TRIAD_AND_DOT)["results"] for _ in range(2)]
    assert exclude(api, f"/results/{results[1][0]['id']}").status_code == 204
    assert (charted(api, 1), charted(api, 2)) == ([1], [1, 2])
    assert api.get("/series/1").json()["latest"]["job_id"] == 1
    assert [each["is_excluded"] for each in job(api, 2)["results"]] == [True, False]
    exclude(api, "/jobs/2", False)
    assert charted(api) == [1, 2]


def test_restoring_a_run_leaves_out_what_was_excluded_by_itself(api, node):
    first = node.run(api, params=TRIAD_AND_DOT)["results"][0]
    exclude(api, f"/results/{first['id']}")
    exclude(api, "/runs/1")
    assert (charted(api, 1), charted(api, 2)) == ([], [])
    assert "restore the run first" in exclude(api, "/jobs/1", False).text
    exclude(api, "/runs/1", False)
    assert (charted(api, 1), charted(api, 2)) == ([], [1])


def test_results_that_arrive_for_an_excluded_run_are_excluded(api, node, pages):
    submit(api)
    claimed = node.claim()
    exclude(api, "/runs/1")
    node.report(claimed)
    assert charted(api) == []
    assert 'class="chart"' not in pages.get("/runs/1").text
    for path in ("/", "/series", "/series/1", "/jobs/1"):
        assert pages.get(path).status_code == 200
