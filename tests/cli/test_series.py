import json

import pytest
from typer.testing import CliRunner

from benchyard.cli.main import app
from benchyard.results import pruning, renames
from tests.alerts.yard import sqlite_only
from tests.results.histories import ids, post
from tests.support.api import ADMIN_TOKEN


@pytest.fixture
def command(served, monkeypatch):
    monkeypatch.setenv("BENCHYARD_URL", served)
    monkeypatch.setenv("BENCHYARD_TOKEN", ADMIN_TOKEN)
    return lambda line: CliRunner().invoke(app, line)


@sqlite_only
def test_series_are_joined_archived_and_pruned_by_commands(api, command, monkeypatch):
    monkeypatch.setattr(renames, "MAX_JOINS", 1)
    monkeypatch.setattr(pruning, "ROWS_IN_STEP", 2)
    for name, hardware in ("aX", "aY", "aZ", "bX", "bY"):
        post(api, 1, name, f"commit-{name}", hardware=hardware)

    assert "Series 3: not measured under the new name" in command("series join a b").output
    assert ids(api) == [5, 4, 3]
    assert "joined to 5" in command("series --archived").output
    assert "commit-a" in command("series history 4").output
    assert "no series has the name 'c'" in str(command("series join a c").exception)
    assert command("series unjoin a").output.count("own history again") == 2
    assert command("series archive a 4").exit_code == 0
    assert ids(api) == [5]
    assert command("series restore a").exit_code == 0
    assert ids(api) == [5, 3, 2, 1]
    found = json.loads(command("series --search 'B post' --hardware y --json").stdout)
    assert [each["id"] for each in found["items"]] == [5]

    assert "dry run" in command("prune --older-than 0d --dry-run").output
    assert "90d, 12w or 1y" in str(command("prune --older-than 3m").exception)
    done = json.loads(command("prune --older-than 0d --only samples --json").stdout)
    assert done["pruned"] == {"samples": {"count": 5, "bytes": 40}}
