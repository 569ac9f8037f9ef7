"""A shared address shows what its sender saw."""

import html
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from benchyard.core.moments import now
from benchyard.web.results import filters
from tests.alerts.yard import Yard, sqlite_only
from tests.results.histories import post_daily
from tests.results.test_history_page import traces

pytestmark = sqlite_only
SLOWED = [1] * 30 + [2] * 10
DRAWN = """chart => [
    chart.data.map(trace => [trace.name, trace.visible ?? true, trace.x, trace.y]),
    chart.layout.xaxis.range, chart.layout.yaxis.range,
]"""


def link(page, label):
    return html.unescape(re.search(f'href="([^"]*)"[^>]*>{label}</a>', page.text)[1])


def test_a_relative_chart_keeps_its_baseline_in_any_range(api, pages):
    post_daily(api, "sort", SLOWED)
    assert traces(pages.get("/history?series=1&relative=true&days=5"))["sort"].y == (0.5,) * 5


@pytest.mark.parametrize("path", ["/series/1?", "/history?series=1&relative=true&"])
def test_a_permanent_link_outlasts_new_results_and_time(api, pages, monkeypatch, path):
    post_daily(api, "sort", SLOWED)
    sent = pages.get(f"{path}days=20")
    address = sent.url.path + link(sent, "Permanent link")
    post_daily(api, "sort", [5] * 50)  # Their times lie within the range, though they arrive later.
    monkeypatch.setattr(filters, "now", lambda: now() + timedelta(days=10))
    read = pages.get(address)
    assert traces(read) == traces(sent)
    assert "Newer results have arrived" in read.text
    assert link(read, "Show the latest results").endswith("days=20")


def drag(page, start, end):
    """From and to these shares of the plot's width and height."""
    plot = page.locator(".nsewdrag").bounding_box()
    at = [(plot["x"] + x * plot["width"], plot["y"] + y * plot["height"]) for x, y in (start, end)]
    with page.expect_navigation():
        page.mouse.move(*at[0])
        page.mouse.down()
        page.mouse.move(*at[1], steps=3)
        page.mouse.up()


def seen(page):
    expect(page.locator(".legendtoggle[aria-checked]").first).to_be_attached()
    return page.locator(".chart").evaluate(DRAWN), page.locator(".finding, table").all_inner_texts()


def test_from_ticks_on_two_pages_to_a_zoomed_overlay_that_is_shared(api, sessions, page):
    for name in ("sort", "merge", "scan"):
        post_daily(api, name, SLOWED if name == "sort" else [1] * 40)
    Yard(api, sessions).analyse()
    page.goto("/series?limit=2")
    page.get_by_label("Overlay series 3").check()
    page.get_by_role("button", name="Older").click()
    page.get_by_label("Overlay series 1").check()
    page.get_by_label("Search").fill("merge")
    page.keyboard.press("Enter")
    page.get_by_label("Overlay series 2").check()
    page.get_by_role("button", name="Overlay the ticked").click()

    page.get_by_role("checkbox", name="scan").press("Space")
    expect(page).to_have_url(re.compile("hide=3"))
    page.get_by_role("link", name="Relative").click()
    drag(page, (0.8, 0.3), (0.99, 0.99))
    sent = (lines, *_), _ = seen(page)
    assert {name: (visible, set(y)) for name, visible, _, y in lines} == {
        "sort": (True, {0.5}),
        "merge": (True, {1}),
        "scan": ("legendonly", {1}),
    }
    assert "&y=" in page.url
    post_daily(api, "sort", [9] * 100)
    page.reload()
    assert seen(page)[0] == sent[0]

    page.get_by_role("link", name="sort").click()
    rows = page.get_by_role("button", name="Exclude")
    count, address = len(lines[0][2]), page.url
    expect(rows).to_have_count(count)
    rows.first.click()
    expect(rows).to_have_count(count - 1)
    assert page.url == address
    csv = page.request.get(page.get_by_role("link", name="CSV").get_attribute("href")).text()
    assert len(csv.splitlines()) == 1 + count - 1
    assert "since=" in page.get_by_role("link", name="Overlay…").get_attribute("href")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download plot").press("Enter")
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
    page.get_by_role("button", name="Reset axes").press("Enter")
    expect(page).not_to_have_url(re.compile("since|last_result"))
    expect(page.get_by_role("button", name="Reset axes")).to_be_focused()
