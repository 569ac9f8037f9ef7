"""Cases match by what was measured, and no side's gaps change another's mean."""

import csv
import re

import pytest

from tests.support.fleet import cases

PEAK = cases("peak")
LAYERS = cases("fully-connected", batch=[1024, 2048, 4096], inputs=1024, outputs=1024)
TRIAD = cases("stream", kernels="triad")


def close(value):
    return pytest.approx(value, rel=0.03)


def only_cell(comparison):
    [row] = comparison["items"]
    [cell] = row["cells"].values()
    return cell["results"], cell["value"]


def test_every_node_stands_for_its_class_however_it_was_asked(fleet, get, either_database):
    fast, *_ = fleet.add("ash", 3)
    fast.speed = 1.5
    fleet.run(PEAK)
    fleet.run(cases("peak", threads=32), on=[fast])
    assert only_cell(get("/comparisons")) == (3, close(4e12))
    for threads in ("all", 32):
        assert only_cell(get("/comparisons", params=f"threads={threads}")) == (3, close(4e12))


def test_a_way_that_few_nodes_ran_does_not_stand_for_their_class(fleet, get):
    machines = fleet.add("ash", 3)
    fleet.run(cases("peak", "numpy"))
    fleet.run(cases("peak", "numba"), on=machines[:1])
    assert only_cell(get("/comparisons")) == (3, close(2e12))
    fleet.run(cases("peak", "numba"), on=machines[1:2])
    assert only_cell(get("/comparisons")) == (2, close(4e12))


def test_a_stream_kernel_matches_whichever_others_ran_beside_it(fleet, get, either_database):
    [ash], [birch] = fleet.add("ash"), fleet.add("birch")
    whole = fleet.run(cases("stream"), on=[ash])
    fleet.run(TRIAD, on=[birch])
    found = get("/comparisons", name="triad", baseline=str(birch.hardware_id))
    assert [(row["case"], row["absent"]) for row in found["items"]] == [("stream triad", {})]
    assert found["sides"][0]["speedup"]["ratio"] == close(2)

    alone = fleet.run(TRIAD, on=[ash], speed=lambda *_: 0.5)
    assert only_cell(get("/comparisons", name="triad", node=ash.id)) == (1, close(100e9))
    runs = get("/comparisons", run=[whole, alone])
    assert (runs["shared"], runs["sides"][1]["speedup"]["ratio"]) == (1, close(0.5))


def test_a_size_by_number_matches_auto_where_that_is_the_same_size(fleet, get):
    [ash], [birch] = fleet.add("ash"), fleet.add("birch")
    fleet.run(TRIAD, on=[birch])
    fleet.run(cases("stream", kernels="triad", elements=2**26), on=[ash])  # Ash's `auto`.
    found = get("/comparisons")
    assert [(row["case"], len(row["cells"])) for row in found["items"]] == [("stream triad", 2)]


def test_runs_match_threads_by_number_with_all(fleet, get):
    fleet.add("ash")
    before, after = (fleet.run(cases("peak", threads=[1, most])) for most in ("all", 32))
    found = get("/comparisons", run=[before, after])
    assert (found["total"], found["shared"]) == (2, 2)


def test_a_sweep_joins_the_points_of_a_kernel_from_any_set_of_kernels(fleet, get):
    fleet.add("birch")
    fleet.run(cases("stream", elements=[2**25, 2**26]))
    fleet.run(cases("stream", kernels="triad", elements=[2**26, 2**27]), speed=lambda *_: 0.5)
    [line] = get("/scaling")["lines"]
    assert [point["value"] for point in line["points"]] == [close(100e9), close(50e9), close(50e9)]


def test_results_from_another_server_match_by_what_they_asked_for(fleet, api, get):
    fleet.add("ash"), fleet.add("birch")
    fleet.run(cases("stream", kernels="triad", elements=["auto", 2**28]))
    exported = api.get("/exports", params={"format": "jsonl"}).text
    for machine in fleet.machines:
        exported = exported.replace(machine.id, machine.id[::-1])
        exported = exported.replace(machine.model.name, f"Other {machine.model.name}")
    exported = re.sub(r'"origin":"\w+', '"origin":"0', exported)
    assert api.post("/imports", content=exported).status_code == 201
    assert [(row["case"], len(row["cells"])) for row in get("/comparisons")["items"]] == [
        ("stream triad elements=268435456", 4),
        ("stream triad elements=auto", 4),
    ]


def test_a_side_that_lacks_most_cases_changes_no_other_mean_or_advice(fleet, api, get, pages):
    [ash], [birch], cedars = fleet.add("ash"), fleet.add("birch"), fleet.add("cedar", 6)
    for machine, price in [(ash, 3000), (birch, 1000), (cedars[0], 500)]:
        api.patch(f"/hardware/{machine.hardware_id}", json={"price": price})
    fleet.run(LAYERS + TRIAD, on=[ash, birch])

    def overall(**query):
        sides = get("/comparisons", **query)["sides"]
        return {s["label"].split()[0]: (s["speedup"]["ratio"], s["speed_for_price"]) for s in sides}

    # Ash is 4 times as fast in three cases and twice in one, for 3 times the price.
    speed = (4**3 * 2) ** -0.25
    alone = overall()
    assert alone == {"Ash": (1, 1), "Birch": (close(speed), close(3 * speed))}
    fleet.run(TRIAD, on=cedars)
    ids = [each.hardware_id for each in (cedars[0], ash, birch)]
    assert overall() == overall(hardware=ids) == alone | {"Cedar": (close(1.5), None)}
    on_cedar = overall(baseline=str(ids[0]))
    assert [on_cedar[name][1] for name in alone] == [money for _, money in alone.values()]

    rows = csv.DictReader(pages.get("/compare/sides.csv").text.splitlines())
    assert [(row["shared_cases"], row["lacks_most_cases"]) for row in rows] == [
        *[("4", "False")] * 2,
        ("1", "True"),
    ]
    assert "Cedar 7, 64 cores: most cases are missing" in pages.get("/compare").text
    assert "The baseline lacks most cases" in pages.get(f"/compare?baseline={ids[0]}").text


def test_backends_on_other_hardware_or_threads_are_not_compared(fleet, get):
    ash, birch = fleet.add("ash"), fleet.add("birch")
    fleet.run(cases("peak", "numba"), on=ash)
    fleet.run(cases("peak", "numpy"), on=birch)
    fleet.run(cases("rnn", "numba") + cases("rnn", "numpy", threads=1), on=ash)
    assert get("/comparisons", by="backend")["shared"] == 0


def test_threads_that_numpy_caps_still_match_all(fleet, get):
    first, *_ = fleet.add("ash", 3, blas_threads=8)
    fleet.run(cases("fully-connected", "numpy"))
    fleet.run(cases("fully-connected", "numpy", threads=32), on=[first])
    assert only_cell(get("/comparisons"))[0] == 3


@pytest.mark.parametrize("is_small_first", [False, True])
def test_a_node_with_little_memory_lines_up_although_it_rotates_less(fleet, get, is_small_first):
    for is_small in (is_small_first, not is_small_first):
        fleet.add("ash", **{"memory_bytes": 2**30} if is_small else {})
    fleet.add("ash", 2)
    fleet.add("birch", memory_bytes=2**28)
    layers = cases("fully-connected", batch=[1, 2, 4])
    fleet.run(layers)
    for query in ({}, {"by": "node"}):
        assert get("/comparisons", **query)["shared"] == 3
    ranking = get("/rankings", hardware=1)
    assert (len(ranking["cases"]), len(ranking["nodes"])) == (3, 4)
    assert "missing" not in [node["verdict"] for node in ranking["nodes"]]
    fleet.run(cases("fully-connected", batch=1, rotation=8), on=fleet.machines[2:4])
    assert len(get("/comparisons")["items"]) == 3
    lines = get("/scaling")["lines"]
    assert [len(line["points"]) for line in lines] == [3] * len(lines)
