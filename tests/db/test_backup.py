import sqlalchemy as sa
from fastapi.testclient import TestClient

from benchyard.accounts.tokens import install_first_tokens
from benchyard.app import create_app
from benchyard.core.settings import Settings
from benchyard.db import schema
from benchyard.db.engine import create_engine, open_database, session_factory
from tests.support.api import ADMIN_TOKEN, SimulatedNode, bearer, submit
from tests.support.everything import use_every_feature
from tests.support.processes import cli


def contents(engine):
    with engine.connect() as connection:
        return {
            table.name: connection.execute(table.select().order_by(*table.primary_key)).all()
            for table in schema.all_tables().sorted_tables
        }


def test_a_backup_restores_every_row_into_the_other_kind_of_database(
    app, api, sessions, engine, settings, postgres_databases, tmp_path, request
):
    use_every_feature(app, api, sessions)
    before = contents(engine)
    assert [name for name, rows in before.items() if not rows] == []
    file = tmp_path / "a backup?.sqlite"
    assert cli("backup", file, BENCHYARD_DATABASE_URL=settings.database).returncode == 0
    assert file.stat().st_mode & 0o777 == 0o600

    is_moving_to_postgres = settings.database_url is None
    url = (
        request.getfixturevalue("postgres_url")
        if is_moving_to_postgres
        else f"sqlite:///{tmp_path}/new"
    )
    done = cli("restore", file, BENCHYARD_DATABASE_URL=url)
    assert done.returncode == 0, done.stderr
    restored = create_engine(url)
    assert contents(restored) == before

    # It carries on: old tokens work, and new rows get new ids.
    moved = create_app(Settings(database_url=url), restored)
    there = TestClient(moved, base_url="http://testserver/api/v1", headers=bearer(ADMIN_TOKEN))
    assert SimulatedNode(moved).run(there)["id"] == max(row[0] for row in before["jobs"]) + 1
    again = cli("restore", file, BENCHYARD_DATABASE_URL=url)
    assert (again.returncode, "is not empty" in again.stderr) == (2, True)
    restored.dispose()


def test_an_embedded_database_moves_into_postgres_with_what_is_still_in_its_log(postgres_url):
    settings = Settings(admin_token=ADMIN_TOKEN)
    engine = open_database(settings)
    schema.migrate(engine)
    with session_factory(engine).begin() as session:
        install_first_tokens(session, settings)
    app = create_app(settings, engine)
    submit(TestClient(app, base_url="http://testserver/api/v1", headers=bearer(ADMIN_TOKEN)))
    assert (settings.data / "benchyard.sqlite-wal").stat().st_size
    done = cli("restore", settings.data / "benchyard.sqlite", BENCHYARD_DATABASE_URL=postgres_url)
    assert "runs: 1" in done.stderr
    assert contents(create_engine(postgres_url)) == contents(engine)


def test_a_file_that_is_no_backup_or_is_in_the_way_changes_nothing(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("precious")
    assert "as a Benchyard backup" in cli("restore", file).stderr
    assert not sa.inspect(create_engine(Settings().database)).get_table_names()
    cli("migrate")
    assert "already exists" in cli("backup", file).stderr
    assert file.read_text() == "precious"
