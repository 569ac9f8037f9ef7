import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
import sqlalchemy as sa

from benchyard.alerts.reruns import pause_between
from benchyard.alerts.tasks import Analyser
from benchyard.core.moments import now
from benchyard.db.tables.jobs import Job
from benchyard.stats.thresholds import MAX_RERUNS
from tests.alerts.yard import sqlite_only
from tests.support.api import job


def test_a_suspect_is_rerun_on_its_node_and_confirmed(yard, api, node, sessions):
    yard.nights(8, node, tags={"commit": "aaa"})
    slow = yard.night(node, seconds=1.25, numpy="2.5", tags={"commit": "bbb"})
    assert yard.alerts() == []  # No request analyses.
    yard.analyse()
    assert yard.states() == ["suspected"]
    with sessions() as session:
        reruns = session.scalars(sa.select(Job).where(Job.id > slow).order_by(Job.id)).all()
    assert {rerun.target_node_id for rerun in reruns} == {node.id}
    assert reruns[1].not_before - reruns[0].not_before >= timedelta(seconds=25)
    assert node.claim() is None

    assert yard.rerun(node, 1.25, "2.5") == MAX_RERUNS
    [alert] = yard.alerts()
    change = alert["largest"]
    assert (alert["state"], change["job_id"]) == ("confirmed", slow)
    assert change["run_id"] == job(api, slow)["run_id"]
    step = change["step"]
    assert -0.21 < step["low"] < step["change"] < step["high"] < -0.19
    # The governor was unknown before, which is no difference.
    assert change["environment"] == [{"name": "numpy", "before": "2.4", "after": "2.5"}]
    assert change["tags"] == [{"name": "commit", "before": "aaa", "after": "bbb"}]

    analysis = api.get("/series/1/analysis").json()
    assert [level["count"] for level in analysis["levels"]] == [8, 1]
    yard.nights(10, node, seconds=1.25, numpy="2.5")
    assert (yard.states(), yard.rerun(node, 1.25)) == (["confirmed"], 0)
    yard.nights(5, node)
    assert (yard.states(), yard.alerts(kind="improvement")) == (["recovered"], [])


@sqlite_only
def test_a_spike_is_dropped_and_its_other_reruns_are_cancelled(yard, node):
    yard.nights(8, node)
    yard.nights(1, node, seconds=2, numpy="2.5")
    assert yard.rerun(node, 1.0, "2.5") == 2
    assert (yard.states(), yard.alerts(state="open")) == (["noise"], [])


@sqlite_only
def test_the_results_of_one_job_share_their_reruns_and_cause_no_more(yard, node):
    yard.nights(5, node, kernels=["copy", "triad"])
    yard.nights(1, node, kernels=["copy", "triad"], seconds=1.5, numpy="2.5")
    assert yard.rerun(node, 9.0, "2.5") == MAX_RERUNS
    [alert] = yard.alerts()
    assert alert["counts"]["confirmed"] == 2


@sqlite_only
def test_later_results_decide_when_the_reruns_never_ran(yard, api, node):
    yard.nights(8, node)
    yard.nights(1, node, seconds=1.25)
    api.post(f"/runs/{yard.alerts()[0]['largest']['rerun_id']}/cancel")
    yard.nights(MAX_RERUNS, node, seconds=1.25)
    assert (yard.states(), yard.rerun(node, 1.25)) == (["confirmed"], 0)


@sqlite_only
def test_a_retired_node_gets_no_reruns(yard, api, node):
    yard.nights(8, node)
    yard.night(node, seconds=1.25)
    assert api.patch(f"/nodes/{node.id}", json={"duty": "retired"}).is_success
    yard.analyse()
    assert yard.alerts()[0]["largest"]["rerun_id"] is None


@sqlite_only
def test_excluding_the_slow_result_withdraws_its_alert_and_restoring_brings_it_back(
    yard, api, node
):
    slow = yard.regress(node)
    for is_excluded, state in ((True, "noise"), (False, "confirmed")):
        api.patch(f"/jobs/{slow}", json={"is_excluded": is_excluded})
        yard.analyse()
        assert yard.states() == [state]


@sqlite_only
def test_three_points_are_too_little_history(yard, api):
    yard.post([1, 1, 5])
    assert api.get("/series/1/analysis").json()["status"] == "pending"
    yard.analyse()
    assert api.get("/series/1/analysis").json()["status"] == "too little history"
    assert yard.alerts() == []


@sqlite_only
def test_results_that_arrive_out_of_order_are_put_in_order(yard, api):
    start, days = now() - timedelta(days=50), list(range(40))
    random.Random(0).shuffle(days)
    for day in days:
        yard.clock = start + timedelta(days=day)
        yard.post([1.0 if day < 25 else 1.2], apart=timedelta(0))
        yard.analyse()
    [alert] = yard.alerts(state="open")
    first = datetime.fromisoformat(alert["largest"]["first_measured_at"])
    assert first == start + timedelta(days=25)
    assert [level["count"] for level in api.get("/series/1/analysis").json()["levels"]] == [25, 15]


def test_undoing_an_import_takes_its_alerts_away(yard, api):
    first, second = yard.post([1] * 20), yard.post([2] * 20)
    yard.analyse()
    assert yard.states() == ["confirmed"]
    for batch, states in ((second, ["noise"]), (first, [])):
        assert api.delete(f"/imports/{batch['id']}").is_success
        yard.analyse()
        assert yard.states() == states
    assert api.get("/alerts/1").status_code == 404


def test_several_servers_raise_one_alert_and_queue_one_set_of_reruns(yard, node, sessions):
    kernels = ["copy", "mul", "add", "triad", "dot"]
    for seconds in [1] * 6 + [1.5]:
        yard.night(node, kernels=kernels, seconds=seconds)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: yard.analyse(), range(4)))
    [alert] = yard.alerts()
    assert alert["counts"]["suspected"] == 5
    assert yard.rerun(node, 1.5) == MAX_RERUNS


@sqlite_only
def test_an_idle_tick_is_one_query(yard, engine, sessions):
    yard.post([1] * 10, names="abc")
    yard.analyse()
    statements = []
    sa.event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    with sessions() as session:
        assert Analyser().tick(session) == 0
    assert len(statements) == 1


def test_short_series_are_settled_in_bulk(yard, api, engine):
    statements = []
    for count in (1, 2):
        yard.post([1], names=map(str, range(1100)))
        sa.event.listen(engine, "before_execute", listener := lambda *call: statements.append(call))
        yard.analyse()
        sa.event.remove(engine, "before_execute", listener)
        analysis = api.get("/series/1100/analysis").json()
        assert (analysis["status"], analysis["point_count"]) == ("too little history", count)
    assert len(statements) < 30


@sqlite_only
def test_a_series_is_left_alone_while_its_results_stream_in(yard, api, sessions):
    analyser = Analyser()
    for values, status in (([1] * 10, "pending"), ([1], "pending"), ([], "analysed")):
        if values:
            yard.post(values)
        with sessions() as session:
            analyser.tick(session)
        assert api.get("/series/1/analysis").json()["status"] == status


@pytest.mark.parametrize(("apart", "pause"), [(86_400, 1800), (3600, 150), (1, 2)])
def test_reruns_are_spaced_by_how_often_the_series_is_measured(apart, pause):
    moments = [now() + timedelta(seconds=apart * turn) for turn in range(9)]
    assert pause_between(moments).total_seconds() == pytest.approx(pause, abs=0.01)
