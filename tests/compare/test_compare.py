import re

import pytest
import sqlalchemy as sa

from benchyard.compare.headlines import headlines
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.db.scope import set_scope
from benchyard.db.tables.results import StoredResult
from benchyard.results.writing.revisions import revise_series
from tests.support.fleet import cases

LARGE = {"batch": 1024, "inputs": 1024, "outputs": 1024}
BABELSTREAM = """BabelStream
Version: 4.0
Implementation: OpenMP
Running kernels 100 times
Precision: {precision}
Array size: {size} MB
Function    MBytes/sec  Min (sec)   Max         Average
Triad       {rate}  0.02147     0.02500     0.02300
"""


def close(value):
    return pytest.approx(value, rel=0.03)


def speeds(comparison):
    return {side["label"]: side["speedup"]["ratio"] for side in comparison["sides"]}


def test_hardware_is_compared_on_its_fastest_backend_over_the_shared_cases(
    fleet, api, get, either_database
):
    ash, birch = fleet.add("ash", 3), fleet.add("birch", 1)
    fleet.run(
        cases("fully-connected", ["numba", "numpy"], **LARGE) + cases("stream", kernels="triad")
    )
    fleet.run(cases("peak"), on=ash)
    for machine, price in [(ash[0], 8000), (birch[0], 1000)]:
        api.patch(f"/hardware/{machine.hardware_id}", json={"price": price})

    found = get("/comparisons", baseline="birch 500, 16 cores")
    # Four times the operations and twice the bandwidth.
    assert speeds(found) == {"Ash 9000, 32 cores": close(8**0.5), "Birch 500, 16 cores": 1}
    assert [side["speed_for_price"] for side in found["sides"]] == [close(8**0.5 / 8), 1]
    assert (found["total"], found["shared"]) == (3, 2)
    assert found["missing"] == [{"case": "peak", "absent": {"2": "missing"}}]
    layer, triad, _ = found["items"]
    assert layer["cells"]["1"]["value"] == close(0.85 * 4e12)
    assert layer["cells"]["1"]["results"] == 3
    assert layer["cells"]["1"]["low"] < layer["cells"]["1"]["value"] < layer["cells"]["1"]["high"]
    assert triad["params"]["elements"] == "auto"
    assert [cell["how"] for cell in triad["cells"].values()] == [
        f"numba threads=32 elements={2**26}",
        f"numba threads=16 elements={2**25}",
    ]


def test_a_cpu_stands_beside_a_gpu_and_lower_time_is_faster(fleet, get):
    [cpu], [gpu] = fleet.add("birch"), fleet.add("dart")
    gpu.speed = 2
    fleet.run(cases("pi-lstm"))
    found = get("/comparisons", node=[cpu.hostname, gpu.id])
    assert speeds(found) == {"birch-01": 1, "dart-01:gpu0": close(2)}
    assert [cell["how"] for cell in found["items"][0]["cells"].values()] == [
        "numba threads=16",
        "cupy",
    ]


def test_backends_are_compared_within_each_class(fleet, get):
    fleet.add("ash"), fleet.add("birch")
    fleet.run(cases("peak", ["numba", "numpy"]))
    found = get("/comparisons", backend=["numpy", "numba"])
    assert speeds(found) == {"numpy": 1, "numba": close(2)}
    assert [row["case"] for row in found["items"]] == [
        "peak · Ash 9000, 32 cores",
        "peak · Birch 500, 16 cores",
    ]


def test_failed_excluded_unlike_and_in_cache_results_stay_out(fleet, api, get, either_database):
    [ash], [birch] = fleet.add("ash"), fleet.add("birch")
    fleet.run(
        cases("peak"), state=lambda machine, case: "failed" if machine is birch else "succeeded"
    )
    fleet.run(cases("rnn", dtype="float64"), on=[ash])
    fleet.run(cases("rnn"), on=[birch])
    fleet.run(cases("stream", kernels="triad", elements=2**24))  # Beyond birch's cache only.
    fleet.run(cases("fully-connected", **LARGE))
    wrong = fleet.run(cases("fully-connected", **LARGE), on=[ash], speed=lambda *_: 10)
    assert api.patch(f"/runs/{wrong}", json={"is_excluded": True}).is_success

    found = get("/comparisons", hardware=[birch.hardware_id, ash.hardware_id])
    assert (found["shared"], found["sides"][1]["speedup"]["ratio"]) == (1, close(4))
    absent = {row["case"]: row["absent"] for row in found["items"]}
    assert absent["peak"] == {"2": "failed"}
    assert absent["rnn forward dtype=float64"] == {"2": "missing"}
    assert absent[f"stream triad elements={2**24}"] == {"1": "in-cache"}
    assert [each["hardware_id"] for each in found["memory"][0]["entries"]] == [birch.hardware_id]


@pytest.mark.parametrize("order", [["auto", 2**25], [2**25, "auto"]])
def test_a_size_that_was_asked_for_in_two_ways_serves_both(fleet, get, order, either_database):
    fleet.add("birch", 2)
    for elements in order:
        fleet.run(cases("stream", kernels="triad", elements=elements), on=fleet.machines[:1])
    fleet.run(cases("stream", kernels="triad", elements=order[0]), on=fleet.machines[1:])
    found = get("/comparisons", by="node")
    assert [row["params"]["elements"] for row in found["items"] if not row["absent"]] == order[:1]


def test_runs_are_compared_node_by_node_with_the_worst_first_on_any_page(
    fleet, get, either_database
):
    machines = fleet.add("ash", 3)
    suite = cases("fully-connected", ["numba", "numpy"], batch=[1, 2, 3])
    before = fleet.run(suite)
    fleet.run(cases("peak"))
    for machine in machines:
        machine.environment["numpy"] = "2.5"
    slowed = (machines[2], suite[-1])
    after = fleet.run(suite, speed=lambda *which: 0.7 if which == slowed else 1)

    first = get("/comparisons", run=after, limit=5)
    assert (first["baseline"], first["total"], first["shared"]) == (str(before), 18, 18)
    assert first["items"][0]["case"] == "fully-connected 3×512×512 · numpy · ash-03"
    assert first["items"][0]["cells"][str(after)]["speedup"]["ratio"] == close(0.7)
    assert first["sides"][1]["environment"] == [
        {"name": "numpy", "value": "2.5", "reference": "2.4"}
    ]
    rows = first["items"] + get("/comparisons", run=after, cursor=first["next"])["items"]
    ratios = [row["cells"][str(after)]["speedup"]["ratio"] for row in rows]
    assert (len({row["key"] for row in rows}), ratios) == (18, sorted(ratios))


def test_a_failure_on_one_backend_is_not_hidden_by_the_other(fleet, get):
    fleet.add("ash")
    both = cases("peak", ["numba", "numpy"])
    before = fleet.run(both)
    after = fleet.run(both, state=lambda _, case: "failed" if case is both[0] else "succeeded")
    found = get("/comparisons", run=[before, after])
    assert found["missing"] == [{"case": "peak · numba", "absent": {str(after): "failed"}}]
    assert found["sides"][1]["speedup"]["ratio"] == close(1)


def test_shapes_and_parameters_narrow_the_cases(fleet, get):
    fleet.add("ash")
    fleet.run(cases("fully-connected", batch=[1, 16, 196], dtype=["float32", "float64"]))
    found = get("/comparisons", shapes="16 x 512 x 512, 1×512×512 5x5x5", params="dtype=float64")
    assert [(r["params"]["batch"], r["params"]["dtype"]) for r in found["items"]] == [
        (1, "float64"),
        (16, "float64"),
    ]
    assert found["unmeasured_shapes"] == ["5×5×5"]
    assert get("/comparisons", network="MobileNet v1")["total"] == 2


def test_imported_stream_figures_are_labelled_and_ranked_only_at_equal_method(fleet, api, get):
    fleet.add("ash"), fleet.add("birch")
    fleet.run(cases("stream"))
    for hardware, precision, size, rate in [
        ("Vendor's", "double", 1073.7, "150000.000"),
        ("Single", "float", 1073.7, "900000.000"),
        ("Tiny", "double", 0.8, "990000.000"),
        ("Ash 9000, 32 cores", "double", 134.2, "700000.000"),  # Under four times its cache.
    ]:
        text = BABELSTREAM.format(precision=precision, size=size, rate=rate)
        assert api.post("/imports", params={"hardware": hardware}, content=text).is_success

    found = get("/comparisons")
    assert {
        ranking["method"]: [(each["hardware_name"], each["tool"]) for each in ranking["entries"]]
        for ranking in found["memory"]
    } == {
        "float64, best rate": [
            ("Ash 9000, 32 cores", "Benchyard"),
            ("Vendor's", "BabelStream, imported"),
            ("Birch 500, 16 cores", "Benchyard"),
        ],
        "float32, best rate": [("Single", "BabelStream, imported")],
    }
    assert found["memory"][0]["entries"][1]["bytes_per_second"] == 150e9
    assert (len(found["sides"]), found["shared"]) == (2, 6)
    assert "Vendor's (BabelStream, imported)" in [
        side["label"] for side in get("/comparisons", source="babelstream")["sides"]
    ]


def test_posted_results_are_compared_across_hardware(api, get):
    for hardware, seconds in [("old", 2.0), ("new", 0.5)]:
        batch = {"hardware": hardware, "results": [{"name": "parse", "samples": [seconds]}]}
        assert api.post("/results", json=batch).is_success
    [row] = get("/comparisons", hardware=["old", "new"])["items"]
    assert [cell["speedup"] for cell in row["cells"].values()] == [
        None,
        {"ratio": close(4), "low": None, "high": None},
    ]


def test_the_number_of_queries_does_not_grow_with_the_fleet(fleet, engine, pages):
    statements = []

    def counts():
        suite = cases("stream", elements=[2**10, "auto"]) + cases("peak")
        _, run = fleet.run(suite), fleet.run(suite)
        paths = [
            "compare",
            f"compare?run={run}",
            f"checks?run={run}",
            "rankings",
            "scaling",
            "roofline",
        ]
        for path in paths:
            statements.clear()
            assert pages.get(f"/{path}").status_code == 200
            yield len(statements)

    sa.event.listen(engine, "before_cursor_execute", lambda *event: statements.append(event[2]))
    fleet.add("ash"), fleet.add("birch"), fleet.add("dart")
    few = list(counts())
    fleet.add("ash", 6), fleet.add("birch", 4), fleet.add("dart", 2)
    assert list(counts()) == few


def test_each_class_has_headline_figures(fleet, sessions, either_database):
    ash, _ = fleet.add("ash", 2), fleet.add("birch")
    fleet.run(
        cases("stream", elements=[2**10, "auto"]) + cases("peak", dtype=["float32", "float64"]),
        on=ash,
    )
    with sessions() as session:
        session.execute(sa.update(StoredResult).filter_by(name="peak").values(flags=["contended"]))
        revise_series(session, sa.select(StoredResult.series_id))
        set_scope(session, DEFAULT_PROJECT_ID)
        assert [each.flags for each in headlines(session)] == [["contended"], []]
        found = [(h.devices, h.bytes_per_second, h.flops_per_second) for h in headlines(session)]
    assert found == [(2, close(200e9), close(4e12)), (1, None, None)]


def test_imports_of_other_sizes_share_a_row_and_a_mean_despite_one_in_cache(api, get):
    for hardware, size, rate in [
        ("A", 1073.7, "1000.0"),
        ("B", 536.9, "2000.0"),
        ("C", 0.8, "9.0"),
    ]:
        text = BABELSTREAM.format(precision="double", size=size, rate=rate)
        assert api.post("/imports", params={"hardware": hardware}, content=text).is_success
    found = get("/comparisons")
    [row] = [row for row in found["items"] if len(row["cells"]) == 2]
    assert (row["params"]["elements"], found["shared"]) == ("auto", 1)
    assert [side["speedup"] and side["speedup"]["ratio"] for side in found["sides"]][:2] == [
        1,
        pytest.approx(2, rel=1e-3),
    ]


def test_a_headline_from_part_of_a_machine_says_so(fleet, pages):
    fleet.add("ash")
    fleet.run(cases("peak", threads=1))
    assert "on 1 thread<" in pages.get("/").text
    fleet.run(cases("peak", threads=32))
    assert not re.search(r"on \d+ threads?<", pages.get("/").text)
