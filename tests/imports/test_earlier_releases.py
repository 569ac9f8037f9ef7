"""What 0.1.0 imported and exported is still recognised. It wrote the files in from_0.1.0."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command

from benchyard.db import schema
from benchyard.db.engine import create_engine, open_database
from tests.formats.samples import criterion_folder
from tests.imports.helpers import added, bencher, client_of, exported, row_counts, send
from tests.support.old_databases import copy_rows

FOLDER = Path(__file__).parent / "from_0.1.0"
OLD_EXPORT = (FOLDER / "export.jsonl").read_text()
CARGO = "Running target/release/deps/json-0a1b\n" + bencher(100, name="parse")
CARGO_STATED = {"tag": "commit=1", "date": "2024-01-01", "backend": "nightly"}
THREADS = "function,threads,max_mbytes_per_sec\nTriad,8,402.653\nTriad,16,800.5\n"
TWINS = "twin   5 ns   5 ns   10\ntwin   9 ns   9 ns   10\n"


@pytest.fixture
def upgraded(settings, tmp_path, request):
    """The migrations run on the database under test, with the old rows in it."""
    engine, old = open_database(settings), create_engine(f"sqlite:///{tmp_path}/old")
    for each in (engine, old):
        with each.begin() as connection:
            command.upgrade(schema.alembic_config(connection), "0001")
    with closing(sqlite3.connect(tmp_path / "old")) as rows:
        rows.executescript((FOLDER / getattr(request, "param", "rows.sql")).read_text())
    copy_rows(old, engine)
    schema.migrate(engine)
    yield client_of(settings, engine)
    for each in (engine, old):
        each.dispose()


def test_its_files_and_its_export_add_nothing(upgraded):
    before = row_counts(upgraded.app.state.sessions)
    replies = [
        send(upgraded, bencher(400)),
        send(upgraded, bencher(400, 200).replace("\n", "\r\n").encode("utf-16")),
        send(upgraded, CARGO, **CARGO_STATED),
        send(upgraded, THREADS),
        send(upgraded, TWINS, hardware="Old name"),
        send(upgraded, TWINS, hardware="New name"),
        upgraded.post(
            "/imports?hardware=Box", files=[("files", each) for each in criterion_folder("a", 10.5)]
        ),
        send(upgraded, OLD_EXPORT.replace("New name", "Old name")),
    ]
    assert [added(reply) for reply in replies] == [[0]] * 8
    assert [reply.json()["imports"][0]["id"] for reply in replies] == [1, 2, 3, 4, 5, 5, 6, None]
    assert row_counts(upgraded.app.state.sessions) == before
    assert upgraded.get("/imports/3/files/0").text == CARGO

    assert added(send(upgraded, CARGO, **CARGO_STATED | {"tag": "commit=2"})) == [1]
    assert added(send(upgraded, CARGO * 2, **CARGO_STATED)) == [1]
    upgraded.delete("/imports/1").raise_for_status()
    assert [each["value"] for each in exported(upgraded, name="sort")] == pytest.approx(
        [4e-7, 2e-7]
    )
    assert added(send(upgraded, bencher(400, 200, 400))) == [1]

    upgraded.delete("/imports/6").raise_for_status()
    assert [each["name"] for each in exported(upgraded, import_id=9)] == ["a", "b"]

    [future], [past] = (exported(upgraded, name=name) for name in ("future", "past"))
    assert future["measured_at"] == upgraded.get("/imports/7").json()["created_at"]
    assert past["measured_at"] == "1969-12-31T23:00:00Z"


def test_its_export_opens_whole_in_pieces_and_adds_nothing_again(api):
    lines = OLD_EXPORT.splitlines(keepends=True)
    assert [added(send(api, "".join(piece))) for piece in (lines[:4], lines[4:])] == [[4], [6]]
    assert len(api.get("/runs").json()["items"]) == 7
    assert added(send(api, OLD_EXPORT)) == [0]


@pytest.mark.parametrize("upgraded", ["keyed_requests.sql"], indirect=True)
def test_its_idempotency_keys_are_honoured(upgraded):
    batch = {"hardware": "Box", "results": [{"name": "sort", "samples": [1], "params": {"n": 2}}]}
    before = row_counts(upgraded.app.state.sessions)
    for path, key, body, first_id in [
        ("/jobs", "job", {"workload": "stream"}, 1),
        ("/runs", "run", {"workload": "stream", "tags": {"a": "1"}}, 2),
        ("/results", "batch", batch, 1),
    ]:
        headers = {"Idempotency-Key": key}
        assert upgraded.post(path, json=body, headers=headers).json()["id"] == first_id
        other = upgraded.post(path, json=body | {"backend": "numpy"}, headers=headers)
        assert other.json()["errors"][0]["field"] == "Idempotency-Key"
    assert row_counts(upgraded.app.state.sessions) == before
