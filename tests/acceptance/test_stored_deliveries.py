"""`accept` on a server: runs of workers, imported node files, and other servers' exports."""

import json
import runpy
from datetime import timedelta
from types import SimpleNamespace

import pytest

from benchyard.acceptance.node_files import read_evidence
from benchyard.core.machine import Capacity
from benchyard.core.moments import now
from benchyard.core.suite_toml import parse_suite
from benchyard.core.suites import SUITES, expand_suite
from tests.alerts.yard import sqlite_only
from tests.support.api import CAPACITY, SimulatedNode, measurement
from tests.support.deliveries import SUITE, node_file, seconds_for
from tests.support.processes import ROOT
from tests.support.projects import new_project


def submit(api, suite=SUITE, **request):
    fields = parse_suite(suite, "suite").model_dump(mode="json", exclude={"description"})
    reply = api.post("/runs", json=fields | {"on": "all"} | request)
    assert reply.status_code == 202, reply.text
    return reply.json()["id"]


def measure(node, speed, check_error=0.0, **outcome):
    check = {"error": check_error, "tolerance": 1e-9}
    triad = measurement("triad", ([seconds_for(speed)] * 3,), check=check)
    assert node.report(node.claim(), measurements=[triad], **outcome).is_success


def verdicts(api, **request):
    reply = api.post("/acceptance", json=request)
    assert reply.is_success, reply.text
    return {node["name"]: node["verdict"] for node in reply.json()["nodes"]}


def upload(api, *contents, **stated):
    files = [("files", (f"{number}.jsonl", each)) for number, each in enumerate(contents)]
    reply = api.post("/imports", files=files, params=stated)
    assert reply.is_success, reply.text
    return reply.json()["imports"]


def test_each_node_gets_its_verdict_after_its_misses_were_measured_again(app, api):
    speeds = {"good": [110], "lucky": [98, 102, 103], "near": [98, 98], "far": [50, 50], "away": []}
    nodes = {name: SimulatedNode(app, hostname=name) for name in [*speeds, "wrong"]}
    run_id = submit(api)
    for name, own in speeds.items():
        for speed in own:
            measure(nodes[name], speed)
        assert not own or nodes[name].claim() is None
    measure(nodes["wrong"], 200, check_error=1.0)
    expected = {"good": "pass", "lucky": "pass", "away": "inconclusive"}
    expected |= dict.fromkeys(("near", "far", "wrong"), "fail")
    assert verdicts(api, run_ids=[run_id]) == expected

    other = new_project(api, "other")
    assert other.post("/acceptance", json={"run_ids": [run_id]}).status_code == 404


def test_a_burn_in_goes_on_until_its_time_is_covered(api, node):
    run_id, start = submit(api, burn_in="5min"), now() - timedelta(hours=1)
    for minute in (0, 2, 4, 6):
        assert verdicts(api, run_ids=[run_id]) == {"alpha": "inconclusive"}
        measure(node, 110, measured_at=(start + timedelta(minutes=minute)).isoformat())
    assert node.claim() is None
    assert verdicts(api, run_ids=[run_id]) == {"alpha": "pass"}


@sqlite_only
def test_a_run_keeps_its_references_figures_and_its_nodes_inventory(api, node):
    suite = "expect.cores = 4\n" + SUITE.replace("100 GB/s", "90% of golden")
    fields = parse_suite(suite, "suite").model_dump(mode="json", exclude={"description"})
    assert "no run is called 'golden'" in api.post("/runs", json=fields).text
    submit(api, name="golden")
    measure(node, 120)
    run_id = submit(api, suite)
    measure(node, 110)
    faster = submit(api, name="golden")
    measure(node, 200)
    node.register(hardware=node.profile["hardware"] | {"cores": 2})
    assert verdicts(api, run_ids=[run_id]) == {"alpha": "pass"}
    assert verdicts(api, run_ids=[run_id], references={"golden": str(faster)}) == {"alpha": "fail"}


def test_imported_files_are_their_nodes_own_results_until_the_import_is_undone(api):
    speeds = {"a": 110, "b": 110.1, "c": 110.2, "d": 110.3, "slow": 60}
    files = [node_file(name, speed) for name, speed in speeds.items()]
    files += [node_file("part", 30, flags=["partial"]), node_file("dead", error="It crashed.")]
    imports = upload(api, *files, tag="delivery=march")
    assert [each["added"] for each in upload(api, files[0], tag="delivery=march")] == [0]
    expected = dict.fromkeys("abcd", "pass") | {
        "slow": "fail",
        "dead": "fail",
        "part": "inconclusive",
    }
    assert verdicts(api, tags={"delivery": "march"}) == expected
    ranked = {node["name"]: node["verdict"] for node in api.get("/rankings").json()["nodes"]}
    assert (ranked["a"], ranked["slow"]) == ("typical", "slow")
    assert ranked.get("part") not in ("slow", "typical")
    sides = api.get("/comparisons", params={"by": "node"}).json()["sides"]
    assert {side["label"] for side in sides} >= speeds.keys()

    other = new_project(api, "other")
    assert other.get("/nodes").json()["items"] == []
    for each in imports:
        assert api.delete(f"/imports/{each['id']}").is_success
    assert api.get("/nodes").json()["items"] == api.get("/runs").json()["items"] == []


def test_an_export_gives_the_same_verdicts_in_another_project(app, api):
    good, slow, broken = (SimulatedNode(app, hostname=name) for name in ("good", "slow", "broken"))
    submit(api, "expect.cores = 4\n" + SUITE, name="delivery")
    for node, speed in ((good, 110), (slow, 98), (slow, 98)):
        measure(node, speed)
    broken.report(broken.claim(), measurements=[], error="It crashed.")
    other = new_project(api, "other")
    upload(other, api.get("/exports", params={"format": "jsonl"}).content)
    expected = {"good": "pass", "slow": "fail", "broken": "fail"}
    assert verdicts(other, name="delivery") == verdicts(api, name="delivery") == expected


def test_an_export_keeps_a_run_without_results_and_its_file_ignores_an_excluded_one(api, tmp_path):
    files = (
        node_file("good"),
        node_file("dead", error="It crashed."),
        node_file("gone", error="No."),
    )
    excluded = upload(api, *files, tag="delivery=march")[2]["run_id"]
    api.patch(f"/runs/{excluded}", json={"is_excluded": True})
    other, path = new_project(api, "other"), tmp_path / "export.jsonl"
    assert other.get("/exports?format=jsonl").content == b""
    assert api.get("/exports?format=jsonl&tag=delivery=april").content == b""
    path.write_bytes(api.get("/exports?format=jsonl&tag=delivery=march").content)
    upload(other, path.read_bytes())
    assert verdicts(other, name="delivery") == {"good": "pass", "dead": "fail"}
    assert {node.record.hostname for node in read_evidence([path]).nodes.values()} == {
        "good",
        "dead",
    }


def test_a_file_that_comes_again_gets_its_tag_and_keeps_its_failure_after_an_undo(api):
    wrong = node_file("a", error="Wrong result: triad is outside its tolerance")
    imports = upload(api, wrong) + upload(api, wrong, tag="delivery=march")
    assert verdicts(api, tags={"delivery": "march"}) == {"a": "fail"}
    imports += upload(api, wrong + node_file("a", day=1), tag="bios=2")
    assert "does not get the tag bios=2" in imports[-1]["notes"][0]
    for each in imports:
        assert verdicts(api, name="delivery") == {"a": "fail"}
        assert api.delete(f"/imports/{each['id']}").is_success
    assert api.get("/runs").json()["items"] == []


@sqlite_only
def test_a_node_that_joins_continues_the_series_of_its_file(app, api):
    node = SimulatedNode(app)
    lines = [json.loads(line) for line in node_file("alpha").splitlines()]
    content = node_file("alpha").replace(lines[1]["node_id"].encode(), node.id.encode())
    upload(api, content)
    submit(api)
    measure(node, 110)
    assert len(api.get("/series").json()["items"]) == 1


@sqlite_only
def test_the_page_leads_from_the_verdict_to_a_node_the_report_and_a_draft(api, page):
    upload(api, node_file("good", 201), node_file("<b>slow</b>", 60), tag="delivery=march")
    page.goto("/acceptance")
    page.get_by_label("With the tags").fill("delivery=march")
    page.get_by_role("button", name="Judge").click()
    assert "1 of 2 nodes passes; <b>slow</b> fails." in page.inner_text("#verdict")
    page.locator("#failures").get_by_role("link", name="<b>slow</b>").click()
    assert "60 GB/s is 1.7× slower than 100 GB/s" in page.inner_text("#node")
    with page.expect_download() as report:
        page.get_by_role("link", name="Report").click()
    assert "1 of 2 nodes passes" in report.value.path().read_text()
    page.goto("/runs/1")
    page.get_by_role("link", name="Acceptance").click()
    page.get_by_role("link", name="Draft expectations").click()
    assert 'expect.triad = ">= 190 GB/s"' in page.input_value("#toml")


@sqlite_only
@pytest.mark.parametrize(
    ("request_body", "cause"),
    [({}, "give a run's id"), ({"run_ids": [9]}, "no run 9"), ({"name": "x"}, "No run has")],
)
def test_a_request_that_finds_no_run_says_so(api, request_body, cause):
    assert cause in api.post("/acceptance", json=request_body).json()["detail"]


def test_the_upgrade_gives_an_imported_nodes_series_the_key_that_its_jobs_would():
    migration = runpy.run_path(ROOT / "migrations/versions/0023_accept_nodes.py")
    for case in expand_suite(SUITES["standard"].cases):
        ran = case.resolve(Capacity(**CAPACITY), case.workload.backends[:1], None)
        name, params = ran.result_names[0], ran.params.measured_values()
        named = {"source": "benchyard", "workload": ran.workload.name, "runtime": "default"}
        row = SimpleNamespace(**named, name=name, backend=ran.backend, params=params)
        assert migration["_series_key"](row) == ran.series_key(name)


@sqlite_only
def test_a_node_that_can_run_no_case_keeps_its_delivery_from_passing(app, api, node):
    SimulatedNode(app, hostname="tiny", capacity=CAPACITY | {"memory_bytes": 2**30})
    run_id = submit(api)
    measure(node, 110)
    assert verdicts(api, run_ids=[run_id]) == {"alpha": "pass", "tiny": "inconclusive"}
