import pytest
from typer.testing import CliRunner

from benchyard.cli import main
from tests.alerts.yard import sqlite_only
from tests.support.api import ADMIN_TOKEN, SimulatedNode


@sqlite_only
def test_one_upgrade_that_slows_200_series_is_one_alert_closed_once(yard, api):
    names = [f"bench {number}" for number in range(200)]
    yard.post([1] * 10, names, environment={"numpy": "2.4"})
    yard.post([1.2] * 7, names, environment={"numpy": "2.5"})
    yard.analyse()
    [alert] = yard.alerts()
    assert alert["counts"]["confirmed"] == 200
    assert alert["title"].endswith("% slower, and 199 more series")
    page = api.get("/alerts/1/changes", params={"limit": 150}).json()
    rest = api.get("/alerts/1/changes", params={"limit": 150, "cursor": page["next"]}).json()
    assert {change["series"] for change in page["items"] + rest["items"]} == set(names)
    yard.triage(state="expected")
    assert yard.alerts(state="open") == []


def test_an_upgrade_that_reaches_a_node_later_joins_the_alert_and_its_decision(yard, app, node):
    late, idle = SimulatedNode(app, hostname="late"), SimulatedNode(app, hostname="idle")
    yard.nights(8, node, late, idle)
    yard.night(node, seconds=1.25, numpy="2.5")
    yard.clock -= yard.NIGHT
    yard.nights(1, late)
    alert = yard.triage(state="expected", note="The price of a fix.")
    assert alert["largest"]["siblings"] == {"moved": [], "steady": ["late"], "unknown": ["idle"]}
    assert [(each["moved"], each["measured"]) for each in alert["nodes"]] == [(1, 1)]

    yard.nights(3, late)
    yard.nights(1, late, seconds=1.2, numpy="2.5")
    [alert] = yard.alerts()
    assert (alert["state"], alert["largest"]["siblings"]["moved"]) == ("expected", ["late"])


@sqlite_only
def test_unrelated_changes_are_separate_alerts(yard, app, node):
    other = SimulatedNode(app, hostname="other")
    yard.nights(8, node, other)
    yard.nights(1, node, other, seconds=1.25)
    yard.post([1] * 10 + [2] * 10 + [3] * 10)
    yard.analyse()
    assert len(yard.alerts()) == 4


@sqlite_only
def test_a_new_tag_joins_changes_only_if_they_began_together(yard):
    start = yard.clock
    for hardware, good in (("a", 10), ("b", 10), ("c", 20)):
        yard.clock = start
        yard.post([1] * good, hardware=hardware, tags={"compiler": "13"})
        yard.post([2] * 10, hardware=hardware, tags={"compiler": "14"})
    yard.analyse()
    assert sorted(alert["counts"]["confirmed"] for alert in yard.alerts()) == [1, 2]


@sqlite_only
def test_an_upgrade_that_is_tried_again_is_a_new_alert(yard):
    for seconds, numpy in [(1, "2.4"), (2, "2.5")] * 2:
        yard.post([seconds] * 10, environment={"numpy": numpy})
        yard.analyse()
    assert yard.states() == ["confirmed", "recovered"]


@pytest.mark.parametrize("state", ["acknowledged", "expected", "noise"])
@sqlite_only
def test_a_decision_survives_reanalysis(yard, api, state):
    yard.post([1] * 20)
    yard.post([1.2])
    yard.analyse()
    yard.triage(state=state, note="Seen.")
    yard.post([1.2] * 20)
    yard.analyse()
    api.patch(
        f"/results/{yard.alerts()[0]['largest']['first_result_id']}", json={"is_excluded": True}
    )
    yard.analyse()
    [alert] = yard.alerts()
    assert (alert["state"], alert["counts"]["confirmed"]) == (state, 1)
    assert [(note["state"], note["text"]) for note in alert["notes"]] == [(state, "Seen.")]
    assert yard.triage(state="open")["state"] == "confirmed"


@sqlite_only
def test_a_tag_that_is_added_later_explains_the_step(yard, api):
    yard.post([1] * 10)
    run_id = yard.post([2] * 10, run="slow")["run_id"]
    yard.analyse()
    api.patch(f"/runs/{run_id}", json={"tags": {"bios": "2.1"}})
    yard.analyse()
    assert yard.alerts()[0]["largest"]["tags"] == [{"name": "bios", "before": None, "after": "2.1"}]


@sqlite_only
def test_bad_triage_is_refused_by_field_and_changes_nothing(yard, api, pages):
    yard.post([1] * 10 + [2] * 10)
    yard.analyse()
    for request in ({}, {"state": "recovered"}, {"note": "a\0"}, {"note": "a" * 2001}):
        [problem] = api.patch("/alerts/1", json=request).json()["errors"]
        assert problem["field"].startswith(next(iter(request), "note"))
    refused = pages.post("/alerts/1", data={"state": "fixed", "note": "Keep my words"})
    assert (refused.status_code, "Keep my words" in refused.text) == (422, True)
    assert api.patch("/alerts/2", json={"note": "a"}).status_code == 404
    assert yard.alerts()[0]["notes"] == []


@sqlite_only
def test_the_command_closes_all_its_alerts_or_none(yard, served):
    yard.post([1] * 10 + [2] * 10 + [3] * 10)
    yard.analyse()
    access = {"BENCHYARD_URL": served, "BENCHYARD_TOKEN": ADMIN_TOKEN}
    refused = CliRunner().invoke(main.app, "alerts close 1 99 2", env=access)
    assert ("99" in str(refused.exception), yard.states()) == (True, ["confirmed"] * 2)
    assert CliRunner().invoke(main.app, "alerts close 1 2", env=access).exit_code == 0
    assert yard.states() == ["expected"] * 2


@sqlite_only
def test_an_alert_is_read_and_closed_on_its_page(yard, node, pages):
    assert "No alert is open" in pages.get("/alerts").text
    yard.regress(node)
    assert 'href="/alerts/1">stream triad on alpha: 25' in pages.get("/alerts").text
    assert "numpy 2.4 → 2.5" in pages.get("/alerts/1").text
    closed = pages.post("/alerts/1", data={"state": "expected", "note": "<b>known</b>\r\nissue"})
    assert "&lt;b&gt;known&lt;/b&gt;" in closed.text
    assert 'href="/alerts/1"' not in pages.get("/alerts").text
    assert 'href="/alerts/1"' in pages.get("/alerts?state=expected").text
