import json
import re
from datetime import timedelta

import plotly.graph_objects as go
import pytest

from benchyard.core.moments import now
from tests.alerts.yard import Yard, sqlite_only
from tests.results.histories import post_daily


@pytest.fixture
def yard(api, sessions):
    return Yard(api, sessions)


def traces(page):
    """By name, as Plotly accepts them."""
    assert page.status_code == 200, page.text
    figure = json.loads(re.search(r'application/json">(.*?)</script>', page.text)[1])
    return {trace.name: trace for trace in go.Figure(figure).data}


def test_the_chart_shows_levels_changes_alerts_reruns_and_the_environment(yard, node, pages):
    slow = yard.regress(node)
    drawn = traces(pages.get("/series/1"))
    medians = drawn["Median rate, with its range"]
    assert (len(medians.x), len(drawn["Rerun"].x)) == (6, 6)
    assert medians.customdata[-1] == f"/jobs/{slow}"
    before, _, after, _ = drawn["Level"].y
    assert after / before == pytest.approx(0.8, abs=0.01)
    for name in ("Change point", "Regression", "Environment changed"):
        assert drawn[name].x == medians.x[-1:]
    assert drawn["Regression"].customdata == ("/alerts/1",)
    assert drawn["Environment changed"].hovertext == ("numpy 2.4 → 2.5",)
    assert 'href="/alerts/1"' in pages.get("/series").text


@sqlite_only
def test_an_imported_series_is_labelled_and_its_text_stays_text(yard, pages):
    for rate, version in ((100, "<i>1</i>"), (150, "2")):
        batch = {"unit": "MB/s", "source": "own-harness", "environment": {"lib": version}}
        yard.post([rate] * 10, ["<b>read</b>"], **batch)
    yard.analyse()
    page = pages.get("/series/1")
    drawn = traces(page)
    assert drawn["Median rate"].y[0] == pytest.approx(100, rel=0.02)
    assert drawn["Median rate"].customdata[0] == "/imports/1"
    assert "Improvement" in drawn
    assert drawn["Environment changed"].hovertext == ("lib &lt;i&gt;1&lt;/i&gt; → 2",)
    for text in (page.text, pages.get("/series").text):
        assert "imported: own-harness" in text
        assert "&lt;b&gt;read" in text
        assert "<b>read" not in text


@sqlite_only
def test_an_excluded_result_leaves_the_chart_and_can_be_restored(yard, pages):
    yard.post([1])
    form = {"is_excluded": "true", "back": "/series/1"}
    page = pages.post("/results/1/exclusion", data=form).text
    assert "Nothing to chart" in page
    assert 'name="is_excluded" value="false"' in page
    assert "All results are excluded" in pages.get("/series").text
    restored = pages.post("/results/1/exclusion", data=form | {"is_excluded": "false"})
    assert len(traces(restored)["Median time"].x) == 1


def finding(page):
    sentence = re.search(r'<p class="finding.*?</p>', page.text, re.DOTALL)[0]
    return " ".join(re.sub("<[^>]*>", "", sentence).split())


@sqlite_only
def test_pages_open_with_the_latest_level_and_its_last_change(yard, api, pages):
    for name, values in {"steady": [1] * 20, "slowed": [2] * 10 + [3] * 10, "new": [4]}.items():
        post_daily(api, name, values)
    assert "not analysed yet" in finding(pages.get("/series/2"))
    yard.analyse()
    day, before = ((now() - timedelta(days=age)).date() for age in (9.5, 12))
    expected = {
        "/series": "1 of the 3 series has an open alert: slowed on Old.",
        "/series?search=nothing": "No series matches. Try fewer words or filters.",
        "/series/1": "The median time is about 1 s. No change was found in 20 results.",
        "/series/2": f"The median time is about 3 s. It last changed on {day}: 50% slower.",
        "/series/2?days=3": "The median time is about 3 s. "
        f"It last changed before this range, on {day}: 50% slower.",
        f"/series/2?since=&until={before}": "At the end of this view, the median time is about "
        "2 s. No change was found up to there.",
        "/series/3": "The latest median time is 4 s. "
        "There are too few results to tell whether it has changed.",
        "/history?series=1&series=2": "The latest values range from 1 s for steady to 3 s for "
        f"slowed. One of the 2 series, slowed, changed on {day}: 50% slower.",
        "/history?series=1&series=3": "The latest values range from 1 s for steady to 4 s for new. "
        "No change was found in this range in the 1 series with enough analysed results.",
    }
    assert {path: finding(pages.get(path)) for path in expected} == expected
