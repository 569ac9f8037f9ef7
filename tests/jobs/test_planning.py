"""Estimates, suites and the queue's limit."""

from datetime import timedelta

import pytest

from benchyard.core.errors import BadInput
from benchyard.core.moments import now
from benchyard.core.suite_toml import parse_suite, suite_toml
from benchyard.core.suites import SUITES
from benchyard.db.rows import update_where
from benchyard.db.tables.jobs import Job
from benchyard.jobs import submission
from tests.support.api import CAPACITY, SimulatedNode, submit

SWEEP = {"workload": "stream", "params": {"elements": [10, 20, 30, 40]}}


def test_an_estimate_uses_the_cases_last_runs_and_queues_nothing(app, api, node, sessions):
    SimulatedNode(app)
    for elements in (10, 20, 30, 40):
        node.run(api, params={"elements": elements})
    with sessions() as session:
        end = now()
        update_where(session, Job, started_at=end - timedelta(minutes=5), finished_at=end)
        session.commit()
    shared = api.post("/runs/estimate", json=SWEEP).json()
    assert shared["summary"] == "4 jobs, about 10 min on 2 nodes"
    each = api.post("/runs/estimate", json=SWEEP | {"on": "all"}).json()
    assert (each["jobs"], each["seconds"], each["node_seconds"]) == (8, 1200, 2400)
    assert api.get("/jobs", params={"state": "queued"}).json()["items"] == []


def test_a_guess_grows_with_the_work(api):
    def seconds(**params):
        request = {"workload": "stream", "params": params}
        return api.post("/runs/estimate", json=request).json()["seconds"]

    assert seconds(processes=6) == pytest.approx(2 * seconds(processes=3))
    assert seconds(repeats=5000) > 10 * seconds(repeats=5)


def test_a_sweep_is_counted_before_it_is_expanded(api):
    sizes = list(range(1, 10_001))
    params = {"batch": sizes, "inputs": sizes, "outputs": sizes}
    sweep = {"workload": "fully-connected", "params": params}
    for request in (sweep, {"cases": [sweep]}):
        reply = api.post("/runs", json=request)
        assert "this makes 1000000000000 jobs; a run holds at most 5000" in reply.text


def test_a_full_queue_refuses_a_run_whole(api, monkeypatch):
    monkeypatch.setattr(submission, "MAX_QUEUED_JOBS", 4)
    submit(api)
    refusal = api.post("/runs", json=SWEEP)
    assert refusal.status_code == 429
    assert "holds 1 jobs, and takes at most 4" in refusal.json()["detail"]
    assert len(api.get("/runs").json()["items"]) == 1


def test_limits_of_size_and_nesting_are_stated(api):
    def refusal(body):
        reply = api.post("/jobs", content=body, headers={"Content-Type": "application/json"})
        assert reply.headers["content-type"] == "application/problem+json"
        assert reply.headers["x-content-type-options"] == "nosniff"
        return reply.json()["detail"]

    assert "at most 1 MB" in refusal(b" " * 1_000_001)
    assert "at most 1 MB" in refusal(iter([b" " * 600_000] * 2))
    assert "16 levels" in refusal(b"[" * 100_000)
    assert "16 levels" in refusal(b'{"params": {"a": %s}}' % (b"[" * 16 + b"]" * 16))


def test_a_saved_suite_runs_by_name_until_it_is_deleted(api):
    saved = api.put("/suites/mine", json={"cases": [SWEEP, {"workload": "peak"}]}).json()
    assert saved["jobs"] == 5
    assert [each["name"] for each in api.get("/suites").json()["items"]] == [*SUITES, "mine"]
    run = api.post("/runs", json={"suite": "mine"}).json()
    assert (run["name"], len(run["jobs"])) == ("mine suite", 5)
    schedule = api.post("/schedules", json={"cron": "0 0 * * *", "run": {"suite": "mine"}}).json()
    assert api.delete("/suites/mine").status_code == 409
    api.delete(f"/schedules/{schedule['id']}")
    assert api.delete("/suites/mine").status_code == 204
    assert api.post("/runs", json={"suite": "mine"}).status_code == 422


def test_a_bad_suite_is_refused_with_the_place_of_the_fault(api):
    bad = {"cases": [SWEEP, {"workload": "stream", "params": {"elements": 0}}]}
    assert api.put("/suites/a", json=bad).json()["errors"][0]["field"] == "cases.1.params.elements"
    assert "built in" in api.put("/suites/quick", json={"cases": [SWEEP]}).text
    assert len(api.get("/suites").json()["items"]) == len(SUITES)


@pytest.mark.parametrize("name", SUITES)
def test_a_suite_reads_back_from_its_toml(name):
    assert parse_suite(suite_toml(SUITES[name]), "file") == SUITES[name]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[cases]\n", "not valid TOML.*line 1"),
        pytest.param("a = " + "9" * 5000, "not valid TOML", id="huge"),
        ("", "cases: is required"),
        ('[[cases]]\nworkload = "stream"\nelements = 5', "cases.0.elements"),
        ("cases = " + "[" * 5000, "nested"),
    ],
)
def test_bad_toml_names_its_fault(text, words):
    with pytest.raises(BadInput, match=words):
        parse_suite(text, "file")


def test_counts_and_times_go_by_the_nodes_that_fit(app, api, node):
    SimulatedNode(app, capacity=CAPACITY | {"threads": 64})
    wide = {"workload": "stream", "params": {"threads": 64, "elements": list(range(1, 3001))}}
    for on in ("any", "all"):
        estimate = api.post("/runs/estimate", json=wide | {"on": on}).json()
        assert (estimate["jobs"], estimate["nodes"]) == (3000, 1)
        assert estimate["seconds"] == estimate["node_seconds"]
