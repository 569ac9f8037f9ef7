"""Posts, imports and exports with projects, commits, any unit and renamed series."""

import asyncio
import csv
import json
from datetime import timedelta

import sqlalchemy as sa

from benchyard.core.moments import now
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.db.scope import scoped_to
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.imports import FilePart
from benchyard.db.tables.results import Samples
from benchyard.imports import large_batches
from benchyard.imports.batches import Batch
from benchyard.imports.posting import Post
from benchyard.results.writing.archiving import set_archived
from benchyard.results.writing.branches import set_default_branch
from benchyard.results.writing.joining import join
from benchyard.web.imports import api as imports_api
from tests.alerts.yard import Yard, sqlite_only
from tests.imports.helpers import added, bencher, export, exported, row_counts, send
from tests.support.api import SimulatedNode
from tests.support.projects import client_with, new_person, new_project, signed_in


def post(api, *results, **batch):
    results = [{"name": "sort", "samples": [1]} | each for each in results or [{}]]
    return api.post("/results", json={"hardware": "Box", "results": results} | batch)


def field_of(reply):
    assert reply.status_code == 422, reply.text
    return reply.json()["errors"][0]["field"]


def series_of(reply):
    assert reply.status_code == 201, reply.text
    return [each["series_id"] for each in reply.json()["results"]]


def test_the_digest_of_a_batch_is_what_the_first_release_stored():
    batch = Batch(hardware="Box", results=[{"name": "sort", "samples": [1]}], project="default")
    assert batch.digest() == "2a403e764c59c2f6ff6214b77198fe8edd21be3917b3a9e097b7b3987a4a6d71"


def test_posts_of_several_projects_wait_together_and_each_is_checked(app, api, sessions):
    vision = new_project(api, "vision", role="submitter")
    [ours], [theirs] = series_of(post(api)), series_of(post(vision))
    assert ours != theirs
    assert series_of(post(api, project="vision")) == [theirs]
    assert field_of(post(vision, project="default")) == "project"
    with sessions() as session:
        admin, member = session.scalars(sa.select(Token.id).where(Token.role != "node"))

    async def together(*senders):
        batch = Batch(hardware="Box", results=[{"name": "sort", "samples": [1]}])
        posts = [Post(batch, token_id, None, project) for token_id, project in senders]
        writes = map(app.state.write_batcher.write, posts)
        return await asyncio.gather(*writes, return_exceptions=True)

    senders = [(member, None), (admin, None), (admin, "vision"), (admin, None)]
    receipts = asyncio.run(together(*senders))
    assert [each.results[0].series_id for each in receipts] == [theirs, ours, theirs, ours]
    with sessions.begin() as session:
        session.get_one(Token, member).expires_at = now() - timedelta(seconds=1)
    assert post(vision).status_code == 401


@sqlite_only
def test_any_unit_makes_its_own_series_and_bad_input_stores_nothing(api, sessions, monkeypatch):
    results = [{}, {"unit": "MiB", "samples": [2]}, {"unit": "errors", "samples": [0, 0]}]
    reply = post(api, *({"unit": "ms"} | each for each in results), better="higher")
    stored = [(each["value"], each["unit"], each["better"]) for each in reply.json()["results"]]
    assert stored == [(0.001, "s", "lower"), (2**21, "B", "lower"), (0, "errors", "higher")]
    assert len(set(series_of(reply))) == 3
    assert series_of(post(api, unit="kB")) == series_of(reply)[1:2]

    before = row_counts(sessions)
    for large_bytes in (10**6, 0):
        monkeypatch.setattr(imports_api, "_LARGE_BATCH_BYTES", large_bytes)
        monkeypatch.setattr(large_batches, "_MAX_WHOLE_BYTES", large_bytes)
        for result, batch, field in [
            ({}, {"project": "nobody", "hardware": "New"}, "project"),
            ({}, {"unit": "widgets", "hardware": "New"}, "better"),
            ({"unit": "errors", "better": "lower"}, {}, "results.0.better"),
            ({}, {"git": {"commit": "a", "parents": ["a"]}, "hardware": "New"}, "git.parents"),
            ({}, {"git": {"commit": "a"}, "tags": {"commit": "b"}}, "git.commit"),
        ]:
            assert field_of(post(api, result, **batch)) == field
    assert row_counts(sessions) == before


def test_two_projects_import_the_same_files_and_neither_learns_of_the_other(api):
    vision, log = new_project(api, "vision", role="submitter"), bencher(1, 2, 3)
    assert added(send(api, log)) == added(send(vision, log)) == [3]
    assert added(send(api, log + bencher(4, 5))) == [2]
    assert added(send(vision, log + bencher(4))) == [1]
    lines = export(api, format="jsonl")
    assert [added(send(each, lines)) for each in (vision, vision, api)] == [[5], [0], [0]]
    assert {each["run"]["id"] for each in exported(api)}.isdisjoint(
        each["run"]["id"] for each in exported(vision)
    )
    imports = vision.get("/imports").json()["items"]
    assert [each["id"] for each in imports] == [5, 4, 2]
    assert imports[0]["author"] in signed_in(vision).get("/imports/5").text
    for path in ("/imports/1", "/imports/1/files/0", "/exports?import_id=1", "/exports?run_id=1"):
        assert vision.get(path).status_code == 404
    assert vision.delete("/imports/1").status_code == 404
    assert [api.delete(f"/imports/{each}").status_code for each in (5, 4, 2)] == [204] * 3
    assert (len(exported(api)), exported(vision)) == (5, [])


@sqlite_only
def test_a_public_project_shows_its_originals_only_to_members(api):
    api.post("/projects", json={"name": "open", "is_public": True}).raise_for_status()
    send(api, bencher(1), project="open")
    outsider = new_project(api, "vision", role="admin")
    assert outsider.get("/imports/1").status_code == 200
    assert outsider.get("/imports/1/files/0").status_code == 403
    assert outsider.delete("/imports/1").status_code == 403
    assert "Original file" not in signed_in(outsider).get("/imports/1").text


@sqlite_only
def test_an_import_is_undone_by_its_author_with_any_token_but_not_by_a_colleague(api):
    ann, bob = new_person(api, "Ann"), new_person(api, "Bob")
    secret = ann.post("/tokens", json={"name": "laptop", "role": "submitter"}).json()["token"]
    [report] = send(client_with(api, secret), bencher(1)).json()["imports"]
    assert report["author"] == "Ann"
    assert [each.delete("/imports/1").status_code for each in (bob, ann)] == [403, 204]


@sqlite_only
def test_a_join_survives_the_merging_of_hardware_classes(app, api, sessions):
    SimulatedNode(app)
    node = SimulatedNode(app, hostname="beta")

    def measure(elements):
        return node.run(api, params={"kernels": "copy", "elements": elements})["results"][0]

    first = measure(1000)["series_id"]
    api.post("/hardware/1/split", json={"name": "Part", "nodes": ["beta"]}).raise_for_status()
    new = measure(2000)["series_id"]
    old = measure(1000)["series_id"]
    with sessions.begin() as session, scoped_to(session, DEFAULT_PROJECT_ID):
        join(session, old, new)
    api.post("/hardware/2/merge").raise_for_status()
    assert measure(1000)["series_id"] == new != first
    assert [each["series_id"] for each in exported(api)] == [new] * 4


def test_an_export_brings_commits_units_joins_and_alerts_to_another_project(api, sessions):
    def measure(commit, name, size, branch="develop"):
        # Only every second commit is measured, so the others must link them.
        skipped = {"commit": f"c{commit - 1}", "parents": [f"c{commit - 2}"]}
        git = {"commit": f"c{commit}", "parents": [skipped["commit"]], "ancestors": [skipped]}
        reply = post(api, {"name": name, "samples": [size]}, unit="B", git=git | {"branch": branch})
        return series_of(reply)[0]

    def change(function, *arguments):
        with sessions.begin() as session, scoped_to(session, DEFAULT_PROJECT_ID):
            function(session, *arguments)

    change(set_default_branch, "develop")
    measure(100, "other", 5, branch="main")
    old = [measure(commit, "sort", 1000) for commit in range(10, 30, 2)][-1]
    new = [measure(commit, "quicksort", 2000) for commit in (34, 30, 32)][-1]
    change(join, old, new)
    assert measure(8, "sort", 1000) == new
    change(set_archived, [1], True)

    copy, lines = new_project(api, "copy", role="admin"), export(api, format="jsonl").splitlines()
    for piece in (lines[:5], lines[5:]):
        assert added(send(copy, "\n".join(piece))) == [len(piece)]

    def story(client):
        Yard(client, sessions).analyse()
        [series] = client.get("/series").json()["items"]
        points = client.get(f"/series/{series['id']}/history").json()["items"]
        alerts = [each["title"] for each in client.get("/alerts").json()["items"]]
        lines = [
            each | {"series_id": 0, "run": each["run"] | {"id": 0}} for each in exported(client)
        ]
        return series["name"], [point["value"] for point in points], alerts, lines

    name, values, alerts, _ = original = story(api)
    assert (name, values[:: 1 if values[0] == 1000 else -1], len(alerts)) == (
        "quicksort",
        [1000] * 11 + [2000] * 3,
        1,
    )
    assert story(copy) == original
    [row] = csv.DictReader(export(copy, branch="main").splitlines())
    assert [row[name] for name in ("value", "unit", "branch", "commit")] == [
        "5.0",
        "B",
        "main",
        "c100",
    ]

    for each in copy.get("/imports").json()["items"]:
        copy.delete(f"/imports/{each['id']}").raise_for_status()
    assert row_counts(sessions)["series"] == 3


@sqlite_only
def test_an_import_takes_its_commit_from_the_query_or_the_form(api):
    git = {"commit": "b", "branch": "pr-7", "parents": ["a"]}
    assert added(send(api, bencher(1), commit="a", branch="main")) == [1]
    form = {"hardware": "Box", "git": json.dumps(git)}
    for count in (1, 0):
        assert added(api.post("/imports", files={"files": bencher(1)}, data=form)) == [count]
    elsewhere = api.post("/imports", files={"files": bencher(3)}, data=form | {"project": "other"})
    assert field_of(elsewhere) == "project"
    [line] = exported(api, branch="pr-7")
    assert line["run"]["git"] == git | {"committed_at": None}
    assert field_of(send(api, bencher(2), git='{"commit": "c", "parents": 1}')) == "git.parents"
    assert field_of(send(api, bencher(2), commit="c", tag="commit=d")) == "commit"


@sqlite_only
def test_pruned_files_and_samples_are_still_recognised_and_exported(api, sessions):
    times = list(range(100, 130))
    send(api, bencher(*times))
    post(api)
    with sessions.begin() as session:
        session.execute(sa.delete(FilePart))
        session.execute(sa.update(Samples).values(packed_seconds=b""))
    assert "were pruned" in api.get("/imports/1/files/0").json()["detail"]
    logs = [times, times[:20], [*times[:19], 999], [*times, 130]]
    assert [added(send(api, bencher(*log))) for log in logs] == [[0], [0], [20], [1]]
    copy = new_project(api, "copy", role="admin")
    assert added(send(copy, export(api, format="jsonl", import_id=2))) == [1]
    assert exported(copy)[0]["samples"][0]["values"] == []
    assert api.delete("/imports/1").status_code == 204


@sqlite_only
def test_the_tags_of_an_export_of_the_first_release_become_commits_and_branches(api):
    line = {"name": "sort", "source": "posted", "workload": "posted", "seconds": {}}
    line |= {"hardware": "Box", "problem_key": "any"}
    lines = [
        line
        | {"value": day, "measured_at": f"2024-01-0{day}T00:00:00Z"}
        | {"run": {"id": day, "name": "ci", "tags": {"commit": f"c{day}", "branch": branch}}}
        for day, branch in ((3, "pr-7"), (2, "main"), (1, "main"))
    ]
    assert added(send(api, "\n".join(map(json.dumps, lines)))) == [3]
    assert [each["run"]["git"]["commit"] for each in exported(api, branch="main")] == ["c2", "c1"]
    [series] = api.get("/series").json()["items"]
    history = api.get(f"/series/{series['id']}/history").json()["items"]
    assert [point["value"] for point in history] == [1, 2]
