"""Alerts follow the default branch, in the order of its commits."""

import json
import random
from datetime import timedelta

import pytest

from benchyard.core.moments import now
from tests.alerts.yard import WATCH_PAUSE, sqlite_only
from tests.results.histories import ids, items, post
from tests.support.api import SimulatedNode
from tests.support.processes import ROOT
from tests.support.projects import new_project, signed_in

START = now() - timedelta(days=30)


def measure(api, value, numbers, prefix="m", branch="main", base=None, **result):
    """Posts commits with their parents and times. `base` is the parent of the first."""
    for number in numbers:
        parent, base = base or f"{prefix}{number - 1}", None
        time = (START + timedelta(hours=number, days=prefix != "m")).isoformat()
        git = {"commit": f"{prefix}{number}", "parents": [parent], "committed_at": time}
        reply = post(api, value, git=git | {"branch": branch}, **result)
    return reply


def history(api, series_id=1):
    return [point["commit"] for point in items(api, f"/series/{series_id}/history")]


def open_alerts(yard):
    yard.analyse()
    return [
        (alert["state"], alert["commits"] and alert["commits"]["through"])
        for alert in yard.alerts(state="open")
    ]


def announced(yard):
    return [alert["id"] for alert in yard.alerts() if alert["announced_at"]]


@sqlite_only
@pytest.mark.parametrize("is_live", [True, False])
def test_the_reported_stories_come_out_right(yard, api, is_live):
    folder = ROOT.parent / "shared/data/reports"
    if not folder.exists():
        pytest.skip("The shared data is missing.")
    stories = [path.read_text().splitlines() for path in sorted(folder.glob("*.jsonl"))]
    for name, lines in zip(("backfill", "beside", "renamed", "retried"), stories, strict=True):
        project = new_project(api, name)
        for body in map(json.loads, lines):
            if name == "backfill":
                commit = body["tags"]["commit"]
                time = START + timedelta(hours=int(commit[1:]))
                body["git"] = {"commit": commit, "committed_at": time.isoformat()}
            assert project.post("/results", json=body).is_success
            if is_live:
                yard.analyse()
        if name == "renamed":
            old, new = sorted(ids(project))
            assert project.post(f"/series/{old}/join", json={"to_id": new}).is_success
        yard.analyse()
        found = [alert["commits"]["through"] for alert in items(project, "/alerts")]
        assert found == {"beside": ["m20"], "renamed": ["m12"]}.get(name, []), name


def test_a_force_push_takes_commits_out_and_a_later_regression_names_its_range(yard, api):
    api.patch("/settings", json={"repository_url": "git@github.com:acme/sort.git"})
    measure(api, 1, range(1, 8))
    measure(api, 2, [8, 9])
    assert open_alerts(yard) == [("suspected", "m8")]
    measure(api, 1, [8], "r", base="m7")
    measure(api, 2, [9, 10])  # The old pipeline finishes late.
    assert history(api) == [f"m{number}" for number in range(1, 8)] + ["r8"]
    assert open_alerts(yard) == []

    measure(api, 1.5, [11] * 8, "r")
    assert open_alerts(yard) == [("suspected", "r11")]  # Eight runs are one point of evidence.
    measure(api, 1.5, range(12, 18), "r")
    assert open_alerts(yard) == [("confirmed", "r11")]
    [alert], url = yard.alerts(state="open"), "https://github.com/acme/sort/compare/r8...r11"
    assert (alert["commits"]["url"], announced(yard)) == (url, [alert["id"]])
    for page in ("/alerts", f"/alerts/{alert['id']}", "/series/1"):
        assert f'<a href="{url}" rel="noreferrer"><code>r8..r11<' in signed_in(api).get(page).text


def test_history_follows_the_default_branch_without_notifying_of_its_past(yard, api):
    measure(api, 1, range(6), "d", "dev")
    measure(api, 2, range(6, 13), "d", "dev")
    last = measure(api, 1, range(6), branch="refs/heads/main")
    assert api.get("/settings").json()["default_branch"] == "main"
    assert (open_alerts(yard), history(api)[-1]) == ([], "m5")

    api.patch("/settings", json={"default_branch": "dev"})
    assert (open_alerts(yard), announced(yard)) == ([("confirmed", "d6")], [])
    assert items(api, "/series")[0]["latest"]["value"] == pytest.approx(2, rel=0.02)
    api.patch("/settings", json={"default_branch": None})
    assert open_alerts(yard) == []

    # Retagging moves a run, and a commit without a time stays where it was measured.
    api.patch(f"/runs/{last['run_id']}", json={"tags": {"branch": "pr-1"}})
    assert history(api)[-1] == "m4"
    first = post(api, 1, commit="typo", measured_at=(now() - timedelta(hours=1)).isoformat())
    post(api, 1, commit="b")
    api.patch(f"/runs/{first['run_id']}", json={"tags": {"commit": "a"}})
    assert history(api)[-3:] == ["m4", "a", "b"]


def test_history_survives_the_rename_of_master_and_a_stray_run_on_main(yard, api):
    measure(api, 1, range(8), branch="master")
    measure(api, 1, [8])
    measure(api, 1, [9], branch="master")
    slow = measure(api, 2, range(10, 17))
    assert (open_alerts(yard), announced(yard)) == ([("confirmed", "m10")], [1])
    assert api.get(f"/checks/{slow['run_id']}").json()["verdict"] == "regression"
    assert history(api) == [f"m{number}" for number in range(17)]

    api.patch("/settings", json={"default_branch": "main"})
    measure(api, 1, [17], branch="master")
    assert history(api) == [f"m{number}" for number in range(17) if number != 9]


@sqlite_only
def test_backfill_notifies_of_no_past_regression_and_groups_alerts_by_commit(yard, api):
    measure(api, 1, range(16, 22))
    for number in random.Random(1).sample(range(16), 16):
        measure(api, 2 if 6 <= number < 14 else 1, [number])
        yard.analyse()
    assert (open_alerts(yard), announced(yard)) == ([], [])
    assert [each["commits"]["through"] for each in yard.alerts(state="recovered")] == ["m6"]

    for name, first_slow in (("a", 6), ("b", 7), ("c", 6)):
        for number in reversed(range(8)):
            measure(api, 1 + (number >= first_slow), [number], name=name, hardware="GPU")
    yard.analyse()
    alerts = yard.alerts(state="open")
    assert sorted((a["commits"]["through"], len(a["changes"])) for a in alerts) == [
        ("m6", 2),
        ("m7", 1),
    ]


@sqlite_only
def test_reruns_stay_with_their_commit_when_later_ones_are_measured_first(yard, api, node):
    for number in range(8):
        yard.night(node, tags={"commit": f"c{number}"})
    slow = yard.night(node, seconds=1.3, tags={"commit": "slow"})
    yard.analyse()
    yard.night(node, seconds=1.3, tags={"commit": "next"})
    assert yard.rerun(node, 1.3) >= 5
    assert open_alerts(yard) == [("confirmed", "slow")]
    assert history(api)[-2:] == ["slow", "next"]
    run_id = api.get(f"/jobs/{slow}").json()["run_id"]
    api.patch(f"/runs/{run_id}", json={"tags": {"branch": "main"}})
    api.patch("/settings", json={"default_branch": "other"})
    assert "slow" not in history(api)


@sqlite_only
@pytest.mark.parametrize("earlier_commits", [0, 6])
def test_a_node_is_watched_although_its_commit_never_changes(yard, node, earlier_commits):
    for number in range(earlier_commits):
        yard.night(node, tags={"commit": f"c{number}"})
    yard.nights(6, node, tags={"commit": "same"})
    yard.nights(1, node, seconds=1.3, tags={"commit": "same"})
    yard.rerun(node, 1.3, apart=WATCH_PAUSE)
    assert open_alerts(yard) == [("confirmed", None)]


@sqlite_only
def test_projects_on_shared_nodes_have_their_own_alerts(yard, api, app, node):
    vision, second = new_project(api, "vision"), SimulatedNode(app, hostname="beta")
    for seconds in [1] * 5 + [2]:
        yard.night(node, seconds=seconds)
        yard.api = vision
        yard.night(node, second, seconds=seconds)
        yard.api = api
    yard.analyse()
    [own], others = yard.alerts(), ids(vision, "/alerts")
    assert (len(own["changes"]), own["nodes"][0]["measured"], len(others)) == (1, 1, 2)
    assert "beta" not in json.dumps(own)
    assert vision.get(f"/alerts/{own['id']}").status_code == 404
    assert vision.get("/series/1/analysis").status_code == 404


@sqlite_only
def test_a_count_that_leaves_zero_alerts_at_once_unless_it_is_archived(yard, api):
    for name in ("kept", "archived"):
        for value in (0, 0, 0, 3):
            post(api, value, name, unit="allocations", better="lower")
    api.patch("/series/2", json={"is_archived": True})
    yard.analyse()
    [alert] = yard.alerts()
    assert (alert["state"], alert["counts"]["confirmed"]) == ("confirmed", 1)
    assert (alert["largest"]["series"], alert["largest"]["unit"]) == ("kept", "allocations")
    page = signed_in(api).get("/alerts/1").text
    assert "0 → 3" in alert["title"].replace(" allocations", "")
    assert "First worse result" in page
