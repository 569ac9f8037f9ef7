import json
import sqlite3
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from benchyard.app import create_app
from benchyard.db import schema
from benchyard.db.engine import open_database, session_factory
from tests.alerts.yard import Yard
from tests.results.histories import items
from tests.support.api import ADMIN_TOKEN, bearer
from tests.support.processes import ROOT

FULL = "abcdef1" + "0" * 33
# In this database, the runs 4 to 8 are fast, run 9 is slow, and run 10 holds its reruns.
TAGS = {
    4: {"branch": "pr-1", "commit": "p"},
    5: {"branch": "refs/heads/master", "commit": "ABCDEF1"},
    6: {"commit": "b"},
    7: {"branch": "main", "commit": FULL},
    8: {"branch": "main", "commit": "c"},
}


@pytest.mark.parametrize("slow_branch", ["main", "pr-2"])
@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_tags_become_branches_and_commits_and_nobody_is_notified(settings, slow_branch):
    engine = open_database(settings)
    with closing(sqlite3.connect(engine.url.database)) as old, old:
        old.executescript((ROOT / "tests/released/0.1.0.sql").read_text(encoding="utf-8"))
        for run_id, tags in (TAGS | {9: {"branch": slow_branch, "commit": "slow"}}).items():
            old.execute("UPDATE runs SET tags = ? WHERE id = ?", (json.dumps(tags), run_id))
        old.execute("UPDATE alerts SET announced_at = NULL, decision = 'expected'")
    schema.migrate(engine)
    app = create_app(settings, engine)
    api = TestClient(app, base_url="http://testserver/api/v1", headers=bearer(ADMIN_TOKEN))
    yard = Yard(api, session_factory(engine))
    yard.analyse()

    assert api.get("/settings").json()["default_branch"] == "main"
    commits = [point["commit"] for point in items(api, "/series/7/history")]
    assert commits == [FULL, FULL, "b", "c"] + ["slow"] * 7 * (slow_branch == "main")
    [alert] = yard.alerts()
    assert (alert["state"], alert["announced_at"]) == ("expected", None)
    assert (alert["largest"]["verdict"] == "noise") == (slow_branch != "main")
    engine.dispose()
