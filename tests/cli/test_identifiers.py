"""What a table prints identifies its row, and other commands accept it."""

import json

import pytest
from typer.testing import CliRunner

from benchyard.cli.main import app as cli
from benchyard.core.errors import BadInput
from benchyard.db.tables.fleet import Node
from benchyard.fleet.nodes import node_called
from tests.alerts.yard import sqlite_only
from tests.support.api import ADMIN_TOKEN, SimulatedNode

COMMIT = "1a2b3c4d" * 5


@pytest.fixture
def printed(served, monkeypatch):
    monkeypatch.setenv("BENCHYARD_URL", served)
    monkeypatch.setenv("BENCHYARD_TOKEN", ADMIN_TOKEN)

    def run(line):
        done = CliRunner().invoke(cli, line)
        assert done.exit_code == 0, (done.exception, done.output)
        return done.stdout

    return run


@sqlite_only
def test_commands_accept_the_short_ids_that_tables_print(app, api, node, printed):
    namesake = SimulatedNode(app)
    ours = node.run(api, params={"kernels": "triad"}, tags={"commit": COMMIT})
    namesake.run(api, params={"kernels": "dot"}, tags={"commit": "f" * 40})
    short = node.id[:6]
    assert f"alpha ({short})" in printed("jobs")
    for name in (short, f"'alpha ({short})'"):
        assert json.loads(printed(f"nodes show {name} --json"))["id"] == node.id
        assert (
            json.loads(printed(f"submit stream --on {name} --json"))["jobs"][0]["target_node_id"]
            == node.id
        )
    assert [each["id"] for each in api.get(f"/jobs?node_id={short}").json()["items"]] == [
        ours["id"]
    ]

    assert " 1a2b3c4 " in printed("runs")
    runs = json.loads(printed("runs --tag commit=1a2b3c4 --json"))["items"]
    assert [each["id"] for each in runs] == [ours["run_id"]]
    for selection in (f"--node {short}", "--tag commit=1a2b3c4"):
        exported = printed(f"export {selection}")
        assert ("triad" in exported, "dot" in exported) == (True, False)
    assert printed(f"export --hardware {ours['hardware_id']}") == printed("export")


def test_the_start_of_an_id_must_be_long_enough_and_match_one_node():
    hostnames = {"abcdef01": "ash", "abcdef02": "birch", "12345678": "abcdef01f"}
    nodes = [Node(id=key, hostname=name) for key, name in hostnames.items()]
    assert node_called("123456", nodes, "node") is nodes[2]
    assert node_called("birch (abcdef)", nodes, "node") is nodes[1]
    assert node_called("12345", nodes, "node") is None
    with pytest.raises(BadInput, match="match 'abcdef'; use an id: abcdef01, abcdef02"):
        node_called("abcdef", nodes, "node")


@sqlite_only
def test_the_jobs_of_a_sweep_over_repeats_are_told_apart(node, printed):
    printed("submit stream -p repeats=5,10")
    for _ in range(2):
        node.report(node.claim())
    rows = printed("jobs").splitlines()[2:]
    assert [row.split()[3:5] for row in rows] == [
        ["repeats=10", "succeeded"],
        ["repeats=5", "succeeded"],
    ]
    headings = [line for line in printed("runs show 1").splitlines() if "stream on" in line]
    assert [line.split()[-1] for line in headings] == ["repeats=5", "repeats=10"]
