import csv
import json
import re
from datetime import timedelta

import pytest

from benchyard.core.moments import now
from benchyard.results import series_search
from benchyard.web.results import filters
from tests.alerts.yard import Yard, sqlite_only
from tests.results.histories import ids, items, post
from tests.results.test_history_page import traces
from tests.support.projects import new_person, new_project


def layout(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page.text)[1])["layout"]


def post_commit(api, number, value):
    day = now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=50 - number)
    post(
        api, value, git={"commit": f"c{number}", "branch": "main", "committed_at": day.isoformat()}
    )


def test_a_history_follows_the_default_branch_in_the_order_of_its_commits(api, pages):
    for number in (3, 4, 1, 2, 4):
        post_commit(api, number, number)
    post(api, 9, commit="p1", branch="<pr>")
    post(api, 7, "new", commit="p1", branch="<pr>")

    seen, query = [], {"limit": 2}
    while query.get("cursor", True):
        page = api.get("/series/1/history", params=query).json()
        seen += [(point["commit"], point["branch"]) for point in page["items"]]
        query["cursor"] = page["next"]
    assert seen == [(f"c{number}", "main") for number in (1, 2, 3, 4, 4)]
    assert ids(api, "/series/1/history", branch="<pr>") == [6]
    assert ids(api, "/series/1/history", branch="refs/heads/main") == [3, 4, 1, 2, 5]
    assert api.get("/series/1/history?cursor=99").status_code == 422
    rows = csv.DictReader(pages.get("/series/1/history.csv?branch=<pr>").text.splitlines())
    assert [(row["commit"], row["branch"], row["unit"]) for row in rows] == [("p1", "<pr>", "s")]

    drawn = traces(pages.get("/series/1?branch=<pr>&axis=commit"))
    assert drawn["Median time"].x == ("c1", "c2", "c3", "c4", "c4")
    assert drawn["Branch &lt;pr&gt;"].x == ("p1",)
    assert list(traces(pages.get("/series/1"))) == ["Median time"]

    api.patch("/projects/default", json={"repository_url": "git@github.com:a/b.git"})
    page = new_person(api, "Ann", "submitter").post(
        "http://testserver/results/3/exclusion", data={"is_excluded": "true", "back": "/series/1"}
    )
    assert '<a href="https://github.com/a/b/commit/c1"' in page.text
    assert "<td>Ann</td>" in page.text

    new, sort = items(api, "/series", branch="<pr>")
    assert (sort["latest"]["id"], sort["is_branch_only"], new["is_branch_only"]) == (6, False, True)
    assert [each["latest"]["id"] for each in items(api, "/series", branch="main")] == [5]
    for path in ("/series", "/series/2"):
        assert "only on &lt;pr&gt;" in pages.get(path).text
    assert traces(pages.get("/series/2"))["Branch &lt;pr&gt;"].y == pytest.approx([7], rel=0.1)


@sqlite_only
def test_levels_and_marks_keep_their_places_when_old_commits_are_measured_late(
    api, sessions, pages
):
    for number in [*range(10, 20), *range(10)]:
        post_commit(api, number, 1 if number < 10 else 1.5)
    Yard(api, sessions).analyse()
    assert layout(pages.get("/series/1"))["xaxis"]["type"] == "category"
    for axis in ("commit", "time"):
        drawn = traces(pages.get("/series/1", params={"axis": axis}))
        x = drawn["Median time"].x
        assert drawn["Level"].x == (x[0], x[9], x[10], x[19])
        assert drawn["Change point"].x == drawn["Regression"].x == (x[10],)
    assert list(x) == sorted(x)
    assert x[0] == f"{now() - timedelta(days=50):%Y-%m-%d} 00:00:00"
    zoomed = traces(
        pages.get("/series/1", params={"since": x[2], "until": x[5], "axis": "commit-time"})
    )
    assert zoomed["Median time"].x == x[2:6]
    assert zoomed["Level"].x == (x[2], x[5])


def test_tags_and_lists_keep_to_their_project_however_many_runs_match(api, pages, monkeypatch):
    other = new_project(api, "vision")
    for client, name in ((api, "old"), (api, "sort"), (api, "sort"), (other, "secret")):
        post(client, 1, name, tags={"os": "linux"})
    post(api, 1, "untagged"), post(api, 1, "old")
    limits = ("_RECENT_RUNS", "_MAX_NAMED_SERIES", "_MANY_SERIES")
    for values in ((100, 1000, 1000), (2, 1000, 1), (2, 1, 1)):
        for name, value in zip(limits, values, strict=True):
            monkeypatch.setattr(series_search, name, value)
        assert (ids(api, tag="os=linux"), ids(other, tag="os=linux")) == ([2, 1], [3])
        assert ids(api, tag="os=linux", name="sort") == [2]
        assert ids(api, tag="os=linux", cursor=2, limit=1) == [1]
        assert "secret" not in pages.get("/series").text
    post(api, 1, "newest")
    assert '<option value="newest"' in pages.get("/series").text
    assert (ids(api, "/results", cursor=6), ids(other, "/results")) == ([5, 3, 2, 1], [4])
    for path in ("/history?series=1&series=3", "/history.csv?series=1&series=3"):
        assert pages.get(path).status_code == 404


@sqlite_only
def test_counts_are_charted_with_zeros_and_all_their_digits(api, pages, monkeypatch):
    unit = {"unit": "<b>leaks", "better": "lower"}
    for name, values in {"none": [0, 0], "some": [0, 0, 4], "many": [1e7, 1e7 + 1]}.items():
        for value in values:
            post(api, value, name, **unit)
    post(api, 5, "rate", unit="tokens/s")
    assert [(each["unit"], each["better"]) for each in items(api, "/series", limit=2)] == [
        ("tokens/s", "higher"),
        ("<b>leaks", "lower"),
    ]
    assert traces(pages.get("/series/3"))["Median value"].y == (1e7, 1e7 + 1)
    assert (
        layout(pages.get("/series/1"))["yaxis"]["title"]["text"]
        == "&lt;b&gt;leaks (lower is better)"
    )
    drawn = traces(pages.get("/history?series=1&series=2&series=4"))
    assert [(name.split("(")[-1], each.y) for name, each in drawn.items()] == [
        ("lower is better)", (0, 0)),
        ("lower is better)", (0, 0, 1)),
        ("higher is better)", (1,)),
    ]

    monkeypatch.setattr(filters, "LATEST_CHARTED", 2)
    assert "begins 2 results ago" in pages.get("/series/2").text
    assert traces(pages.get("/series/2"))["Median value"].y == (0, 4)
    assert traces(pages.get("/series/2?all=true"))["Median value"].y == (0, 0, 4)
