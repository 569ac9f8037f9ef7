from benchyard.core.protocol import HOLDER_HEADER
from tests.support.api import CAPACITY, HARDWARE, SimulatedNode, submit


def listed(api):
    return api.get("/nodes").json()["items"]


def series_of(node, api):
    return node.run(api, params={"kernels": "triad"})["results"][0]["series_id"]


def test_a_node_is_online_busy_or_offline(api, node):
    states = [listed(api)[0]["state"]]
    submit(api)
    node.claim()
    states.append(listed(api)[0]["state"])
    node.http.delete("/worker")
    assert [*states, listed(api)[0]["state"]] == ["online", "busy", "offline"]


def test_a_second_live_holder_of_an_id_is_refused(app, api, node):
    assert SimulatedNode(app, key=node.key, holder="copy").joining.status_code == 423
    as_copy = {HOLDER_HEADER: "copy"}
    assert node.http.put("/worker", json=node.profile, headers=as_copy).status_code == 423
    assert node.http.post("/worker/claim", headers=as_copy).status_code == 423
    assert node.register().is_success


def test_joining_again_keeps_the_node_and_retires_its_token(app, api, node):
    node.http.delete("/worker")
    again = SimulatedNode(app, key=node.key, holder="rebooted", hostname="renamed")
    assert [(each["id"], each["hostname"]) for each in listed(api)] == [(node.id, "renamed")]
    assert (again.register().status_code, node.register().status_code) == (200, 401)


def test_a_new_host_name_or_a_little_less_memory_keeps_the_history(api, node):
    before = series_of(node, api)
    node.register(hostname="beta", capacity=CAPACITY | {"memory_bytes": 16 * 2**30 - 4096})
    assert series_of(node, api) == before


def test_a_failed_probe_is_never_a_change(app, api):
    node = SimulatedNode(app, capacity=CAPACITY | {"last_level_cache_bytes": 2**28})
    before = series_of(node, api)
    node.register(hardware={}, capacity=CAPACITY | {"last_level_cache_bytes": None})
    assert series_of(node, api) == before
    assert listed(api)[0]["hardware_name"] == "Test CPU, 4 cores"


def test_a_probe_that_works_at_last_is_no_change(app, api):
    node = SimulatedNode(app, hardware={"cores": 4})
    before = series_of(node, api)
    node.register(hardware=HARDWARE)
    assert series_of(node, api) == before
    assert api.get(f"/series/{before}").json()["hardware_name"] == "Test CPU, 4 cores"


def test_another_cpu_starts_a_new_series(api, node):
    before = series_of(node, api)
    node.register(hardware=HARDWARE | {"cpu_model": "Newer CPU"})
    assert series_of(node, api) != before
    assert api.get(f"/series/{before}").json()["hardware_name"] == "Test CPU, 4 cores"


def test_identical_machines_have_separate_histories(app, api, node):
    assert series_of(node, api) != series_of(SimulatedNode(app), api)


def test_a_worker_of_another_protocol_is_told_so(app):
    refusal = SimulatedNode(app, protocol=0).joining
    assert refusal.status_code == 409
    assert "Install the server's version" in refusal.json()["detail"]
