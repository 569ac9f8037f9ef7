import csv
from dataclasses import replace

import pytest
import sqlalchemy as sa

from benchyard.db.tables.results import Series
from benchyard.limits.roofline import Roofline
from benchyard.limits.scaling import Scaling
from benchyard.results.writing.revisions import revise_series
from benchyard.web.limits.charts import roofline_chart, scaling_chart
from tests.support.fleet import MIB, cases


def close(value):
    return pytest.approx(value, rel=0.03)


def test_bandwidth_is_given_against_size_with_the_caches(fleet, get, either_database):
    fleet.add("birch", 3)
    run = fleet.run(cases("stream", elements=[2**18, 2**20, "auto"]))
    fleet.run(cases("stream", elements=2**22, dtype="float32"))
    found = get("/scaling")
    [line] = found["lines"]
    assert (found["sweep"]["parameter"], found["name"]) == ("elements", "triad")
    assert [(p["footprint_bytes"], p["value"]) for p in line["points"]] == [
        (6 * MIB, close(400e9)),
        (24 * MIB, close(400e9)),
        (768 * MIB, close(100e9)),
    ]
    assert line["caches"] == {"L1": 768 * 1024, "L2": 16 * MIB, "L3": 32 * MIB}
    assert get("/scaling", name="copy")["lines"][0]["points"][0]["footprint_bytes"] == 4 * MIB
    assert len(get("/scaling", by="node", run=run)["lines"]) == 3


def test_it_says_at_which_batch_a_gpu_overtakes_a_cpu(fleet, get):
    fleet.add("ash"), fleet.add("dart")
    fleet.run(cases("fully-connected", batch=[1, 16, 64, 1024, 4096]))
    # At 64 the CPU takes 10 µs, under the GPU's 20 µs for a call; at 1,024 it takes 158 against 52.
    assert get("/scaling", parameter="batch")["crossovers"] == [
        {
            "line": "Dart G1 · cupy",
            "overtakes": "Ash 9000, 32 cores · numba threads=32",
            "after": 64,
            "at": 1024,
        }
    ]


def test_like_nodes_that_trade_places_by_chance_overtake_nothing(fleet, get):
    fleet.add("ash", 6)
    fleet.run(cases("peak", threads=[1, 2, 4, 8]))
    found = get("/scaling", by="node")
    assert [p["value"] for p in found["lines"][0]["points"]] == [
        close(125e9 * n) for n in (1, 2, 4, 8)
    ]
    assert found["crossovers"] == []


def test_a_parameter_that_is_no_number_can_be_the_axis(fleet, get, pages):
    fleet.add("ash")
    fleet.run(cases("rnn", cell=["lstm", "gru"]) + cases("im2col", kernel=[3, "1x7"]))
    assert [p["x"] for p in get("/scaling", parameter="cell")["lines"][0]["points"]] == [
        "gru",
        "lstm",
    ]
    assert '"x": ["3", "1x7"]' in pages.get("/scaling?parameter=kernel").text


def test_each_case_has_its_share_of_the_roof_that_limits_it(fleet, get, either_database):
    fleet.add("birch")
    layers = cases("fully-connected", batch=[1, 4096], inputs=4096, outputs=4096)
    fleet.run(
        [*layers, *cases("stream", elements=2**16), *cases("rnn", dtype="float64"), *cases("graph")]
    )
    assert {case["share"] for case in get("/roofline")["cases"]} == {None}

    fleet.run(cases("stream") + cases("peak", dtype=["float32", "float64"]))
    found = get("/roofline", node="birch-01")
    assert found["bandwidth"]["value"] == close(100e9)  # Not the 400 GB/s of the cache.
    assert {k: v["value"] for k, v in found["compute"].items()} == {
        "float32": close(1e12),
        "float64": close(0.5e12),
    }
    placed = {c["case"]: (c["bound"], c["share"], c["intensity"]) for c in found["cases"]}
    assert placed["fully-connected 1×4096×4096"] == ("memory", close(0.85), close(0.5))
    assert placed["fully-connected 4096×4096×4096"] == ("compute", close(0.85), close(4096 / 6))
    assert placed["rnn forward dtype=float64"] == ("compute", close(0.6), None)
    assert found["unplaced"] == ["graph node-reuse", "graph shared-matmul"]


def test_one_thread_has_one_cores_caches_and_a_vast_interval_does_not_set_the_axis(fleet, get):
    fleet.add("birch")
    fleet.noise = 0.5
    fleet.run(cases("stream", kernels="triad", elements=[2**10, 2**20], threads=1, processes=2))
    view = Scaling(**get("/scaling"))
    [line] = view.lines
    assert line.caches == {"L1": 48 * 1024, "L2": MIB, "L3": 32 * MIB}
    assert max(point.high for point in line.points) > 5 * max(point.value for point in line.points)
    chart = scaling_chart(view, "MB")
    assert chart["layout"]["yaxis"]["range"][1] < 2 * max(chart["data"][0]["y"])


LAYER = {"batch": 4096, "inputs": 4096, "outputs": 4096}


def layer_share(get):
    [case] = [c for c in get("/roofline")["cases"] if c["workload"] == "fully-connected"]
    return case["share"] or case["note"]


def test_a_roof_counts_only_if_it_had_the_threads_and_backend_of_the_case(fleet, get):
    fleet.add("birch")
    fleet.run(cases("fully-connected", **LAYER) + cases("stream"))
    for peak, expected in [
        (cases("peak", dtype="float64"), "Run peak in float32."),
        (cases("peak", "numpy"), "Run peak on numba."),
        (cases("peak", threads=1), "Run peak on numba with 16 threads."),
        (cases("peak"), close(0.85)),
    ]:
        fleet.run(peak)
        assert layer_share(get) == expected


def test_the_memory_roof_needs_the_threads_of_the_case_too(fleet, get):
    fleet.add("birch")
    fleet.run(cases("fully-connected", **LAYER | {"batch": 1}) + cases("peak"))
    fleet.run(cases("stream", threads=1))
    assert layer_share(get) == "Run stream on numba with 16 threads."


def test_a_roof_that_a_case_passes_is_not_its_limit(fleet, get):
    fleet.add("birch")
    fleet.run(cases("fully-connected", **LAYER) + cases("stream", elements=["auto", 2**10]))
    fleet.run(cases("peak"), speed=lambda *_: 1 / 6, is_contended=True)
    assert layer_share(get) == "It exceeds the compute roof: peak was contended."
    in_cache = [case for case in get("/roofline")["cases"] if "in-cache" in case["flags"]]
    assert {(case["share"], case["note"]) for case in in_cache} == {
        (None, "Its data is in a cache.")
    }


def test_tf32_is_not_held_against_the_float32_roof(fleet, get):
    fleet.add("dart")
    [layer] = cases("fully-connected", tf32=True, **LAYER)
    fleet.run([replace(layer, backend="auto"), *cases("peak"), *cases("stream")])
    assert layer_share(get) == "No roof is measured for TF32."


def test_each_precision_has_its_own_roof_or_the_command_that_measures_it(fleet, get, pages):
    fleet.add("birch")
    layers = cases("fully-connected", dtype=["float32", "bfloat16", "float16", "int8"], **LAYER)
    fleet.run(layers + cases("stream", kernels="triad") + cases("peak", dtype=["float32", "int8"]))
    rows = csv.DictReader(pages.get("/roofline/cases.csv").text.splitlines())
    placed = {
        row["precision"]: row["note"] or (float(row["compute_roof"]), float(row["share"]))
        for row in rows
        if row["workload"] == "fully-connected"
    }
    assert placed == {
        "float32": close((1e12, 0.85)),
        "int8": close((4e12, 0.85)),
        "bfloat16": "Run peak in bfloat16.",
        "float16": "Run peak in float16.",
    }
    view = Roofline(**get("/roofline"))
    assert view.commands == [
        "benchyard submit peak -p dtype=bfloat16,float16 --on node:birch-01:cpu"
    ]
    looks = {
        (trace["legendgroup"], (trace.get("line") or trace["marker"])["color"])
        for trace in roofline_chart(view, "MB")["data"]
        if "legendgroup" in trace
    }
    assert len(looks) == len(dict(looks)) == len({colour for _, colour in looks})
    assert "Compute roof, int8" in pages.get("/roofline").text


def test_a_backend_without_a_peak_gets_the_roof_of_the_hardware(fleet, get, sessions):
    fleet.add("birch")
    fleet.run(cases("fully-connected", **LAYER) + cases("stream") + cases("peak", "numpy"))
    with sessions.begin() as session:
        session.scalars(sa.select(Series).filter_by(workload="fully-connected")).one().backend = "x"
        session.flush()
        revise_series(session, sa.select(Series.id))
    assert layer_share(get) == "Run peak on numba."
    fleet.run(cases("peak"))
    assert layer_share(get) == close(0.85)
