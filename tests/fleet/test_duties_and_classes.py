from tests.support.api import SimulatedNode, job, submit


def set_duty(api, name, duty):
    return api.patch(f"/nodes/{name}", json={"duty": duty}).json()["state"]


def test_a_drained_node_finishes_its_job_and_takes_no_other(app, api, node):
    SimulatedNode(app, hostname="beta")
    submit(api)
    claimed, waiting = node.claim(), submit(api, on="alpha")
    assert set_duty(api, "alpha", "drained") == "busy"
    assert node.report(claimed).status_code == 204
    assert (node.claim(), api.get("/nodes/alpha").json()["state"]) == (None, "drained")
    assert node.register().json()["has_work"] is False
    assert job(api, waiting)["waiting"] == "Its node, alpha, is drained."
    everywhere = api.post("/runs", json={"workload": "stream", "on": "all"}).json()
    assert [each["target"] for each in everywhere["jobs"]] == ["beta"]
    assert set_duty(api, "alpha", "active") == "online"
    assert node.register().json()["has_work"] is True
    assert node.claim()["job_id"] == waiting


def test_a_retired_node_keeps_its_history_and_gives_up_its_jobs_and_name(app, api, node):
    node.run(api)
    bound, free = submit(api, on="alpha"), submit(api)
    assert set_duty(api, "alpha", "retired") == "retired"
    assert (job(api, bound)["state"], job(api, bound)["error"]) == (
        "cancelled",
        "Its node was retired.",
    )
    assert (node.claim(), job(api, free)["state"]) == (None, "queued")
    assert "is retired" in api.post("/jobs", json={"workload": "stream", "on": "alpha"}).text
    assert len(api.get("/series").json()["items"]) == 6
    heir = SimulatedNode(app)
    assert job(api, submit(api, on="alpha"))["target_node_id"] == heir.id


def test_a_node_shows_the_environment_of_its_latest_job(api, node):
    assert api.get("/nodes/alpha").json()["environment"] is None
    node.run(api)
    node.run(api, {"environment": {"numpy": "2.5"}})
    assert api.get(f"/nodes/{node.id}").json()["environment"] == {"numpy": "2.5"}


def test_a_split_moves_nodes_with_their_history_and_a_merge_undoes_it(app, api, node):
    twin = SimulatedNode(app, hostname="beta")

    def series():
        series_id = twin.run(api, params={"kernels": "dot"})["results"][0]["series_id"]
        return series_id, api.get(f"/series/{series_id}").json()["hardware_name"]

    [whole] = api.get("/hardware").json()["items"]
    assert whole["node_ids"] == [node.id, twin.id]
    assert series() == (1, "Test CPU, 4 cores")
    part = api.post("/hardware/1/split", json={"name": "Liquid", "nodes": ["beta"]}).json()
    twin.register()
    assert (part["node_ids"], series()) == ([twin.id], (1, "Liquid"))
    submit(api, on="class:liquid")
    assert node.claim() is None
    assert api.post(f"/hardware/{part['id']}/merge").json() == whole
    node.report(node.claim())
    assert series() == (1, "Test CPU, 4 cores")


def test_a_class_takes_a_name_of_its_own_and_a_price(app, api, node):
    SimulatedNode(app, hardware={"cpu_model": "Other"})
    assert api.patch("/hardware/1", json={"name": "Gen 1", "price": 900}).json()["title"] == "Gen 1"
    assert api.patch("/hardware/2", json={"name": "gen 1"}).status_code == 422
    cleared = api.patch("/hardware/1", json={"name": None}).json()
    assert (cleared["title"], cleared["price"]) == ("Test CPU, 4 cores", 900)
