"""What happens to a fleet over several nights."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from benchyard.alerts import reruns
from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.tables.jobs import Job
from benchyard.stats.thresholds import MAX_RERUNS
from tests.alerts.yard import WATCH_PAUSE, sqlite_only
from tests.support.api import SimulatedNode

OLD, NEW = {"numpy": "2.4", "governor": "performance"}, {"numpy": "2.5", "governor": "performance"}


@pytest.fixture
def notified(api):
    """The alerts that a webhook has been, or will be, notified of."""
    api.post("/webhooks", json={"url": "http://127.0.0.1:0/"})
    return lambda: [each["alert_id"] for each in api.get("/webhooks/1/deliveries").json()["items"]]


def step(yard, start, name, seconds, before=OLD, after=NEW, hardware="CI", tags=({}, {})):
    yard.clock = start
    yard.post([1] * 10, [name], environment=before, hardware=hardware, tags=tags[0])
    yard.post([seconds] * 7, [name], environment=after, hardware=hardware, tags=tags[1])
    yard.analyse()


@pytest.mark.parametrize(
    ("closed_as", "first", "seconds", "second", "is_covered"),
    [
        ("expected", NEW, 1.12, NEW, True),
        ("expected", NEW, 1.6, NEW, False),
        ("expected", NEW, 1.1, NEW | {"governor": "powersave"}, False),
        ("expected", NEW, 1.1, OLD, False),
        ("expected", OLD, 1.1, OLD, False),
        ("noise", NEW, 1.1, NEW, False),
    ],
)
@sqlite_only
def test_a_closed_alert_covers_only_the_upgrade_and_the_price_that_were_accepted(
    yard, notified, closed_as, first, seconds, second, is_covered
):
    start = yard.clock
    step(yard, start, "sort", 1.1, after=first)
    yard.triage(state=closed_as)
    step(yard, start, "parse", seconds, after=second)
    expected = ([closed_as], [1]) if is_covered else (["confirmed", closed_as], [2, 1])
    assert (yard.states(), notified()) == expected


@sqlite_only
def test_a_tag_of_the_night_does_not_join_changes_with_causes_of_their_own(yard, notified):
    start, nights = yard.clock, ({"night": "1"}, {"night": "2"})
    step(yard, start, "sort", 1.1, tags=nights)
    step(yard, start, "sort", 1.1, after=OLD | {"governor": "powersave"}, hardware="B", tags=nights)
    assert notified() == [2, 1]


def test_a_rolling_upgrade_is_one_alert_until_it_pauses_for_a_week(yard):
    for day in (0, 5, 10, 15, 30):
        step(yard, now() - timedelta(days=40 - day), "sort", 1.2, hardware=f"rack {day}")
    assert [alert["counts"]["confirmed"] for alert in yard.alerts()] == [1, 4]


@sqlite_only
def test_an_alert_that_was_announced_and_withdrawn_does_not_silence_the_next(yard, api, notified):
    start = yard.clock
    step(yard, start, "sort", 1.2)
    api.delete("/imports/2")
    yard.analyse()
    step(yard, start, "parse", 1.2)
    assert (yard.states(), notified()) == (["confirmed", "noise"], [2, 1])


@pytest.mark.parametrize(("good", "states"), [(3, []), (5, ["recovered"])])
@sqlite_only
def test_a_slowdown_that_returns_is_announced_again_only_if_it_had_recovered(
    yard, notified, good, states
):
    for seconds in [1] * 10 + [1.2] * 8 + [1] * good + [1.2] * 11:
        yard.post([seconds])
        yard.analyse()
    assert (yard.states(), len(notified())) == (["confirmed", *states], 1 + len(states))


def test_one_night_that_slows_a_class_for_no_recorded_reason_is_announced_once(
    yard, app, node, notified
):
    alike, worse = SimulatedNode(app, hostname="alike"), SimulatedNode(app, hostname="worse")
    yard.nights(5, node, alike, worse)
    slowed, clock = {node: 1.1, alike: 1.12, worse: 2}, yard.clock
    for each, seconds in slowed.items():
        yard.clock = clock
        yard.nights(1, each, seconds=seconds)
    for each, seconds in slowed.items():
        yard.rerun(each, seconds, apart=WATCH_PAUSE)
    hosts = [[change["where"] for change in alert["changes"]] for alert in yard.alerts()]
    assert (hosts, notified()) == ([["worse"], ["alike", "alpha"]], [3, 1])


@pytest.mark.parametrize(("rerun_seconds", "count"), [(1.5, MAX_RERUNS), (1, 2 * 3)])
@sqlite_only
def test_a_node_reruns_few_jobs_at_once_and_no_more_than_its_alert_needs(
    yard, node, sessions, monkeypatch, rerun_seconds, count
):
    monkeypatch.setattr(reruns, "MAX_JOBS_PER_NODE", 1)
    for slow in [0] * 5 + [1]:
        clock = yard.clock
        for kernel, loss in (("copy", 0.2), ("add", 0.5), ("triad", 0.3)):
            yard.clock = clock
            yard.night(node, kernels=kernel, seconds=1 + slow * loss, numpy=f"2.{4 + slow}")
    yard.analyse()
    with sessions() as session:
        queued = session.scalars(sa.select(Job.params).filter_by(state="queued")).all()
    assert [params["kernels"] for params in queued] == [["add"]] * MAX_RERUNS
    assert yard.rerun(node, rerun_seconds, "2.5") == count
    assert yard.states() == ["noise" if rerun_seconds == 1 else "confirmed"]


@sqlite_only
def test_a_suspect_says_what_it_waits_for(yard, api, node, pages, sessions):
    yard.nights(5, node)
    yard.nights(1, node, seconds=1.25)
    assert "Not due before" in yard.alerts()[0]["outlook"]
    with sessions() as session:
        update_where(session, Job, not_before=None)
        session.commit()
    for duty in ("drained", "retired"):
        api.patch(f"/nodes/{node.id}", json={"duty": duty})
        assert f"Its node, alpha, is {duty}" in pages.get("/alerts/1").text
    api.patch(f"/nodes/{node.id}", json={"duty": "active"})
    api.post(f"/runs/{yard.alerts()[0]['largest']['rerun_id']}/cancel")
    assert "gave no clear answer" in yard.alerts()[0]["outlook"]
