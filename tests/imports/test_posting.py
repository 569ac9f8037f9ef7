import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from benchyard.imports.batches import Batch
from benchyard.imports.posting import Post
from tests.support.api import bearer

GOOD = {"name": "sort", "measured_at": "2024-01-01T00:00:00Z", "samples": [0.4, 0.1, 0.2, 0.5]}


def post(api, *results, headers=None, **batch):
    body = json.dumps({"hardware": "Box", "results": results} | batch)
    headers = {"Content-Type": "application/json"} | (headers or {})
    return api.post("/results", content=body, headers=headers)


def history(api, series_id=1):
    return api.get(f"/series/{series_id}/history?full=true").json()["items"]


def test_samples_become_a_point_of_a_series(api):
    reply = post(api, GOOD | {"bytes": 600}, GOOD | {"params": {"n": 2}})
    assert reply.status_code == 201, reply.text
    first, second = reply.json()["results"]
    seconds = {"min": 0.1, "median": 0.3, "mean": 0.3, "max": 0.5, "estimate": None}
    assert (
        first["seconds"] == history(api, first["series_id"])[0]["seconds"] == pytest.approx(seconds)
    )
    assert (first["bytes_per_second"], first["flops_per_second"]) == (pytest.approx(2000), None)
    assert first["series_id"] != second["series_id"]


def test_one_rate_in_three_units_is_a_flat_line(api):
    for amount, unit in ((1, "GB/s"), (1000, "MB/s"), (953.674, "MiB/s")):
        post(api, {"name": "copy", "samples": [amount], "unit": unit})
    points = history(api)
    assert [point["value"] for point in points] == pytest.approx([1e9] * 3, rel=1e-6)
    assert [point["bytes_per_second"] for point in points] == [point["value"] for point in points]


def test_a_bad_item_is_named_by_its_index_and_nothing_is_stored(api):
    post(api, GOOD)
    for change, field in [
        ({"samples": [1, float("nan")]}, "samples.1"),
        ({"samples": [float("inf")]}, "samples.0"),
        ({"samples": [-1]}, "samples.0"),
        ({"samples": [0]}, "samples.0"),
        ({"samples": [True]}, "samples.0"),
        ({"samples": ["1 ms"]}, "samples.0"),
        ({"samples": []}, "samples"),
        ({"samples": [1e20], "unit": "PB/s"}, "samples"),
        ({"unit": "cycles"}, "better"),
        ({"better": "higher"}, "better"),
        ({"unit": "GB/s"}, "unit"),
        ({"unit": "GB/s", "name": "new"}, "unit"),
        ({"name": "a\0"}, "name"),
        ({"measured_at": "2024-01-01T00:00:00"}, "measured_at"),
        ({"measured_at": "0001-01-01T00:00:00+09:00"}, "measured_at"),
        ({"sample": [1]}, "sample"),
    ]:
        reply = post(api, GOOD | {"name": "new"}, GOOD | change)
        assert reply.status_code == 422, change
        assert reply.json()["errors"][0]["field"] == f"results.1.{field}"
    assert len(api.get("/series").json()["items"]) == len(history(api)) == 1
    assert len(api.get("/imports?posted=true").json()["items"]) == 1


def test_a_key_makes_a_repeat_harmless_even_at_the_same_moment(api):
    undated, key = {"name": "sort", "samples": [1]}, {"Idempotency-Key": "once"}
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: post(api, undated, headers=key).json(), range(4)))
    assert replies == [replies[0]] * 4
    series_id = replies[0]["results"][0]["series_id"]
    assert len(history(api, series_id)) == 1
    assert post(api, GOOD, headers=key).json()["errors"][0]["field"] == "Idempotency-Key"
    other = api.post("/tokens", json={"name": "other", "role": "submitter"}).json()["token"]
    assert post(api, undated, headers=key | bearer(other)).json()["id"] != replies[0]["id"]


def test_batches_that_race_for_new_series_all_arrive(api):
    batches = [[GOOD | {"name": name} for name in names] for names in ("abc", "cba", "bd", "dca")]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda batch: post(api, *batch).status_code, batches)) == [201] * 4
    found = {
        each["name"]: len(history(api, each["id"])) for each in api.get("/series").json()["items"]
    }
    assert found == {"a": 3, "b": 3, "c": 3, "d": 2}


def test_batches_form_a_run_that_outlives_the_undoing_of_one(api):
    first = post(api, GOOD, run="nightly", tags={"commit": "abc"}).json()
    second = post(api, GOOD, run_id=first["run_id"]).json()
    api.delete(f"/imports/{first['id']}")
    assert [point["run_id"] for point in history(api)] == [first["run_id"]]
    assert api.get(f"/runs/{second['run_id']}").json()["tags"] == {"commit": "abc"}
    assert post(api, GOOD, run_id=99).status_code == 422


def test_a_post_cannot_pass_for_benchyards_own_or_enter_rankings_unchecked(api):
    triad = {"name": "triad", "samples": [1, 3, 2], "unit": "GB/s", "params": {"elements": "2^10"}}
    [result] = post(api, triad, workload="stream").json()["results"]
    assert (result["bytes_per_second"], result["flags"]) == (3e9, ["in-cache"])
    assert result["params"] == {"elements": 1024, "dtype": "float64"}
    for result, batch, field in [
        (GOOD, {"source": "benchyard"}, "source"),
        (GOOD, {"workload": "rnn"}, "workload"),
        (GOOD, {"workload": "stream"}, "results.0.name"),
        (triad | {"params": {"kernels": "dot"}}, {"workload": "stream"}, "results.0.params"),
        (triad | {"unit": "s"}, {"workload": "stream"}, "results.0.unit"),
        (triad | {"params": {"dtype": "int"}}, {"workload": "stream"}, "results.0.params.dtype"),
    ]:
        assert post(api, result, **batch).json()["errors"][0]["field"] == field


def test_a_larger_batch_takes_no_more_queries(api, engine):
    def queries(size):
        statements.clear()
        assert post(api, *(GOOD | {"name": f"{size} {n}"} for n in range(size))).is_success
        return len(statements)

    statements = []
    sa.event.listen(engine, "before_cursor_execute", lambda *event: statements.append(event[2]))
    queries(1)
    # Only a large body has its token looked up once more, before it is read.
    assert queries(2) + 1 == queries(200) == queries(300)


def test_a_revoked_token_posts_no_more(api):
    made = api.post("/tokens", json={"name": "ci", "role": "submitter"}).json()
    assert post(api, GOOD, headers=bearer(made["token"])).status_code == 201
    api.delete(f"/tokens/{made['id']}").raise_for_status()
    assert [post(api, GOOD, headers=bearer(made["token"])).status_code for _ in range(2)] == [
        401
    ] * 2
    assert len(history(api)) == 1


def test_posts_that_wait_together_get_their_own_answers_and_a_bad_one_fails_alone(app, api, engine):
    post(api, GOOD)
    token_id = api.post("/tokens", json={"name": "ci", "role": "submitter"}).json()["id"]

    async def together(*results):
        batches = [Batch(hardware="Box", results=[result]) for result in results]
        # The writer is held inside the first transaction until all the others wait.
        posts = [
            asyncio.ensure_future(app.state.write_batcher.write(Post(each, token_id, None)))
            for each in batches
        ]
        gate.clear()
        await asyncio.sleep(0)
        gate.set()
        return await asyncio.gather(*posts, return_exceptions=True)

    gate, commits = threading.Event(), []
    sa.event.listen(engine, "begin", lambda _: gate.wait())
    sa.event.listen(engine, "commit", commits.append)
    receipts = asyncio.run(together(*(GOOD | {"samples": [n]} for n in range(1, 7))))
    assert [receipt.results[0].value for receipt in receipts] == [1, 2, 3, 4, 5, 6]
    assert len(commits) <= 2
    stored = {point["import_id"]: point["value"] for point in history(api)}
    assert all(stored[receipt.id] == receipt.results[0].value for receipt in receipts)
    *good, bad, last = asyncio.run(together(GOOD, GOOD, GOOD | {"unit": "GB/s"}, GOOD))
    assert bad.problems[0].field == "results.0.unit"
    assert [point["import_id"] for point in history(api)[7:]] == [each.id for each in (*good, last)]
