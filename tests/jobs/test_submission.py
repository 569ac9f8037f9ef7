from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import CAPACITY, GIB, SimulatedNode, job, submit


def queued(api):
    return api.get("/jobs").json()["items"]


def test_a_job_is_accepted_with_its_defaults(api):
    reply = api.post("/jobs", json={"workload": "stream", "tags": {"bios": "2.1"}})
    assert reply.status_code == 202
    accepted = api.get(f"http://testserver{reply.headers['location']}").json()
    assert accepted == reply.json()
    assert (accepted["state"], accepted["error"], accepted["results"]) == ("queued", None, [])
    assert (accepted["params"]["elements"], accepted["tags"]) == ("auto", {"bios": "2.1"})
    assert accepted["waiting"] == "No node has joined yet."


BAD_JOBS = [
    ({"workload": "streem"}, "workload", "one of stream"),
    ({"params": {"size": 1}}, "params.size", "it has elements"),
    ({"params": {"elements": 0}}, "params.elements", "from 1 to"),
    ({"params": {"elements": -5}}, "params.elements", "from 1 to"),
    ({"params": {"elements": 1.5}}, "params.elements", "whole number"),
    ({"params": {"elements": 10**30}}, "params.elements", "to 1099511627776"),
    ({"params": {"elements": [1, 2]}}, "params.elements", "submit it as a run"),
    ({"params": {"repeats": 1}}, "params.repeats", "from 2 to"),
    (
        {"params": {"elements": 2**33}},
        "params.elements",
        "needs 192.3 GiB of memory; node alpha has 16 GiB",
    ),
    ({"params": {"threads": 5}}, "params.threads", "needs 5 threads; node alpha has 4"),
    ({"backend": "fortran"}, "backend", "auto, numba, numpy"),
    ({"on": "beta"}, "on", "id or host name"),
    ({"on": "all"}, "on", "submit a run"),
    ({"tags": {"a": "b\0"}}, "tags.a", "control characters"),
    ({"name": "x" * 201}, "name", "at most 200"),
    ({"parameters": {}}, "parameters", "it takes"),
]


def test_bad_input_gets_the_field_and_what_is_allowed_and_queues_nothing(api, node):
    for change, field, allowed in BAD_JOBS:
        reply = api.post("/jobs", json={"workload": "stream"} | change)
        assert (reply.status_code, reply.headers["content-type"]) == (
            422,
            "application/problem+json",
        )
        [problem] = reply.json()["errors"]
        assert problem["field"] == field
        assert allowed in problem["message"]
    assert queued(api) == []


def test_bodies_that_are_no_request_are_refused(api):
    bodies = {
        b"{": 422,
        b"[]": 422,
        b"\xff\xfe\x00": 400,
        b'{"workload": "stream", "params": {"elements": NaN}}': 422,
        b'{"workload": "stream", "params": {"dtype": "\\ud800"}}': 422,
        b'{"workload": "stream", "tags": {"\\ud800": "\\ud800"}}': 422,
        b'{"workload": "stream", "params": {"elements": %s}}' % (b"[" * 500 + b"]" * 500): 422,
        b"[" * 100_000: 400,
        b" " * 1_000_001: 413,
    }
    for body, status in bodies.items():
        reply = api.post("/jobs", content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code == status, body[:60]
    assert queued(api) == []


def test_sizes_above_2_to_the_31_pass_unchanged(app, api):
    node = SimulatedNode(app, capacity=CAPACITY | {"memory_bytes": 1024 * GIB})
    done = node.run(api, params={"elements": 2**33 + 1})
    assert done["params"]["elements"] == done["resolved_params"]["elements"] == 8589934593
    triad = done["results"][3]
    assert triad["bytes"] == 206158430232
    assert api.get(f"/series/{triad['series_id']}").json()["params"]["elements"] == 8589934593


def test_a_size_is_refused_only_if_it_fits_no_node(app, api, node):
    large = SimulatedNode(app, hostname="beta", capacity=CAPACITY | {"memory_bytes": 64 * GIB})
    submit(api, params={"elements": 2**30})
    assert node.claim() is None
    assert large.claim()
    refused = api.post("/jobs", json={"workload": "stream", "params": {"elements": 2**33}})
    assert "beta has 64 GiB" in refused.json()["detail"]


def test_a_sweep_becomes_one_run_of_many_jobs(api):
    request = {"workload": "stream", "params": {"elements": [10, 20], "threads": [1, 2]}}
    run = api.post("/runs", json=request).json()
    assert [(each["params"]["elements"], each["params"]["threads"]) for each in run["jobs"]] == [
        (10, 1),
        (10, 2),
        (20, 1),
        (20, 2),
    ]
    assert (run["state"], run["counts"]["queued"]) == ("queued", 4)


@pytest.mark.parametrize(
    "request_body",
    [
        {"workload": "stream", "params": {"elements": [10, 0]}},
        {"workload": "stream", "params": {"elements": []}},
        {"workload": "stream", "suite": "quick"},
        {"suite": "quick", "params": {"elements": 5}},
        {"suite": "slow"},
        {"suite": "quick", "on": "all"},
        {},
    ],
)
def test_a_run_is_refused_whole(api, request_body):
    assert api.post("/runs", json=request_body).status_code == 422
    assert queued(api) == []


def test_a_run_on_every_node_gives_each_its_own_job(app, api, node):
    other = SimulatedNode(app, hostname="beta")
    run = api.post("/runs", json={"workload": "stream", "on": "all"}).json()
    node.report(node.claim())
    assert node.claim() is None
    assert api.get(f"/runs/{run['id']}/summary").json()["progress"] == 0.5
    other.report(other.claim())
    finished = api.get(f"/runs/{run['id']}").json()
    assert (finished["state"], len(finished["results"])) == ("succeeded", 12)


def test_a_host_name_that_two_nodes_share_is_no_target(app, api, node):
    twin = SimulatedNode(app)
    assert twin.id in api.post("/jobs", json={"workload": "stream", "on": "alpha"}).json()["detail"]


def test_a_waiting_job_says_when_its_nodes_are_offline(api, node):
    node.http.delete("/worker")
    assert job(api, submit(api))["waiting"] == "Every node that can run it is offline."


def test_repeats_with_an_idempotency_key_make_one_job(api):
    def post(_=None, **request):
        return api.post(
            "/jobs", json={"workload": "stream", **request}, headers={"Idempotency-Key": "k"}
        )

    with ThreadPoolExecutor(6) as pool:
        assert len({reply.json()["id"] for reply in pool.map(post, range(6))}) == 1
    assert post(backend="numpy").json()["errors"][0]["field"] == "Idempotency-Key"
    assert len(queued(api)) == 1


def test_lists_come_in_pages(api):
    ids = [submit(api) for _ in range(3)]
    first = api.get("/jobs", params={"limit": 2}).json()
    second = api.get("/jobs", params={"limit": 2, "cursor": first["next"]}).json()
    assert [each["id"] for each in first["items"] + second["items"]] == ids[::-1]
    assert second["next"] is None
