"""The overview, the navigation, and the sentences that open the pages of runs, jobs and nodes."""

import html
import re

import pytest
from fastapi.testclient import TestClient

from tests.support.api import bearer, submit
from tests.support.fleet import MadeUpFleet, cases

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
LIMITS = [*cases("stream", kernels="triad"), *cases("peak")]


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def finding(pages, path):
    return text_of(re.search(r'<p class="finding[^>]*>(.*?)</p>', pages.get(path).text, re.S)[1])


def test_several_classes_stand_side_by_side_with_their_trends(sessions, pages):
    fleet = MadeUpFleet(sessions, noise=0)
    fleet.add("ash", 2), fleet.add("cedar")
    fleet.run(LIMITS)
    assert "Recent trends" not in pages.get("/").text
    fleet.run(LIMITS)
    assert finding(pages, "/").endswith(
        "Cedar 7, 64 cores has the most memory bandwidth (300 GB/s). "
        "Ash 9000, 32 cores has the most float32 compute (4 TFLOP/s)."
    )
    page = pages.get("/").text
    assert (page.count('class="chart"'), page.count('class="sparkline"')) == (2, 4)
    assert "What to try next" not in page


def test_one_machine_is_set_against_its_own_limits(sessions, pages):
    fleet = MadeUpFleet(sessions, noise=0)
    fleet.add("birch")
    fleet.run([*LIMITS, *cases("fully-connected")])
    reached = "The machine sustains 100 GB/s of memory bandwidth and 1 TFLOP/s of float32 compute."
    assert reached in finding(pages, "/")
    page = pages.get("/").text
    assert "fully-connected, of the compute limit" in page
    assert "What to try next" in page


def test_a_busy_overview_counts_what_it_leaves_out_and_keeps_what_failed(api, node, pages):
    node.run(api, {"measurements": [], "error": "It broke."})
    for _ in range(9):
        submit(api)
    assert finding(pages, "/") == "Needs attention: 1 failed run."
    page = pages.get("/").text
    assert "3 newer runs are also running or waiting." in text_of(page)
    assert sorted({int(each) for each in re.findall(r'"/runs/(\d+)', page)}) == [*range(1, 8)]


@pytest.mark.parametrize("path", ["/", "/runs"])
def test_an_idle_list_of_runs_notices_a_new_one(api, pages, path):
    seen = {"seen": re.search(r'data-version="(\w+)"', pages.get(path).text)[1]}
    assert pages.get(path, params=seen).status_code == 204
    submit(api)
    assert 'href="/runs/1"' in pages.get(path, params=seen).text


def test_a_sweep_over_repeats_names_its_jobs_by_their_repeats(api, node, pages):
    params = {"kernels": "triad", "elements": 10**8, "repeats": [10, 20]}
    api.post("/runs", json={"workload": "stream", "params": params})
    node.report(node.claim(), by_process=[[0.1, 0.1]] * 3)
    assert finding(pages, "/runs/1").startswith("2 jobs: 1 succeeded and 1 not finished yet.")
    node.report(node.claim(), by_process=[[0.2, 0.2]] * 3)
    assert finding(pages, "/runs/1") == (
        "All 2 jobs succeeded. "
        "STREAM ranged from 24 GB/s (repeats=10) at best to 12 GB/s (repeats=20) at worst."
    )
    assert re.findall(r"<code>[^<]*(repeats=\d+)", pages.get("/runs/1").text) == [
        "repeats=10",
        "repeats=20",
    ]
    assert finding(pages, "/jobs/2").startswith("STREAM reached 12 GB/s at best.")


def test_a_large_run_does_not_promise_results_that_its_csv_lacks(api, node, pages):
    params = {"kernels": "dot", "elements": list(range(1, 61))}
    api.post("/runs", json={"workload": "stream", "params": params})
    node.report(node.claim())
    note = "show 50 of the 60 jobs. The CSV has every result that the run has so far."
    assert note in text_of(pages.get("/runs/1").text)


def test_the_navigation_offers_only_what_the_role_can_use(app, api, pages):
    def offered(client):
        def links(path, label):
            found = re.search(rf'aria-label="{label}">(.*?)</nav>', client.get(path).text, re.S)
            return re.findall(r'href="([^"]+)', found[1]) if found else []

        return {path for group in links("/", "Main") for path in links(group, r"\w+ pages")}

    secret = api.post("/tokens", json={"name": "reader", "role": "viewer"}).json()["token"]
    viewer = TestClient(app, headers=bearer(secret))
    assert offered(pages) - offered(viewer) == {"/submit", "/notifications"}
    assert ['"/settings"' in each.get("/").text for each in (pages, viewer)] == [True, False]
    assert {path: viewer.get(path).status_code for path in offered(viewer)} == dict.fromkeys(
        offered(viewer), 200
    )


def test_a_project_with_only_posted_results_names_their_hardware(api, node, pages):
    for hardware in ("P", "Q", "P"):
        results = [{"name": "sort", "samples": [1.0], "unit": "s"}]
        api.post("/results", json={"hardware": hardware, "results": results}).raise_for_status()
    assert finding(pages, "/") == "This project has results from P and Q. Nothing needs attention."
    page = pages.get("/").text
    assert ("Hardware class" in page, page.count('class="sparkline"')) == (False, 1)
