from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from benchyard.core.moments import now
from benchyard.schedules.cron import next_due
from benchyard.schedules.tasks import fire_due
from tests.support.api import CAPACITY, SimulatedNode

RUN = {"workload": "stream", "tags": {"kind": "nightly"}}


def schedule(api, **run):
    reply = api.post("/schedules", json={"cron": "0 3 * * *", "run": RUN | run})
    assert reply.status_code == 201, reply.text


def fire(sessions, days):
    with sessions() as session:
        fire_due(session, now() + timedelta(days=days))


def targets_by_run(api):
    runs = api.get("/runs").json()["items"][::-1]
    return [[job["target"] for job in api.get(f"/runs/{r['id']}").json()["jobs"]] for r in runs]


def due_times(cron, start, count, ask_every=timedelta(minutes=10)):
    """As servers see them, which may ask anew at any moment."""
    found, moment = set(), start
    while len(found) <= count:
        found.add(next_due(cron, "Europe/Berlin", moment))
        moment += ask_every
    return [f"{each:%d %H:%M}" for each in sorted(found)[:count]]


def test_a_time_that_summer_time_skips_or_repeats_is_due_once():
    # Berlin moves from UTC+1 to UTC+2 on 28 March 2027, and back on 31 October.
    spring, autumn = datetime(2027, 3, 27, tzinfo=UTC), datetime(2027, 10, 30, tzinfo=UTC)
    assert due_times("30 2 * * *", spring, 3) == ["27 01:30", "28 01:00", "29 00:30"]
    assert due_times("30 2 * * *", autumn, 3) == ["30 00:30", "31 00:30", "01 01:30"]
    hourly = due_times("0 * * * *", datetime(2027, 10, 30, 23, 30, tzinfo=UTC), 3)
    assert hourly == ["31 00:00", "31 01:00", "31 02:00"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"cron": "* * * * * *"}, "cron"),
        ({"cron": "61 * * * *"}, "cron"),
        ({"cron": "0 0 30 2 *"}, "cron"),
        ({"time_zone": "../etc/passwd"}, "time_zone"),
        ({"run": {"suite": "none"}}, "suite"),
    ],
)
def test_a_schedule_that_could_not_fire_is_refused(api, change, field):
    reply = api.post("/schedules", json={"cron": "0 3 * * *", "run": RUN} | change)
    assert reply.json()["errors"][0]["field"] == field


def test_racing_servers_and_missed_days_make_one_run(api, node, sessions):
    schedule(api)
    fire(sessions, days=0)
    assert targets_by_run(api) == []
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: fire(sessions, days=9), range(6)))
    node.report(node.claim())
    fire(sessions, days=9)
    [run] = api.get("/runs").json()["items"]
    assert (run["origin"], run["tags"]) == ("schedule", RUN["tags"])
    assert api.get("/schedules/1").json()["note"] is None


def test_nothing_piles_up_behind_an_offline_node_and_the_others_go_on(app, api, node, sessions):
    away = SimulatedNode(app, hostname="beta")
    away.http.delete("/worker")
    schedule(api, on="all")
    for day in (1, 2, 3):
        fire(sessions, day)
        node.report(node.claim())
    assert "1 of its jobs were left out" in api.get("/schedules/1").json()["note"]
    away.report(away.claim())
    SimulatedNode(app, hostname="gamma")
    fire(sessions, 4)
    assert targets_by_run(api) == [
        ["alpha", "beta"],
        ["alpha"],
        ["alpha"],
        ["alpha", "beta", "gamma"],
    ]


def test_a_schedule_follows_its_node_through_a_new_name_and_says_when_it_cannot(
    api, node, sessions
):
    schedule(api, on="alpha")
    node.register(hostname="renamed")
    fire(sessions, 1)
    api.patch("/nodes/renamed", json={"duty": "retired"})
    fire(sessions, 2)
    assert targets_by_run(api) == [["renamed"]]
    assert "is retired" in api.get("/schedules/1").json()["note"]


def test_a_paused_schedule_does_not_fire_and_a_deleted_one_leaves_its_runs(api, node, sessions):
    schedule(api)
    assert api.patch("/schedules/1", json={"is_paused": True}).json()["next_at"] is None
    assert api.patch("/schedules/1", json={"cron": "5 4 * * *"}).json()["is_paused"]
    fire(sessions, 1)
    assert targets_by_run(api) == []
    resumed = api.patch("/schedules/1", json={"is_paused": False, "time_zone": "Asia/Tokyo"}).json()
    assert resumed["next_at"].endswith("T19:05:00Z")
    fire(sessions, 1)
    assert api.delete("/schedules/1").status_code == 204
    assert targets_by_run(api) == [["any CPU"]]


@pytest.mark.parametrize("on", ["any", "all"])
def test_draining_the_only_large_node_stops_only_the_large_cases(app, api, node, sessions, on):
    SimulatedNode(app, hostname="large", capacity=CAPACITY | {"threads": 64})
    schedule(api, on=on, params={"threads": [1, 64]})
    api.patch("/nodes/large", json={"duty": "drained"})
    for day in (1, 2):
        fire(sessions, day)
        node.report(node.claim())
    assert len(targets_by_run(api)[1]) == 1
    assert "were left out" in api.get("/schedules/1").json()["note"]
