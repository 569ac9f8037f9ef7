import json

import pytest
import sqlalchemy as sa

from benchyard.db.tables.results import Series, StoredResult
from benchyard.results import renames
from tests.alerts.yard import Yard, sqlite_only
from tests.results.histories import ids, post
from tests.support.processes import ROOT
from tests.support.projects import new_project


def join(api, former_id, to_id, **options):
    return api.post(f"/series/{former_id}/join", json={"to_id": to_id, **options})


def stored(sessions):
    columns = [column for column in Series.__table__.c if column.name != "revision"]
    with sessions() as session:
        results = session.execute(sa.select(StoredResult.__table__).order_by("id")).all()
        return results, session.execute(sa.select(*columns).order_by("id")).all()


@sqlite_only
def test_a_regression_shows_once_the_renamed_history_is_joined(api, sessions, pages):
    yard = Yard(api, sessions)
    post(api, 1, "parse", "m", "main")
    for number in range(12):
        post(api, 0.1, "sort", f"m{number}", "main")
    post(api, 0.15, "sort_v2", "m12", "main")
    yard.analyse()
    assert (yard.alerts(), ids(api, "/series/3/likely-former-series")) == ([], [2, 1])
    assert 'name="join" value="2"' in pages.get("/series/3/rename").text

    for _ in range(2):  # A double click.
        page = pages.post("/series/3/rename", data={"join": 2, "everywhere": "on"})
        assert "formerly <code>sort</code>" in page.text
    yard.analyse()
    [alert] = yard.alerts()
    assert alert["largest"]["series_id"] == 3
    [finding] = yard.check(14)["results"]
    assert (finding["series_id"], finding["verdict"]) == (3, "regression")
    assert pages.get("/series/2?days=7").url.path == "/series/3"
    assert ids(api, "/series/2/history") == ids(api, "/series/3/history") == list(range(2, 15))

    pages.post("/series/3/rename", data={"unjoin": 2})
    yard.analyse()
    assert (yard.alerts(state="open"), ids(api, "/series/3/history")) == ([], [14])


def test_a_chain_of_joins_is_undone_exactly_in_any_order(api, sessions):
    for name in "abacb":
        post(api, 1, name)
    before = stored(sessions)
    for undone in ((1, 2), (2, 1)):
        assert join(api, 1, 2).is_success
        assert join(api, 2, 3).is_success
        assert (ids(api), ids(api, "/series/1/history")) == ([3], [1, 2, 3, 4, 5])
        api.delete(f"/series/{undone[0]}/join")
        assert ids(api, "/series/2/history") == ([2, 4, 5] if undone[0] == 1 else [1, 2, 3, 5])
        for _ in range(2):
            api.delete(f"/series/{undone[1]}/join").raise_for_status()
        assert stored(sessions) == before

    join(api, 1, 2), join(api, 2, 3)
    post(api, 1, "a")  # The first name is back.
    assert api.get("/series/3").json()["latest"]["id"] == 6
    assert join(api, 3, 1).is_success
    assert (ids(api), ids(api, "/series/1/history")) == ([1], [1, 2, 3, 4, 5, 6])
    api.delete("/series/3/join")
    assert (ids(api, "/series/1/history"), ids(api, "/series/3/history")) == ([1, 3, 6], [2, 4, 5])


@sqlite_only
def test_an_alert_and_its_decision_follow_their_results(api, sessions):
    yard = Yard(api, sessions)
    yard.post([1] * 10 + [1.5] * 6)
    yard.analyse()
    yard.triage(state="expected")
    yard.post([1.5], ["sort_v2"])
    for change, series_id in (
        (lambda: join(api, 1, 2), 2),
        (lambda: api.delete("/series/1/join"), 1),
    ):
        change().raise_for_status()
        yard.analyse()
        [alert] = yard.alerts(state="all")
        assert (alert["state"], alert["largest"]["series_id"]) == ("expected", series_id)


@sqlite_only
def test_a_rename_covers_all_hardware_and_refuses_what_differs(api, pages, monkeypatch):
    for name, hardware in ("aX", "aY", "aZ", "bX", "bY", "cX"):
        post(api, 1, name, hardware=hardware)
    post(api, 1, "b", hardware="X", unit="B")
    post(new_project(api, "vision"), 1, "b", hardware="X")
    refusals = {1: "itself", 5: "different hardware", 7: "has times", 8: "no series 8"}
    for to_id, words in refusals.items():
        assert words in join(api, 1, to_id, everywhere=True).text
    assert "different hardware" in pages.post("/series/5/rename", data={"former_id": 1}).text
    assert ids(api, state="archived") == []

    monkeypatch.setattr(renames, "MAX_JOINS", 1)
    assert [join(api, 1, 4, everywhere=True).json() for _ in range(2)] == [
        {"joins": [{"former_id": 1, "to_id": 4}], "remaining": 1, "unmatched_ids": [3]},
        {"joins": [{"former_id": 2, "to_id": 5}], "remaining": 0, "unmatched_ids": [3]},
    ]
    assert join(api, 1, 6).status_code == 409
    while api.delete("/series/1/join?everywhere=true").json()["remaining"]:
        pass
    assert ids(api, state="archived") == []


@sqlite_only
def test_an_archived_series_is_hidden_until_it_is_restored_or_measured(api, pages):
    post(api, 1, "dropped")
    for restore in (
        lambda: api.patch("/series/1", json={"is_archived": False}),
        lambda: post(api, 1, "dropped"),
    ):
        assert "is archived" in pages.post("/series/1/archive", data={"is_archived": "true"}).text
        assert "dropped" not in pages.get("/series").text
        assert (ids(api), ids(api, state="archived")) == ([], [1])
        assert ids(api, "/series/1/history") == [1]
        restore()
        assert ids(api) == [1]


@sqlite_only
def test_the_reported_rename_shows_its_regression(api, sessions):
    path = ROOT.parent / "shared/data/reports/renamed.jsonl"
    if not path.is_file():
        pytest.skip("the reported stories are not beside this checkout")
    for line in path.read_text().splitlines():
        api.post("/results", json=json.loads(line)).raise_for_status()
    yard = Yard(api, sessions)
    yard.analyse()
    join(api, 1, 2).raise_for_status()
    yard.analyse()
    assert [alert["kind"] for alert in yard.alerts(state="open")] == ["regression"]
    assert yard.check(13)["verdict"] == "regression"


@sqlite_only
def test_a_benchmarks_counters_follow_its_rename(api):
    for name in ("sort", "sort_v2", "SORT"):
        post(api, 1, name)
        post(api, 64, f"{name} [max_bytes_used]", unit="B")
    joins = [{"former_id": 1, "to_id": 3}, {"former_id": 2, "to_id": 4}]
    assert join(api, 1, 3, everywhere=True).json()["joins"] == joins
    assert api.delete("/series/1/join?everywhere=true").json()["joins"] == joins[::-1]
