from xml.etree import ElementTree

import pytest

from benchyard.results.recent_values import recent_values
from benchyard.web.sparklines import sparkline
from tests.alerts.yard import Yard, sqlite_only
from tests.results.histories import post, post_daily


def heights(svg):
    points = ElementTree.fromstring(svg).find("polyline").get("points")
    return [float(point.split(",")[1]) for point in points.split()]


def test_recent_values_are_the_end_of_each_history_on_the_default_branch(api, pages, sessions):
    post_daily(api, "long", range(1, 41))
    post_daily(api, "short", [7, 8, 9])
    post(api, 10, "short", branch="main", hardware="Old", unit="s")
    post(api, 99, "short", branch="topic", hardware="Old", unit="s")
    post(api, 99, "unmerged", branch="topic", hardware="Old", unit="s")
    pages.post("/results/42/exclusion", data={"is_excluded": "true", "back": "/series/2"})
    with sessions() as session:
        recent = recent_values(session, [1, 2, 3])
    assert [each.values for each in recent.values()] == [list(range(11, 41)), [7, 9, 10], []]
    assert (recent[2].index_of(41), recent[2].index_of(42)) == (1, None)


@sqlite_only
def test_recent_values_leave_out_reruns(api, node, sessions):
    Yard(api, sessions).regress(node)
    with sessions() as session:
        assert len(recent_values(session, [1])[1].values) == 6


def test_noise_looks_flat_and_a_step_fills_the_height():
    noise = heights(sparkline([100, 101, 100, 99.5], "seconds"))
    assert max(noise) - min(noise) < 2
    stepped = sparkline([100, 100, 150, 150], "seconds", step=2)
    assert heights(stepped) == [21, 21, 3, 3]
    assert 'd="M48 0v24"' in stepped  # Halfway between the second and the third point.


@pytest.mark.parametrize("values", [[0], [0, 0], [5], [1e-300, 1e308]])
def test_any_values_stay_inside_the_picture(values):
    assert all(3 <= each <= 21 for each in heights(sparkline(values, "widgets:lower")))


def test_a_sparkline_describes_itself_and_keeps_a_unit_as_text():
    title = ElementTree.fromstring(sparkline([1, 2], "<b>:higher")).find("title")
    assert title.text == "2 results, from 1 <b> to 2 <b>; higher is better"
    assert sparkline([], "seconds") == ""
