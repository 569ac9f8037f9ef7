import pytest
import sqlalchemy as sa

from benchyard.db.tables.results import COUNTS, Series, StoredResult
from tests.formats.samples import BABELSTREAM, BENCHER, GBENCH_CONSOLE, SAMPLES, STREAM, TRIAD_ONLY
from tests.imports.helpers import added, row_counts, send
from tests.support.api import bearer
from tests.support.raw_http import RawClient


def test_every_format_gets_series_histories_and_pages(api, pages):
    reply = api.post("/imports?hardware=Box", files=[("files", each) for each in SAMPLES.items()])
    assert reply.status_code == 201, reply.text
    assert [each["format"] for each in reply.json()["imports"]] == list(SAMPLES)
    for result in {each["source"]: each for each in reply.json()["results"]}.values():
        series = api.get(f"/series/{result['series_id']}").json()
        assert (series["source"], series["node_id"]) == (result["source"], None)
        assert series["hardware_name"] == result["hardware"]
        for name in ("value", "seconds", "bytes_per_second", "measured_at"):
            assert series["latest"][name] == result[name]
        assert pages.get(f"/series/{series['id']}").status_code == 200
    for path in ("/imports", "/imports/1", "/exports", "/series", "/runs", "/runs/1"):
        assert pages.get(path).status_code == 200, path


def test_the_files_hardware_and_date_stand_and_none_is_guessed(api, sessions):
    [own, *_] = send(api, BABELSTREAM, date="2020-01-01").json()["results"]
    assert (own["hardware"], own["measured_at"]) == ("Example X1", "2024-03-05T09:00:00Z")
    [stated, *_] = send(api, STREAM, date="2020-01-01").json()["results"]
    assert (stated["hardware"], stated["measured_at"]) == ("Box", "2020-01-01T00:00:00Z")
    before = row_counts(sessions)
    assert send(api, BENCHER, hardware="").json()["errors"][0]["field"] == "hardware"
    assert send(api, BENCHER, date="01/02/2020").json()["errors"][0]["field"] == "date"
    assert send(api, BENCHER, dry_run=True).json()["results"][0]["series_id"] is None
    files = [("files", ("good", BENCHER)), ("files", ("bad", "nothing"))]
    assert "bad, line 1: unknown" in api.post("/imports?hardware=Box", files=files).json()["detail"]
    assert row_counts(sessions) == before


def test_the_original_is_kept_byte_for_byte(api):
    content = STREAM.encode("utf-16")
    send(api, content, name='a "b"\r\né.txt')
    reply = api.get("/imports/1/files/0")
    assert reply.content == content
    assert reply.headers["content-disposition"].endswith("a%20%22b%22%20%20%C3%A9.txt")
    assert api.get("/imports/1/files/1").status_code == 404


def test_undo_leaves_what_was_there_before(api, sessions):
    send(api, GBENCH_CONSOLE)
    before = row_counts(sessions)
    send(api, GBENCH_CONSOLE.replace("2024-03-05", "2024-03-06") + BENCHER)
    send(api, BENCHER, hardware="Misspelt")
    other = api.post("/tokens", json={"name": "other", "role": "submitter"}).json()["token"]
    assert api.delete("/imports/2", headers=bearer(other)).status_code == 403
    assert [api.delete(f"/imports/{id_}").status_code for id_ in (2, 3, 3)] == [204, 204, 404]
    assert row_counts(sessions) == before | {"tokens": before["tokens"] + 1}
    with sessions() as session:
        assert session.get(Series, 1).revision == 3
    assert send(api, BENCHER).json()["imports"][0]["id"] == 4


def test_a_file_of_many_results_is_imported_and_undone_like_a_small_one(api, sessions):
    before = row_counts(sessions)
    many = "".join(f"test t{number} ... bench: 5 ns/iter (+/- 1)\n" for number in range(1200))
    assert [added(send(api, many)) for _ in range(2)] == [[1200], [0]]
    assert api.delete("/imports/1").status_code == 204
    assert row_counts(sessions) == before


def test_stream_beyond_the_cache_poses_the_problem_of_the_default_case(api, node, sessions):
    node.run(api)
    failed = STREAM.replace("Solution Validates:", "Failed Validation on array a[],")
    logs = [BABELSTREAM, STREAM, TRIAD_ONLY, STREAM.replace("20000000", "1000")]
    for index, log in enumerate([*logs, STREAM.replace("uses 8", "uses 4"), failed]):
        assert send(api, log, hardware=f"Box {index}").status_code == 201
    with sessions() as session:
        columns = (StoredResult.problem_key, StoredResult.bytes_per_second, COUNTS.label("counts"))
        query = sa.select(*columns).filter_by(name="triad").order_by(StoredResult.id)
        own, *imported = session.execute(query)
    meets = [each.counts and each.problem_key == own.problem_key for each in imported]
    assert meets == [True, True, False, False, False, False]
    assert imported[-1].bytes_per_second == 12e9


def test_the_page_previews_then_imports_then_undoes(api, pages):
    hostile = BENCHER.replace("fib 20", "<img src=x onerror=alert(1)>")
    form = {
        "files": {"files": ("<b>.txt", hostile)},
        "data": {"hardware": "Box", "tag": "a=1, b=2"},
    }
    preview = pages.post("/imports/preview", **form).text
    assert "&lt;img src=x" in preview
    assert "<b>" not in preview
    assert api.get("/imports").json()["items"] == []
    page = pages.post("/imports", **form)
    assert (page.url.path, "b=2" in page.text, "<img src=x" in page.text) == (
        "/imports/1",
        True,
        False,
    )
    again = pages.post("/imports/preview", **form).text
    assert "already imported, as import 1. Importing it adds nothing." in again
    retagged = pages.post("/imports/preview", **form | {"data": {"hardware": "Box"}}).text
    assert "imported before, as import 1, but" in retagged
    longer = form | {
        "files": {"files": ("b.txt", hostile + "test new ... bench: 5 ns/iter (+/- 1)\n")}
    }
    assert "Importing would add 1 result." in pages.post("/imports/preview", **longer).text
    assert "all of them imported before" in pages.post("/imports", **form).text
    assert pages.post("/imports/1/undo").url.path == "/imports"
    assert api.get("/series").json()["items"] == []
    assert "choose at least one file" in pages.post("/imports", files={"files": ("", b"")}).text


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_file_over_the_limit_is_refused_before_it_is_sent(served):
    client = RawClient(served)
    with client.socket:
        reply = client.start("POST", "/api/v1/imports", length=70 * 2**20).reply()
        assert reply.status == 413
        reply.close()
