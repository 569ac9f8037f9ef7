import csv
import json

from benchyard.exports import reading
from benchyard.formats.babelstream_layout import lay_out_jobs
from tests.formats.samples import BABELSTREAM, BABELSTREAM_CSV, SAMPLES, TRIAD_ONLY, results
from tests.imports.helpers import export, other_server
from tests.support.api import SimulatedNode


def rows(api, **query):
    return list(csv.DictReader(export(api, **query).splitlines()))


def without_ids(lines):
    found = [json.loads(line) for line in lines.splitlines()]
    return [
        each | {"series_id": 0, "run": each["run"] and each["run"] | {"id": 0}} for each in found
    ]


def test_json_lines_come_back_without_loss_elsewhere_and_add_nothing_here(app, api, node, tmp_path):
    by_process = [[0.1 + 0.2, 1e-9 / 3], [2.5]]
    done = node.run(api, {"by_process": by_process}, tags={"bios": "2"})
    SimulatedNode(app, hostname="beta").run(api)
    api.patch(f"/results/{done['results'][1]['id']}", json={"is_excluded": True})
    api.post("/imports?hardware=Bøx", files=[("files", each) for each in SAMPLES.items()])
    rate = {"name": "copy ☃", "samples": [1, 2], "unit": "GiB/s", "params": {"n": 1.5, "on": True}}
    api.post("/results", json={"hardware": "Bøx", "results": [rate]})
    lines = export(api, format="jsonl")
    first = json.loads(lines.splitlines()[0])
    assert [each["values"] for each in first["samples"]] == by_process
    assert (first["hostname"], first["run"]["tags"]) == ("alpha", {"bios": "2"})

    elsewhere = other_server(tmp_path / "elsewhere")
    assert elsewhere.post("/imports", content=lines).status_code == 201
    assert without_ids(export(elsewhere, format="jsonl")) == without_ids(lines)
    for listing in ("/series", "/runs"):
        assert len(elsewhere.get(listing).json()["items"]) == len(api.get(listing).json()["items"])

    assert api.post("/imports", content=lines).status_code == 200
    assert export(api, format="jsonl") == lines


def test_each_filter_narrows_and_a_wrong_one_is_refused(api, node):
    node.run(api, {"measured_at": "2023-01-01T00:00:00Z"}, tags={"bios": "2"})
    api.post("/imports", content=BABELSTREAM)
    for query, count in [
        ({"name": "", "run_id": ""}, 11),
        ({"name": "triad"}, 2),
        ({"source": "babelstream", "name": "triad"}, 1),
        ({"hardware": "example x1"}, 5),
        ({"node": "alpha"}, 6),
        ({"tag": "bios=2"}, 6),
        ({"run_id": [1, 2]}, 11),
        ({"series_id": [1, 2]}, 2),
        ({"import_id": 1}, 5),
        ({"since": "2024-01-01"}, 5),
        ({"before": "2024-01-01"}, 6),
        ({"workload": "rnn"}, 0),
    ]:
        assert len(rows(api, **query)) == count, query
    wrong = [{"run_id": 9}, {"hardware": "none"}, {"since": "soon"}, {"nmae": "triad"}]
    assert [api.get("/exports", params=query).status_code for query in wrong] == [
        404,
        422,
        422,
        422,
    ]


def test_text_stays_text_in_a_spreadsheet(api):
    results = [{"name": name, "samples": [2]} for name in ("=1+1", "+1", "-1", "@A1", 'a,"b"')]
    api.post("/results", json={"hardware": "=cmd", "results": results, "tags": {"-k": "v"}})
    found = rows(api)
    assert [row["name"] for row in found] == ["'=1+1", "'+1", "'-1", "'@A1", 'a,"b"']
    assert (found[0]["hardware"], found[0]["tags"], found[0]["value"]) == ("'=cmd", "'-k=v", "2.0")


def test_babelstreams_layouts_are_as_it_prints_them(api):
    failed = BABELSTREAM.replace("Driver", "Validation failed on a[]").replace("10:00", "11:00")
    for log in (BABELSTREAM, BABELSTREAM_CSV, TRIAD_ONLY, failed):
        api.post("/imports?hardware=Box", content=log)
    table = [line.rstrip() for line in export(api, format="babelstream", import_id=1).splitlines()]
    original = BABELSTREAM.splitlines()
    assert (table[1:6], table[7:]) == (original[3:8], original[10:])
    assert export(api, format="babelstream-csv", import_id=2) == BABELSTREAM_CSV
    for layout in ("babelstream", "babelstream-csv"):
        again = results(export(api, format=layout, units="MiB"))
        assert [round(each.value / 1e6) for each in again] == [
            round(each.value / 1e6) for each in results(BABELSTREAM) + results(BABELSTREAM_CSV)
        ]


def test_a_job_is_laid_out_with_its_best_rate(api, node):
    job = node.run(api, params={"kernels": "triad", "elements": 100_000})
    row = lay_out_jobs([job], "babelstream-csv", "MB").splitlines()[1]
    assert row == "Triad,4,100000,8,12,0.2,0.4,0.3"


def test_the_size_of_the_pages_changes_nothing(api, node, monkeypatch):
    node.run(api)
    api.post("/imports", content=BABELSTREAM)
    formats = ("csv", "jsonl", "babelstream")
    whole = [export(api, format=each) for each in formats]
    for limit, value in (
        ("SUMMARIES", 4),
        ("WHOLE_RESULTS", 3),
        ("SAMPLE_BYTES", 1),
    ):
        monkeypatch.setattr(reading, f"_{limit}_IN_BATCH", value)
        assert [export(api, format=each) for each in formats] == whole
