import resource

import psutil
import pytest
import sqlalchemy as sa

from benchyard.db.engine import create_engine
from tests.support.api import ADMIN_TOKEN
from tests.support.processes import BENCHYARD, Server, cli


def batch(number):
    results = [{"name": f"{number} {n}", "samples": [0.5] * 500} for n in range(50)]
    return {"hardware": "Box", "results": results}


def test_a_full_disk_is_named_and_makes_the_server_unready_until_there_is_room(processes, tmp_path):
    assert cli("migrate").returncode == 0
    started = processes.start(BENCHYARD, "serve", "--port", 0, BENCHYARD_ADMIN_TOKEN=ADMIN_TOKEN)
    server = Server(started.wait_for(r"serving (\S+)\. ")[1], ADMIN_TOKEN)
    api, process = server.api, psutil.Process(started.process.pid)
    api.timeout = 90
    process.rlimit(psutil.RLIMIT_FSIZE, (1_000_000, resource.RLIM_INFINITY))
    replies = [api.post("/results", json=batch(number)) for number in range(8)]
    stored = sum(reply.status_code == 201 for reply in replies)
    assert (replies[-1].status_code, "may be full" in replies[-1].text) == (503, True)
    upload = api.post("/imports", content=b" " * 2_000_000)
    assert (upload.status_code, "cannot write this upload" in upload.text) == (503, True)
    process.rlimit(psutil.RLIMIT_FSIZE, (500_000, resource.RLIM_INFINITY))
    copied = api.post("/imports", files={"files": ("a", b" " * 900_000)})  # The route spools it.
    assert (copied.status_code, "data folder is full" in copied.text) == (503, True)

    unready = api.get(f"{server.url}/readyz")
    assert (unready.status_code, "may be full" in unready.text) == (503, True)
    assert len(api.get("/results?limit=1000").json()["items"]) == 50 * stored > 0
    assert len(api.get("/exports").text.splitlines()) == 1 + 50 * stored

    process.rlimit(psutil.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert api.get(f"{server.url}/readyz").status_code == 200
    assert api.post("/results", json=batch(9)).status_code == 201
    assert "Traceback" not in started.output


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
def test_a_read_only_postgres_is_named_and_makes_the_server_unready(api, pages, engine):
    def set_read_only(value):
        with engine.begin() as connection:
            connection.exec_driver_sql("SET TRANSACTION READ WRITE")
            setting = f"default_transaction_read_only = {value}"
            connection.exec_driver_sql(f"ALTER DATABASE {engine.url.database} SET {setting}")
        engine.dispose()

    set_read_only("on")
    for reply in (pages.get("/readyz"), api.post("/results", json=batch(1))):
        assert (reply.status_code, "read-only" in reply.text) == (503, True)
    set_read_only("off")
    assert pages.get("/readyz").json() == {"status": "ok"}


def test_a_write_waits_for_a_lock_as_long_as_the_url_says(settings, engine):
    is_sqlite = engine.dialect.name == "sqlite"
    question = sa.text("PRAGMA busy_timeout" if is_sqlite else "SHOW lock_timeout")
    own = create_engine(
        settings.database + ("?timeout=7" if is_sqlite else "?options=-c%20lock_timeout%3D7s")
    )
    with engine.connect() as usual, own.connect() as chosen:
        answers = usual.scalar(question), chosen.scalar(question)
    own.dispose()
    assert answers == ((25_000, 7000) if is_sqlite else ("25s", "7s"))


def test_timeouts_in_a_postgres_url_are_kept(postgres_url):
    engine = create_engine(f"{postgres_url}?connect_timeout=30&keepalives_idle=60")
    with engine.connect() as connection:
        options = connection.connection.driver_connection.info.get_parameters()
    engine.dispose()
    names = ("connect_timeout", "keepalives_idle", "tcp_user_timeout")
    assert [options[name] for name in names] == ["30", "60", "3000"]


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_half_read_query_does_not_leave_its_connection_in_the_past(settings, app, engine):
    count = sa.text("SELECT count(*) FROM tokens")
    engine.dispose()
    with engine.connect() as connection:
        abandoned = connection.execute(sa.text("SELECT * FROM tokens"))
        abandoned.fetchone()
    other = create_engine(settings.database)
    with other.begin() as connection:
        connection.execute(sa.text("DELETE FROM tokens"))
    other.dispose()
    with engine.connect() as connection:
        assert connection.scalar(count) == 0
