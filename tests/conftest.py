import os
import shutil
import threading
import uuid
from contextlib import contextmanager
from functools import partial

import pytest
import sqlalchemy as sa
import uvicorn
from fastapi.testclient import TestClient
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import expect, sync_playwright

from benchyard.accounts.tokens import install_first_tokens
from benchyard.app import create_app
from benchyard.core.settings import Settings
from benchyard.db import schema
from benchyard.db.engine import create_engine, open_database, session_factory
from benchyard.web.admission.connections import BoundedConnection
from tests.support import programs
from tests.support.api import ADMIN_TOKEN, JOIN_TOKEN, SimulatedNode, bearer
from tests.support.kernels import fixture_reader
from tests.support.processes import ROOT, Processes

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
expect.set_options(timeout=90_000)


def pytest_addoption(parser):
    parser.addoption("--examples", type=int, default=12, help="for each call of the API's fuzz")
    parser.addoption("--record", action="store_true", help="see tests/released")


@pytest.fixture(autouse=True)
def own_data_folder(monkeypatch, tmp_path):
    """No test sees the user's data, server or lock, or the other tests' load."""
    for name in [name for name in os.environ if name.startswith("BENCHYARD_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BENCHYARD_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("BENCHYARD_LOCK_FILE", str(tmp_path / "machine.lock"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests/support/undisturbed"), prepend=os.pathsep)


@pytest.fixture(scope="session")
def postgres_server():
    with programs.postgres("benchyard", "test-password") as url:
        yield url


@contextmanager
def new_database(server, template="template1"):
    name = f"test_{uuid.uuid4().hex}"
    admin = sa.create_engine(server, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {template}")
    yield server.set(database=name).render_as_string(hide_password=False)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def migrate(url):
    engine = create_engine(url)
    schema.migrate(engine)
    engine.dispose()


@pytest.fixture(scope="session")
def migrated_postgres(postgres_server):
    """The name of a database to copy, which is much quicker than migrating each test's."""
    with new_database(postgres_server) as url:
        migrate(url)
        yield sa.make_url(url).database


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated") / "template.sqlite"
    migrate(f"sqlite:///{path}")
    return path


@pytest.fixture
def postgres_url(postgres_server):
    """An empty database."""
    with new_database(postgres_server) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request):
    """Its database is empty, unless the test uses `engine`."""
    settings = partial(Settings, admin_token=ADMIN_TOKEN, join_token=JOIN_TOKEN)
    if request.param == "sqlite":
        yield settings()
        return
    fixture = request.getfixturevalue
    template = fixture("migrated_postgres") if "engine" in request.fixturenames else "template1"
    with new_database(fixture("postgres_server"), template) as url:
        yield settings(database_url=url)


@pytest.fixture
def engine(settings, migrated_sqlite):
    """A copy of what the real migrations built."""
    engine = open_database(settings)
    if engine.dialect.name == "sqlite":
        shutil.copyfile(migrated_sqlite, engine.url.database)
    schema.migrate(engine)
    yield engine
    engine.dispose()


@pytest.fixture
def sessions(engine):
    return session_factory(engine)


@pytest.fixture
def app(settings, engine, sessions):
    """Without its housekeeping threads: tests take those turns themselves."""
    with sessions.begin() as session:
        install_first_tokens(session, settings)
    return create_app(settings, engine)


@pytest.fixture
def api(app):
    return TestClient(app, base_url="http://testserver/api/v1", headers=bearer(ADMIN_TOKEN))


@pytest.fixture
def pages(app):
    client = TestClient(app)
    client.post("/signin", data={"token": ADMIN_TOKEN})
    return client


@pytest.fixture
def node(app):
    return SimulatedNode(app)


@pytest.fixture
def processes(tmp_path):
    with Processes(tmp_path) as started:
        yield started


@pytest.fixture
def network_fixture():
    return fixture_reader(ROOT.parent / "shared/data/networks")


@pytest.fixture
def served(app):
    """The address of the app, for the CLI and the browser."""
    options = {"loop": "asyncio", "http": BoundedConnection, "lifespan": "off", "log_config": None}
    server = uvicorn.Server(uvicorn.Config(app, port=0, **options))
    thread = threading.Thread(target=server.run)
    thread.start()
    programs.wait_until(lambda: server.started, "the server")
    yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    server.should_exit = server.force_exit = True
    thread.join()


@pytest.fixture
def browser():
    mac_chrome = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    chromium = programs.require("chromium", "google-chrome", mac_chrome)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium) as it,
    ):
        yield it


@pytest.fixture
def page(browser, served):
    """Signed in. A console error or a request to another host fails the test."""
    complaints, addresses = [], []
    page = browser.new_page(base_url=served)
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
    page.on("request", lambda request: addresses.append(request.url))
    page.request.post("/signin", form={"token": ADMIN_TOKEN})
    yield page
    page.close()
    assert complaints == []
    assert [each for each in addresses if not each.removeprefix("blob:").startswith(served)] == []
