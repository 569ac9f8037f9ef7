"""Results go to the class that has their hardware's name now."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from benchyard.app import create_app
from benchyard.core.cases import digest
from benchyard.db import schema
from benchyard.db.backup import restore
from benchyard.db.engine import open_database
from tests.formats.samples import BABELSTREAM, SAMPLES
from tests.support.api import ADMIN_TOKEN, HARDWARE, SimulatedNode, bearer, submit
from tests.support.processes import ROOT

PROBED = "Test CPU, 4 cores"


def post(api, hardware):
    """The series that a result for this hardware joins."""
    batch = {"hardware": hardware, "results": [{"name": "sort", "samples": [1.0]}]}
    reply = api.post("/results", json=batch)
    assert reply.is_success, reply.text
    return api.get(f"/series/{reply.json()['results'][0]['series_id']}").json()


def rename(api, class_id, name):
    return api.patch(f"/hardware/{class_id}", json={"name": name}).status_code


def titles(api):
    return {each["id"]: each["title"] for each in api.get("/hardware").json()["items"]}


def test_results_follow_the_name_through_renames_and_swaps(api):
    old = post(api, "CI runner")
    assert rename(api, old["hardware_id"], "Old runner") == 200
    new = post(api, "CI runner")
    assert (new["hardware_name"], new["id"] != old["id"]) == ("CI runner", True)
    assert post(api, "old RUNNER")["id"] == old["id"]
    assert rename(api, old["hardware_id"], "ci runner") == 422
    for series, name in ((new, "Spare"), (old, "CI runner"), (new, "Old runner")):
        assert rename(api, series["hardware_id"], name) == 200
    assert (post(api, "CI runner")["id"], post(api, "Old runner")["id"]) == (old["id"], new["id"])
    assert post(api, "Spare")["id"] not in (old["id"], new["id"])


def test_a_renamed_class_keeps_its_nodes_and_gives_up_its_probed_name(app, api, node):
    assert rename(api, 1, "Rack A") == 200
    assert (post(api, "Rack A")["hardware_id"], post(api, PROBED)["hardware_id"]) == (1, 2)
    SimulatedNode(app, hostname="beta")
    assert [len(each["node_ids"]) for each in api.get("/hardware").json()["items"]] == [2, 0]
    assert rename(api, 1, None) == 422


def test_a_model_that_a_tool_printed_finds_its_renamed_class(api):
    def send(day):
        reply = api.post("/imports", content=BABELSTREAM.replace(" 5 Mar", f" {day} Mar"))
        return reply.json()["results"][0]["series_id"]

    first = send(5)
    assert rename(api, 1, "Lab GPU") == 200
    assert (send(6), titles(api)) == (first, {1: "Lab GPU"})


def test_the_servers_own_export_adds_nothing_after_a_rename(api, node):
    node.run(api)
    post(api, "CI runner")
    files = [("files", each) for each in SAMPLES.items()]
    assert api.post("/imports?hardware=CI+runner", files=files).is_success
    before = api.get("/exports?format=jsonl").content
    for class_id in titles(api):
        assert rename(api, class_id, f"Class {class_id}") == 200
    renamed = titles(api)
    for export in (before, api.get("/exports?format=jsonl").content):
        assert api.post("/imports", content=export).json()["imports"][0]["added"] == 0
    assert titles(api) == renamed


def test_a_node_joins_the_class_that_imports_made_under_its_name(app, api):
    series = post(api, PROBED)
    node = SimulatedNode(app)
    assert (titles(api), post(api, PROBED)["id"]) == ({1: PROBED}, series["id"])
    job_id = submit(api, on=f"class:{PROBED}")
    assert node.claim()["job_id"] == job_id


def test_other_hardware_of_the_same_name_gets_a_number(app, api, node):
    SimulatedNode(app, hardware=HARDWARE | {"architecture": "aarch64"})
    assert rename(api, 1, "Other CPU") == 200
    SimulatedNode(app, hardware={"cpu_model": "Other CPU"})
    assert titles(api) == {1: "Other CPU", 2: f"{PROBED} (2)", 3: "Other CPU (2)"}


def test_a_fact_that_is_not_in_the_name_makes_no_second_class(app, api):
    partial = HARDWARE | {"sockets": None}
    SimulatedNode(app, hardware=partial).register(hardware=HARDWARE)
    SimulatedNode(app, hardware=partial)
    [only] = api.get("/hardware").json()["items"]
    assert (only["title"], only["hardware"]["sockets"], len(only["node_ids"])) == (PROBED, 1, 2)


def test_requests_at_the_same_time_never_give_two_classes_one_name(api):
    ids = [post(api, name)["hardware_id"] for name in "abcd"]
    with ThreadPoolExecutor(5) as pool:
        posted = pool.submit(post, api, "Wanted")
        statuses = list(pool.map(lambda class_id: rename(api, class_id, "Wanted"), ids))
    assert set(statuses) <= {200, 422}
    assert [key for key, title in titles(api).items() if title == "Wanted"] == [
        posted.result()["hardware_id"]
    ]


@pytest.fixture
def old_api(settings, tmp_path):
    """0.1.0's database, with a renamed class and a class of the same name as a probed one."""
    engine = open_database(settings)
    file = engine.url.database if settings.database_url is None else tmp_path / "backup"
    with closing(sqlite3.connect(file)) as old, old:
        old.executescript((ROOT / "tests/released/0.1.0.sql").read_text(encoding="utf-8"))
        old.executemany(
            "INSERT INTO hardware (id, key, facts, name) VALUES (?, ?, ?, ?)",
            [
                (101, digest("build box"), "{}", "Old box"),
                (102, digest("example x9"), "{}", "Example X9"),
                (103, digest({"gpu_model": "Example X9"}), '{"gpu_model": "Example X9"}', None),
            ],
        )
    if settings.database_url:
        restore(file, engine, tmp_path)
    schema.migrate(engine)
    app = create_app(settings, engine)
    yield TestClient(app, base_url="http://testserver/api/v1", headers=bearer(ADMIN_TOKEN))
    engine.dispose()


def test_the_names_that_an_old_database_confused_are_set_right(old_api):
    ids = [post(old_api, name)["hardware_id"] for name in ("Old box", "Build box", "Example X9")]
    assert ids == [101, 104, 102]
    assert titles(old_api)[103] == "Example X9 (2)"
