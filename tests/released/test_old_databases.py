"""What each release wrote must open whole in every later one.

`pytest tests/released --record` adds this version's database, with what the API said of it.
Do that when releasing, and never change the files of a version that is out.
"""

import json
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from benchyard.app import create_app
from benchyard.db import schema
from benchyard.db.backup import restore
from benchyard.db.engine import open_database, session_factory
from tests.alerts.yard import Yard
from tests.support.api import ADMIN_TOKEN, SimulatedNode, bearer
from tests.support.everything import FIRST_NODE_KEY, use_every_feature

HERE = Path(__file__).parent
TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'"
READS = (
    *("/results", "/runs", "/jobs/1", "/jobs/2", "/series/1", "/series/1/history", "/nodes"),
    *("/hardware", "/suites/own", "/schedules", "/alerts", "/webhooks", "/imports", "/tokens"),
    *("/projects", "/repos", "/dashboards"),
)
ANALYSED_AGAIN = ("0.1.0",)  # The releases whose series a migration marks for a new analysis.
# Text that is not stored, and that a later release words differently. The changelog says so.
REWORDED = {"stream triad on slowed: −20.0% bandwidth": "stream triad on slowed: 25.0% slower"}


def answers(api):
    said = {path: api.get(path).raise_for_status().json() for path in READS}
    exported = api.get("/exports?format=jsonl").text.splitlines()
    return said | {"exported": [json.loads(line) for line in exported]}


def as_far_as(found, known):
    """`found` without the fields that were added after `known` was written."""
    if isinstance(known, dict) and isinstance(found, dict):
        passing = {"waiting", *["state"] * ("duty" in known)}  # These follow from the clock.
        return {
            key: value if key in passing else as_far_as(found.get(key, "absent"), value)
            for key, value in known.items()
        }
    if isinstance(known, list) and isinstance(found, list):
        return [as_far_as(*pair) for pair in zip(found, known, strict=True)]
    return found


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_this_version_has_its_database_on_record(app, api, sessions, engine, request):
    dump = HERE / f"{version('benchyard')}.sql"
    if request.config.getoption("--record"):
        use_every_feature(app, api, sessions)
        with closing(sqlite3.connect(engine.url.database)) as written:
            dump.write_text("\n".join([*written.iterdump(), ""]), encoding="utf-8")
        dump.with_suffix(".json").write_text(json.dumps(answers(api)) + "\n")
    assert dump.exists()


@pytest.mark.parametrize("dump", sorted(HERE.glob("*.sql")), ids=lambda path: path.stem)
def test_an_earlier_database_opens_whole_and_carries_on(dump, settings, tmp_path):
    engine = open_database(settings)
    file = engine.url.database if settings.database_url is None else tmp_path / "backup"
    with closing(sqlite3.connect(file)) as old:
        old.executescript(dump.read_text(encoding="utf-8"))
        names = [name for (name,) in old.execute(TABLES)]
        counts = {name: old.execute(f"SELECT count(*) FROM {name}").fetchone() for name in names}
    if settings.database_url:
        restore(file, engine, tmp_path)
    schema.migrate(engine)

    with engine.connect() as connection:
        for name, count in counts.items():
            assert connection.exec_driver_sql(f"SELECT count(*) FROM {name}").one() == count, name
    app = create_app(settings, engine)
    api = TestClient(app, base_url="http://testserver/api/v1", headers=bearer(ADMIN_TOKEN))
    then = json.loads(dump.with_suffix(".json").read_text())
    for alert in then["/alerts"]["items"]:
        alert["title"] = REWORDED.get(alert["title"], alert["title"])
    assert as_far_as(answers(api), then) == then

    # Analysing what is pending keeps each alert with its decision, and notifies nobody.
    yard, deliveries = Yard(api, session_factory(engine)), api.get("/webhooks/1/deliveries").json()
    is_pending = api.get("/series/1/analysis").json()["status"] == "pending"
    assert is_pending == (dump.stem in ANALYSED_AGAIN)
    yard.analyse()
    assert yard.states() == [alert["state"] for alert in then["/alerts"]["items"]]
    assert api.get("/webhooks/1/deliveries").json() == deliveries

    # The same case on the same node continues its series.
    node = SimulatedNode(app, key=FIRST_NODE_KEY)
    for run in api.get("/runs").json()["items"]:
        api.post(f"/runs/{run['id']}/cancel")
    series_ids = [result["series_id"] for result in node.run(api)["results"]]
    assert series_ids == [result["series_id"] for result in then["/jobs/1"]["results"]]
    engine.dispose()
