from datetime import timedelta

import sqlalchemy as sa

from benchyard.core.moments import now
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Job
from benchyard.results import pruning
from tests.imports.helpers import added, bencher, send
from tests.results.histories import items, post
from tests.support.projects import new_project

LONG_AGO = now() - timedelta(days=100)


def prune(api, path="/prune", **request):
    """The count and the bytes of each kind, over all steps."""
    totals, step = {}, {"next": None}
    while True:
        reply = api.post(path, json={"older_than_days": 90, "cursor": step["next"], **request})
        assert reply.status_code == 200, reply.text
        step = reply.json()
        for kind, amount in step["pruned"].items():
            count, size = totals.get(kind, (0, 0))
            totals[kind] = count + amount["count"], size + amount["bytes"]
        if not step["next"]:
            return totals


def test_pruning_removes_only_old_raw_data_and_all_else_still_works(
    api, node, pages, sessions, monkeypatch
):
    other = new_project(api, "vision")
    old = {"measured_at": LONG_AGO.isoformat()}
    node.run(api, old | {"log": "é and more"}, params={"kernels": "dot"})
    for nanoseconds in (5, 6):
        send(api, bencher(nanoseconds))
    with sessions.begin() as session:
        session.execute(sa.update(Job).values(finished_at=LONG_AGO))
        session.execute(sa.update(Import).values(created_at=LONG_AGO))
    node.run(api, {"log": "new"}, params={"kernels": "dot"})
    for client in (api, other):
        post(client, 1, **old)
    summaries = items(api, "/results")

    files = sum(len(bencher(each)) for each in (5, 6))
    expected = {"samples": (2, 4 * 8), "logs": (1, 11), "originals": (2, files)}
    assert prune(api, dry_run=True) == expected
    monkeypatch.setattr(pruning, "ROWS_IN_STEP", 2)
    monkeypatch.setattr(pruning, "BYTES_IN_STEP", 1)
    assert prune(api, kinds=["logs"]) == {"logs": (1, 11)}
    assert prune(api) == expected | {"logs": (0, 0)}
    assert set(prune(api).values()) == {(0, 0)}
    assert other.post("/prune/all-projects", json={"older_than_days": 0}).status_code == 403
    assert prune(api, "/prune/all-projects")["samples"] == (1, 8)
    assert api.post("/prune", json={}).status_code == 422

    assert items(api, "/results") == summaries
    old_job, new_job = (api.get(f"/jobs/{job_id}").json() for job_id in (1, 2))
    assert (old_job["log"], new_job["log"]) == ("The log was pruned.", "new")
    assert len(new_job["results"][0]["samples"][0]["seconds"]) == 3
    assert "samples were pruned" in pages.get("/jobs/1").text
    assert "pruned" in api.get("/imports/1/files/0").text
    assert api.get(f"/checks/{new_job['run_id']}").is_success
    assert added(send(api, api.get("/exports?format=jsonl").content)) == [0]
    assert added(send(api, bencher(5))) == [0]
    assert api.delete("/imports/1").is_success
