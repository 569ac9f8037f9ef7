import re

import pytest

from tests.support.api import SimulatedNode
from tests.support.forms import field_errors
from tests.support.repo_jobs import URL

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
STREAM = {"workload": "stream", "kernels": "dot"}


def test_a_form_shows_all_its_mistakes_at_once_and_stores_nothing(app, api, pages):
    SimulatedNode(app, allowed_repos=[URL])
    api.post("/repos", json={"name": "sort", "url": URL})
    api.post("/schedules", json={"cron": "0 3 * * *", "run": {"workload": "stream"}})
    when = {"cron": "daily", "time_zone": "Berlin"}
    run = {"tags": "a", "time_limit_seconds": "0", "on": "nowhere"}
    sizes = {"elements": "12,544", "threads": "0", "run.burn_in": "long"}
    forms = [
        ("/submit", STREAM, run | sizes),
        ("/submit", STREAM | {"action": "schedule"}, run | sizes | when),
        ("/schedules/1", {}, when),
        ("/suites", {}, {"name": "", "toml": "[[cases]]"}),
        ("/repos", {}, {"name": "stream", "url": ""}),
        ("/repos/sort/runs", {"action": "check"}, run | {"rev": "", "threshold": "x"}),
        ("/notifications", {}, {"name": "x" * 201, "url": "nowhere"}),
        ("/members", {}, {"name": "", "email": "x", "role": "boss"}),
    ]
    for path, right, wrong in forms:
        reply = pages.post(path, data=right | wrong)
        assert reply.status_code == 422
        assert field_errors(reply).keys() - {"base"} == wrong.keys(), path
        assert not re.search("should|Input", str(field_errors(reply)))
    paths = ("/runs", "/schedules", "/repos", "/notifications")
    assert [len(api.get(path).json()["items"]) for path in paths] == [0, 1, 1, 0]


def test_numbers_may_have_thousands_separators(api, node, pages):
    pages.post("/hardware/1", data={"price": "12,000"})
    assert api.get("/hardware").json()["items"][0]["price"] == 12000
    assert "point" in field_errors(pages.post("/hardware/1", data={"price": "12,5"}))["price"]
    pages.post("/submit", data=STREAM | {"elements": "1,000,000", "time_limit_seconds": "3,600"})
    [job] = api.get("/jobs").json()["items"]
    assert job["params"]["elements"] == 1_000_000


@pytest.mark.parametrize(
    ("query", "ticked"),
    [
        ("kernels=all", ["copy", "mul", "add", "triad", "dot", "nstream"]),
        ("kernels=dot,+copy&kernels=add", ["copy", "add", "dot"]),
    ],
)
def test_an_address_ticks_the_kernels(pages, query, ticked):
    page = pages.get(f"/submit?{query}").text
    assert re.findall(r'name="kernels" value="(\w+)" checked', page) == ticked


def test_an_export_fails_with_a_page_in_a_browser(api, node, pages):
    node.run(api)
    refused = pages.get("/exports/download?tag=x&run_id=one&name=triad")
    assert field_errors(refused).keys() == {"tag", "run_id"}
    assert 'value="triad"' in refused.text
    assert "No result fits" in pages.get("/exports/download?name=none").text
    assert len(pages.get("/exports/download?name=triad&run_id=1&tag=").text.splitlines()) == 2

    browser = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
    assert "<h1>Not found" in pages.get("/api/v1/exports?run_id=9", headers=browser).text
    assert api.get("/exports?run_id=9", headers=browser).json()["status"] == 404
