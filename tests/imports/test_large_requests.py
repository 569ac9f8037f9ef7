"""Large files and batches go in steps, and are still stored whole or not at all."""

import json
import tracemalloc

import pytest
import sqlalchemy as sa

from benchyard.core.errors import Busy
from benchyard.formats import blocks, json_reader, spool
from benchyard.imports import large_batches, service, undoing
from benchyard.imports.steps import Steps
from benchyard.web.imports import api as imports_api
from tests.alerts.yard import Yard, sqlite_only
from tests.imports.helpers import added, bencher, exported, nanoseconds, row_counts, send


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(spool, "BATCH_BYTES", 4000)
    monkeypatch.setattr(undoing, "_RESULTS_IN_STEP", 3)
    monkeypatch.setattr(imports_api, "_LARGE_BATCH_BYTES", 0)
    monkeypatch.setattr(large_batches, "_MAX_WHOLE_BYTES", 0)


def post(api, *results, key="once", **batch):
    body = {"hardware": "Box", "results": results} | batch
    return api.post("/results", json=body, headers={"Idempotency-Key": key})


def test_a_log_is_stored_grown_and_undone_in_steps(api, sessions, small_steps):
    before, times = row_counts(sessions), list(range(1, 31))
    assert added(send(api, bencher(*times[:20]))) == [20]
    reply = send(api, bencher(*times), limit=25)
    assert added(reply) == [10]
    assert [(r["series_id"], round(r["value"] * 1e9)) for r in reply.json()["results"]] == [
        (1, time) for time in times[:25]
    ]
    api.delete("/imports/1")
    assert nanoseconds(api) == times
    api.delete("/imports/2")
    assert row_counts(sessions) == before


def test_a_fault_in_a_late_step_takes_the_earlier_steps_back(api, sessions, small_steps):
    post(api, {"name": "rate", "samples": [1], "unit": "GB/s"}, source="criterion")
    send(api, bencher(1))
    before = row_counts(sessions)
    logs = [bencher(*range(1, 9)), bencher(*range(1, 20), name="new") + bencher(1, name="rate")]
    reply = api.post("/imports?hardware=Box", files=[("files", ("log", log)) for log in logs])
    assert "mixed units" in reply.json()["detail"]
    assert row_counts(sessions) == before


def test_what_a_killed_server_left_unfinished_is_removed(api, sessions, small_steps, monkeypatch):
    def die(steps):
        steps.session.commit()
        raise Busy("The server ends here.")

    before = row_counts(sessions)
    with monkeypatch.context() as patch:
        patch.setattr(Steps, "commit", die)
        patch.setattr(service, "remove_unfinished", lambda steps: None)
        assert send(api, bencher(*range(1, 20))).status_code == 503
    assert row_counts(sessions)["results"] > 0
    assert api.get("/imports").json()["items"] == []
    with sessions() as session:
        undoing.REMOVE_UNFINISHED.run(session)
    assert row_counts(sessions) == before


def test_a_partly_stored_log_gives_no_verdict_and_no_alert(api, sessions, small_steps, monkeypatch):
    def look(steps):
        steps.session.commit()
        if not seen:
            yard.analyse()
            latest = send_batch(100)
            seen.extend([yard.states(), api.get("/checks/7").status_code])
            seen.append(yard.check(latest, baseline="branch=main")["baseline_id"])
            seen.append(yard.check(latest)["results"][0]["baseline"])

    def send_batch(time):
        batch = {"source": "criterion", "workload": "criterion", "unit": "ns", "run": "posted"}
        return post(api, {"name": "sort", "samples": [time]}, **batch).json()["run_id"]

    yard, seen = Yard(api, sessions), []
    for commit in range(6):
        send(api, bencher(100), tag=["branch=main", f"commit={commit}"])
    monkeypatch.setattr(Steps, "commit", look)
    assert added(send(api, bencher(*[200] * 20), tag="branch=main")) == [20]
    assert seen == [[], 409, 6, pytest.approx(100e-9)]
    yard.analyse()
    assert len(yard.alerts(state="recovered") + yard.alerts(state="confirmed")) == 1
    assert yard.check(7)["verdict"] == "regression"


def test_a_large_batch_is_treated_as_a_small_one(api, request):
    results = [{"name": f"b{n}", "samples": [n + 1, 2.5], "params": {"é": n}} for n in range(150)]
    stated = {"environment": {"gcc": "14"}, "tags": {"commit": "1"}, "unit": "ms"}
    wrong = [
        [*results, results[0] | {"unit": "GB/s"}],
        [*results, {"name": "b", "samples": [1, -1]}],
    ]
    small = post(api, *results, **stated).json()
    errors = [post(api, *each, key="other").json()["errors"] for each in wrong]
    request.getfixturevalue("small_steps")
    assert post(api, *results, **stated).json() == small
    assert [post(api, *each, key="other").json()["errors"] for each in wrong] == errors
    assert post(api, *results, key="other", **stated).status_code == 201
    first, second = (exported(api, run_id=run_id) for run_id in (1, 2))
    assert [each["samples"] for each in second] == [each["samples"] for each in first]
    assert len(second) == 150

    for body, field in [
        (b'{"hardware": "Box", "results": []}', "results"),
        (b'{"hardware": "Box", "results": [{}], "colour": 1}', "colour"),
        (b'{"results": [{}]}', "hardware"),
        (b'{"hardware": "Box", "results": [{}]} x', "body"),
        (b'{"hardware": "\xff"}', "body"),
    ]:
        reply = api.post("/results", content=body, headers={"Content-Type": "application/json"})
        assert reply.json()["errors"][0]["field"] == field


@sqlite_only
def test_memory_and_transactions_do_not_grow_with_the_file(api, engine, monkeypatch):
    def peak_bytes(count):
        rows = [{"name": f"{count}/{n}", "real_time": 1} for n in range(count)]
        content = json.dumps({"benchmarks": rows}).encode()
        tracemalloc.start()
        try:
            assert added(send(api, content, limit=0)) == [count]
            return tracemalloc.get_traced_memory()[1] - 3 * len(content)  # The test's own copies.
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(spool, "BATCH_BYTES", 200_000)
    monkeypatch.setattr(json_reader, "_WINDOW", 10_000)
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 10_000)
    commits = []
    sa.event.listen(engine, "commit", commits.append)
    send(api, '{"benchmarks": [{"name": "loads the code", "real_time": 1}]}')
    # Holding the results would take 2,000 bytes for each.
    assert peak_bytes(4000) - peak_bytes(1000) < 3000 * 500
    assert len(commits) > 5000 / 300


@sqlite_only
def test_an_import_does_not_read_the_series_that_it_does_not_add_to(api, engine):
    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 100)

    steps, counts = [], []
    sa.event.listen(engine, "checkout", count_steps)
    for others in (1, 3000):
        send(api, "".join(bencher(1, name=f"{others}/{n}") for n in range(others)), limit=0)
        steps.clear()
        send(api, bencher(others))
        counts.append(len(steps))
    assert counts[1] < counts[0] + 20
