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


@sqlite_only
def test_a_slowdown_is_named_before_it_is_confirmed(yard, api, pages):
    post_daily(api, "new", [1] * 20 + [3])
    post_daily(api, "again", [1] * 20 + [2] * 10 + [4] * 2)
    post_daily(api, "faster", [2] * 20 + [1])
    yard.analyse()
    today, yesterday = ((now() - timedelta(days=age)).date() for age in (0.5, 1.5))
    expected = {
        "/series/1": f"The median time is about 3 s. It may have changed on {today}: 3.0× slower. "
        "This is not confirmed yet.",
        "/series/2": f"The median time is about 4 s. It may have changed on {yesterday}: "
        "2.0× slower. This is not confirmed yet.",
        "/series/3": "The median time is about 2 s, but the latest result is 1 s. "
        "No lasting change was found in 21 results.",
        "/history?series=1&series=2": "The latest values range from 3 s for new to 4 s for again. "
        "Each of the 2 series shows a change in this range. "
        f"The newest was in new on {today}: 3.0× slower, which is not confirmed yet.",
    }
    assert {path: finding(pages.get(path)) for path in expected} == expected
    yard.triage(yard.alerts(series_id=1)[0]["id"], state="noise")
    assert finding(pages.get("/series/1")).endswith("Its alert was closed as a false alarm.")


@sqlite_only
def test_a_level_has_only_the_digits_that_its_noise_supports(yard, api, pages):
    post_daily(api, "noisy", [9.708, 6, 14, 7, 13, 9.708, 15, 5] * 3)
    post_daily(api, "zero", [0] * 20, "count", better="lower")
    post_daily(api, "constant", [1234567] * 20, "count", better="lower")
    yard.analyse()
    assert [finding(pages.get(f"/series/{each}")).split(". ")[0] for each in (1, 2, 3)] == [
        "The median time is about 10 s",
        "The median count is 0",
        "The median count is 1,234,567",
    ]
    assert "The lines show medians." in pages.get("/history?series=1&series=2").text


@sqlite_only
def test_too_few_or_too_many_ticks_keep_the_list_with_its_ticks_and_filters(yard, pages):
    yard.post([1], [f"sort {number}" for number in range(13)])
    for count, words in [(0, "No series is ticked."), (13, "Untick at least 1.")]:
        query = {"overlay": "true", "search": "sort", "series": list(range(1, count + 1))}
        page = pages.get("/series", params=query)
        assert (page.url.path, words in page.text) == ("/series", True)
        assert (page.text.count(" checked>"), 'value="sort"' in page.text) == (count, True)


@sqlite_only
def test_the_format_of_a_file_is_no_part_of_a_title(yard, pages):
    yard.post([1] * 10 + [2] * 10, source="table")
    yard.analyse()
    assert "<h1>sort</h1>" in pages.get("/series/1").text
    assert yard.alerts()[0]["title"].startswith("sort on CI: ")
