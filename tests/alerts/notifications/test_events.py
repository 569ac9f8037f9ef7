import json
from datetime import timedelta

import pytest

from benchyard.alerts.notifications.tasks import OfflineNodes, announce_failed_jobs
from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.notifications import Subscription
from tests.alerts.yard import Yard, sqlite_only
from tests.support.api import SimulatedNode
from tests.support.projects import new_project, signed_in

BROKEN = {"measurements": [], "error": "It broke."}
MINUTE = timedelta(minutes=1)


@pytest.fixture
def write(sessions):
    def update(table, *conditions, **values):
        with sessions.begin() as session:
            update_where(session, table, *conditions, **values)

    return update


@pytest.fixture
def messages_after(yard, receiver, sessions):
    """Runs a periodic task twice, as two servers would, and returns the messages that it caused."""

    def run(task):
        for _ in range(2):
            with sessions.begin() as session:
                task(session)
        receiver.received.clear()
        yard.send()
        return [json.loads(body) for _, body in receiver.received]

    return run


def subscribe(api, receiver, *events, **fields):
    reply = api.post("/notifications", json={"url": receiver.url, "events": events, **fields})
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]


def submit_sweep(api, count):
    params = {"elements": [1024 * (n + 1) for n in range(count)]}
    reply = api.post("/runs", json={"name": "nightly", "workload": "stream", "params": params})
    assert reply.is_success, reply.text
    return reply.json()["id"]


def test_a_runs_failed_jobs_are_one_message(api, node, receiver, messages_after, write):
    node.run(api, BROKEN)  # Before anybody subscribed.
    subscribe(api, receiver, "failed_job")
    subscribe(api, receiver, "regression", "node_offline")
    api.post(f"/runs/{submit_sweep(api, 1)}/cancel")
    run_id = submit_sweep(api, 3)
    node.report(node.claim(), **BROKEN)
    assert messages_after(announce_failed_jobs) == []
    node.report(node.claim(), **BROKEN)
    node.report(node.claim())
    [message] = messages_after(announce_failed_jobs)
    assert (message["type"], message["url"]) == ("job.failed", f"http://testserver/runs/{run_id}")
    assert message["run"]["counts"] == {"failed": 2, "succeeded": 1}
    assert [(job["hostname"], job["error"]) for job in message["jobs"]] == [
        ("alpha", "It broke.")
    ] * 2
    assert "project" not in message

    # A long run is announced a minute after its first failure, and not again at its end.
    run_id = submit_sweep(api, 3)
    node.report(node.claim(), **BROKEN)
    write(Job, Job.run_id == run_id, Job.state == "failed", finished_at=now() - 2 * MINUTE)
    node.report(node.claim(), **BROKEN)
    [message] = messages_after(announce_failed_jobs)
    assert message["run"]["counts"] == {"failed": 2, "queued": 1}
    node.report(node.claim(), **BROKEN)
    assert messages_after(announce_failed_jobs) == []


def test_nodes_are_announced_together_once_and_not_after_an_outage(
    app, api, settings, receiver, messages_after, write
):
    def lose(*names, ago=3 * MINUTE):
        moments = {"online_until": now() - ago, "seen_at": now() - ago}
        write(Node, Node.hostname.in_(names), **moments)

    def announced(seconds_later=1):
        clock[0] += seconds_later
        messages = messages_after(watcher.announce)
        return [[node["hostname"] for node in message["nodes"]] for message in messages]

    clock = [0]
    watcher = OfflineNodes(settings.model_copy(update={"lease_seconds": 30}), lambda: clock[0])
    for name in ("a", "b", "drained", "old", "restarting"):
        SimulatedNode(app, hostname=name)
    api.patch("/nodes/drained", json={"duty": "drained"})
    subscribe(api, receiver, "node_offline")
    write(Subscription, since=now() - 600 * MINUTE)
    lose("old", ago=900 * MINUTE)
    lose("a", "drained")
    lose("b", ago=1.5 * MINUTE)
    lose("restarting", ago=0.1 * MINUTE)
    # The server has just started, and then pauses. Nodes get two minutes to come back each time.
    assert [announced(seconds) for seconds in (50, 50, 600, 50, 50)] == [[]] * 5
    assert announced(50) == [["a", "b"]]
    assert announced() == []

    # Node a came back and was lost again. That is announced only an hour after the last message.
    write(Node, Node.hostname == "a", offline_announced_at=now() - 30 * MINUTE)
    assert announced() == []
    lose("b", ago=120 * MINUTE)  # Node b never came back.
    write(Node, Node.hostname.in_(["a", "b"]), offline_announced_at=now() - 61 * MINUTE)
    assert announced() == [["a"]]


@sqlite_only
def test_a_project_hears_of_and_manages_only_its_own(api, node, receiver, sessions, messages_after):
    vision = new_project(api, "vision")
    ours = subscribe(api, receiver, "regression", "failed_job")
    theirs = subscribe(api, receiver, "failed_job", project="vision", format="slack")
    assert [each["id"] for each in vision.get("/notifications").json()["items"]] == [theirs]

    node.run(api, BROKEN)
    [message] = messages_after(announce_failed_jobs)
    assert message["project"] == "default"
    for method, path in [("DELETE", ""), ("POST", "/test"), ("POST", "/deliveries/1/retry")]:
        assert vision.request(method, f"/notifications/{ours}{path}").status_code == 404
    assert vision.patch(f"/notifications/{ours}", json={"events": []}).status_code == 404
    assert vision.post(f"/notifications/{theirs}/deliveries/1/retry").status_code == 404
    pages = signed_in(vision)
    assert "Failed jobs of run" not in pages.get("/notifications").text

    pages.post(f"/notifications/{theirs}", data={"events": ["regression", "node_offline"]})
    assert vision.get("/webhooks").json()["items"][0]["events"] == ["regression", "node_offline"]
    node.run(vision, BROKEN)
    their_yard = Yard(vision, sessions)
    their_yard.post([1] * 10)
    their_yard.post([2] * 7)
    their_yard.analyse()
    [message] = messages_after(announce_failed_jobs)
    assert message["text"].startswith("<http://testserver/alerts/1|[vision] Regression confirmed>")
