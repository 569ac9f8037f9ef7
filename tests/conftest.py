import asyncio
import gc
import os
import threading
from contextlib import closing

import pytest
import uvicorn
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from benchyard.accounts.tokens import install_first_tokens
from benchyard.app import create_app
from benchyard.core.settings import Settings
from benchyard.db.engine import session_factory
from benchyard.web.admission.connections import BoundedConnection
from tests.support import programs
from tests.support.api import ADMIN_TOKEN, JOIN_TOKEN, SimulatedNode, bearer
from tests.support.databases import PostgresDatabases, migrate, quick_engine
from tests.support.processes import CHILD_HOOKS, Processes, forked_commands
from tests.support.quick_client import quick_test_clients

pytest_plugins = ["tests.support.seeded_hypothesis", "tests.support.scheduling"]
_OWN_VARIABLES = ("BENCHYARD_", "GITHUB_", "GITLAB_")  # `--git` reads those of CI.
expect.set_options(timeout=90_000)


def pytest_addoption(parser):
    parser.addoption("--examples", type=int, default=12, help="fuzzed requests per API call")
    parser.addoption("--record", action="store_true", help="record this release's database")


def pytest_collection_finish():
    """Keep the garbage collector from walking the imported modules again and again."""
    gc.freeze()
    gc.set_threshold(10_000)


def pytest_sessionfinish():
    gc.freeze()  # pytest ends with five full collections, which would take seconds.


@pytest.fixture(autouse=True)
def own_data_folder(monkeypatch, tmp_path):
    """Keep the test apart from the user's data, server and lock, and from other tests' load."""
    for name in [name for name in os.environ if name.startswith(_OWN_VARIABLES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("BENCHYARD_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("BENCHYARD_LOCK_FILE", str(tmp_path / "machine.lock"))
    monkeypatch.setenv("BENCHYARD_BUILD_CACHE", str(tmp_path / "builds"))
    monkeypatch.setenv("PYTHONPATH", str(CHILD_HOOKS), prepend=os.pathsep)


@pytest.fixture(autouse=True)
def shared_event_loop():
    with quick_test_clients():
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_commands():
    with forked_commands():
        yield


@pytest.fixture(scope="session")
def postgres_databases():
    with (
        programs.postgres("benchyard", "test-password") as url,
        closing(PostgresDatabases(url)) as databases,
    ):
        yield databases


@pytest.fixture(scope="session")
def migrated_postgres(postgres_databases):
    """The URL of a database to copy, which is much quicker than migrating one for each test."""
    with postgres_databases.new() as url:
        migrate(url)
        yield url


@pytest.fixture
def postgres_url(postgres_databases):
    """The URL of an empty database."""
    with postgres_databases.new() as url:
        yield url


@pytest.fixture
def migrated_postgres_url(postgres_databases, migrated_postgres):
    """The URL of a database that has all the tables, and no rows."""
    with postgres_databases.new(copy_of=migrated_postgres) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request):
    """Settings for each kind of database. It has no tables, unless the test uses `engine`."""
    url = None
    if request.param == "postgres":
        needs_tables = "engine" in request.fixturenames
        url = request.getfixturevalue("migrated_postgres_url" if needs_tables else "postgres_url")
    return Settings(database_url=url, admin_token=ADMIN_TOKEN, join_token=JOIN_TOKEN)


@pytest.fixture
def engine(settings):
    engine = quick_engine(settings)
    yield engine
    engine.dispose()


@pytest.fixture
def sessions(engine):
    return session_factory(engine)


@pytest.fixture
def app(settings, engine, sessions):
    """The app without its background threads: a test runs the periodic tasks itself."""
    with sessions.begin() as session:
        install_first_tokens(session, settings)
    return create_app(settings, engine)


@pytest.fixture
def api(app):
    """A client of the API, with the admin token."""
    return TestClient(app, base_url="http://testserver/api/v1", headers=bearer(ADMIN_TOKEN))


@pytest.fixture
def pages(app):
    """A client of the HTML pages, signed in as the admin."""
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
def served(app):
    """The URL of the app on a real port, for the CLI and the browser."""
    options = {"loop": "asyncio", "http": BoundedConnection, "lifespan": "off", "log_config": None}
    server = uvicorn.Server(uvicorn.Config(app, port=0, **options))
    thread = threading.Thread(target=server.run)
    thread.start()
    programs.wait_until(lambda: server.started, "the server")
    yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    server.should_exit = server.force_exit = True
    thread.join()


@pytest.fixture(scope="session")
def chromium():
    mac_chrome = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    # The headless shell is Chromium without the browser's own interface, and takes less CPU time.
    program = programs.require("chromium-headless-shell", "chromium", "google-chrome", mac_chrome)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=["--disable-gpu"]) as browser,
    ):
        # Playwright leaves its event loop marked as running in this thread. That would fail any
        # other test's `asyncio.run`, so the mark is set only while a test uses the browser.
        loop = asyncio.get_running_loop()
        yield browser, loop
        asyncio._set_running_loop(loop)


@pytest.fixture
def browser(chromium):
    """All tests share one Chromium, but each new page has its own cookies, storage and cache."""
    browser, loop = chromium
    asyncio._set_running_loop(loop)
    yield browser
    for context in browser.contexts:
        context.close()
    asyncio._set_running_loop(None)


@pytest.fixture
def page(browser, served):
    """A signed-in browser page. A console error or a request to another host fails the test."""
    errors, addresses = [], []
    page = browser.new_page(base_url=served)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.on("request", lambda request: addresses.append(request.url))
    page.request.post("/signin", form={"token": ADMIN_TOKEN})
    yield page
    page.close()
    assert errors == []
    assert [each for each in addresses if not each.removeprefix("blob:").startswith(served)] == []
