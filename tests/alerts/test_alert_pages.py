"""An alert says what happened in words, and shows it in a chart."""

import json
import re
from datetime import timedelta

import pytest

from benchyard.core.triage import Step
from tests.alerts.test_pairing import add_runtime, answer, upgrade
from tests.alerts.yard import sqlite_only


def traces_of(page):
    [figure] = re.findall(r'<script type="application/json">(.*?)</script>', page)
    return {trace.get("name", trace["mode"]): trace for trace in json.loads(figure)["data"]}


@pytest.mark.parametrize(
    ("metric", "step", "change", "interval"),
    [
        ("seconds", Step(1, 1.25, 0.25, 0.2, 0.3), "25% slower", "20 to 30% slower"),
        ("bytes", Step(10, 8, -0.2, 1 / 1.3 - 1, 1 / 1.2 - 1), "25% slower", "20 to 30% slower"),
        ("seconds", Step(3, 1, -2 / 3, None, None), "3.0× faster", ""),
        ("seconds", Step(1, 0, -1, -1, -1), "1 s → 0 s", ""),
    ],
)
def test_a_step_reads_the_same_for_times_and_rates(metric, step, change, interval):
    assert step.describe(metric) == change
    assert step.describe_interval(metric) == interval


def test_the_chart_shows_30_results_on_each_side_of_an_old_step(yard, pages):
    yard.post([1] * 50 + [2.5] * 80)
    yard.analyse()
    page = pages.get("/alerts/1").text
    assert re.search(r"sort on CI became 2\.50?× slower on \d{4}-.*It is not known whether", page)
    values = traces_of(page)["Median time"]["y"]
    assert [round(value, 1) for value in values] == [1] * 30 + [2.5] * 30

    listed = pages.get("/alerts").text
    heights = [point.split(",")[1] for point in re.search('points="(.*?)"', listed)[1].split()]
    assert [float(each) < 12 for each in heights] == [False] * 15 + [True] * 15
    assert 'd="M48 0v24"' in listed  # The mark of the step is in the middle.


@sqlite_only
def test_results_are_evenly_spaced_even_if_one_is_months_older(yard, pages):
    yard.clock -= timedelta(days=300)
    yard.post([1])
    yard.clock += timedelta(days=300)
    yard.post([1] * 10 + [2] * 8)
    yard.analyse()
    page = pages.get("/alerts/1").text
    assert '"type":"category"' in page.replace(" ", "")
    assert len(set(traces_of(page)["Median time"]["x"])) == 19


@sqlite_only
def test_a_pair_is_marked_at_the_level_that_it_predicts(yard, node, pages):
    add_runtime(node)
    upgrade(yard, node)
    assert "may have become 25" in yard.alerts()[0]["summary"]
    alert = answer(yard, node, 0.9)
    assert "The software is the cause: " in alert["summary"]
    marker = traces_of(pages.get("/alerts/1").text)["Paired run"]
    assert marker["y"] == [pytest.approx(0.9 * alert["largest"]["step"]["before"] / 1e6, rel=0.001)]
    assert marker["customdata"] == [f"/pairs/{alert['control']['pair_id']}"]


@sqlite_only
def test_long_lists_are_cut_and_say_so(yard, pages):
    yard.post([1] * 10 + [1.2] * 7, [f"bench {number}" for number in range(25)])
    yard.post([1] * 10 + [1.5] * 7, hardware="Other")
    yard.analyse()
    listed = pages.get("/alerts?limit=1").text
    assert ("2 alerts are open" in listed, listed.count('class="sparkline"')) == (True, 1)

    [wide] = [alert for alert in yard.alerts() if len(alert["changes"]) == 25]
    page = pages.get(f"/alerts/{wide['id']}").text
    assert ("Show all 25" in page, page.count('class="sparkline"')) == (True, 20)
    smallest = wide["changes"][-1]
    chosen = pages.get(f"/alerts/{wide['id']}?change={smallest['id']}").text
    assert f"<h2>{smallest['series']} on CI" in chosen
