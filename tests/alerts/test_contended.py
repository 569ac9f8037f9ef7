"""A contended result is kept and shown, but is no point of a series' history."""

import pytest

from tests.alerts.yard import sqlite_only
from tests.support.api import job

BUSY = ["contended"]


@pytest.fixture
def run(yard, api, node):
    return lambda **how: job(api, yard.night(node, **how))["run_id"]


def test_contended_results_raise_no_alert_and_fail_no_check(yard, api, node, pages, run):
    yard.nights(8, node)
    slowed = [run(seconds=6, flags=BUSY) for _ in range(8)]
    yard.analyse()
    assert yard.alerts() == []
    for run_id in (slowed[0], slowed[-1]):
        found = yard.check(run_id)
        assert found["verdict"] == "inconclusive"
        assert "Other programs disturbed the measurement" in found["markdown"]
    later = [run(flags=BUSY), run(), run(seconds=1.3)]
    assert [yard.check(each)["verdict"] for each in later] == ["pass", "pass", "regression"]

    history = api.get("/series/1/history").json()["items"]
    assert ["contended" in point["flags"] for point in history].count(True) == 9
    assert "Contended results are marked" in pages.get("/series/1").text


@sqlite_only
def test_contended_reruns_confirm_nothing(yard, node):
    yard.nights(8, node)
    yard.nights(1, node, seconds=1.3)
    assert yard.rerun(node, 6, flags=BUSY) == 6
    assert yard.states() == ["suspected"]
    yard.nights(2, node)
    assert yard.states() == ["noise"]


def test_a_contended_baseline_run_gives_way_to_a_clean_one(yard, run):
    main = {"branch": "main"}
    clean = [run(tags=main) for _ in range(4)][-1]
    busy = run(seconds=6, flags=BUSY, tags=main)
    slower = run(seconds=1.3)
    for baseline in (busy, "branch=main"):
        [found] = yard.check(slower, baseline=baseline)["results"]
        assert found["verdict"] == "regression"
        assert f"run {clean} stands in" in found["reason"]


@sqlite_only
def test_a_machine_that_is_always_busy_gets_charts_and_honest_verdicts(yard, node, pages, run):
    yard.nights(6, node, flags=BUSY)
    [steady] = yard.check(run(flags=BUSY))["results"]
    assert (steady["verdict"], "busy machine" in steady["reason"]) == ("pass", True)
    retries = [run(seconds=1.5, flags=BUSY) for _ in range(35)]
    for run_id in (retries[0], retries[9], retries[-1]):
        [found] = yard.check(run_id)["results"]
        assert found["verdict"] == "inconclusive"
        assert found["speedup"] == pytest.approx(1 / 1.5, abs=0.01)
    yard.analyse()
    assert yard.alerts() == []
    assert '"Contended"' in pages.get("/series/1").text
    assert "no result in this range" not in pages.get("/history?series=1").text
