"""A pair of the former and the present software decides an alert."""

import pytest
from typer.testing import CliRunner

from benchyard.cli import main
from benchyard.stats.thresholds import MAX_RERUNS
from tests.alerts.yard import WATCH_PAUSE, Yard, sqlite_only
from tests.imports.helpers import other_server, send
from tests.support.api import ADMIN_TOKEN
from tests.support.pairs import report_pair

OLD, NEW = {"numpy": "2.4"}, {"numpy": "2.5"}


def add_runtime(node, **former):
    runtimes = {"default": {"environment": NEW}, "former": {"environment": OLD} | former}
    assert node.register(runtimes=runtimes).is_success


def upgrade(yard, node, **how):
    yard.nights(5, node)
    yard.nights(1, node, seconds=1.25, numpy="2.5", **how)


def answer(yard, node, ratio, environments=(OLD, NEW), **options):
    claimed = node.claim()
    [case] = claimed["pair"]["cases"]
    assert (case["a"]["runtime"], case["b"].get("runtime", "default")) == ("former", "default")
    assert report_pair(node, claimed, ratio, environments=environments, **options).is_success
    yard.analyse()
    [alert] = yard.alerts()
    return alert


def test_a_slower_pair_confirms_the_regression_without_reruns(yard, api, node, receiver, pages):
    api.post("/webhooks", json={"url": receiver.url, "format": "slack"})
    add_runtime(node)
    upgrade(yard, node)
    assert "A paired run will confirm" in yard.alerts()[0]["outlook"]
    alert = answer(yard, node, 0.9)
    control = alert["control"]
    assert (alert["kind"], alert["state"]) == ("regression", "confirmed")
    assert (control["cause"], control["pair"]["speedup"]) == ("software", pytest.approx(0.9))
    assert "numpy 2.5 is" in control["text"]
    assert f'href="/pairs/{control["pair_id"]}"' in pages.get("/alerts/1").text
    assert (node.claim(), api.get("/series/1/analysis").json()["point_count"]) == (None, 6)
    yard.send()
    assert "confirms the slowdown" in receiver.received[0][1]

    # Two fast results would dismiss a suspect, but the pair's answer holds until the rollback.
    yard.nights(2, node, numpy="2.5")
    assert yard.states() == ["confirmed"]
    yard.nights(1, node)
    assert yard.states() == ["recovered"]


@sqlite_only
def test_no_difference_goes_on_as_a_node_alert_here_and_in_an_export(yard, api, node, tmp_path):
    add_runtime(node)
    upgrade(yard, node)
    claimed = node.claim()
    yard.post([1])  # Another series is analysed meanwhile, which must not queue a second pair.
    yard.analyse()
    report_pair(node, claimed, 1.0, environments=(OLD, NEW))
    yard.analyse()
    assert [(each["kind"], each["state"]) for each in yard.alerts()] == [("node", "suspected")]
    assert yard.rerun(node, 1.25, "2.5", apart=WATCH_PAUSE) == MAX_RERUNS
    original = yard.triage(note="The fan is broken.")
    assert (original["state"], original["control"]["cause"]) == ("confirmed", "machine")

    other = other_server(tmp_path / "other")
    send(other, api.get("/exports?format=jsonl").text)
    there = Yard(other, other.app.state.sessions)
    there.analyse()
    [alert] = there.alerts(kind="node", state="confirmed")
    assert alert["control"] == original["control"] | {"pair_id": None}


@sqlite_only
def test_later_results_wait_for_the_pair(yard, node):
    add_runtime(node)
    yard.nights(5, node)
    yard.nights(8, node, seconds=1.25, numpy="2.5")
    assert yard.states() == ["suspected"]
    assert answer(yard, node, 1.0)["kind"] == "node"


@pytest.mark.parametrize(
    ("tags", "pair", "words"),
    [
        ({}, {"ratio": 0.8, "rounds": 1}, "was inconclusive"),
        ({}, {"ratio": 0.8, "is_b_wrong": True}, "failed"),
        ({}, {"ratio": 1.0, "environments": (NEW, NEW)}, "runtimes was changed"),
        ({"commit": "bbb"}, {"ratio": 1.0}, "could not test that"),
    ],
)
@sqlite_only
def test_reruns_decide_what_a_pair_could_not(yard, node, tags, pair, words):
    add_runtime(node)
    upgrade(yard, node, tags=tags)
    alert = answer(yard, node, **pair)
    assert (alert["kind"], alert["state"]) == ("regression", "suspected")
    assert words in alert["control"]["text"]
    assert node.claim() is None
    assert alert["largest"]["rerun_id"]


@sqlite_only
def test_an_alert_names_the_runtime_that_would_decide_it_and_pairs_once_it_is_there(
    yard, api, node, served
):
    add_runtime(node, problem="It has no Python.")
    yard.regress(node)
    access = {"BENCHYARD_URL": served, "BENCHYARD_TOKEN": ADMIN_TOKEN}
    shown = CliRunner().invoke(main.app, "alerts show 1", env=access).stdout
    assert "cause is not known" in shown
    assert "`benchyard runtimes add numpy-2.4 --with numpy==2.4`" in shown

    add_runtime(node)
    yard.analyse()
    alert = answer(yard, node, 1.0)
    assert (alert["kind"], api.get("/alerts/1").json()) == ("node", alert)
    assert "node alert" in CliRunner().invoke(main.app, "alerts --kind node", env=access).stdout
