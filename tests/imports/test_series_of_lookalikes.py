"""Benchmarks that share a name get their own series, and each keeps its history."""

from tests.formats.samples import HPCC, STREAM, STREAM_MPI, cargo_log, criterion_folder


def send(api, content, **query):
    reply = api.post("/imports", content=content, params={"hardware": "Box"} | query)
    assert reply.status_code == 201, reply.text
    return reply.json()


def series_of(api, content):
    return [each["series_id"] for each in send(api, content)["results"]]


def test_each_cargo_target_keeps_its_series_whichever_targets_run(api):
    json, xml = series_of(api, cargo_log(json=100, xml=9000))
    assert json != xml
    assert series_of(api, cargo_log(xml=9001, json=200)) == [xml, json]
    assert series_of(api, cargo_log(xml=9002)) == [xml]
    [csv, again] = series_of(api, cargo_log("bencher", csv=5, json=201))
    assert (csv in (json, xml), again) == (False, json)
    for series_id, target, latest in ((json, "json", 201), (xml, "xml", 9002)):
        series = api.get(f"/series/{series_id}").json()
        assert (series["params"], round(series["latest"]["value"] * 1e9)) == (
            {"in": target},
            latest,
        )


def test_a_series_that_knew_no_target_goes_on_under_the_only_target_with_its_name(api):
    [before] = send(api, cargo_log(running="", json=100))["results"]
    [after] = send(api, cargo_log(json=101))["results"]
    assert (after["series_id"], after["problem_key"]) == (
        before["series_id"],
        before["problem_key"],
    )
    assert series_of(api, cargo_log(csv=5)) != [before["series_id"]]
    files = [("files", each) for each in criterion_folder("parse", 102.0)]
    [from_folder] = api.post("/imports?hardware=Box", files=files).json()["results"]
    assert from_folder["series_id"] == before["series_id"]


def test_a_series_that_mixed_two_targets_goes_on_under_neither(api):
    [mixed, _] = series_of(api, cargo_log(running="", json=100, xml=9000))
    json, xml = series_of(api, cargo_log(json=101, xml=9001))
    assert len({mixed, json, xml}) == 3
    assert series_of(api, cargo_log(json=102)) == [json]


def test_two_google_benchmarks_of_one_name_keep_two_series(api):
    log = (
        "Benchmark  Time  CPU  Iterations\nfind  10{0} ns  1 ns  7000\nfind  900{0} ns  1 ns  78\n"
    )
    first, second = series_of(api, log.format(0))
    assert first != second
    assert series_of(api, log.format(1)) == [first, second]


def test_mpi_ranks_are_not_ranked_as_a_machine(api):
    send(api, STREAM, hardware="One machine")
    send(api, HPCC, hardware="Cluster")
    large = STREAM_MPI.replace("across 200", "across 2")
    send(api, large, hardware="Two nodes")
    send(api, large, hardware="Two other nodes", backend="gcc")
    [ranking] = api.get("/comparisons").json()["memory"]
    assert [each["hardware_name"] for each in ranking["entries"]] == ["One machine"]
