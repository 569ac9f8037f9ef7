import csv
import random
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchyard.core.moments import now
from benchyard.stats.downsampling import downsample
from tests.results.histories import post_daily as post
from tests.results.test_history_page import traces
from tests.support.api import SimulatedNode


@given(st.integers(0, 3000), st.integers(8, 400), st.randoms(use_true_random=False))
def test_thinning_keeps_the_ends_and_extremes_in_order_and_within_its_limit(count, most, chance):
    draws = random.Random(chance.random())
    values = [draws.random() for _ in range(count)]
    kept = downsample(values, most)
    assert kept == sorted(set(kept))
    assert len(kept) <= most
    if values:
        assert {0, count - 1, values.index(min(values)), values.index(max(values))} <= set(kept)


def test_a_long_history_is_thinned_without_hiding_a_spike_or_a_step(api, pages):
    values = [2 + day % 7 / 100 + (day >= 1700) for day in range(2500)]
    values[333], values[2111] = 9, 1
    post(api, "sort", values)
    drawn = traces(pages.get("/series/1"))["Median time"].y
    assert len(drawn) <= 600
    assert (drawn.count(9), drawn.count(1)) == (1, 1)
    assert set(drawn) <= {round(value, 2) for value in values}  # Nothing lies halfway up the step.
    assert len(pages.get("/series/1/history.csv").text.splitlines()) == 1 + 2500

    assert traces(pages.get("/series/1?days=30"))["Median time"].y == pytest.approx(values[-30:])
    since, until = (f"{now() - timedelta(days=age):%Y-%m-%d %H:%M:%S.%f}"[:-2] for age in (20, 10))
    zoomed = pages.get("/series/1/history.csv", params={"since": since, "until": until}).text
    assert [float(row["value"]) for row in csv.DictReader(zoomed.splitlines())] == values[-20:-10]
    assert "no result in this range" in pages.get("/series/1?until=1999-01-01").text


def test_an_overlay_has_a_line_and_a_band_for_each_node(app, api, node, pages):
    other = SimulatedNode(app, hostname="<b>eta")
    for each, seconds in ((node, 0.1), (other, 0.2)):
        by_process = [[seconds], [seconds / 2], [seconds * 2]]
        each.run(api, {"by_process": by_process}, params={"kernels": "triad", "elements": 10**8})
    page = pages.get("/history?series=1&series=2")
    drawn = traces(page)
    assert (drawn["alpha"].y, drawn["&lt;b&gt;eta"].y, drawn[None].y) == ((24,), (12,), (24,))
    assert drawn["alpha"].customdata == ("/jobs/1",)
    assert len(pages.get("/history.csv?series=1&series=2").text.splitlines()) == 3


def test_times_and_rates_meet_as_speeds_beside_their_own_medians(api, pages):
    post(api, "time", [1, 1, 2])
    post(api, "rate", [10, 10, 5], "GB/s")
    assert [t.y for t in traces(pages.get("/history?series=1&series=2")).values()] == [
        (1, 1, 0.5)
    ] * 2


def test_series_are_found_by_a_tag_of_their_runs(api, node):
    node.run(api, params={"kernels": "dot"}, tags={"bios": "1"})
    node.run(api, params={"kernels": "copy"}, tags={"bios": "2"})
    assert [each["name"] for each in api.get("/series?tag=bios=2").json()["items"]] == ["copy"]


def test_a_bad_range_or_choice_gives_a_page_that_says_so(api, pages):
    post(api, "sort", [1])
    for path, status, words in [
        ("/history", 422, "No series is ticked"),
        ("/history?series=1&series=9", 404, "no series 9"),
        ("/series/1?since=soon", 422, "since"),
        ("/series/1?since=0001-01-01T00:00:00%2B14:00", 422, "years 1900"),
        ("/series/1?y=1,nan", 422, "such as 0.9,1.1"),
        ("/series?tag=bios", 422, "KEY=VALUE"),
    ]:
        page = pages.get(path)
        assert (page.status_code, words in page.text) == (status, True), path


def test_the_first_nodes_have_colours_of_their_own_and_keep_them_everywhere(app, api, pages):
    nodes = [SimulatedNode(app, hostname=f"n{number}") for number in range(7)]
    for each in nodes:
        each.run(api, params={"kernels": "dot"})
    api.patch("/nodes/n0", json={"duty": "retired"}).raise_for_status()
    drawn = traces(pages.get("/history", params={"series": list(range(1, 8))}))
    lines = [drawn[f"n{number}"] for number in range(7)]
    assert len({each.line.color for each in lines[:6]}) == 6
    assert lines[6].line.color == lines[0].line.color
    assert lines[6].line.dash != lines[0].line.dash
    assert lines[6].marker.symbol != lines[0].marker.symbol
    colour = lines[3].line.color
    assert traces(pages.get("/runs/4"))[None].marker.color == (colour,)
    for path in ("/nodes", "/nodes/n3", "/series", "/series/4", "/jobs/4", "/tokens"):
        assert f'--node: {colour}">n3<' in pages.get(path).text, path


def test_the_series_of_one_node_differ_in_colour(api, node, pages):
    node.run(api)
    drawn = traces(pages.get("/history", params={"series": list(range(1, 7))}))
    assert len({each.line.color for name, each in drawn.items() if name}) == 6
