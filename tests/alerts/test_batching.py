"""Alerts follow from the results alone, however they were batched and whenever analysis ran."""

import json
import random
from datetime import timedelta
from itertools import groupby

import pytest

from benchyard.core.moments import now
from tests.alerts.yard import sqlite_only


def post(api, hardware, rows):
    """One batch. Each row is a time of measurement, the seconds taken, and a release's number."""
    release = rows[0][2]
    results = [
        {"name": "sort", "measured_at": moment.isoformat(), "samples": [seconds]}
        for moment, seconds, _ in rows
    ]
    cause = {"tags": {"release": f"c{release}"}, "environment": {"zlib": f"1.{release}"}}
    reply = api.post("/results", json={"hardware": hardware, "results": results, **cause})
    assert reply.is_success, reply.text


def story(levels, draws, noise):
    """Each level is a count and its seconds, and comes with a new release and library."""
    points = [(seconds, release) for release, (n, seconds) in enumerate(levels) for _ in range(n)]
    start = now() - timedelta(hours=6)
    return [
        (start + timedelta(minutes=minute), seconds * draws.gauss(1, noise), release)
        for minute, (seconds, release) in enumerate(points)
    ]


@pytest.mark.parametrize("slow_count", [13, 14, 15, 16])
def test_a_burst_of_slow_results_is_placed_sized_and_announced(yard, api, receiver, slow_count):
    api.post("/webhooks", json={"url": receiver.url})
    rows = story([(30, 0.1), (slow_count, 0.115)], random.Random(slow_count), noise=0.003)
    post(api, "CI", rows[:30])
    post(api, "CI", rows[30:])
    yard.analyse()
    yard.send()
    [alert], [(_, body)] = yard.alerts(), receiver.received
    for change in (alert["largest"], json.loads(body)["alert"]["largest"]):
        assert change["step"]["change"] == pytest.approx(0.15, abs=0.005)
        assert change["first_result_id"] == 31
        assert change["tags"] == [{"name": "release", "before": "c0", "after": "c1"}]
        assert change["environment"] == [{"name": "zlib", "before": "1.0", "after": "1.1"}]


def essence(change):
    fields = ("verdict", "first_measured_at", "recovered_at", "step", "tags", "environment")
    return {name: change[name] for name in fields}


@pytest.mark.parametrize("seed", range(3))
@sqlite_only
def test_alerts_and_webhooks_do_not_depend_on_batches_or_on_when_analysis_ran(
    yard, api, receiver, seed
):
    draws = random.Random(seed)
    first = draws.choice([1.08, 1.15, 1.5])
    later = [
        draws.choice([(draws.randint(1, 3), 2), (draws.randint(8, 16), speed)])
        for speed in draws.choices([0.8, 1, first, 1.3 * first], k=3)
    ]
    levels = [(draws.randint(5, 20), 1), (draws.randint(8, 16), first), *later, (8, 1.3 * first)]
    rows = story(levels, draws, noise=0.005)
    api.post("/webhooks", json={"url": receiver.url})

    def outcome(hardware, chance_of_pause):
        # Undoing keeps the former way's alerts from absorbing this way's changes.
        for batch in api.get("/imports", params={"limit": 1000, "posted": True}).json()["items"]:
            assert api.delete(f"/imports/{batch['id']}").is_success
        receiver.received.clear()
        for _, level in groupby(rows, key=lambda row: row[2]):
            batch = []
            for row in level:
                batch.append(row)
                if draws.random() < chance_of_pause:
                    post(api, hardware, batch)
                    batch = []
                    yard.analyse()
                    yard.send()
            if batch:
                post(api, hardware, batch)
        yard.analyse()
        yard.send()
        alerts = [*yard.alerts(), *yard.alerts(kind="improvement")]
        standing = [alert["largest"] for alert in alerts if alert["state"] != "noise"]
        told = [json.loads(body)["alert"]["largest"] for _, body in receiver.received]
        # Only the state may differ, since a late webhook says that its regression has recovered.
        told = [essence(change) | {"verdict": None, "recovered_at": None} for change in told]
        return [
            sorted(changes, key=lambda change: change["first_measured_at"])
            for changes in (map(essence, standing), told)
        ]

    at_once = outcome("all at once", 0)
    assert all(at_once)
    assert outcome("in random batches", 0.25) == at_once
    assert outcome("one by one", 1) == at_once


@pytest.mark.parametrize("names", [("sort", "parse"), ("parse", "sort")])
@sqlite_only
def test_a_series_joins_its_event_although_the_other_has_recovered_meanwhile(yard, names):
    start, after = yard.clock, {"sort": 1, "parse": 1.3}
    for name in names:
        yard.clock = start
        yard.post([1] * 10 + [1.3] * 8 + [after[name]] * 8, [name])
        yard.analyse()
    [alert] = yard.alerts()
    assert (alert["counts"]["confirmed"], alert["counts"]["recovered"]) == (1, 1)
