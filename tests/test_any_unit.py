"""Follows results in other units than times from a post to alerts, checks and an export."""

from datetime import timedelta

import pytest

from tests.alerts.yard import Yard, sqlite_only
from tests.imports.helpers import added, export, exported, other_server, send

pytestmark = sqlite_only
MARKUP = "<b>x</b>"
# Each benchmark's unit, the direction that it needs, and its values before and after a change.
BENCHMARKS = {
    "leaks": ("count", "lower", 0, 3),
    "nodes": (MARKUP, "lower", 1_000_000, 1_000_001),
    "warnings": ("count", "lower", 5, 0),
    "memory": ("MiB", None, 96, 96),
    "decode": ("tokens/s", None, 800, 0),
}


@pytest.fixture
def yard(api, sessions):
    return Yard(api, sessions)


def post(yard, has_changed):
    yard.clock += timedelta(minutes=10)
    common = {"measured_at": yard.clock.isoformat()}
    results = [
        common | {"name": name, "unit": unit, "better": better, "samples": [values[has_changed]]}
        for name, (unit, better, *values) in BENCHMARKS.items()
    ]
    reply = yard.api.post("/results", json={"hardware": "CI", "run": "ci", "results": results})
    assert reply.is_success, reply.text
    yard.analyse()
    return reply.json()["run_id"]


def verdicts(check):
    return {each["case"].split()[-1]: each["verdict"] for each in check["results"]}


def test_steps_in_any_unit_reach_checks_alerts_pages_and_exports(yard, api, pages, tmp_path):
    steady = [post(yard, False) for _ in range(6)]
    assert yard.check(steady[-1])["verdict"] == "pass"
    assert yard.alerts() == []

    run_id = post(yard, True)
    expected = dict.fromkeys(("leaks", "nodes", "decode"), "regression")
    expected |= {"warnings": "improvement", "memory": "pass"}
    assert verdicts(yard.check(run_id)) == expected
    assert verdicts(yard.check(run_id, baseline=steady[0])) == expected
    assert verdicts(yard.check(run_id, threshold=5)) == expected | {"nodes": "pass"}
    assert verdicts(yard.check(post(yard, True)))["nodes"] == "regression"  # A retry.

    alerts = yard.alerts(kind="regression")
    steps = {
        (change["unit"], change["verdict"], change["step"]["after"])
        for alert in alerts
        for change in alert["changes"]
    }
    assert steps == {
        ("count", "confirmed", 3),
        (MARKUP, "confirmed", 1_000_001),
        ("tokens/s", "suspected", 0),
    }

    series = [each["id"] for each in api.get("/series").json()["items"]]
    addresses = [f"/series/{each}" for each in series] + [f"/alerts/{a['id']}" for a in alerts]
    for address in (*addresses, "/series", "/alerts", f"/runs/{run_id}", f"/checks?run={run_id}"):
        page = pages.get(address)
        assert page.status_code == 200, address
        assert MARKUP not in page.text, address

    for alert in alerts:
        yard.triage(alert["id"], state="expected")
    assert yard.check(post(yard, True))["verdict"] == "pass"

    other = other_server(tmp_path / "other")
    assert added(send(other, export(api, format="jsonl"))) == [45]
    values = [[(r["name"], r["metric"], r["value"]) for r in exported(at)] for at in (api, other)]
    assert values[0] == values[1]
    assert ("memory", "B:lower", 96 * 2**20) in values[1]
