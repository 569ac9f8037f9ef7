from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from alembic.migration import MigrationContext
from alembic.operations import Operations

from benchyard.core.errors import UserError
from benchyard.db import schema
from benchyard.db.engine import create_engine, open_database
from tests.support.programs import free_port


def test_the_models_and_the_migrations_agree(engine):
    with engine.connect() as connection:
        command.check(schema.alembic_config(connection))


def test_an_empty_database_is_not_served(settings):
    with pytest.raises(UserError, match="run `benchyard migrate`"):
        schema.require_current(open_database(settings))


def test_a_second_migration_changes_nothing(engine):
    with ThreadPoolExecutor() as pool:
        list(pool.map(schema.migrate, [engine, engine]))
    schema.require_current(engine)


def test_a_newer_versions_database_is_left_alone(engine):
    with engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="newer Benchyard"):
        schema.migrate(engine)


def test_an_absent_database_is_named_without_its_password():
    with pytest.raises(UserError, match="Cannot use the database") as raised:
        schema.migrate(create_engine(f"postgres://user:hunter2@127.0.0.1:{free_port()}/name"))
    assert "hunter2" not in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_migration_may_rebuild_a_table_but_not_orphan_rows(engine, api, node, monkeypatch):
    node.run(api)
    monkeypatch.setattr(schema, "_is_current", lambda connection: False)

    def migrate_by(change):
        def upgrade(config, _):
            change(Operations(MigrationContext.configure(config.attributes["connection"])))

        monkeypatch.setattr(command, "upgrade", upgrade)
        schema.migrate(engine)

    def rebuild(op):
        with op.batch_alter_table("runs", recreate="always"):
            pass

    migrate_by(rebuild)
    with pytest.raises(UserError, match="refer to missing rows of runs"):
        migrate_by(lambda op: op.execute("DELETE FROM runs"))
    assert api.get("/runs/1").json()["results"]
    with engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar()
