import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
import sqlalchemy as sa

from benchyard.db.paging import Window
from benchyard.jobs import queries, schemas
from benchyard.web.admission import heap, lanes, memory
from benchyard.web.admission.json_size import JsonSize
from benchyard.web.jobs import replies
from tests.support.api import ADMIN_TOKEN, bearer, submit
from tests.support.programs import wait_until

ON_SQLITE = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture
def client(served):
    with httpx2.Client(base_url=served, headers=bearer(ADMIN_TOKEN), timeout=90) as client:
        yield client


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
def test_a_crowd_larger_than_the_pool_is_served_on_a_few_connections(app, engine):
    async def crowd():
        options = {"base_url": "http://testserver/api/v1", "headers": bearer(ADMIN_TOKEN)}
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), **options) as client:
            return await asyncio.gather(*(client.get("/runs") for _ in range(200)))

    with ThreadPoolExecutor(1) as own_loop:
        replies = own_loop.submit(asyncio.run, crowd()).result()
    assert {reply.status_code for reply in replies} == {200}
    assert engine.pool.checkedin() <= 6


@ON_SQLITE
def test_stuck_reads_end_in_503_and_unreadiness_and_leave_other_lanes_free(
    client, api, node, monkeypatch
):
    monkeypatch.setattr(lanes, "_STALLED_AFTER_SECONDS", 0)
    freed = threading.Event()
    monkeypatch.setattr(queries, "list_jobs", lambda *_: freed.wait() and {"items": []})
    with ThreadPoolExecutor(8) as pool:
        stuck = [pool.submit(client.get, "/api/v1/jobs") for _ in range(8)]
        try:
            wait_until(lambda: client.get("/readyz").status_code == 503, "unreadiness")
            assert "reads" in client.get("/readyz").json()["detail"]
            assert client.post("/api/v1/jobs", json={"workload": "stream"}).status_code == 202
            assert client.get("/healthz").status_code == 200
            monkeypatch.setattr(lanes, "WAIT_SECONDS", 0.1)
            refused = client.get("/api/v1/runs")
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
        finally:
            freed.set()
    assert {each.result().status_code for each in stuck} == {200}
    assert client.get("/readyz").json() == {"status": "ok"}


def test_large_requests_run_one_at_a_time_and_hold_up_no_small_one(
    client, api, node, engine, monkeypatch
):
    monkeypatch.setattr(memory, "LARGE_BYTES", 40_000)
    sweep = {"workload": "stream", "params": {"elements": list(range(1, 101))}}
    run_id = api.post("/runs", json=sweep).json()["id"]
    real, freed, inside, most = queries.DevicePool, threading.Event(), [], []

    def after_reading_the_jobs(nodes):
        inside.append(1)
        most.append(len(inside))
        freed.wait()
        inside.pop()
        return real(nodes)

    monkeypatch.setattr(
        queries, "run_summary", lambda s, _: queries.list_runs(s, Window()).items[0]
    )
    monkeypatch.setattr(queries, "DevicePool", after_reading_the_jobs)
    with ThreadPoolExecutor(8) as pool:
        large = [pool.submit(client.get, f"/api/v1/runs/{run_id}") for _ in range(7)]
        large.append(pool.submit(client.post, f"/api/v1/runs/{run_id}/cancel"))
        try:
            wait_until(lambda: inside, "a large request")
            for _ in range(20):
                assert client.get("/api/v1/runs").status_code == 200
        finally:
            freed.set()
    assert [len(each.result().json()["jobs"]) for each in large] == [100] * 8
    assert max(most) == 1


def test_a_page_that_would_take_too_much_memory_is_refused_and_an_export_is_not(
    api, node, monkeypatch
):
    done = node.run(api, {"by_process": [[0.1] * 1000]})
    monkeypatch.setattr(memory, "MAX_BYTES", 100_000)
    refused = api.get(f"/jobs/{done['id']}")
    assert (refused.status_code, "too many results" in refused.text) == (413, True)
    assert api.get("/jobs").status_code == 200
    assert api.get("/exports", params={"format": "jsonl"}).text.count("0.1,") >= 6 * 999


@ON_SQLITE
def test_only_large_pages_are_put_off_while_memory_is_short(api, node, monkeypatch):
    done = node.run(api, {"by_process": [[0.1] * 1000]})
    monkeypatch.setattr(memory, "LARGE_BYTES", 100_000)
    monkeypatch.setattr(heap, "_resident_bytes", lambda: 550_000_000)
    assert [api.get(path).status_code for path in (f"/jobs/{done['id']}", "/jobs")] == [503, 200]
    monkeypatch.setattr(heap, "_resident_bytes", lambda: 400_000_000)
    assert api.get(f"/jobs/{done['id']}").status_code == 200


@ON_SQLITE
def test_json_that_would_swell_in_memory_is_refused_unparsed(node):
    body = b'{"outcome": {"measurements": [%s{}]}}' % (b"{}," * 1_000_000)
    headers = {"Content-Type": "application/json"}
    reply = node.http.post("/worker/jobs/1/report", content=body, headers=headers)
    assert (reply.status_code, "too many values" in reply.text) == (413, True)


@pytest.mark.parametrize("piece_length", [1, 3, 1000])
def test_brackets_and_quotes_inside_strings_do_not_count_as_structure(piece_length):
    def estimate(value):
        size, text = JsonSize(), json.dumps(value).encode()
        for start in range(0, len(text), piece_length):
            size.feed(text[start : start + piece_length])
        return size.memory_bytes

    plain = estimate(["x" * 1200, [[]] * 10])
    assert estimate(['\\"{[' * 200, [[]] * 10]) == pytest.approx(plain, rel=0.2)
    assert estimate(["\\", [[]] * 300]) > 10 * plain


def test_a_lease_is_renewed_while_another_transaction_holds_the_lock(
    app, api, node, engine, sessions
):
    submit(api)
    claimed = node.claim()
    with engine.begin() as connection:
        connection.execute(sa.text("UPDATE jobs SET attempts = 1"))
        assert node.renew(claimed, processes_done=2)
        assert not node.renew(claimed | {"attempt_token": "another"})
    with sessions() as session:
        app.state.leases.expire(session)
    assert api.get(f"/jobs/{claimed['job_id']}").json()["processes_done"] == 2


@ON_SQLITE
def test_a_run_that_is_sent_in_pieces_is_the_same(api, node, monkeypatch):
    api.post("/runs", json={"workload": "stream", "params": {"elements": [1, 2, 3]}})
    for _ in range(2):
        node.report(node.claim())
    whole = api.get("/runs/1").json()
    assert [result["job_id"] for result in whole["results"]] == [1] * 6 + [2] * 6
    monkeypatch.setattr(replies, "_PIECE_BYTES", 100)
    assert api.get("/runs/1").json() == whole == schemas.RunView(**whole).model_dump(mode="json")
