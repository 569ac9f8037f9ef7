"""What people come to do, in Chromium, with no console error and no outside request."""

from playwright.sync_api import expect

from tests.alerts.yard import sqlite_only
from tests.compare.test_in_browser import NAME


@sqlite_only
def test_triage_an_alert(yard, node, page):
    yard.regress(node, kernels=["copy", "triad"])
    page.goto("/alerts")
    page.get_by_role("link", name="and 1 more series").click()
    state = page.locator(".heading").first
    expect(state).to_contain_text("confirmed")
    expect(page.locator(".finding")).to_contain_text("numpy 2.4 → 2.5")
    expect(page.locator(".chart .textpoint")).to_contain_text("% slower")
    expect(page.locator(".chart .legend")).to_contain_text("Rerun")
    (other := page.locator("#series .subject a").last).click()
    expect(page.locator("#chart h2")).to_contain_text(other.inner_text())

    page.get_by_label("Note").fill(NAME)
    page.get_by_role("button", name="Acknowledge").click()
    expect(state).to_contain_text("acknowledged")
    expect(page.locator(".notes p")).to_have_text(NAME)
    page.get_by_role("button", name="Close as expected").click()
    expect(state).to_contain_text("expected")
    page.set_viewport_size({"width": 390, "height": 800})
    # The chart is drawn again for the new width, which takes a moment.
    expect(page.locator("html")).to_have_js_property("scrollWidth", 390)

    page.goto("/alerts")
    expect(page.locator("main")).to_contain_text("No alert is open")
    page.get_by_text("More filters").click()
    page.get_by_role("link", name="Expected").click()
    page.get_by_role("link", name="and 1 more series").click()
    page.get_by_role("button", name="Reopen").click()
    expect(state).to_contain_text("confirmed")
