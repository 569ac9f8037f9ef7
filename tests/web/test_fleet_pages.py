"""The forms with which people run a fleet."""

import html
import re
import shlex

from fastapi.testclient import TestClient

from benchyard.cli.requests import run_request
from tests.support.api import SimulatedNode, bearer, job, submit

SWEEP = {"workload": "fully-connected", "batch": "1, 024, 2^5", "tags": "a=it's", "name": "x y"}


def test_the_preview_counts_the_jobs_and_its_commands_submit_the_same(api, pages):
    text = html.unescape(pages.post("/submit/preview", data=SWEEP).text)
    assert "3 jobs, about" in text
    cli, curl = map(shlex.split, re.findall(r"<pre[^>]*>(.*)</pre>", text))
    assert cli[:4] == ["benchyard", "submit", "fully-connected", "-p"]
    option = dict(zip(cli[3::2], cli[4::2], strict=False))
    typed = run_request(
        cli[2], [option["-p"]], None, "auto", "any", [option["--tag"]], option["--name"], None
    )
    api.post("/runs", json=typed)
    api.post(curl[1], content=curl[-1], headers={"Content-Type": "application/json"})
    pages.post("/submit", data=SWEEP)
    for run in (api.get(f"/runs/{n}").json() for n in (1, 2, 3)):
        assert [each["params"]["batch"] for each in run["jobs"]] == [1, 24, 32]
        assert (run["name"], run["tags"]) == ("x y", {"a": "it's"})


def test_the_form_schedules_and_never_runs_once_what_was_meant_to_repeat(api, pages):
    form = {"suite": "memory", "cron": "30 2 * * *", "time_zone": "Europe/Berlin"}
    assert "press Schedule" in pages.post("/submit", data=form).text
    wrong = pages.post("/submit", data=form | {"action": "schedule", "time_zone": "Berlin"})
    assert re.search(r'id="time_zone-help">\s*<p class="error"', wrong.text)
    assert "At 02:30" in pages.post("/submit", data=form | {"action": "schedule"}).text
    [schedule] = api.get("/schedules").json()["items"]
    pages.post(f"/schedules/{schedule['id']}", data={"is_paused": "True"})
    assert api.get(f"/schedules/{schedule['id']}").json()["is_paused"]
    assert api.get("/runs").json()["items"] == []


def test_a_suite_is_saved_from_the_form_or_from_a_file(api, pages):
    draft = pages.post("/submit", data=SWEEP | {"action": "suite"}).text
    toml = html.unescape(re.search(r"<textarea[^>]*>(.*)</textarea>", draft, re.DOTALL)[1])
    refused = pages.post("/suites", data={"name": "no good", "toml": toml})
    assert (refused.status_code, "fully-connected" in refused.text) == (422, True)
    pages.post("/suites", data={"name": "typed", "toml": toml})
    pages.post(
        "/suites", data={"name": "file"}, files={"file": ("a.toml", toml.encode("utf-8-sig"))}
    )
    assert [api.get(f"/suites/{name}").json()["jobs"] for name in ("typed", "file")] == [3, 3]


def test_runs_and_jobs_are_edited_excluded_rerun_and_cancelled(api, node, pages):
    node.run(api, tags={"old": "1"})
    pages.post("/runs/1/labels", data={"name": "renamed", "tags": "a=1, 2\r\nb=3"})
    assert "KEY=VALUE" in pages.post("/runs/1/labels", data={"name": "n", "tags": "a"}).text
    pages.post("/results/2/exclusion", data={"is_excluded": "True", "back": "//elsewhere"})
    assert [each["is_excluded"] for each in job(api, 1)["results"][:3]] == [False, True, False]
    assert pages.post("/jobs/1/rerun").url.path == "/runs/2"
    pages.post("/jobs/2/cancel")
    again = api.get("/runs/2").json()
    assert (again["name"], again["tags"], again["state"]) == (
        "renamed",
        {"a": "1, 2", "b": "3"},
        "cancelled",
    )


def test_a_large_run_comes_in_pages_that_can_be_narrowed_to_its_failures(api, node, pages):
    api.post("/runs", json={"workload": "stream", "params": {"elements": list(range(1, 61))}})
    node.report(node.claim(), measurements=[], error="It broke.")

    def shown(query):
        return list(map(int, re.findall(r"Job (\d+)<", pages.get(f"/runs/1?{query}").text)))

    assert shown("") + shown("cursor=50") == list(range(1, 61))
    assert shown("state=failed") == [1]


def test_an_admin_looks_after_nodes_classes_and_tokens(app, api, node, pages):
    twin = SimulatedNode(app, hostname="beta")
    pages.post(f"/nodes/{node.id}", data={"labels": "new, rack=4"})
    pages.post(f"/nodes/{node.id}", data={"duty": "drained"})
    assert "must be up to 64" in pages.post(f"/nodes/{node.id}", data={"labels": "a/b"}).text
    found = api.get("/nodes/alpha").json()
    assert (found["labels"], found["state"]) == (["new", "rack=4"], "drained")
    assert (
        pages.post("/hardware/1/split", data={"new_name": "B", "nodes": [twin.id]}).url.path
        == "/hardware/2"
    )
    pages.post("/hardware/2", data={"name": "B", "price": "1234.5"})
    assert "1,234.5" in pages.get("/nodes").text

    created = pages.post("/tokens", data={"name": "ci", "role": "viewer"}).text
    viewer = TestClient(app, headers=bearer(re.search(r'id="secret">([^<]+)', created)[1]))
    submit(api)
    for path in ("/", "/runs/1", "/jobs/1", "/nodes/alpha", "/hardware/1", "/suites/quick"):
        assert re.findall(r'method="post" action="([^"]*)', viewer.get(path).text) == ["/signout"]
    pages.post(f"/tokens/{api.get('/tokens').json()['items'][0]['id']}/revoke")
    assert [viewer.get(path).status_code for path in ("/api/v1/nodes", "/nodes")] == [401, 401]


def test_the_reference_has_every_call(pages):
    text = pages.get("/reference").text
    for path, methods in pages.get("/openapi.json").json()["paths"].items():
        for method in methods:
            assert f"<b>{method.upper()}</b> {path}<" in text
    types = pages.get("/reference/types").text
    linked = set(re.findall(r'href="/reference/types#([^"]+)', text + types))
    assert "JobView" in linked
    assert linked <= set(re.findall(r'id="([^"]+)', types))
