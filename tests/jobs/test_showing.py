"""A run's page, CSV and command show what counts, and say which statistic they show."""

import csv
import json
import re

import pytest

from tests.support.api import ADMIN_TOKEN, measurement
from tests.support.processes import cli

on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture
def benchyard(served):
    return lambda *words: cli(*words, BENCHYARD_URL=served, BENCHYARD_TOKEN=ADMIN_TOKEN).stdout


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def visible(reply):
    return " ".join(re.sub(r"<script.*?</script>|<[^>]*>", " ", reply.text, flags=re.S).split())


def post(api, results, **batch):
    reply = api.post("/results", json={"hardware": "CI runner", "results": results, **batch})
    return reply.raise_for_status().json()["run_id"]


@on_sqlite
def test_csv_files_mark_results_that_do_not_count(api, node, pages, benchyard):
    job = node.run(api, params={"kernels": "copy,triad"})
    api.patch(f"/results/{job['results'][0]['id']}", json={"is_excluded": True})
    text = pages.get("/runs/1/results.csv").text
    assert benchyard("runs", "show", 1, "--csv") == text
    marks = [(r["name"], r["is_excluded"], r["job_state"], r["rate_statistic"]) for r in rows(text)]
    assert marks == [("copy", "True", "succeeded", "best"), ("triad", "False", "succeeded", "best")]
    samples = rows(pages.get("/jobs/1/samples.csv").text)
    assert {(r["name"], r["is_excluded"]) for r in samples} == {
        ("copy", "True"),
        ("triad", "False"),
    }

    wrong = measurement("triad", check={"error": 1.0, "tolerance": 1e-9})
    node.run(api, {"measurements": [measurement("copy"), wrong]}, params={"kernels": "copy,triad"})
    marks = [
        (row["valid"], row["job_state"]) for row in rows(pages.get("/runs/2/results.csv").text)
    ]
    assert marks == [("True", "failed"), ("False", "failed")]


@on_sqlite
def test_a_best_rate_is_named_and_has_the_median_beside_it(api, node, pages, benchyard):
    # 2.4 GB a call, in 0.1 s at best and 0.4 s at the median.
    node.run(api, {"by_process": [[0.1, 0.4, 0.4]]}, params={"kernels": "triad", "elements": 10**8})
    command = " ".join(benchyard("runs", "show", 1).split())
    for text in (visible(pages.get("/runs/1")), visible(pages.get("/jobs/1")), command):
        assert "Best rate Median rate" in text
        assert "triad 24 GB/s 6 GB/s" in text
    for path in ("/", "/roofline", "/checks?run=1"):
        text = visible(pages.get(path))
        assert ("6 GB/s" in text, "24 GB/s" in text, "median" in text.lower()) == (
            True,
            False,
            True,
        )


def test_a_posted_run_shows_the_results_of_all_its_batches(api, pages, benchyard):
    run = post(api, [{"name": "sort", "samples": [0.1, 0.2, 0.6]}], run="nightly")
    post(api, [{"name": "copy", "samples": [100, 100, 130], "unit": "GB/s"}], run_id=run)
    api.patch("/results/1", json={"is_excluded": True})

    lines = [line.split() for line in benchyard("runs", "show", run).splitlines()[2:]]
    assert list(map(" ".join, lines)) == [
        "sort 200 ms median time CI runner excluded",
        "copy 100 GB/s median rate CI runner",
    ]
    page = visible(pages.get(f"/runs/{run}"))
    for words in ("sort excluded 200 ms median time", "copy 100 GB/s median rate", "import 2"):
        assert words in page
    assert "Rerun" not in page
    text = pages.get(f"/runs/{run}/results.csv").text
    assert [(row["name"], row["is_excluded"]) for row in rows(text)] == [
        ("sort", "True"),
        ("copy", "False"),
    ]
    assert benchyard("runs", "show", run, "--csv") == text


@on_sqlite
def test_a_large_posted_run_comes_in_pages(api, benchyard):
    names = [f"case {number}" for number in range(1001)]
    run = post(api, [{"name": name, "samples": [1]} for name in names], run="large")
    assert len(api.get(f"/runs/{run}").json()["results"]) == 1000
    shown = json.loads(benchyard("runs", "show", run, "--json"))
    assert [result["name"] for result in shown["results"]] == names


@on_sqlite
def test_an_imported_figure_is_named_as_its_tool_took_it(api, pages):
    log = "Function Best Rate MB/s Avg time Min time Max time\nTriad: 12000.0 0.041 0.040 0.043\n"
    api.post("/imports", params={"hardware": "Box"}, content=log).raise_for_status()
    [result] = api.get("/runs/1").json()["results"]
    assert (result["value"], result["statistic"]) == (12e9, "best")
    assert "12 GB/s best rate" in visible(pages.get("/runs/1"))
    assert "Values are best rates" in visible(pages.get("/compare"))
