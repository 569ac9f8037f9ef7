"""Each page opens with its answer. The made-up fleet's speeds are in tests/support/fleet.py."""

import re

import pytest

from tests.compare.reading import charts, finding
from tests.support.fleet import cases

SUITE = cases("stream", kernels="triad") + cases("peak")
SUITE += cases("fully-connected", batch=4096, inputs=4096, outputs=4096)


@pytest.fixture(autouse=True)
def _without_noise(fleet):
    fleet.noise = 0


def test_compare_names_the_winner_where_it_loses_and_the_best_buy(fleet, api, get):
    [ash], [birch], [cedar] = map(fleet.add, ("ash", "birch", "cedar"))
    assert get("/comparisons")["sentence"] == "There are no results to compare."
    fleet.run(SUITE, on=[ash])
    assert get("/comparisons")["sentence"].startswith("Only Ash 9000, 32 cores has results")
    fleet.run(SUITE)
    for machine, price in ((ash, 9000), (birch, 1000), (cedar, 9000)):
        api.patch(f"/hardware/{machine.hardware_id}", json={"price": price})
    # Against Cedar, Ash has 2, 2 and 2/3 times the speed. Against Birch, 4, 4 and 2 times.
    sentence = (
        "Ash 9000, 32 cores is the fastest of 3 hardware classes: 39% faster than Cedar 7, 64 "
        "cores, on average over 3 cases. It is slower in stream triad (50% slower "
        "than Cedar 7, 64 cores). For the money, Birch 500, 16 cores wins: price for price, it is "
        "2.8× faster than Ash 9000, 32 cores."
    )
    assert get("/comparisons", limit=1)["sentence"] == sentence
    assert get("/comparisons", baseline=cedar.hardware_id)["sentence"] == sentence
    api.patch(f"/hardware/{cedar.hardware_id}", json={"price": None})
    left_out = " That leaves out Cedar 7, 64 cores, which has no price."
    assert get("/comparisons")["sentence"] == sentence + left_out


def post_days(api, hardware, values, first_day=1):
    results = [
        {"name": "sort", "samples": [value], "measured_at": f"2026-01-{day:02}T00:00:00Z"}
        for day, value in enumerate(values, first_day)
    ]
    api.post("/results", json={"hardware": hardware, "results": results}).raise_for_status()


def test_single_values_name_a_winner_only_beyond_their_recent_noise(api, get):
    post_days(api, "P", [11.5], first_day=20)
    post_days(api, "Q", [10], first_day=20)
    assert get("/comparisons")["sentence"] == (
        "Q (posted, imported) seems 15% faster than P (posted, imported), in one case. This rests "
        "on single values with no interval, so noise may explain a difference, or hide one."
    )
    for hardware in "PQ":
        post_days(api, hardware, [10, 11.5, 11, 9.5, 10.5, 12, 9])
    noisy = get("/comparisons")
    assert re.match(r"Q .* is between \d+% slower and [\d.]+[%×] faster than P", noisy["sentence"])
    assert [each["case"] for each in noisy["items"]] == ["sort"]
    post_days(api, "P", [40] * 9, first_day=21)
    assert re.match(r"Q .* is 4(\.0)?× faster than P .*one case.$", get("/comparisons")["sentence"])


def test_one_machine_is_set_against_a_posted_memory_bandwidth(fleet, api, get):
    fleet.add("ash")
    fleet.run(SUITE)
    triad = {"name": "triad", "samples": [3000], "unit": "GB/s"}
    api.post("/results", json={"hardware": "H100", "workload": "stream", "results": [triad]})
    assert get("/comparisons")["sentence"] == (
        "In memory bandwidth, H100 has the highest figure: 15× faster than Ash 9000, 32 cores. "
        "This rests on single values with no interval, so noise may explain part of the difference."
    )


def test_compare_claims_no_winner_among_equals(fleet, get):
    fleet.add("ash", 3)
    fleet.run(SUITE)
    sentence = get("/comparisons", by="node")["sentence"]
    assert sentence.startswith(
        "None of the 3 nodes is clearly faster than another overall. "
        "ash-01 is between 6% slower and 6% faster than ash-03"
    )
    fleet.run(SUITE, on=fleet.add("birch"))
    sentence = get("/comparisons", by="node")["sentence"]
    assert re.match(r"Of 4 nodes, ash-0. comes first, with no clear lead over ash-0.", sentence)
    assert "3.17× faster than the last, birch-01" in sentence


def test_a_run_is_described_against_its_baseline_and_an_excluded_one_is_explained(fleet, api, get):
    fleet.add("ash")
    before = fleet.run(SUITE)
    speeds = {"stream": 0.8, "peak": 1.25, "fully-connected": 1}
    after = fleet.run(SUITE, speed=lambda _, case: speeds[case.workload.name])
    assert get("/comparisons", run=after)["sentence"] == (
        "Run 2 is between 6% slower and 6% faster than Run 1, on average over 3 cases, which does "
        "not rule out a real loss. It is slower in stream triad (25% slower). It is faster in peak "
        "(25% faster). A check against the history, or a pair, can decide it."
    )
    api.patch(f"/runs/{before}", json={"is_excluded": True})
    assert get("/comparisons", run=[before, after])["sentence"].endswith(
        "Run 1, the baseline, cannot be compared, because its results are excluded."
    )
    check = get(f"/checks/{after}", baseline=before)
    assert (check["verdict"], check["counts"]) == ("inconclusive", {"inconclusive": 3})
    assert "The baseline's result is excluded." in check["markdown"].splitlines()[2]
    assert check["next_steps"][0]["command"] == "benchyard runs show 1"


def test_a_check_names_its_worst_series_and_lists_all_of_a_few(fleet, get, pages):
    fleet.add("ash")
    triads = cases("stream", kernels="triad") + cases("stream", kernels="triad,dot")
    before = fleet.run(triads)
    after = fleet.run(triads, speed=lambda _, case: 0.8 if case == triads[0] else 1)
    page = pages.get("/checks", params={"run": after, "baseline": before})
    assert finding(page) == (
        "Run 2 got slower in 1 of 3 series: stream triad on ash-01, which is 25% slower."
    )
    lines = get(f"/checks/{after}", baseline=before)["markdown"].splitlines()
    rows = [line.split(" | ") for line in lines if re.match(r"\| (pass|regression)", line)]
    assert len({(case, where) for _, case, where, *_ in rows}) == 3
    axis, meta = (charts(page)[0]["layout"][name] for name in ("yaxis", "meta"))
    assert len(set(axis["ticktext"])) == len(set(meta["narrow"]["ticktext"])) == 3


def test_scaling_names_the_cache_or_the_knee_and_marks_caches_for_many_threads(fleet, pages):
    fleet.add("ash")
    threads = [1, 2, 4, 8, 16, 32]
    fleet.run(
        cases("stream", kernels="triad", elements=[2**10, 2**22, 2**23, 2**26], threads=threads)
    )
    for by in ("hardware", "node"):
        page = pages.get("/scaling", params={"parameter": "elements", "by": by})
        assert "falls out of the L3 cache (134.2 MB) between 100.7 MB and 201.3 MB" in finding(page)
        assert [each["text"] for each in charts(page)[0]["layout"]["annotations"]] == [
            *("L1, 1 thread", "L2, 1 thread", "L1, 32 threads", "L2, 32 threads", "L3")
        ]
    # A third of the cores fills the memory bus.
    by_threads = finding(pages.get("/scaling?parameter=threads"))
    assert "triad stops scaling at threads=16. There it reaches 200 GB/s" in by_threads


def test_the_roofline_says_what_limits_the_cases(fleet, pages):
    fleet.add("ash")
    layers = cases(
        "fully-connected", batch=[1, 2048, 4096], inputs=4096, outputs=4096, cache="cold"
    )
    fleet.run(layers)
    assert finding(pages.get("/roofline")).startswith("No case of ash-01 has a known limit yet.")
    fleet.run(cases("stream", kernels="triad") + cases("peak"))
    sentence = finding(pages.get("/roofline"))
    assert re.match(r"On ash-01, (compute|memory bandwidth) limits 2 of 4 cases, and ", sentence)
    assert "The median case reaches 85% of its limit." in sentence


def test_a_ranking_names_slow_nodes_and_explains_a_drained_one(fleet, api, get, pages):
    slow, drained, *others = fleet.add("ash", 6)
    fleet.run(SUITE, on=others[:1])
    assert get("/rankings")["sentence"].startswith("It takes 3 nodes of one hardware class")
    api.patch(f"/nodes/{drained.id}", json={"duty": "drained"})
    slow.speed = 0.8
    fleet.run(SUITE, on=[slow, *others])
    page = pages.get("/rankings")
    assert finding(page) == (
        "Of the 6 nodes of Ash 9000, 32 cores, 1 is slow: ash-01 (up to 25% slower). "
        "ash-02 (drained) lacks results."
    )
    assert "It is drained, so it gets no new jobs" in page.text
