"""An id that was given out once is never given out again, because people share links."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from benchyard.db import schema
from benchyard.db.backup import back_up, restore
from benchyard.db.engine import create_engine
from tests.imports.helpers import client_of


def post_and_undo(api):
    """The ids that a new benchmark on new hardware was given."""
    batch = {"hardware": "new", "run": "r", "results": [{"name": "new", "samples": [1]}]}
    receipt = api.post("/results", json=batch).raise_for_status().json()
    series_id = receipt["results"][0]["series_id"]
    (result,) = api.get(f"/results?run_id={receipt['run_id']}").json()["items"]
    hardware = max(each["id"] for each in api.get("/hardware").json()["items"])
    api.delete(f"/imports/{receipt['id']}").raise_for_status()
    return receipt["id"], receipt["run_id"], result["id"], series_id, hardware


def are_all_higher(later, earlier):
    return all(new > old for new, old in zip(later, earlier, strict=True))


def test_undo_frees_no_id(api):
    first = post_and_undo(api)
    assert are_all_higher(post_and_undo(api), first)


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_a_backup_remembers_the_ids_of_deleted_rows(
    api, engine, settings, target, tmp_path, request
):
    first = post_and_undo(api)
    back_up(engine, tmp_path / "backup")
    if target == "sqlite":
        restored = create_engine(f"sqlite:///{tmp_path}/restored")
    else:
        restored = create_engine(request.getfixturevalue("postgres_url"))
        with restored.begin() as connection:
            connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    restore(tmp_path / "backup", restored, tmp_path)
    assert are_all_higher(post_and_undo(client_of(settings, restored)), first)
    restored.dispose()


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_every_table_of_a_migrated_database_has_a_counter(settings, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as old:
        old.executescript((Path(__file__).parents[1] / "released/0.1.0.sql").read_text("utf-8"))
    engine = create_engine(f"sqlite:///{tmp_path}/old")
    schema.migrate(engine)
    with engine.connect() as connection:
        definitions = dict(connection.exec_driver_sql("SELECT name, sql FROM sqlite_master").all())
    tables = schema.all_tables().sorted_tables
    numbered = [table.name for table in tables if table.autoincrement_column is not None]
    assert [name for name in numbered if "AUTOINCREMENT" not in definitions[name]] == []

    api = client_of(settings, engine)
    first = post_and_undo(api)
    assert are_all_higher(post_and_undo(api), first)
    engine.dispose()
