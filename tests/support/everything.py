"""Uses every feature once, so that every table has rows."""

from datetime import timedelta

from benchyard.core.moments import now
from benchyard.db.scope import scoped_to
from benchyard.db.tables.schedules import Schedule
from benchyard.jobs.repo_planning import find_repository
from benchyard.jobs.repos.following import queue_new_commits
from benchyard.schedules.tasks import fire_due
from tests.alerts.yard import fill_alert_tables
from tests.support.api import GIB, SimulatedNode
from tests.support.deliveries import node_file
from tests.support.pairs import report_pair
from tests.support.projects import new_person, new_project
from tests.support.repo_jobs import URL, measured, report_repo, revision

FIRST_NODE_KEY = "key-of-the-first-node-in-the-tests"
CARD = {"name": "gpu0", "uuid": "GPU-0", "model": "Test GPU", "memory_bytes": 8 * GIB}
BENCHER_LINE = b"test sort ... bench:       1,234 ns/iter (+/- 56)\n"


def use_every_feature(app, api, sessions):
    def call(method, path, **request):
        reply = api.request(method, path, **request)
        assert reply.is_success, reply.text

    node = SimulatedNode(app, key=FIRST_NODE_KEY, gpus=[CARD])
    SimulatedNode(app, hostname="bêta ☃")
    node.run(api, {"log": "two\nlines"}, tags={"bios": "2.1"})
    node.run(api, {"measurements": [], "error": "It broke."})
    call("POST", "/hardware/1/split", json={"name": "Split", "nodes": ["bêta ☃"]})
    call("PATCH", "/results/2", json={"is_excluded": True})
    call("PUT", "/suites/own", json={"cases": [{"workload": "stream"}]})
    call("POST", "/schedules", json={"cron": "0 3 * * *", "run": {"suite": "own", "on": "all"}})
    with sessions() as session:
        fire_due(session, now() + timedelta(days=1))
    node.report(node.claim())
    charts = [{"address": "/series/1?days=30"}, {"address": "/compare?by=node"}]
    call("POST", "/dashboards", json={"name": "Nightly", "charts": charts})
    call("POST", "/signin-links")
    call("POST", "/invitations", json={"name": "Bob"})
    invitee = {"name": "Cy", "role": "viewer", "form_id": "0" * 32}
    call("POST", "http://testserver/members", data=invitee)
    new_person(api, "Ann")
    batch = {"hardware": "Old", "git": {"commit": "b", "branch": "main", "parents": ["a"]}}
    counted = {"name": "allocations", "samples": [0], "unit": "count", "better": "lower"}
    new_project(api, "other").post(
        "/results", json=batch | {"results": [counted]}
    ).raise_for_status()
    fill_alert_tables(app, api, sessions)
    for log in (BENCHER_LINE, BENCHER_LINE * 2):
        stated = {"hardware": "Old", "date": "2020-01-01"}
        call("POST", "/imports", data=stated, files={"files": ("a.txt", log)})

    old, new = {"numpy": "2.4"}, {"numpy": "2.5"}
    runtimes = {"default": {"environment": new}, "old": {"environment": old}}
    upgraded = SimulatedNode(app, hostname="upgraded", runtimes=runtimes)
    _, checked = (upgraded.run(api, {"environment": each}) for each in (old, new))
    call("POST", f"/checks/{checked['run_id']}/measure")
    assert report_pair(upgraded, upgraded.claim(), 0.9, environments=(old, new)).is_success

    builder = SimulatedNode(app, hostname="builder", allowed_repos=[URL])
    call("POST", "/repos", json={"name": "sort", "url": URL})
    with sessions.begin() as session, scoped_to(session, 1):
        schedule, sort = session.get(Schedule, 1), find_repository(session, "sort")
        queue_new_commits(session, schedule, sort, None, on="builder")
    report_repo(builder, builder.claim(), listed=[revision(1)])
    report_repo(builder, builder.claim(), measured=measured(1, sort=1.0))
    call("POST", "/imports", files={"files": ("node.jsonl", node_file("delivered"))})
