"""Registered repositories and their jobs, with nodes whose reports are made up."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from benchyard.cli.main import app as command_line
from benchyard.db.scope import scoped_to
from benchyard.db.tables.schedules import Schedule
from benchyard.jobs.repo_planning import find_repository
from benchyard.jobs.repos.following import queue_new_commits
from tests.support.api import ADMIN_TOKEN, SimulatedNode, expire_all_leases, job
from tests.support.programs import wait_until
from tests.support.projects import client_with, new_project, project_token
from tests.support.repo_jobs import URL, measured, report_repo, result, revision, sha

only_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture
def builder(app, api):
    assert api.post("/repos", json={"name": "sort", "url": URL}).status_code == 201
    return SimulatedNode(app, hostname="builder", allowed_repos=[URL.removesuffix(".git")])


def submit(api, **request):
    reply = api.post("/repos/runs", json={"repo": "sort"} | request)
    assert reply.status_code == 202, reply.text
    return reply.json()


def get(api, path, **query):
    reply = api.get(path, params=query)
    assert reply.is_success, reply.text
    return reply.json()


def measure_next(node, **seconds):
    claimed = node.claim()
    number = int(claimed["repo"]["task"]["rev"][:2], 16)
    report_repo(node, claimed, measured=measured(number, **seconds))
    return number


def history(api, series_id=1):
    points = get(api, f"/series/{series_id}/history", full=True)["items"]
    return [int(point["commit"][:2], 16) for point in points]


@only_sqlite
def test_bad_requests_name_their_field_and_queue_nothing(app, api, builder):
    SimulatedNode(app, hostname="plain")
    SimulatedNode(app, hostname="boxless", allowed_repos=[URL], repo_refusal="No sandbox.")
    for url in ("--upload-pack=x", "ext::sh -c x", "https://me:secret@host/a", "ssh://-oX/a", "a"):
        reply = api.post("/repos", json={"name": "other", "url": url})
        assert reply.status_code == 422
        assert "url" in reply.text
        assert "secret" not in reply.text
    assert api.post("/repos", json={"name": "stream", "url": URL}).status_code == 422
    assert api.post("/repos", json={"name": "Sort", "url": "/elsewhere"}).status_code == 409
    refused = {
        "repos add NAME URL": {"repo": "other"},
        "rev: must be one": {"rev": "--output=x"},
        "a range looks like": {"rev": "a...b"},
        "base: a bisect needs": {"kind": "bisect"},
        "base: can only be used in": {"base": "main"},
        "rev: name the branch": {"kind": "check", "base": "main"},
        "tags.commit": {"tags": {"commit": "a"}},
        "leave out `all`": {"kind": "pair", "on": "all"},
        f"--allow-repo {URL}": {"on": "plain"},
        "boxless runs no repositories: No sandbox": {"on": "boxless"},
        "builder has no runtime old": {"kind": "pair", "runtimes": {"a": "old", "b": "default"}},
    }
    for words, request in refused.items():
        reply = api.post("/repos/runs", json={"repo": "sort"} | request)
        assert reply.status_code == 422, reply.text
        assert words in reply.json()["detail"]
    assert get(api, "/runs")["items"] == []
    assert get(api, "/repos/sort")["nodes"] == ["builder"]


@only_sqlite
def test_a_projects_admin_cannot_take_a_url_that_is_in_use_elsewhere(app, api, builder):
    SimulatedNode(app, hostname="early", allowed_repos=["/srv/allowed"])
    new_project(api, "other")
    outsider = client_with(api, project_token(api, "other"))
    assert api.patch("/repos/sort", json={"url": "/srv/moved"}).is_success
    assert api.delete("/repos/sort").is_success
    for url in (URL, "file:///srv/moved/", "/srv/allowed"):
        assert outsider.post("/repos", json={"name": "ours", "url": url}).status_code == 403
    assert outsider.post("/repos", json={"name": "ours", "url": "/srv/own"}).is_success
    assert outsider.patch("/repos/ours", json={"url": URL}).status_code == 403
    shared = api.post("/repos?project=other", json={"name": "sort", "url": URL})
    assert shared.json()["shared_with"] == ["default"]


def test_a_revision_becomes_the_nodes_own_series_whatever_else_the_report_says(
    app, api, sessions, builder
):
    plain = SimulatedNode(app, hostname="plain")
    [foreign, *_] = plain.run(api)["results"]
    key = {"Idempotency-Key": "once"}
    run, again = (api.post("/repos/runs", json={"repo": "sort"}, headers=key).json() for _ in "12")
    assert run["id"] == again["id"]
    assert plain.claim() is None
    builder.claim()
    expire_all_leases(sessions)
    claimed = builder.claim()
    assert (claimed["case"], claimed["repo"]["url"]) == (None, URL)
    assert get(api, f"/runs/{run['id']}")["state"] == "running"
    lies = {"series_id": foreign["series_id"], "workload": "stream", "is_excluded": True}
    results = [result("sort", n, params={"threads": n}, **lies) for n in (1, 2)]
    results[1] |= {"metric": "bytes", "bytes": 8}
    failed = [{"name": "merge", "reason": "It exited with 1."}]
    found = measured(1) | {"results": results, "failed": failed, "log": "Oh no."}
    for _ in range(2):
        report_repo(builder, claimed, measured=found)

    done = get(api, f"/runs/{run['id']}")
    assert (done["state"], done["commit"], done["branch"]) == ("failed", sha(1), "main")
    assert done["commit_url"] == f"https://example.org/acme/sort/commit/{sha(1)}"
    assert "merge: It exited" in done["jobs"][0]["error"]
    assert job(api, claimed["job_id"])["log"] == "Oh no."
    stored = [(r["workload"], r["value"], r["hostname"], r["is_excluded"]) for r in done["results"]]
    assert stored == [("sort", 1, "builder", False), ("sort", 2, "builder", False)]
    assert len({foreign["series_id"], *(each["series_id"] for each in done["results"])}) == 3
    assert get(api, f"/checks/{run['id']}")["verdict"] == "failed"
    assert [case["workload"] for case in get(api, "/roofline", node="builder")["cases"]] == []

    api.post(f"/runs/{run['id']}/rerun")
    claimed = builder.claim()
    assert claimed["repo"]["task"]["rev"] == sha(1)
    report_repo(builder, claimed, failure="The build failed.", log="cc: error", measured=found)
    assert job(api, claimed["job_id"])["log"] == "cc: error"
    assert get(api, f"/jobs/{claimed['job_id']}/repo")["results"] == []

    queued = submit(api)
    api.patch("/repos/sort", json={"url": "/srv/moved"})
    assert builder.claim() is None
    assert "--allow-repo /srv/moved" in get(api, f"/runs/{queued['id']}")["waiting"]
    api.delete("/repos/sort")
    assert "was removed" in get(api, f"/runs/{queued['id']}/repo")["outcome"]["failure"]


@only_sqlite
def test_all_nodes_measure_one_commit_though_the_branch_moves(app, api, builder):
    other = SimulatedNode(app, hostname="other", allowed_repos=[URL])
    run = submit(api, rev="main", on="all")
    first, second = builder.claim(), other.claim()
    report_repo(builder, first, measured=measured(1, sort=1.0))
    report_repo(other, second, measured=measured(2, sort=9.0))
    assert measure_next(other, sort=2.0) == 1
    done = get(api, f"/runs/{run['id']}")
    assert (done["state"], [each["value"] for each in done["results"]]) == ("succeeded", [1, 2])
    [row] = get(api, "/comparisons", by="node", source="repository")["items"]
    assert row["case"] == "sort"
    assert len(row["cells"]) == 2


def test_a_range_fills_in_history_in_commit_order_and_lets_other_runs_through(api, builder):
    for number, branch in ((9, "topic"), (3, "main")):
        submit(api, rev=sha(number))
        found = measured(number, sort=1.0) | {"revision": revision(number, parent=2)}
        report_repo(builder, builder.claim(), measured=found, branch=branch)
    listing = submit(api, rev="v1..main", tags={"why": "backfill"})
    claimed = builder.claim()
    assert [claimed["repo"]["task"][key] for key in ("kind", "base")] == ["list", "v1"]
    report_repo(builder, claimed, listed=[revision(n) for n in range(1, 7)])
    run_ids = get(api, f"/runs/{listing['id']}/repo")["run_ids"]
    assert len(run_ids) == len(get(api, "/runs", tag="why=backfill", repo="sort")["items"]) - 1 == 5
    assert measure_next(builder, sort=1.0) == 1
    submit(api, rev=sha(7))
    assert [measure_next(builder, sort=1.0) for _ in range(3)] == [2, 7, 4]
    api.post(f"/runs/{listing['id']}/cancel")
    assert builder.claim() is None
    assert history(api) == [1, 2, 3, 4, 7]

    exported = api.get("/exports", params={"format": "jsonl"}).content
    other = new_project(api, "other")
    assert other.post("/imports", files={"files": ("all.jsonl", exported)}).is_success
    [series] = get(other, "/series")["items"]
    assert (series["workload"], history(other, series["id"])) == ("sort", history(api))
    assert {json.loads(line).get("source") for line in exported.splitlines()} >= {"repository"}


def test_a_schedule_measures_only_new_commits_and_survives_a_force_push(api, sessions, builder):
    api.post("/schedules", json={"cron": "0 3 * * *", "run": {"workload": "stream"}})

    def fire():
        with sessions.begin() as session, scoped_to(session, 1):
            own = session.get(Schedule, 1), find_repository(session, "sort")
            assert queue_new_commits(session, *own, "develop", on="any")
            assert not queue_new_commits(session, *own, "develop", on="any")
        return builder.claim()

    def report(claimed, base, **outcome):
        assert claimed["repo"]["task"]["base"] == base
        report_repo(builder, claimed, branch="develop", default_branch="develop", **outcome)

    report(fire(), None, listed=[revision(1)])
    assert measure_next(builder, sort=1.0) == 1
    report(fire(), sha(1), listed=[])
    report(fire(), sha(1), failure="The host is down.")
    report(builder.claim(), None, failure="The host is down.")
    report(fire(), sha(1), listed=[revision(2)])
    assert measure_next(builder, sort=1.0) == 2
    report(fire(), sha(2), failure="There is no such commit.")
    report(builder.claim(), None, listed=[revision(3, parent=1)])
    assert measure_next(builder, sort=1.0) == 3
    states = [(run["repo_kind"], run["state"]) for run in get(api, "/runs", schedule_id=1)["items"]]
    assert states == [*[("measure", "succeeded")] * 2, ("list", "failed"), ("measure", "succeeded")]
    submit(api, rev="main")
    on_main = measured(4, sort=1.0)
    report_repo(builder, builder.claim(), measured=on_main, default_branch="develop")
    assert history(api) == [1, 3]


@only_sqlite
def test_the_commands_wait_for_a_range_and_for_a_checks_verdict(served, builder):
    def run(*words):
        variables = {"BENCHYARD_URL": served, "BENCHYARD_TOKEN": ADMIN_TOKEN}
        done = CliRunner().invoke(command_line, words, env=variables, catch_exceptions=False)
        return done.exit_code, done.output

    assert run("repos", "add", "sort", URL) == (0, "Added sort. It can run on builder.\n")
    run("submit", "--repo", "sort", "--rev", "v1..main")
    report_repo(builder, builder.claim(), listed=[revision(1), revision(2)])
    measure_next(builder, merge=0.25)
    report_repo(builder, builder.claim(), failure="The build failed.", log="cc: error")
    status, output = run("runs", "show", "1", "--wait")
    assert (status, "250 ms" in output, "cc: error" in output) == (1, True, True)

    rounds = [{"a": 1, "b": 2, "log_speedup": -0.693 - n / 1e4, "samples": 9} for n in range(6)]
    case = {"results": [{"name": "merge", "metric": "seconds", "rounds": rounds}]}
    paired = {"revisions": {"a": revision(1), "b": revision(2)}, "limits": {}}
    paired["progress"] = {"seconds": 30, "cases": [case]}
    with ThreadPoolExecutor() as pool:
        checking = pool.submit(run, "check", "--repo", "sort", "--base", "main", "--rev", "topic")
        claimed = wait_until(builder.claim, "the check's job")
        try:
            assert builder.renew(claimed, paired=paired)
        finally:
            report_repo(builder, claimed, paired=paired)
    for status, output in (checking.result(), run("check", "4")):
        assert (status, "check: regression" in output) == (1, True)
