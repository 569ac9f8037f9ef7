from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command

from benchyard import schema
from benchyard.core.errors import UserError
from benchyard.database import create_engine, open_database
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
