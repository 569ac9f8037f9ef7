import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command

from benchyard.db import schema
from benchyard.db.backup import back_up, restore
from benchyard.db.engine import create_engine, open_database, session_factory
from benchyard.db.tables.jobs import Run, RunTag
from benchyard.results.tags import runs_tagged, tags_of_runs
from tests.support.api import submit
from tests.support.old_databases import copy_rows

RELEASED = Path(__file__).parents[1] / "released/0.1.0.sql"
# The longest key and value that are allowed, in characters of four bytes that do not compress.
LONG = "".join(chr(0x20000 + number**3 % 40_000) for number in range(400))
ODD = {"z": "1", 'a"b\\c': '\', "z": %_', "10": "null", "2": "☃ é", LONG[:200]: LONG[200:]}
MORE_RUNS = range(100, 1200)  # The migration reads a thousand runs at a time.


def assert_tags_are_whole(engine):
    with session_factory(engine)() as session:
        tags = tags_of_runs(session, range(2000))
        assert tags == {1: {"bios": "2.1"}, 2: ODD} | {n: {"n": str(n)} for n in MORE_RUNS}
        assert list(tags[2]) == list(session.get(Run, 2).tags) == list(ODD)
        for tag in ODD.items():
            assert session.scalars(runs_tagged(*tag)).all() == [2]


def test_the_tags_of_0_1_0_survive_the_migration_a_backup_and_a_restore(
    settings, tmp_path, request
):
    with closing(sqlite3.connect(tmp_path / "old")) as old, old:
        old.executescript(RELEASED.read_text(encoding="utf-8"))
        old.execute("UPDATE runs SET tags = ? WHERE id = 2", [json.dumps(ODD)])
        old.executemany(
            "INSERT INTO runs (id, name, tags, origin, is_excluded, created_at) "
            "VALUES (?, 'more', ?, 'user', 0, '2025-01-01 00:00:00')",
            [(n, json.dumps({"n": str(n)})) for n in MORE_RUNS],
        )
    engine, source = open_database(settings), create_engine(f"sqlite:///{tmp_path}/old")
    with engine.begin() as connection:
        command.upgrade(schema.alembic_config(connection), "0001")
    copy_rows(source, engine)
    schema.migrate(engine)
    assert_tags_are_whole(engine)

    back_up(engine, tmp_path / "backup")
    if settings.database_url:
        other_kind = create_engine(f"sqlite:///{tmp_path}/new")
    else:
        other_kind = create_engine(request.getfixturevalue("postgres_url"))
    restore(tmp_path / "backup", other_kind, tmp_path)
    assert_tags_are_whole(other_kind)
    for each in (engine, source, other_kind):
        each.dispose()


def test_changed_tags_keep_their_places_and_new_ones_follow(api):
    submit(api, tags={"z": "1", "m": "2", "a": "3"})
    changed = api.patch("/runs/1", json={"tags": {"b": "4", "a": "5", "z": None}}).json()
    listed = api.get("/runs").json()["items"][0]
    for run in (changed, listed, api.get("/jobs/1").json()):
        assert list(run["tags"].items()) == [("m", "2"), ("a", "5"), ("b", "4")]


def test_an_undone_batch_leaves_no_tags_behind(api, sessions):
    batch = {"hardware": "Box", "tags": {"k": "v"}, "results": [{"name": "a", "samples": [1]}]}
    api.post("/results", json=batch).raise_for_status()
    api.delete("/imports/1").raise_for_status()
    with sessions() as session:
        assert session.scalars(sa.select(RunTag)).all() == []


def test_text_that_no_tag_can_hold_finds_no_run(api, sessions):
    submit(api, tags={"k": "v"})
    with sessions() as session:
        for value in ("v\0", "v\ud800"):
            assert session.scalars(runs_tagged("k", value)).all() == []


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_an_index_finds_the_runs_with_a_tag(engine):
    query = runs_tagged("k", "v").compile(engine, compile_kwargs={"literal_binds": True})
    with engine.connect() as connection:
        [step] = connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {query}")
    assert "INDEX ix_run_tags_key_value_run_id (key=? AND value=?)" in step.detail
