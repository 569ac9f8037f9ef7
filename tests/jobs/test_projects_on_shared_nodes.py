"""Two projects use the same nodes, and neither sees nor hinders the other."""

from benchyard.jobs import submission
from tests.support.api import SimulatedNode, job, submit
from tests.support.forms import without_form_ids
from tests.support.projects import new_project, signed_in

SUITE = {"cases": [{"workload": "stream"}]}


def sweep(client, jobs):
    params = {"elements": list(range(1, jobs + 1))}
    return client.post("/runs", json={"workload": "stream", "params": params})


def test_projects_take_turns_however_many_runs_each_has(api, node):
    vision = new_project(api, "vision")
    for client in (api, api, api, vision, vision):
        sweep(client, 2)
    taken = []
    while claimed := node.claim():
        taken.append(job(api, claimed["job_id"])["run_id"])
        node.report(claimed)
    assert taken == [1, 4, 2, 5, 3, 4, 1, 5, 2, 3]


def test_a_project_learns_nothing_of_another_and_cannot_affect_it(api, node, monkeypatch):
    monkeypatch.setattr(submission, "MAX_QUEUED_JOBS", 3)
    secret, vision = new_project(api, "secret"), new_project(api, "vision")
    pages = signed_in(vision)
    paths = ["/runs", "/jobs", "/suites", "/schedules", "/hardware", "/runs?tag=chip=x"]
    paths += ["/runs/1", "/jobs/1", "/schedules/1", "/suites/own", f"/jobs?node_id={node.id}"]

    def observe():
        replies = [vision.get(path) for path in paths] + [pages.get("/hardware/2")]
        for on in ("any", "class:2", "class:Chip X"):
            replies.append(vision.post("/runs/estimate", json={"workload": "stream", "on": on}))
        replies += [sweep(vision, 4), vision.patch("/results/1", json={"is_excluded": True})]
        replies += [vision.post(path) for path in ("/runs/2/cancel", "/jobs/2/cancel")]
        replies += [pages.post("/runs/2/cancel"), pages.post("/jobs/2/rerun")]
        metrics = [line for line in pages.get("/metrics").text.split("\n") if "nodes" not in line]
        return [(reply.status_code, without_form_ids(reply.text)) for reply in replies], metrics

    before = observe()
    result_id = node.run(secret, tags={"chip": "x"})["results"][0]["id"]
    sweep(secret, 3)
    running = node.claim()["job_id"]
    secret.put("/suites/own", json=SUITE)
    secret.post("/schedules", json={"cron": "0 3 * * *", "run": {"suite": "own"}})
    secret.post("/results", json={"hardware": "Chip X", "results": [{"name": "a", "samples": [1]}]})
    assert (result_id, running) == (1, 2)
    assert observe() == before

    theirs, ours = (client.get("/nodes/alpha").json() for client in (secret, vision))
    assert (theirs["job_id"], theirs["environment"]) == (running, {"numpy": "2.4"})
    assert (ours["state"], ours["job_id"], ours["environment"]) == ("busy", None, None)
    assert not any("/jobs/" in pages.get(path).text for path in ("/", "/nodes", "/nodes/alpha"))
    assert "Chip X" in secret.get("/hardware").text
    assert sweep(vision, 3).status_code == 202

    vision.put("/suites/own", json=SUITE)
    assert vision.delete("/suites/own").status_code == 204
    assert secret.get("/suites/own").status_code == 200

    everything = signed_in(api).get("/metrics").text
    assert 'benchyard_jobs{state="queued"} 5.0' in everything
    assert "benchyard_request_seconds" in everything
    assert "benchyard_request_seconds" not in pages.get("/metrics").text


def test_an_admins_changes_to_nodes_reach_every_project(app, api, node):
    SimulatedNode(app, hostname="beta")
    clients = [api, new_project(api, "vision")]

    def measure_in_each():
        jobs = [node.run(client, params={"kernels": ["copy"]}) for client in clients]
        series_ids = [each["results"][0]["series_id"] for each in jobs]
        return [(each, api.get(f"/series/{each}").json()["hardware_id"]) for each in series_ids]

    assert measure_in_each() == [(1, 1), (2, 1)]
    api.post("/hardware/1/split", json={"name": "Hot", "nodes": ["alpha"]})
    assert measure_in_each() == [(1, 2), (2, 2)]
    api.post("/hardware/2/merge")
    assert measure_in_each() == [(1, 1), (2, 1)]
    waiting = submit(clients[1], on="alpha")
    api.patch("/nodes/alpha", json={"duty": "retired"})
    assert job(api, waiting)["state"] == "cancelled"
