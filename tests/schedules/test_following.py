"""Schedules that follow a repository's branch."""

import pytest
from typer.testing import CliRunner

from benchyard.cli.main import app as command_line
from tests.schedules.test_schedules import fire
from tests.support.api import ADMIN_TOKEN, SimulatedNode
from tests.support.repo_jobs import URL, measured, report_repo, revision, sha

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture
def node(app, api):
    assert api.post("/repos", json={"name": "sort", "url": URL}).is_success
    return SimulatedNode(app, allowed_repos=[URL])


def test_each_new_commit_is_measured_once(api, node, pages, sessions, served):
    line = "schedules add '0 3 * * *' --repo Sort --branch origin/dev --benchmark 'sort*' --tag a=b"
    added = CliRunner().invoke(
        command_line, line, env={"BENCHYARD_URL": served, "BENCHYARD_TOKEN": ADMIN_TOKEN}
    )
    assert "sort, following dev" in added.output
    form = {"action": "follow", "cron": "0 3 * * *", "time_zone": "UTC", "branch": "dev"}
    same = pages.post("/repos/sort/runs", data=form | {"benchmarks": "sort*", "tags": "a=b"})
    assert same.url.path == "/schedules/1"

    fire(sessions, 1)
    fire(sessions, 2)
    assert "Nothing was queued" in api.get("/schedules/1").json()["note"]
    for day, last_seen, new in [(3, None, [1]), (4, sha(1), []), (5, sha(1), [2, 3])]:
        fire(sessions, day)
        task = (listing := node.claim())["repo"]["task"]
        assert (task["base"], task["rev"], task["benchmarks"]) == (last_seen, "dev", ["sort*"])
        report_repo(node, listing, listed=list(map(revision, new)), branch="dev")
        for number in new:
            report_repo(node, node.claim(), measured=measured(number, sort=1), branch="dev")
    runs = api.get("/runs", params={"schedule_id": 1, "tag": "a=b"}).json()["items"]
    assert [(run["commit"], run["state"]) for run in runs] == [
        (sha(number), "succeeded") for number in (3, 2, 1)
    ]
    assert "sort at 0303030" in pages.get("/schedules/1").text

    api.delete("/repos/sort")
    fire(sessions, 6)
    assert "has no repository 'sort'" in api.get("/schedules/1").json()["note"]


def test_a_branch_that_could_not_be_followed_is_refused(api, node):
    cases = {
        "run.repo": {"repo": "other"},
        "run.suite": {"suite": "quick"},
        "run.branch": {"branch": "--all"},
        "run.runtime": {"runtime": ["default", "other"]},
        "run.tags.commit": {"tags": {"commit": "abc"}},
        "run.benchmarks": {"repo": None, "suite": "quick", "benchmarks": ["sort"]},
        "on": {"on": "gpu"},
    }
    for field, run in cases.items():
        reply = api.post("/schedules", json={"cron": "0 3 * * *", "run": {"repo": "sort"} | run})
        assert reply.json()["errors"][0]["field"] == field
    assert api.get("/schedules").json()["items"] == []
