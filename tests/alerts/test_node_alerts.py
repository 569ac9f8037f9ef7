"""Slowdowns of the machine. The yard's clock is fake, and spells.json is a real recording."""

import json
from datetime import timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa

from benchyard.db.rows import update_where
from benchyard.db.tables.alerts import Alert, Change
from benchyard.db.tables.jobs import Job
from benchyard.stats.changes.history import History
from benchyard.stats.changes.review import review
from tests.alerts.yard import WATCH_PAUSE, sqlite_only
from tests.imports.helpers import other_server, send
from tests.support.api import job

RECORDING = json.loads(Path(__file__).with_name("spells.json").read_text())
TRIAD, GEMM = ([each / 1e6 for each in RECORDING["microseconds"][k]] for k in ("triad", "gemm"))
NAMES = ["sort", "parse", "hash", "render"]


@pytest.fixture
def told(api):
    """The event and the alert of each notification, oldest first."""
    api.post("/webhooks", json={"url": "http://127.0.0.1:0/"})

    def deliveries():
        items = api.get("/webhooks/1/deliveries").json()["items"]
        return [(each["event"], each["alert_id"]) for each in reversed(items)]

    return deliveries


def kinds(yard, state="open"):
    return [(alert["kind"], alert["state"]) for alert in yard.alerts(state=state)]


def slow_down(yard, node, seconds=1.25, **how):
    yard.nights(1, node, seconds=seconds, **how)
    yard.rerun(node, seconds, apart=WATCH_PAUSE)


@sqlite_only
def test_recorded_spells_on_a_node_that_runs_back_to_back_are_never_confirmed(yard, node, told):
    """Every fourth sample, at its own time: 15 minutes in which nothing changed."""
    yard.NIGHT, trace = timedelta(seconds=4 * RECORDING["interval_seconds"]), TRIAD[::4]
    seen = set()
    for number, seconds in enumerate(trace):
        yard.night(node, seconds=seconds)
        if number % 5 == 4:
            yard.analyse()
            seen.update(kinds(yard, "all"))
    assert any(each.is_worse and each.is_real for each in review(History(trace, True)))
    assert (seen, told()) == ({("node", "suspected"), ("node", "noise")}, [])


@sqlite_only
def test_a_recorded_spell_is_dropped_when_a_rerun_reaches_the_former_speed(yard, node, told):
    for seconds in TRIAD[75:83]:
        yard.night(node, seconds=seconds)
    yard.nights(1, node, seconds=TRIAD[93])
    assert kinds(yard) == [("node", "suspected")]
    assert yard.rerun(node, TRIAD[99], apart=WATCH_PAUSE) == 1
    assert (kinds(yard, "all"), told()) == ([("node", "noise")], [])


def test_a_node_that_stays_slow_is_reported_once_and_again_after_it_has_recovered(
    yard, api, node, sessions, told, pages
):
    for seconds in GEMM[:6]:
        for kernel in ("triad", "copy"):
            yard.night(node, kernels=kernel, seconds=seconds)
    slow = [1.4 * each for each in GEMM[6:]]
    yard.nights(1, node, seconds=slow.pop(0))
    with sessions() as session:
        due = session.scalars(sa.select(Job.not_before).filter_by(state="queued")).all()
    assert max(due) - min(due) >= timedelta(hours=1)

    yard.NIGHT = timedelta(minutes=7)
    for _ in range(8):  # Eight slow results would confirm a regression, but span only 56 minutes.
        last = yard.night(node, seconds=slow.pop(0))
    yard.analyse()
    assert (kinds(yard), told()) == ([("node", "suspected")], [])
    assert yard.check(job(api, last)["run_id"])["verdict"] == "regression"
    yard.nights(1, node, seconds=slow.pop(0))
    [alert] = yard.alerts(kind="node")
    assert (alert["state"], alert["control"]["cause"]) == ("confirmed", "machine")
    assert (yard.alerts(kind="regression"), told()) == ([], [("node_slow", 1)])
    assert "The machine got slower" in pages.get("/alerts/1").text

    # A check cannot blame the software for this, but it can for much more.
    [found] = yard.check(job(api, last)["run_id"])["results"]
    assert (found["verdict"], found["alert_id"]) == ("inconclusive", 1)
    worse = yard.night(node, seconds=2 * slow[0], tags={"branch": "x", "commit": "y"})
    api.patch("/projects/default", json={"default_branch": "main"})
    assert yard.check(job(api, worse)["run_id"])["verdict"] == "regression"
    api.patch(f"/jobs/{worse}", json={"is_excluded": True})

    slow_down(yard, node, slow.pop(0), kernels="copy")
    assert (yard.alerts()[0]["counts"]["confirmed"], len(told())) == (2, 1)

    # Nobody measures copy any more, so it never recovers. That must not silence the node.
    yard.nights(5, node, seconds=GEMM[0])
    slow_down(yard, node, slow.pop(0))
    assert told() == [("node_slow", 1), ("node_slow", 2)]


@sqlite_only
def test_a_node_that_is_fast_once_and_then_stays_slow_is_still_reported(yard, node, told):
    yard.nights(8, node)
    yard.nights(1, node, seconds=1.25)
    assert yard.rerun(node, 1.0) == 1
    slow_down(yard, node)
    assert (kinds(yard), len(told())) == ([("node", "confirmed")], 1)


@sqlite_only
def test_an_accepted_slow_node_covers_its_other_series_but_no_further_slowdown(yard, node, told):
    for kernel in ("triad", "copy"):
        yard.nights(5, node, kernels=kernel)
    slow_down(yard, node)
    yard.triage(state="expected")
    slow_down(yard, node, kernels="copy")
    assert kinds(yard, "all") == [("node", "expected")]
    yard.nights(5, node, seconds=1.25)
    slow_down(yard, node, 1.6)
    assert len(told()) == 2


@pytest.mark.parametrize(("fact", "kind"), [("governor", "node"), ("kernel", "regression")])
@sqlite_only
def test_a_setting_is_the_machines_and_the_kernel_is_software(yard, node, fact, kind):
    yard.nights(5, node, facts={fact: "old"})
    yard.nights(1, node, seconds=1.25, facts={fact: "new"})
    [alert] = yard.alerts()
    assert (alert["kind"], alert["control"]["command"]) == (kind, None)
    assert ("governor old → new" in alert["control"]["text"]) == (kind == "node")


@sqlite_only
def test_a_tag_that_is_added_later_makes_a_regression_of_a_node_alert(yard, api, node, told):
    yard.nights(5, node)
    slow_down(yard, node)
    alert = yard.triage(state="acknowledged", note="Was it the driver?")
    api.patch(f"/runs/{alert['largest']['run_id']}", json={"tags": {"driver": "2"}})
    yard.analyse()
    [moved] = yard.alerts()
    assert (moved["kind"], moved["state"]) == ("regression", "acknowledged")
    assert (moved["notes"], api.get("/alerts/1").json()) == (alert["notes"], moved)
    assert told() == [("node_slow", 1), ("regression", 2)]


@pytest.mark.parametrize(("facts", "kind"), [({}, "node"), ({"workload": "own 1"}, "regression")])
@sqlite_only
def test_a_build_number_is_no_new_software_unless_it_is_all_that_a_plugin_has(
    yard, api, node, facts, kind
):
    for build in range(5):
        yard.night(node, tags={"build": str(build)}, facts=facts)
    last = yard.night(node, seconds=1.25, tags={"build": "5"}, facts=facts)
    yard.analyse()
    [alert] = yard.alerts()
    [checked] = yard.check(job(api, last)["run_id"])["results"]
    assert (alert["kind"], checked["has_same_software"]) == (kind, kind == "node")
    assert ("change with every run (build)" in alert["control"]["text"]) == (kind == "node")


@sqlite_only
def test_a_regression_that_an_earlier_release_confirmed_stays_one(yard, node, sessions):
    yard.nights(5, node)
    slow_down(yard, node)
    with sessions() as session:
        update_where(session, Alert, is_node=False)
        update_where(session, Change, control=None, watched_job_id=None)
        session.commit()
    yard.nights(1, node, seconds=1.25)
    assert kinds(yard, "all") == [("regression", "confirmed")]


@sqlite_only
def test_a_node_alert_reaches_another_server_as_one(yard, api, node, tmp_path):
    yard.nights(5, node)
    slow_down(yard, node)
    original = yard.triage(state="expected")
    other = other_server(tmp_path / "other")
    send(other, api.get("/exports?format=jsonl").text)
    there = type(yard)(other, other.app.state.sessions)
    there.analyse()
    [alert] = there.alerts(kind="node")
    assert (alert["control"], alert["counts"]) == (original["control"], original["counts"])


def push(yard, count, slowed=(), names=NAMES, runners=("CI",)):
    """Posts a new commit `count` times, as a CI runner would."""
    for _ in range(count):
        commit = {"commit": f"c{yard.clock.timestamp():.0f}"}
        for runner in runners:
            values = [1.3 if name in slowed else 1 for name in names]
            yard.post([values], names, tags=commit, hardware=runner)


@pytest.mark.parametrize("is_live", [True, False])
def test_benchmarks_that_slow_down_together_and_return_make_one_node_alert(yard, told, is_live):
    push(yard, 8)
    push(yard, 8, slowed=NAMES[:3])
    if is_live:  # So far, this may as well be a regression in shared code.
        yard.analyse()
        assert kinds(yard, "all") == [("regression", "confirmed")]
        assert yard.alerts()[0]["caution"].startswith("3 of this machine's 4 benchmarks")
    push(yard, 5)
    yard.analyse()
    [alert] = yard.alerts()
    assert (alert["kind"], alert["state"], alert["counts"]["recovered"]) == ("node", "recovered", 3)
    assert alert["commits"]
    assert "fixed later" in alert["control"]["text"]
    assert told() == [("regression" if is_live else "node_slow", 1)]


@pytest.mark.parametrize(
    ("names", "slowed"),
    [([*NAMES, "copy", "find"], 3), (["sort/1", "sort/2", "sort/3", "sort/4", "parse"], 4)],
)
@sqlite_only
def test_a_fixed_slowdown_of_few_or_of_related_benchmarks_stays_a_regression(yard, names, slowed):
    for count, slow in ((6, ()), (7, names[:slowed]), (5, ())):
        push(yard, count, slow, names)
    yard.analyse()
    assert kinds(yard, "all") == [("regression", "recovered")]


@sqlite_only
def test_a_commit_that_slowed_two_machines_stays_a_regression_when_it_is_fixed(yard):
    for count, slowed in ((5, ()), (7, NAMES), (5, ())):
        push(yard, count, slowed, runners=("x86", "ARM"))
        yard.analyse()
    assert kinds(yard, "all") == [("regression", "recovered")]
