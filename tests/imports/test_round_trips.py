"""An export comes back whole on another server, in any pieces, and adds nothing on its own."""

import json
from datetime import timedelta

import pytest

from benchyard.core.moments import now
from tests.alerts.yard import Yard, sqlite_only
from tests.formats.samples import BABELSTREAM, BENCHER
from tests.imports.helpers import (
    added,
    bencher,
    export,
    exported,
    nanoseconds,
    other_server,
    row_counts,
    send,
)
from tests.support.api import SimulatedNode


def lines_of(api, **query):
    return export(api, format="jsonl", **query).splitlines(keepends=True)


def post(api, measured_at):
    result = {"name": "sort", "samples": [1], "measured_at": measured_at}
    return api.post("/results", json={"hardware": "Box", "results": [result]})


def test_decisions_notes_and_reruns_reach_another_server(api, sessions, tmp_path):
    source = other_server(tmp_path / "source")
    there = Yard(source, source.app.state.sessions)
    there.regress(SimulatedNode(source.app), kernels="copy,triad")
    there.triage(state="acknowledged", note="On it ☃")
    [original] = there.alerts()

    here = Yard(api, sessions)
    lines = lines_of(source)
    for piece in (lines[:11], lines[11:]):
        assert added(send(api, "".join(piece))) == [len(piece)]
        here.analyse()
    [alert] = here.alerts()
    assert [change["verdict"] for change in alert["changes"]] == ["confirmed"] * 2
    assert (alert["state"], alert["notes"]) == ("acknowledged", original["notes"])

    there.triage(state="expected", note="The new numpy is worth it.")
    assert added(send(api, "".join(lines_of(source)))) == [0]
    assert added(send(api, "".join(lines))) == [0]
    [alert] = here.alerts(state="expected")
    assert [note["text"] for note in alert["notes"]] == ["On it ☃", "The new numpy is worth it."]


@sqlite_only
def test_a_decision_reaches_an_alert_that_this_server_raised_from_an_earlier_export(
    api, sessions, tmp_path
):
    source = other_server(tmp_path / "source")
    here, there = Yard(api, sessions), Yard(source, source.app.state.sessions)
    there.regress(SimulatedNode(source.app))
    send(api, "".join(lines_of(source)))
    here.analyse()
    assert here.states() == ["confirmed"]
    there.triage(state="noise", note="A backup ran.")
    send(api, "".join(lines_of(source)))
    here.analyse()
    assert [alert["notes"][0]["text"] for alert in here.alerts(state="noise")] == ["A backup ran."]


def test_pieces_make_the_same_runs_and_results_as_the_whole(api, tmp_path):
    source = other_server(tmp_path / "source")
    SimulatedNode(source.app).run(source, tags={"bios": "2"})
    for commit in (1, 2):  # Their rows are equal in everything but their place.
        send(source, bencher(5, 5, 5), date="2024-01-01", tag=f"commit={commit}")
    source.patch("/results/7", json={"is_excluded": True})
    source.patch("/runs/2", json={"is_excluded": True})
    lines = lines_of(source)
    assert [added(send(api, line)) for line in lines] == [[1]] * 12

    def without_series(server):
        return [each | {"series_id": 0} for each in exported(server)]

    assert without_series(api) == without_series(source)
    for server in (source, api):
        server.patch("/runs/2", json={"is_excluded": False})
    assert without_series(api) == without_series(source)
    assert added(send(api, "".join(lines * 2))) == [0]
    assert added(send(source, "".join(lines_of(api)))) == [0]


def test_overlapping_exports_share_their_results_through_an_undo(api, tmp_path):
    source = other_server(tmp_path / "source")
    send(source, bencher(1, 2, 3))
    lines = lines_of(source)
    assert [added(send(api, "".join(piece))) for piece in (lines[:2], lines[1:])] == [[2], [1]]
    api.delete("/imports/1")
    assert nanoseconds(api) == [2, 3]


@sqlite_only
def test_equal_results_of_two_servers_and_edited_lines_are_other_results(api, tmp_path):
    source = other_server(tmp_path / "source")
    for server in (api, source):
        send(server, bencher(5), date="2024-01-01")
    [line] = lines_of(source)
    assert added(send(api, line)) == [1]
    assert added(send(api, json.dumps(json.loads(line) | {"name": "other"}))) == [1]
    assert [added(send(api, line, backend="copy")) for _ in range(2)] == [[1], [0]]


def test_the_own_export_adds_nothing_after_a_rename_a_split_or_a_merge(app, api, node, sessions):
    node.run(api)
    SimulatedNode(app, hostname="beta").run(api)
    send(api, BENCHER)
    post(api, None)
    exports = []
    for method, path, body in [
        ("PATCH", "/hardware/2", {"name": "Renamed box"}),
        ("PATCH", "/hardware/1", {"name": "Renamed nodes"}),
        ("POST", "/hardware/1/split", {"name": "Part", "nodes": ["beta"]}),
        ("POST", "/hardware/3/merge", None),
    ]:
        exports.append("".join(lines_of(api)))
        api.request(method, path, json=body).raise_for_status()
        before = row_counts(sessions)
        assert [added(send(api, each, tag="a=b")) for each in exports] == [[0]] * len(exports)
        assert row_counts(sessions) == before


def test_the_earliest_date_that_is_accepted_comes_back(api, tmp_path):
    assert post(api, "1970-01-01T00:00:00+01:00").status_code == 201
    elsewhere = other_server(tmp_path / "elsewhere")
    assert added(send(elsewhere, "".join(lines_of(api)))) == [1]
    assert exported(elsewhere)[0]["measured_at"] == "1969-12-31T23:00:00Z"


@sqlite_only
def test_odd_results_that_are_accepted_come_back(api, node, tmp_path):
    node.run(api, {"by_process": [[1.1e-15]]}, params={"elements": 2**27})
    logs = [
        json.dumps({"benchmarks": [{"name": " spaced\xa0", "real_time": 1}]}),
        f"function,threads,n_elements,max_mbytes_per_sec\nTriad,999999,{2**47},400\n",
    ]
    assert [added(send(api, log)) for log in logs] == [[1], [1]]
    lines = lines_of(api)
    assert added(send(other_server(tmp_path / "elsewhere"), "".join(lines))) == [8]
    assert added(send(api, "".join(lines))) == [0]


@sqlite_only
@pytest.mark.parametrize("ahead", [timedelta(days=2), timedelta(days=60_000)])
def test_no_way_in_stores_a_date_in_the_future(api, ahead):
    future = (now() + ahead).isoformat()
    assert post(api, future).json()["errors"] == [
        {"field": "results.0.measured_at", "message": "is in the future"}
    ]
    assert send(api, BENCHER, date=future).json()["detail"] == "date: is in the future"
    [report] = send(api, BABELSTREAM.replace("2024", str((now() + ahead).year + 1))).json()[
        "imports"
    ]
    assert "is in the future, so it was not used" in report["notes"][0]
    assert added(send(api, json.dumps(exported(api)[0] | {"measured_at": future}))) == [1]
    assert len(exported(api, before=now().isoformat())) == len(exported(api, before=future)) == 6
