"""A contended result never stands for hardware when a clean one exists."""

import pytest

from tests.support.fleet import cases

SUITE = cases("stream", kernels="triad", elements=["auto", 2**28]) + cases("peak")
SUITE += cases("fully-connected", batch=4096, inputs=4096, outputs=4096)


def close(value):
    return pytest.approx(value, rel=0.03)


def disturbed(fleet, suite=SUITE, on=None):
    return fleet.run(suite, on=on, speed=lambda *_: 1 / 6, is_contended=True)


def figures(get):
    """Triad's rate and flags, in each view of hardware."""
    comparison = get("/comparisons", name="triad")
    [cell] = comparison["items"][0]["cells"].values()
    [entry] = comparison["memory"][0]["entries"]
    point = get("/scaling")["lines"][0]["points"][0]
    roof = get("/roofline")["bandwidth"]
    return [
        (each.get("value") or each["bytes_per_second"], each["flags"])
        for each in (cell, entry, point, roof)
    ]


def test_a_busy_machine_gets_marked_figures_until_it_has_clean_ones(
    fleet, get, pages, either_database
):
    fleet.add("ash")
    disturbed(fleet)
    assert figures(get) == [(close(200e9 / 6), ["contended"])] * 4
    assert ">contended<" in pages.get("/").text

    fleet.run(SUITE)
    last = disturbed(fleet)
    disturbed(fleet, cases("stream"))  # Another series of the same kernel.
    assert [each for each in figures(get) if each != (close(200e9), [])] == []
    assert "contended" not in pages.get("/").text
    [cell] = get("/comparisons", run=last, by="hardware")["items"][0]["cells"].values()
    assert cell["flags"] == ["contended"]


def test_contended_nodes_stay_out_of_their_class_and_are_never_called_slow(fleet, get):
    machines = fleet.add("ash", 7)
    fleet.run(SUITE, on=machines[:3])
    disturbed(fleet, on=machines[3:])
    assert figures(get) == [(close(200e9), [])] * 4
    ranking = get("/rankings")
    assert [(node["verdict"], node["flags"], node["ratio"]) for node in ranking["nodes"]] == [
        *[("inconclusive", ["contended"], close(1 / 6))] * 4,
        *[("typical", [], close(1))] * 3,
    ]


def test_a_contended_success_still_ends_a_failure(fleet, get):
    first, *_ = fleet.add("ash", 3)
    fleet.run(SUITE)
    fleet.run(SUITE, on=[first], state=lambda *_: "failed")
    disturbed(fleet, on=[first])
    assert {node["verdict"] for node in get("/rankings")["nodes"]} == {"typical"}


def test_one_contended_case_stays_out_of_the_mean(fleet, get):
    steady, busy = fleet.add("ash", 2)
    fleet.run(SUITE, on=[steady])
    disturbed(fleet, on=[busy])
    side = get("/comparisons", node=[steady.id, busy.id])["sides"][1]
    assert (side["speedup"]["ratio"], side["flags"]) == (close(1 / 6), ["contended"])
    fleet.run(SUITE[1:], on=[busy])
    side = get("/comparisons", node=[steady.id, busy.id])["sides"][1]
    assert (side["speedup"]["ratio"], side["flags"], side["shared_cases"]) == (close(1), [], 3)
